#version 460

layout(constant_id = 0) const float gravity = 9.8;

struct Body {
    vec3 position;
    float mass;
    vec3 velocity;
};

const float table[3] = float[3](0.1, 0.2, 0.7);

layout(std430, set = 0, binding = 0) buffer bodies_block {
    Body bodies[];
};

layout(std140, set = 0, binding = 1) uniform settings_block {
    uvec4 settings[6];
};

shared uint bounces;
layout(local_size_x = 64, local_size_y = 1, local_size_z = 1) in;

vec3 pull(Body a, Body b) {
    vec3 apart = b.position - a.position;
    return apart * b.mass / pow(dot(apart, apart) + 0.01, 1.5);
}

int damp(inout vec3 force) {
    int halvings = 0;
    while (halvings < 10 && length(force) > 100.0) {
        force *= 0.5;
        halvings++;
    }
    return halvings;
}

void main() {
    if (gl_LocalInvocationIndex < 1u) {
        atomicExchange(bounces, 0u);
    }
    barrier();
    uint count = uint(bodies.length());
    if (gl_GlobalInvocationID.x >= count) {
        return;
    }
    uint t1 = min(gl_GlobalInvocationID.x, count - 1u);
    Body body = bodies[t1];
    vec3 force = vec3(0.0, -gravity, 0.0);
    for (uint i = 0u; i < count; i++) {
        if (i == gl_GlobalInvocationID.x) {
            continue;
        }
        force += pull(body, bodies[min(i, count - 1u)]) * table[min(i % 3u, 2u)];
    }
    int t2 = damp(force);
    switch (t2) {
        case 1: case 2: {
            body.mass /= 2.0;
            break;
        }
        default: {
            break;
        }
    }
    if (body.position.y < 0.0) {
        body.velocity.y = -body.velocity.y;
        atomicAdd(bounces, 1u);
    } else if (body.mass > 3.0) {
        body.mass = uintBitsToFloat(settings[4].z);
    }
    body.position += mat3(vec3(uintBitsToFloat(settings[1].x), uintBitsToFloat(settings[1].y), uintBitsToFloat(settings[1].z)), vec3(uintBitsToFloat(settings[2].x), uintBitsToFloat(settings[2].y), uintBitsToFloat(settings[2].z)), vec3(uintBitsToFloat(settings[3].x), uintBitsToFloat(settings[3].y), uintBitsToFloat(settings[3].z))) * force * uintBitsToFloat(settings[0].x);
    bodies[t1].position = body.position;
    bodies[t1].mass = body.mass;
    bodies[t1].velocity = body.velocity;
}
