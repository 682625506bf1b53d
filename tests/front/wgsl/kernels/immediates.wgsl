// buffer settings: 4 0 5 6
// output: 34
struct Settings { base: i32, factors: vec2i }
var<immediate> settings: Settings;

@compute @workgroup_size(1)
fn main() { emit(settings.base + settings.factors.x * settings.factors.y); }
