"""Adds up an array of any length, by folding each workgroup's share in half until one number is left."""

import numpy as np

from gloam import lang as gl

GROUP = 256


@gl.compute(workgroup_size=GROUP)
def partial_sums(values: gl.Array[gl.f32], sums: gl.Array[gl.f32]) -> None:
    partial = gl.shared(gl.f32, GROUP)
    i, lane = gl.global_id().x, gl.local_id().x
    partial[lane] = values[i] if i < len(values) else 0.0
    half = GROUP // 2
    while half > 0:
        gl.workgroup_barrier()
        if lane < half:
            partial[lane] += partial[lane + half]
        half //= 2
    if lane == 0:
        sums[gl.workgroup_id().x] = partial[0]


def total(values, device=None):
    while len(values) > 1:
        sums = np.empty(-(-len(values) // GROUP), np.float32)
        partial_sums.launch(values, sums, workgroups=len(sums), device=device)
        values = sums
    return values[0]


if __name__ == "__main__":
    print(total(np.ones(100_000, np.float32)))
