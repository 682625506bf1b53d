// input: 3 1 2 9
fn visit(bit: u32) -> bool { output[0] |= 1 << bit; return bit % 2 == 1; }

@compute @workgroup_size(1)
fn main() {
    emit(0);
    emit(i32((visit(0) && visit(1)) || (visit(3) || visit(4))));  // output: 9 1

    for (var round = 0; round < input[0]; round++) {
        var sum: i32;
        var seen: array<i32, 3>;
        var spread: vec3i;
        sum += round + 5;
        seen[round] = 100;
        spread[round] = 1000;
        emit(sum + seen[0] + seen[1] + seen[2] + spread.x + spread.y + spread.z);  // output: 1105 1106 1107
    }

    var at = 1;
    var score = 0;
    loop {
        let word = input[at];
        var bonus = 0;
        var cells = array(0, 0);
        let cell = &cells[at % 2];
        switch word {
            case 1, 2 {
                switch word { case 2 { bonus = 7; continue; } default { break; } }
                *cell = 10;
            }
            default { score += 100; }
        }
        score += 1000;
        continuing {
            score += bonus + *cell + word;
            at++;
            break if at == 4;
        }
    }
    emit(score);  // output: 2129

    var a = 1;
    var b = 2;
    var steps = 0;
    while true {
        let old = a;
        a = b;
        b = old;
        steps++;
        if steps == input[0] { break; }
    }
    emit(a * 10 + b);  // output: 21

    var v = vec4(1, 2, 3, 4);
    v.wx = v.xw;
    v.zy *= input[2];
    v.zyx[input[2]] += 10;
    emit(dot(v, vec4(1000, 100, 10, 1)));  // output: 14461
}
