"""A triangle with a red, a green and a blue corner: `gloam build triangle.py -o triangle.spv`."""

from gloam import lang as gl

CORNERS = [(0.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
COLOURS = [gl.vec3f(1, 0, 0), gl.vec3f(0, 1, 0), gl.vec3f(0, 0, 1)]


@gl.struct
class Corner:
    position: gl.vec4f
    colour: gl.vec3f


@gl.vertex
def place(transform: gl.Uniform[gl.mat2x2f]) -> Corner:
    i = gl.vertex_index()
    return Corner(gl.vec4f(transform @ gl.vec2f(CORNERS[i]), 0, 1), COLOURS[i])


@gl.fragment
def shade(corner: Corner) -> gl.vec4f:
    return gl.vec4f(corner.colour, 1)


if __name__ == "__main__":
    print(gl.shader(place, shade).to_wgsl())
