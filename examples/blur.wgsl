// A box blur that repeats the picture's edges. Launch a workgroup for each 8 by 8 tile of the picture.

override RADIUS = 2;
const TILE = 8;
override SIDE = TILE + 2 * RADIUS;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var blurred: texture_storage_2d<rgba8unorm, write>;

// The tile and its surroundings, so that each texel is fetched once.
var<workgroup> nearby: array<vec4f, SIDE * SIDE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    let size = vec2i(textureDimensions(picture));
    let corner = vec2i(tile.xy) * TILE;
    for (var i = i32(lane); i < SIDE * SIDE; i += TILE * TILE) {
        let place = corner - RADIUS + vec2(i % SIDE, i / SIDE);
        nearby[i] = textureLoad(picture, clamp(place, vec2(0), size - 1), 0);
    }
    workgroupBarrier();

    let own = vec2(i32(lane) % TILE, i32(lane) / TILE);
    let width = 2 * RADIUS + 1;
    var sum = vec4f();
    for (var y = own.y; y < own.y + width; y++) {
        for (var x = own.x; x < own.x + width; x++) {
            sum += nearby[y * SIDE + x];
        }
    }
    if all(corner + own < size) {
        textureStore(blurred, corner + own, sum / f32(width * width));
    }
}
