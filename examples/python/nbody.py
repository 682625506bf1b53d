"""One step of bodies that pull on one another."""

import numpy as np

from gloam import lang as gl

SOFTENING = 0.01  # It keeps the pull finite where two bodies meet, and makes that of a body on itself zero.


@gl.struct
class Body:
    position: gl.vec3f
    mass: gl.f32
    velocity: gl.vec3f

    def pull_at(self, point: gl.vec3f) -> gl.vec3f:
        offset = self.position - point
        return offset * self.mass * gl.inverse_sqrt(gl.dot(offset, offset) + SOFTENING) ** 3

    def advance(self, acceleration: gl.vec3f, dt: gl.f32) -> None:
        self.velocity += acceleration * dt
        self.position += self.velocity * dt


@gl.compute(workgroup_size=64)
def step(before: gl.Array[Body], after: gl.Array[Body], dt: gl.f32 = 0.01) -> None:
    i = gl.global_id().x
    body = before[i]
    acceleration = gl.vec3f(0)
    for other in before:
        acceleration += other.pull_at(body.position)
    body.advance(acceleration, dt)
    after[i] = body


if __name__ == "__main__":
    bodies = np.zeros(2, Body.dtype)
    bodies["position"], bodies["mass"] = [(-1, 0, 0), (1, 0, 0)], 1
    moved = np.empty_like(bodies)
    step.launch(bodies, moved, threads=len(bodies))
    print(moved["velocity"])
