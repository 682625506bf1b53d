"""Multiplies matrices of any sizes, a tile at a time through workgroup memory."""

import numpy as np

from gloam import lang as gl

TILE = 16
Matrix = gl.Array[gl.f32, 2]


@gl.function
def element(matrix: Matrix, row: int, column: int) -> float:
    """Past its edges, a matrix is zero."""
    rows, columns = matrix.shape
    return matrix[row, column] if row < rows and column < columns else 0.0


@gl.compute(workgroup_size=(TILE, TILE))
def tiled_product(a: Matrix, b: Matrix, c: Matrix) -> None:
    a_tile = gl.shared(gl.f32, (TILE, TILE))
    b_tile = gl.shared(gl.f32, (TILE, TILE))
    column, row = gl.global_id().xy
    x, y = gl.local_id().xy
    total = 0.0
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = element(a, row, start + x)
        b_tile[y, x] = element(b, start + y, column)
        gl.workgroup_barrier()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        gl.workgroup_barrier()
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total


def product(a, b, device=None):
    c = np.empty((a.shape[0], b.shape[1]), np.float32)
    tiled_product.launch(a, b, c, workgroups=[-(-side // TILE) for side in c.shape[::-1]], device=device)
    return c


if __name__ == "__main__":
    print(product(np.eye(3, dtype=np.float32) * 2, np.ones((3, 2), np.float32)))
