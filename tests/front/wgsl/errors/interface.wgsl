struct Input {
    @builtin(vertex_id) index: u32,  // error[attribute]: did you mean `vertex_index`?
    @location(0) position: vec3f,
    @location(1) visible: bool,  // error[interface]: numeric scalar or vector
    @align(4) @location(2) colour: vec4f,  // error[layout]: aligned to at least 16
}
struct Twice {
    @location(0) a: f32,
    @location(0) b: f32,  // error[interface]: `@location(0)` is used twice
}
@group(0) var<uniform> unbound: f32;  // error[binding]: `@group` and `@binding`
@group(0) @binding(0) var<uniform> flag: bool;  // error[address-space]: use u32
@group(0) @binding(1) var<uniform> first: f32;
@group(0) @binding(1) var<uniform> second: f32;  // error[binding]: both at `@group(0) @binding(1)`
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;  // error[stage]: is writable
var<workgroup> tile: array<f32, 8>;  // error[stage]: only compute shaders
var loose: f32;  // error[address-space]: var<private>

fn slope(x: f32) -> f32 { return dpdx(x); }  // error[stage]: reached from the vertex shader `corner`

@vertex
fn corner(input: Input) -> @location(0) f32 {  // error[interface]: must return `@builtin(position)`
    return slope(first + second + f32(counts[0]));
}

@fragment
fn shade(
    @location(0) material: u32,  // error[interface]: @interpolate(flat)
    @builtin(frag_depth) depth: f32,  // error[interface]: not an input of fragment shaders
    bare: f32,  // error[interface]: needs `@builtin` or `@location`
) { _ = tile[0]; }

@compute @workgroup_size(0) fn none() {}  // error[out-of-range]: must be positive
@compute @workgrup_size(1) fn misspelt(@builtin(workgroup_id) id: vec3u) {}  // error[attribute]: `workgroup_size`
fn caller() { none(); }  // error[misused-name]: is an entry point
