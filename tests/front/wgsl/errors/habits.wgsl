var<workgroup> count: atomic<u32>;
fn habits(v: vec3f, x: f32) {
    let a = mod(x, 2.0);  // error[reserved-word]: floor(x / y)
    var m: mat3;  // error[unknown-name]: `mat3x3f`
    let b = pow(v, 2.2);  // error[no-overload]: `vec3(...)`
    let c = atan(x, 1.0);  // error[no-overload]: `atan2`
    atomicAdd(count, 1);  // error[type-mismatch]: with `&`
    total = x;  // error[unknown-name]: declare it with `var` or `let`
    let d = total * total;
    if x = 1.0 { return; }  // error[syntax]: to compare, write `==`
    if (x > 0) return;  // error[syntax]: needs braces
    do { m = m; } while (x > 0);  // error[syntax]: WGSL has no `do`
    let e = v.length();  // error[syntax]: no methods
    let f = vec2<f32(0, 0);  // error[syntax]: never closed
    let g = elsewhere +;  // error[syntax]: expected an expression
}
fn other() { _ = elsewhere; }  // error[unknown-name]: `elsewhere`
