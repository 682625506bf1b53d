// Four invocations fit in one subgroup on any device. Each row of output is one operation, lane by lane.
enable subgroups;
// input: 3 5 6 12
var<private> row = 0u;
var<private> lane: u32;
fn put(value: i32) { output[row * 4 + lane] = value; row++; }

@compute @workgroup_size(4)
fn main(@builtin(subgroup_invocation_id) id: u32, @builtin(subgroup_size) size: u32,
        @builtin(subgroup_id) subgroup: u32, @builtin(num_subgroups) count: u32) {
    lane = id;
    let x = input[id];
    put(i32(size >= 4) + i32(subgroup * 10 + count * 100));  // output: 101 101 101 101
    put(subgroupAdd(x));  // output: 26 26 26 26
    put(subgroupInclusiveAdd(x));  // output: 3 8 14 26
    put(i32(subgroupExclusiveAdd(vec2(0.0, f32(x))).y));  // output: 0 3 8 14
    put(subgroupMul(x));  // output: 1080 1080 1080 1080
    put(subgroupInclusiveMul(x));  // output: 3 15 90 1080
    put(subgroupExclusiveMul(x));  // output: 1 3 15 90
    put(subgroupMin(x - 6) * 100 + subgroupMax(x - 6));  // output: -294 -294 -294 -294
    put(i32(subgroupMin(u32(x - 6))));  // output: 0 0 0 0
    put(subgroupAnd(x | 1) * 10000 + subgroupOr(x) * 100 + subgroupXor(x));  // output: 11512 11512 11512 11512
    put(i32(subgroupAll(x > 3)) + i32(subgroupAny(x > 3)) * 10);  // output: 10 10 10 10
    put(i32(subgroupBallot(x % 2 == 0).x));  // output: 12 12 12 12
    put(i32(subgroupElect()));  // output: 1 0 0 0
    put(subgroupBroadcast(x, 2) * 10 + subgroupBroadcastFirst(x));  // output: 63 63 63 63
    put(subgroupShuffle(x, 3 - i32(id)));  // output: 12 6 5 3
    put(subgroupShuffleXor(x, 1));  // output: 5 3 12 6
    put(subgroupShuffleUp(x, 1) * i32(id > 0));  // output: 0 3 5 6
    put(subgroupShuffleDown(x, 1) * i32(id < 3));  // output: 5 6 12 0
    put(quadBroadcast(x, 1));  // output: 5 5 5 5
    put(quadSwapX(x));  // output: 5 3 12 6
    put(quadSwapY(x));  // output: 6 12 3 5
    put(quadSwapDiagonal(x));  // output: 12 6 5 3
}
