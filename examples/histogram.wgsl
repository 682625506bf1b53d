// Counts values from 0 to 1 into equal bins. Any number of workgroups share the values among them.

override BINS = 16u;
const LANES = 64u;

@group(0) @binding(0) var<storage> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;

// Each lane counts for itself, so that lanes never wait for one another however many values fall in one bin.
var<workgroup> lane_counts: array<array<u32, LANES>, BINS>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(num_workgroups) workgroups: vec3u,
) {
    for (var i = id.x; i < arrayLength(&values); i += workgroups.x * LANES) {
        lane_counts[min(u32(values[i] * f32(BINS)), BINS - 1u)][lane]++;
    }
    workgroupBarrier();
    for (var bin = lane; bin < BINS; bin += LANES) {
        var count = 0u;
        for (var other = 0u; other < LANES; other++) {
            count += lane_counts[bin][other];
        }
        atomicAdd(&counts[bin], count);
    }
}
