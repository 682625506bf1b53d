fn jumps(n: i32) -> i32 {  // error[missing-return]: without returning `i32`
    switch n {  // error[switch]: exactly one `default`
        case 1, 1 { continue; }  // error[switch]: already a case for 1 // error[control-flow]: inside a loop
        case n {}  // error[not-constant]: const-expression
    }
    loop {  // error[control-flow]: no way out
        switch n { default { break; } }
    }
    loop {
        if n > 0 { continue; }  // error[control-flow]: skips the declaration of `step`
        let step = 1;
        continuing {
            if n > step { return 1; }  // error[control-flow]: cannot be in a `continuing` block
            break;  // error[control-flow]: end it with `break if`
        }
    }
    if n { return 1; }  // error[type-mismatch]: must be bool
}

fn returns_from_a_loop(n: i32) -> i32 { loop { if n > 0 { return 1; } } }

var<private> total: u32;
fn clear(cell: ptr<function, u32>) { *cell = 0; }
fn drain(tank: ptr<function, u32>, gauge: ptr<function, u32>) -> u32 { clear(tank); return *gauge; }
fn peek(a: ptr<function, u32>, b: ptr<function, u32>) -> u32 { return *a + *b; }
fn add_to_total(amount: ptr<private, u32>) { total += *amount; }
fn aliases() {
    var levels = array(1u, 2u);
    let again = &levels[1];
    _ = drain(&levels[0], again);  // error[aliasing]: two pointers into `levels`
    _ = peek(again, again);
    add_to_total(&total);  // error[aliasing]: both by name and through this pointer
}
