// Metal 2.3
#include <metal_stdlib>
using namespace metal;

constant float gravity_given [[function_constant(0)]];
constant float gravity = is_function_constant_defined(gravity_given) ? gravity_given : 9.8f;

struct Body {
    packed_float3 position;
    float mass;
    float3 velocity;
};

struct Settings {
    float step;
    float3x3 turn;
    float2x2 flat;
    uint4 padding;
};

constant array<float, 3> table = array<float, 3>{0.1f, 0.2f, 0.7f};

int add_int(int a, int b) {
    return int(uint(a) + uint(b));
}

float3 pull(Body a, Body b) {
    float3 apart = float3(b.position) - float3(a.position);
    return apart * b.mass / pow(dot(apart, apart) + 0.01f, 1.5f);
}

int damp(thread float3& force) {
    int halvings = 0;
    while (halvings < 10 && length(force) > 100.0f) {
        force *= 0.5f;
        halvings = add_int(halvings, 1);
    }
    return halvings;
}

kernel void main_(
    uint3 id [[thread_position_in_grid]],
    uint local_invocation_index [[thread_index_in_threadgroup]],
    device Body* bodies [[buffer(0)]],
    constant Settings& settings [[buffer(1)]],
    constant uint* buffer_sizes [[buffer(2)]]
) {
    threadgroup atomic_uint bounces;
    if (local_invocation_index < 1u) {
        atomic_store_explicit(&bounces, 0u, memory_order_relaxed);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    uint count = buffer_sizes[0] / 32u;
    if (id.x >= count) {
        return;
    }
    uint t1 = min(id.x, count - 1u);
    Body body = bodies[t1];
    float3 force = float3(0.0f, -gravity, 0.0f);
    for (uint i = 0u; i < count; i++) {
        if (i == id.x) {
            continue;
        }
        force += pull(body, bodies[min(i, count - 1u)]) * table[min(i % 3u, 2u)];
    }
    int t2 = damp(force);
    switch (t2) {
        case 1: case 2: {
            body.mass /= 2.0f;
            break;
        }
        default: {
            break;
        }
    }
    if (float3(body.position).y < 0.0f) {
        body.velocity.y = -body.velocity.y;
        atomic_fetch_add_explicit(&bounces, 1u, memory_order_relaxed);
    } else if (body.mass > 3.0f) {
        body.mass = settings.flat[1].x;
    }
    body.position = float3(body.position) + settings.turn * force * settings.step;
    bodies[t1].position = float3(body.position);
    bodies[t1].mass = body.mass;
    (device packed_float3&)bodies[t1].velocity = body.velocity;
}
