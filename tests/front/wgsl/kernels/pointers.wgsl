// Pointers into every address space pass through calls, and predeclared names can be taken.
// input: 1
// buffer bodies: 1 2 3 10  4 5 6 20
// buffer gain: 3 0 0 0
struct Body { place: vec3i, mass: i32 }
@group(0) @binding(2) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(3) var<uniform> gain: vec4i;
var<private> kept: array<Body, 2>;
var<workgroup> common_body: Body;

fn scale(place: ptr<storage, vec3i, read_write>, by: ptr<uniform, vec4i>) { *place *= by.x; }
fn move_all(all: ptr<storage, array<Body>, read_write>) {
    for (var i = 0u; i < arrayLength(all); i++) { scale(&all[i].place, &gain); }
}
fn copy(to: ptr<private, Body>, source: ptr<workgroup, Body>) { *to = *source; }
fn max(cell: ptr<function, i32>) { *cell += 1; }

@compute @workgroup_size(1)
fn main() {
    move_all(&bodies);
    common_body = bodies[input[0]];
    copy(&kept[input[0]], &common_body);
    emit(kept[1].place.z); emit(kept[1].mass); emit(kept[0].mass); emit(bodies[0].mass);  // output: 18 20 0 10
    var local = kept;
    max(&local[input[0]].mass);
    max(&local[0].mass);
    let i32 = local[1].mass + local[0].mass;
    emit(i32);  // output: 22
}
