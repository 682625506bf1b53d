"""Input just within each limit compiles, even on a small stack, and input far past it is refused."""

import subprocess
import sys

import pytest

import gloam
from gloam.source.limits import MAX_ERRORS, MAX_EXPRESSION_DEPTH, MAX_STATEMENT_DEPTH, MAX_TOKENS, MAX_TYPE_DEPTH


def kernel(body, before=""):
    return f"""{before} @group(0) @binding(0) var<storage, read_write> out: array<i32>;
        @compute @workgroup_size(1) fn main() {{ let x = out[1]; {body} workgroupBarrier(); }}"""


def nested_structs(depth, members="a: S{0}"):
    return "struct S0 { a: i32 }" + "".join(
        f"struct S{level + 1} {{ {members.format(level)} }}" for level in range(depth)
    )


SHAPES = {
    "parentheses": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = {'(' * n}x{')' * n};")),
    "operators": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = x{' + x' * n};")),
    "signs": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = {'~' * n}x;")),
    "calls": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = {'abs(' * n}x{')' * n};")),
    "indices": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = {'out[' * n}x{']' * n};")),
    "swizzles": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = vec2(x, 1){'.yx' * n}.x;")),
    "conditions": (MAX_EXPRESSION_DEPTH, lambda n: kernel(f"out[0] = i32({'out[2] > 0 && (' * n}true{')' * n});")),
    "blocks": (MAX_STATEMENT_DEPTH, lambda n: kernel("if x > 0 {" * n + "out[0] = 1;" + "}" * n)),
    "loops": (MAX_STATEMENT_DEPTH, lambda n: kernel("for (var i = 0; i < x; i++) {" * n + "out[0] = i;" + "}" * n)),
    "else if": (MAX_STATEMENT_DEPTH, lambda n: kernel("if x == 0 {}" + " else if x == 1 { out[0] = 1; }" * n)),
    "arrays": (MAX_TYPE_DEPTH, lambda n: kernel("_ = &w;", f"var<workgroup> w: {'array<' * n}i32{', 1>' * n};")),
    "structs": (
        MAX_TYPE_DEPTH,
        lambda n: kernel(
            "let t = s; s = t;", nested_structs(n) + f"@group(1) @binding(0) var<storage, read_write> s: S{n};"
        ),
    ),
}
ON_A_SMALL_STACK = """
import sys, threading, gloam
threading.stack_size(512 * 1024)
def build():
    shader = gloam.parse(sys.stdin.read())
    print(min(len(getattr(shader, f"to_{target}")()) for target in ("spirv", "wgsl", "glsl", "hlsl", "msl")))
threading.Thread(target=build).start()
"""


@pytest.mark.parametrize("shape", SHAPES)
def test_within_the_limit(shape):
    limit, make = SHAPES[shape]
    done = subprocess.run(
        [sys.executable, "-c", ON_A_SMALL_STACK], input=make(limit - 5), text=True, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert int(done.stdout) > 0


@pytest.mark.parametrize("shape", SHAPES)
def test_past_the_limit(shape):
    assert [each.code for each in gloam.check(SHAPES[shape][1](20_000))] == ["limit"]


def test_chains_of_declarations_have_no_limit():
    count = 3000
    functions = "".join(
        f"fn f{n}() -> i32 {{ return f{n + 1}() + c{n}; }} const c{n} = c{n + 1} + 1;" for n in range(count)
    )
    text = kernel("out[0] = f0();", functions + f"fn f{count}() -> i32 {{ return 1; }} const c{count} = 0;")
    assert len(gloam.parse(text).to_spirv()) > count * 40


def test_a_type_that_doubles_at_each_level_is_refused():
    assert [each.code for each in gloam.check(nested_structs(40, "a: S{0}, b: S{0}"))] == ["limit"]


def test_errors_stop_at_a_limit_and_stay_short():
    found = gloam.check("fn f() {" + "let a = b;" * 50_000 + "}")
    assert len(found) == MAX_ERRORS + 1
    assert max(len(str(each)) for each in found) < 1000


def test_pointers_with_indices_count_as_several_parameters():
    numbers = range(130)
    callee = f"fn f({', '.join(f'p{n}: ptr<function, i32>' for n in numbers)}) {{}}"
    shader = gloam.parse(kernel(f"var a = array(1, 2); f({', '.join('&a[x]' for _ in numbers)});", callee))
    with pytest.raises(gloam.ShaderError, match="limit"):
        shader.to_spirv()


def test_too_many_values_along_jumps_are_refused_at_a_line():
    variables = "".join(f"var v{n} = 0;" for n in range(3000))
    exits = "".join(f"v{n} = x; if x > {n} {{ break; }}\n" for n in range(3000))
    with pytest.raises(gloam.ShaderError) as raised:
        gloam.parse(kernel(f"{variables} loop {{\n{exits} }}")).to_spirv()
    [error] = raised.value.diagnostics
    assert (error.code, error.line > 2) == ("limit", True)


@pytest.mark.corpus
def test_too_many_tokens_are_refused():
    assert [each.code for each in gloam.check(kernel(";" * MAX_TOKENS))] == ["limit"]


def test_the_name_of_an_entry_point_is_never_cut():
    with pytest.raises(gloam.ShaderError, match="at most 1,000 characters"):
        gloam.parse(f"@fragment fn {'a' * 1001}() {{}}").to_spirv()
