// Each error is reported once, and the code around it is still checked.
struct Ray { origin: vec3f; }  // error[syntax]: separated by `,`
let limit = 4;  // error[syntax]: at module scope, write `const`
enable f16;  // error[syntax]: must come before all declarations
fun helper() -> f32 { return 1; }  // error[syntax]: did you mean `fn`?

fn uses_broken_declarations(ray: Ray) -> f32 { return helper() * f32(limit); }

fn statements(a: u32, b: u32) -> u32 {
    let first = a +;  // error[syntax]: expected an expression
    let second = first * 2  // error[syntax]: expected `;`
    let third = a & b | a;  // error[syntax]: `|` cannot follow `&` without parentheses
    let fourth = a < b < a;  // error[syntax]: without parentheses
    let fifth = a > b ? a : b;  // error[syntax]: select(if_false, if_true, condition)
    if a > b return a;  // error[syntax]: expected `{`
    float x = 1.0;  // error[syntax]: var name: type
    let target = 1;  // error[reserved-word]: `target` is a reserved word
    let sum = target + third;
    let wrong: f32 = a;  // error[type-mismatch]: convert it: `f32(a)`
    _ = select(a < b, a > b, true);  // error[syntax]: read as a template list
    for (var i = 0; i < 4; i+) { let y = i; }  // error[syntax]: expected an assignment or a call
    loop { break if a > b; }  // error[syntax]: last statement of a `continuing` block
    retrun a;  // error[syntax]: did you mean `return`?
}

fn unclosed() {  // error[syntax]: this `{` is never closed
    let a = 1;

@compute @workgroup_size(1)
fn after(@builtin(workgroup_id) id: vec3u) { let b: bool = 1; }  // error[type-mismatch]: must be bool

fn accepted(a: i32, b: i32, Δέλτα: i32) {
    var shifted: array<vec2<i32>, (8 >> 1)>= array<vec2<i32>, 4>();
    let compared = a < b || b > a;
    let subtracted = a--b - --Δέλτα;
    /* Comments /* nest */ here. */
}
