// c = a @ b, for row-major matrices of any size. Launch a workgroup for each 16 by 16 tile of c: x across, y down.

const TILE = 16u;

struct Sizes {
    rows: u32,     // Of a and c.
    inner: u32,    // The columns of a, and the rows of b.
    columns: u32,  // Of b and c.
}

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

var<workgroup> a_tile: array<array<f32, TILE>, TILE>;
var<workgroup> b_tile: array<array<f32, TILE>, TILE>;

fn a_at(row: u32, column: u32) -> f32 {
    if row < sizes.rows && column < sizes.inner {
        return a[row * sizes.inner + column];
    }
    return 0;
}

fn b_at(row: u32, column: u32) -> f32 {
    if row < sizes.inner && column < sizes.columns {
        return b[row * sizes.columns + column];
    }
    return 0;
}

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) lane: vec3u) {
    var sum = 0.0;
    for (var start = 0u; start < sizes.inner; start += TILE) {
        a_tile[lane.y][lane.x] = a_at(id.y, start + lane.x);
        b_tile[lane.y][lane.x] = b_at(start + lane.y, id.x);
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            sum += a_tile[lane.y][k] * b_tile[k][lane.x];
        }
        workgroupBarrier();
    }
    if id.y < sizes.rows && id.x < sizes.columns {
        c[id.y * sizes.columns + id.x] = sum;
    }
}
