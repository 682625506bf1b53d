// Operations that targets leave undefined, each on values that are known only at run time.
// input: -2147483648 -1 0 7 -23 33 40
@compute @workgroup_size(1)
fn main() {
    let lowest = input[0];
    let minus_one = input[1];
    let zero = input[2];
    let seven = input[3];
    let negative = input[4];
    let past = u32(input[5]);
    emit(lowest / minus_one); emit(lowest % minus_one); emit(lowest / -1);  // output: -2147483648 0 -2147483648
    emit(seven / zero); emit(seven % zero); emit(i32(7u / u32(zero))); emit(i32(7u % u32(zero)));  // output: 7 0 7 0
    emit(negative % seven); emit(negative % 8); emit(23 % -seven); emit(negative / 8);  // output: -2 -7 2 -2
    let pair = vec2(negative, lowest) / vec2(zero, minus_one) + vec2(9, 9) % zero;
    emit(pair.x); emit(pair.y);  // output: -23 -2147483648
    emit(-lowest); emit(abs(lowest)); emit(lowest - 1);  // output: -2147483648 -2147483648 2147483647
    emit(seven << past); emit(negative >> past); emit(1 << (past - 2));  // output: 14 -12 -2147483648
    emit(extractBits(negative, 30, past)); emit(extractBits(negative, past, 1));  // output: -1 0
    emit(insertBits(seven, -1, 30, past)); emit(insertBits(seven, -1, u32(input[6]), 4));  // output: -1073741817 7
    emit(clamp(zero, seven, minus_one));  // output: -1
    let huge = f32(seven) * 1e20;
    emit(i32(huge)); emit(i32(-huge)); emit(i32(u32(huge))); emit(i32(u32(-huge)));  // output: 2147483520 -2147483648 -256 0
    emit(i32(smoothstep(f32(seven), 3.0, 6.0) * 32 + 0.5));  // output: 5
}
