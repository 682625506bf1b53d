// Counts values from 0 to 1 into equal bins. Any number of workgroups share the values among them.

override BINS = 16u;
const LANES = 64u;

@group(0) @binding(0) var<storage> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;

// Counting here first leaves one addition to `counts` for each bin, instead of one for each value.
var<workgroup> own_counts: array<atomic<u32>, BINS>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(num_workgroups) workgroups: vec3u,
) {
    for (var i = id.x; i < arrayLength(&values); i += workgroups.x * LANES) {
        atomicAdd(&own_counts[min(u32(values[i] * f32(BINS)), BINS - 1u)], 1u);
    }
    workgroupBarrier();
    for (var bin = lane; bin < BINS; bin += LANES) {
        atomicAdd(&counts[bin], atomicLoad(&own_counts[bin]));
    }
}
