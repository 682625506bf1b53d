// A triangle with one colour at each corner, and no vertex buffer.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) colour: vec3f,
}

override brightness: f32 = 1.0;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    const positions = array(vec2(0.0, 0.5), vec2(-0.5, -0.5), vec2(0.5, -0.5));
    var colour = vec3f();
    colour[index] = 1.0;
    return Corner(vec4(positions[index], 0.0, 1.0), colour);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    return vec4(corner.colour * brightness, 1.0);
}
