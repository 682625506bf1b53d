enable subgroups;
diagnostic(off, derivative_uniform);  // warning[diagnostic-filter]: did you mean `derivative_uniformity`?

var<workgroup> ready: u32;
@group(0) @binding(0) var<uniform> rounds: u32;

fn wait_if(condition: bool) { if condition { workgroupBarrier(); } }
fn assign(to: ptr<function, u32>, value: u32) { *to = value; }

@compute @workgroup_size(64)
fn barriers(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3u) {
    if group.x < rounds { workgroupBarrier(); }
    if workgroupUniformLoad(&ready) > 0 { workgroupBarrier(); }
    if ready > 0 { workgroupBarrier(); }  // error[uniformity]: `ready` is writable workgroup memory
    wait_if(group.x > 0);
    wait_if(index > 0);  // error[uniformity]: this argument of `wait_if` must be uniform
    var x = index;
    x = 1;
    if x > 0 { workgroupBarrier(); }
    assign(&x, index);
    if x > 0 { storageBarrier(); }  // error[uniformity]: the input `index` differs
    var late = 0u;
    for (var round = 0u; round < rounds; round++) {
        if late > 0 { workgroupBarrier(); }  // error[uniformity]: the value is assigned here
        late = index;
    }
    _ = subgroupShuffleXor(1, index);  // error[uniformity]: this argument
    if index > 0 { return; }
    workgroupBarrier();  // error[uniformity]: control flow depends on this
}

@fragment
fn derivatives(@location(0) x: f32) {
    if x > 0 { discard; }
    _ = dpdx(x);
    _ = x > 0 && dpdx(x) > 0;  // error[uniformity]: diagnostic(off, derivative_uniformity)
    @diagnostic(warning, derivative_uniformity)
    if x > 0 { _ = dpdy(x); }  // warning[uniformity]: `dpdy` must be called in uniform control flow
    if x > 0 @diagnostic(off, derivative_uniformity) { _ = fwidth(x); }
}
