override slots = 6;
var<workgroup> queue: array<u32, slots>;
var<workgroup> counter: atomic<u32>;
@group(0) @binding(0) var<storage> input: array<f32>;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;

fn nothing() {}

fn types(x: f32, n: u32, v: vec2f) {
    let a: u32 = -1;  // error[unrepresentable]: -1 does not fit in u32
    let b = 3000000000;  // error[unrepresentable]: does not fit in i32
    let c = 0x1.0000001p0f;  // error[unrepresentable]: not exactly an f32
    let d = x * n;  // error[no-overload]: does not mix f32 and u32
    let e = clamp(v, 0, 1);  // error[no-overload]: clamp<T: number>(anyN<T>, anyN<T>, anyN<T>)
    let f = (v > v) && (v < v);  // error[no-overload]: (bool, bool)
    let g = vec3f(v);  // error[no-overload]: 3 components in all
    let h = v.xz;  // error[unknown-member]: letters of `xy`
    let i = v[2];  // error[out-of-range]: it takes 0 to 1
    let j = nothing();  // error[type-mismatch]: does not return a value
    let k = queue;  // error[type-mismatch]: cannot be read as a value
    let l = counter;  // error[type-mismatch]: atomicLoad
    let m = textureSample(picture, smoothly, x);  // error[no-overload]: coords: vec2<f32>
    let o = textureSample(picture, smoothly, v, vec2i(v));  // error[not-constant]: the offset
    let p = 1h;  // error[extension]: enable f16;
    let q = bitcast<u32>(v);  // error[no-overload]: equal sizes
    const r = x + 1;  // error[not-constant]: not known until the shader runs
    x = 1;  // error[not-assignable]: a parameter cannot change
    input[0] = 1;  // error[not-assignable]: declare it with `read_write`
    var w = v;
    w.xx = v;  // error[not-assignable]: names a component twice
    let s = &w.x;  // error[not-a-reference]: component has no address
    max(x, 1);  // error[must-use]: `_ = `
}

fn constants(n: i32) {
    let a = n / 0;  // error[constant-evaluation]: by zero
    let b = n << 32;  // error[out-of-range]: from 0 to 31
    let c = 1i << 31;  // error[constant-evaluation]: does not fit in i32
    let d = 1e38f * 10;  // error[constant-evaluation]: does not fit in f32
    let e = 0x7fffffffffffffff + 1;  // error[constant-evaluation]: does not fit in AbstractInt
    let f = clamp(n, 2, 1);  // error[out-of-range]: above the high bound
    let g = extractBits(n, 30, 4);  // error[out-of-range]: do not fit in 32
    const_assert 1 + 1 == 3;  // error[assertion]: it compares 2 with 3
    const_assert 3u - 5u == 4294967294u && 2147483647i + 1i < 0;
    const_assert !(false && 1 / 0 == 0);
}
