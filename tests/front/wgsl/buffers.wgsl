// Appended to each file of `kernels`.
@group(0) @binding(0) var<storage> input: array<i32>;
@group(0) @binding(1) var<storage, read_write> output: array<i32>;
var<private> written = 0;
fn emit(value: i32) { output[written] = value; written++; }
