override gravity: f32 = 9.8;

struct Body {
    position: vec3f,
    mass: f32,
    velocity: vec3f,
}

struct Settings {
    @align(32) step: f32,
    turn: mat3x3f,
    flat: mat2x2f,
}

const table = array<f32, 3>(0.1, 0.2, 0.7);

@group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(1) var<uniform> settings: Settings;
var<workgroup> bounces: atomic<u32>;

fn pull(a: Body, b: Body) -> vec3f {
    let apart = b.position - a.position;
    return apart * b.mass / pow(dot(apart, apart) + 0.01, 1.5);
}

fn damp(force: ptr<function, vec3f>) -> i32 {
    var halvings = 0;
    while halvings < 10 && length((*force)) > 100.0 {
        (*force) *= 0.5;
        halvings++;
    }
    return halvings;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let gravity_1 = gravity;
    let count = arrayLength(&bodies);
    if id.x >= count {
        return;
    }
    var body = bodies[id.x];
    var force = vec3f(0.0, -gravity_1, 0.0);
    for (var i = 0u; i < count; i++) {
        if i == id.x {
            continue;
        }
        force += pull(body, bodies[i]) * table[i % 3u];
    }
    let t1 = damp(&force);
    switch t1 {
        case 1, 2 {
            body.mass /= 2.0;
        }
        default {
        }
    }
    if body.position.y < 0.0 {
        body.velocity.y = -body.velocity.y;
        atomicAdd(&bounces, 1u);
    } else if body.mass > 3.0 {
        body.mass = settings.flat[1].x;
    }
    body.position += settings.turn * force * settings.step;
    bodies[id.x] = body;
}
