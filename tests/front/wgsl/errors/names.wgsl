struct Particle { position: vec3f, position: f32 }  // error[redeclared]: already has a member
const gravity = 9.8;
const drag = 1;
const drag = true;  // error[redeclared]: already declared
const a = b;
const b = a;  // error[cycle]: `a` -> `b` -> `a`
struct Node { next: Node }  // error[cycle]: defined in terms of itself
fn even(n: u32) -> bool { return odd(n - 1); }
fn odd(n: u32) -> bool { return even(n - 1); }  // error[cycle]: no recursion

fn lookups(speed: f32) {
    let speed = 1;  // error[redeclared]: already declared
    let pull = gravty;  // error[unknown-name]: did you mean `gravity`?
    let either: f32 = drag + f32(drag);
    let follows = pull * 2 + vec3f(pull).x;
    let unit = normalise(vec3f(1));  // error[unknown-name]: did you mean `normalize`?
    let blend = lerp(0.0, 1.0, 0.5);  // error[unknown-name]: WGSL calls it `mix`
    { let inner = 1; }
    let outer = inner;  // error[unknown-name]: not in scope there
    let min = 1;
    let least = min(1, 2);  // error[misused-name]: hides the predeclared one
    var kind: gravity;  // error[misused-name]: is a value, not a type
    let value = f32;  // error[misused-name]: is a type, not a value
    let both = one + two;  // error[unknown-name]: `one` // error[unknown-name]: `two`
}

alias f16 = u32;
fn lookups_may_shadow(lookups_may_shadow: f16) -> u32 { return lookups_may_shadow; }
