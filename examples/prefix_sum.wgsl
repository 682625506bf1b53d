// An inclusive prefix sum of any length, in three launches:
//   scan_blocks, with a workgroup for each 256 values, sums within each block and notes its total;
//   scan_totals, with one workgroup, sums those totals;
//   add_totals, with a workgroup for each block again, adds what came before the block.

const BLOCK = 256u;

@group(0) @binding(0) var<storage, read_write> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;

var<workgroup> sums: array<u32, BLOCK>;

// The sum of `value` over the lanes up to this one. Each step doubles how far back a lane has added.
fn scan(lane: u32, value: u32) -> u32 {
    var sum = value;
    for (var reach = 1u; reach < BLOCK; reach *= 2u) {
        sums[lane] = sum;
        workgroupBarrier();
        if lane >= reach {
            sum += sums[lane - reach];
        }
        workgroupBarrier();
    }
    return sum;
}

@compute @workgroup_size(BLOCK)
fn scan_blocks(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) lane: u32) {
    let i = block.x * BLOCK + lane;
    let is_inside = i < arrayLength(&values);
    var value = 0u;
    if is_inside {
        value = values[i];
    }
    let sum = scan(lane, value);
    if is_inside {
        values[i] = sum;
    }
    if lane == BLOCK - 1u {
        totals[block.x] = sum;
    }
}

@compute @workgroup_size(BLOCK)
fn scan_totals(@builtin(local_invocation_index) lane: u32) {
    let count = arrayLength(&totals);
    let share = (count + BLOCK - 1u) / BLOCK;
    let first = lane * share;
    let end = min(first + share, count);
    var own = 0u;
    for (var i = first; i < end; i++) {
        own += totals[i];
    }
    var sum = scan(lane, own) - own;
    for (var i = first; i < end; i++) {
        sum += totals[i];
        totals[i] = sum;
    }
}

@compute @workgroup_size(BLOCK)
fn add_totals(@builtin(workgroup_id) block: vec3u, @builtin(global_invocation_id) id: vec3u) {
    if block.x > 0u && id.x < arrayLength(&values) {
        values[id.x] += totals[block.x - 1u];
    }
}
