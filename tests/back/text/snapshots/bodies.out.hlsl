// Shader model 5.1

#ifndef GLOAM_gravity
#define GLOAM_gravity 9.8f
#endif
static const float gravity = float(GLOAM_gravity);

struct Body {
    float3 position;
    float mass;
    float3 velocity;
};

static const float table[3] = {0.1f, 0.2f, 0.7f};

RWByteAddressBuffer bodies : register(u0, space0);

cbuffer settings_block : register(b1, space0) {
    uint4 settings[6];
};

groupshared uint bounces;

uint size_of_bodies() {
    uint size;
    bodies.GetDimensions(size);
    return size;
}

float3 pull(Body a, Body b) {
    float3 apart = b.position - a.position;
    return apart * b.mass / pow(dot(apart, apart) + 0.01f, 1.5f);
}

int damp(inout float3 force) {
    int halvings = 0;
    while (halvings < 10 && length(force) > 100.0f) {
        force *= 0.5f;
        halvings++;
    }
    return halvings;
}

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint local_invocation_index : SV_GroupIndex) {
    if (local_invocation_index < 1u) {
        uint t1;
        InterlockedExchange(bounces, 0u, t1);
    }
    GroupMemoryBarrierWithGroupSync();
    uint count = size_of_bodies() / 32u;
    if (id.x >= count) {
        return;
    }
    uint t2 = min(id.x, count - 1u) * 32u;
    Body body = {asfloat(bodies.Load3(t2)), asfloat(bodies.Load(t2 + 12u)), asfloat(bodies.Load3(t2 + 16u))};
    float3 force = float3(0.0f, -gravity, 0.0f);
    for (uint i = 0u; i < count; i++) {
        if (i == id.x) {
            continue;
        }
        uint t3 = min(i, count - 1u) * 32u;
        Body t4 = {asfloat(bodies.Load3(t3)), asfloat(bodies.Load(t3 + 12u)), asfloat(bodies.Load3(t3 + 16u))};
        force += pull(body, t4) * table[min(i % 3u, 2u)];
    }
    int t5 = damp(force);
    switch (t5) {
        case 1: case 2: {
            body.mass /= 2.0f;
            break;
        }
        default: {
            break;
        }
    }
    if (body.position.y < 0.0f) {
        body.velocity.y = -body.velocity.y;
        InterlockedAdd(bounces, 1u);
    } else if (body.mass > 3.0f) {
        body.mass = asfloat(settings[4].z);
    }
    body.position += mul(force, float3x3(float3(asfloat(settings[1].x), asfloat(settings[1].y), asfloat(settings[1].z)), float3(asfloat(settings[2].x), asfloat(settings[2].y), asfloat(settings[2].z)), float3(asfloat(settings[3].x), asfloat(settings[3].y), asfloat(settings[3].z)))) * asfloat(settings[0].x);
    bodies.Store3(t2, asuint(body.position));
    bodies.Store(t2 + 12u, asuint(body.mass));
    bodies.Store3(t2 + 16u, asuint(body.velocity));
}
