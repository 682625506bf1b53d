struct Body { position: vec3f, mass: f32, velocity: vec3f }
struct Settings { step: f32, turn: mat3x3f, @align(32) flat: mat2x2f }

@group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(1) var<uniform> settings: Settings;
var<workgroup> bounces: atomic<u32>;
override gravity = 9.8;
const weights = array(0.1, 0.2, 0.7);

fn pull(a: Body, b: Body) -> vec3f {
    let apart = b.position - a.position;
    return apart * b.mass / pow(dot(apart, apart) + 0.01, 1.5);
}

fn damp(force: ptr<function, vec3f>) -> i32 {
    var halvings = 0;
    while halvings < 10 && length(*force) > 100 {
        *force *= 0.5;
        halvings++;
    }
    return halvings;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let count = arrayLength(&bodies);
    if id.x >= count {
        return;
    }
    var body = bodies[id.x];
    var force = vec3f(0, -gravity, 0);
    for (var i = 0u; i < count; i++) {
        if i == id.x {
            continue;
        }
        force += pull(body, bodies[i]) * weights[i % 3];
    }
    switch damp(&force) {
        case 1, 2: { body.mass /= 2; }
        default: {}
    }
    if body.position.y < 0 {
        body.velocity.y = -body.velocity.y;
        atomicAdd(&bounces, 1);
    } else if body.mass > 3 {
        body.mass = settings.flat[1].x;
    }
    body.position += settings.turn * force * settings.step;
    bodies[id.x] = body;
}
