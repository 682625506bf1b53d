// workgroups: 2
// output: 0 1 102 103 4 5 106 107
@compute @workgroup_size(2, 2)
fn main(@builtin(global_invocation_index) me: u32, @builtin(workgroup_index) group: u32) {
    output[me] = i32(me + group * 100);
}
