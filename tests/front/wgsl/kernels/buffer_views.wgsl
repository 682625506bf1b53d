// input: 8 1000 5 16
// buffer bytes: 0 1 2 3 4 5 6 7
// buffer fixed: 10 11 12 13 14 15 16 17
struct Tail { count: i32, items: array<vec2i> }
@group(0) @binding(2) var<storage, read_write> bytes: buffer;
@group(0) @binding(3) var<uniform> fixed: buffer<32>;

fn length_of(any_size: ptr<uniform, buffer>) -> i32 { return i32(bufferLength(any_size)); }
fn narrowed(half: ptr<uniform, buffer<16>>) -> i32 { return length_of(half); }
fn last(items: ptr<storage, array<i32>, read_write>) -> i32 { return items[input[1]]; }

@compute @workgroup_size(1)
fn main() {
    emit(i32(bufferLength(&bytes))); emit(length_of(&fixed)); emit(narrowed(&fixed));  // output: 32 32 16
    emit(bufferView<vec2i>(&bytes, input[0]).y); emit(bufferView<vec4i>(&fixed, input[3]).y);  // output: 3 15
    emit(*bufferView<i32>(&bytes, input[2])); emit(*bufferView<i32>(&fixed, input[1]));  // output: 1 10
    let tail = bufferView<Tail>(&bytes, 8);
    emit(tail.count); emit(i32(arrayLength(&tail.items))); emit(tail.items[input[1]].x);  // output: 2 2 6
    let middle = bufferArrayView<array<i32>>(&bytes, 4, input[0]);
    middle[input[1]] = 50;
    emit(last(middle)); emit(*bufferView<i32>(&bytes, 8)); emit(*bufferView<i32>(&bytes, 12));  // output: 50 50 3
}
