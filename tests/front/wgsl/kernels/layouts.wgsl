// Uniform layouts that Vulkan 1.1 cannot express, and stores that leave padding alone.
enable f16;
struct Tight { lead: i32, warp: mat3x2f, steps: array<i32, 10>, halves: mat2x2h }
struct Padded { first: vec3i, @size(32) columns: mat2x3f, @size(8) last: i32 }
// input: 2 9
// buffer tight: 7 99  0x3f800000 0x40000000 0x40400000 0x40800000 0x40a00000 0x40c00000  0 1 2 3 4 5 6 7 8 9  0x40003c00 0x44004200
// buffer padded: 9 9 9 9  9 9 9 9  9 9 9 9  9 9 9 9
@group(0) @binding(2) var<uniform> tight: Tight;
@group(0) @binding(3) var<storage, read_write> padded: buffer;

fn column(of_matrix: ptr<uniform, mat3x2f>, index: i32) -> vec2f { return of_matrix[index]; }

@compute @workgroup_size(1)
fn main() {
    emit(tight.lead); emit(i32(column(&tight.warp, input[0]).y)); emit(tight.steps[input[1]]);  // output: 7 6 9
    let whole = tight;
    emit(i32((whole.warp * vec3f(1, 10, 100)).x)); emit(whole.steps[8]);  // output: 531 8
    emit(i32(whole.halves[0][1])); emit(i32(tight.halves[input[0]][input[0] - 2]));  // output: 2 3
    *bufferView<Padded>(&padded, 0) = Padded();
    let words = bufferView<array<i32>>(&padded, 0);
    for (var i = 0; i < 16; i++) { emit(words[i]); }  // output: 0 0 0 9  0 0 0 9  0 0 0 9  0 9 9 9
}
