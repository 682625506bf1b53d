"""The Mandelbrot set, as the number of steps that each point takes to escape."""

import numpy as np

from gloam import lang as gl

LIMIT = 64


@gl.function
def escape_time(c: gl.vec2f) -> int:
    x, y = 0.0, 0.0
    for count in range(LIMIT):
        if x * x + y * y > 4:
            return count
        x, y = x * x - y * y + c.x, 2 * x * y + c.y
    return LIMIT


@gl.compute(workgroup_size=(8, 8))
def mandelbrot(picture: gl.Array[gl.i32, 2], corner: gl.vec2f, size: gl.vec2f) -> None:
    pixel = gl.global_id().xy
    height, width = picture.shape
    picture[pixel.y, pixel.x] = escape_time(corner + size * pixel / gl.vec2f(width, height))


def draw(width, height, device=None):
    picture = np.empty((height, width), np.int32)
    mandelbrot.launch(picture, (-2, -1.25), (3, 2.5), threads=(width, height), device=device)
    return picture


if __name__ == "__main__":
    for row in draw(78, 30):
        print("".join("#" if count == LIMIT else " .:+"[min(count // 4, 3)] for count in row))
