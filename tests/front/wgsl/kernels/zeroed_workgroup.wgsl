// Every workgroup reads its memory and then dirties it for whichever workgroup comes next.
// workgroups: 200
// output: 0 200
struct Mixed { plain: vec3u, grid: array<array<u32, 5>, 7>, counts: array<atomic<u32>, 3> }
override extra = 11;
var<workgroup> mixed: array<Mixed, 2>;
var<workgroup> open: array<mat2x2f, extra>;
var<workgroup> flag: bool;
var<workgroup> total: atomic<i32>;
var<workgroup> raw: buffer<16>;
@group(0) @binding(2) var<storage, read_write> finished: atomic<i32>;
// buffer finished: 0

@compute @workgroup_size(3, 2)
fn main(@builtin(local_invocation_index) me: u32) {
    if me != 5 { return; }
    var dirt = u32(flag) | u32(atomicExchange(&total, 1));
    flag = true;
    for (var i = 0; i < 70; i++) {
        let part = &mixed[i / 35];
        let cell = &part.grid[i % 35 / 5][i % 5];
        dirt |= *cell;
        *cell = 1;
    }
    for (var i = 0; i < 6; i++) {
        dirt |= atomicExchange(&mixed[i / 3].counts[i % 3], 1) | mixed[i / 3].plain[i % 3];
        mixed[i / 3].plain[i % 3] = 1;
    }
    for (var i = 0; i < extra; i++) {
        dirt |= bitcast<u32>(open[i][1][1]);
        open[i][1][1] = 1;
    }
    dirt |= bufferView<vec4u>(&raw, 0).w;
    bufferView<vec4u>(&raw, 0).w = 1;
    if dirt != 0 { output[0] = 1; }
    if atomicAdd(&finished, 1) == 199 { output[1] = 200; }
}
