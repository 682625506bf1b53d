// An index out of bounds selects the last element, and never a neighbour.
// input: 4 -1 1000000 5
// buffer guarded: 1 0 0 0 0 2 0 0 0
struct Fenced { before: i32, cells: array<i32, 4>, after: i32 }
struct Open { before: i32, cells: array<i32, 4>, after: i32, rest: array<i32> }
@group(0) @binding(2) var<storage, read_write> guarded: Open;
var<private> own: Fenced;
var<workgroup> common_cells: Fenced;

fn poke(fenced: ptr<function, Fenced>, at: i32) { fenced.cells[at] += 1; }
fn report(fenced: Fenced) { emit(fenced.before + fenced.after); emit(fenced.cells[3]); }

@compute @workgroup_size(1)
fn main() {
    var local: Fenced;
    for (var i = 0; i < 3; i++) {
        let at = input[i];
        poke(&local, at);
        own.cells[at] += 1;
        common_cells.cells[at] += 1;
        guarded.cells[at] += 1;
        guarded.rest[at] += 1;
    }
    report(local); report(own); report(common_cells);  // output: 0 3 0 3 0 3
    emit(guarded.before); emit(guarded.cells[3]); emit(guarded.after); emit(guarded.rest[2]);  // output: 1 3 2 3
    let far = input[2];
    var v = vec3(1, 2, 3);
    v[far] = 9;
    var m = mat2x2f(1, 2, 3, 4);
    m[far][far] = 8;
    emit(v.z); emit(i32(m[1].y)); emit(input[far]); emit(input[77]);  // output: 9 8 5 5
    const table = array(array(2, 3), array(5, 7));
    let known = 5;
    emit(table[far][input[1]]); emit(vec2(far, 6)[far]); emit(array(far, 4)[known]);  // output: 7 6 4
    emit(i32(mat2x2f(1, 2, 3, f32(known))[far][1]));  // output: 5
}
