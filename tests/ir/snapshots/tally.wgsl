override divisor: i32;
@group(0) @binding(0) var<storage, read_write> values: array<i32>;
var<workgroup> totals: array<i32, 4>;

fn add(total: ptr<workgroup, i32>, amount: i32) { *total += amount; }

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) me: u32) {
    var sum = 0;
    var unused = 0;
    let scale = 2;
    for (var i = me; i < 16; i += 4) {
        if values[i] < 0 { continue; }
        sum += i32(i * me) + i32(i * me) * (scale + 1);
        unused++;
    }
    add(&totals[me], sum / divisor);
}
