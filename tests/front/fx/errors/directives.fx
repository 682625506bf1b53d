#define SIZE 1
#define SIZE 1
#define SIZE 2 // error[redeclared]: `#ifndef SIZE`
#define SCALE(x) (x * Factr)
static const float Factor = 2;
static const float A = SCALE(1); // error[unknown-name]: from the macro `SCALE`
#inclde "x.fxh" // error[directive]: did you mean `include`?
#if 1.5 // error[directive]: expected an integer
#elif 1 / 0 // error[directive]: divides by zero
#elif defined // error[directive]: the name of a macro
#else
#warning "careful" // warning[error-directive]: careful
#error not today // error[error-directive]: not today
#endif
#endif // error[directive]: no `#if`
#ifdef SIZE // error[directive]: no `#endif`
static const float B = Addon::Missing;
