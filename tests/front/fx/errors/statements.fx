float Missing(bool b) { if (b) return 1; } // warning[missing-return]: without returning
float Bare() { return; } // error[type-mismatch]: must return `float`
void Extra() { return 1; } // error[type-mismatch]: is void
float Ahead(); // error[syntax]: no forward declarations

void Main(int n)
{
    int a = 1 // error[syntax]: add `;`
    int b = (2 + ; // error[syntax]: expected an expression
    int a; // error[redeclared]: first declaration
    int c = a + b @ 2; // error[syntax]: `@`
    float d = 1.5.2e; // error[syntax]: is not a number
    const int e; // error[qualifier]: needs a value
    uniform int f; // error[qualifier]: a local variable
    break; // error[control-flow]: inside a loop or a switch
    [unrol] for (;;) {} // warning[attribute]: did you mean `unroll`?
    [unroll] [loop] for (;;) {} // error[attribute]: contradicts
    for (int i = 0; i < 3 i++) { a++; } // error[syntax]: expected `;`
    if (a b) { a = 1; } else { a = 2; } // error[syntax]: expected `)`
    switch (n)
    {
    case 1: a = 1; // error[fall-through]: `break;`
    case 2: for (;;) { if (a) break; } // error[fall-through]: `break;`
    case 3: do { a++; } while (false); // error[fall-through]: `break;`
    case 1: break; // error[redeclared]: this label
    case n: continue; // error[not-constant]: a label // error[control-flow]: inside a loop
    }
    const a = 2; // warning[qualifier]: declares nothing
    if (a) const float kept = 1;
    if (a) float lost = kept;
    a = lost; // error[unknown-name]: `lost`
    a = i; // error[unknown-name]: `i`
}
