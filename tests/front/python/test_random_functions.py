"""Random functions of integers and floats give what CPython gives.

CPython runs each with a check on every intermediate result. Inputs for which one does not fit its type exactly, or
which raise, are left out, so the comparison needs no tolerance.
"""

import ast
import os
import random

import numpy as np
import pytest
from front.python.kernels import imported
from spirv_checks import compile_checked

FUNCTIONS, INPUTS = 12, 96
SEEDS = range(int(os.environ.get("GLOAM_TEST_SEEDS", 6)))
FORMS = {
    "int": """
        ({int} + {int}); ({int} - {int}); ({int} * {int}); ({int} // ({int} | 1)); ({int} % ({int} | 1)); ({int} // 8)
        ({int} % 7); ({int} % -4); ({int} & {int}); ({int} | {int}); ({int} ^ {int}); (~{int}); (-{int}); abs({int})
        ({int} << ({int} & 3)); ({int} >> ({int} & 63)); ({int} ** 2); (({int} % 5 - 2) ** ({int} % 6)); int({float})
        min({int}, {int}); max({int}, {int}, {int}); round({float}); math.floor({float}); math.ceil({float})
        ({int} if {bool} else {int}); ({int} or {int}); ({int} and {int}); ({bool} + {int}); divmod({int}, 3)[1]
        (a, b, 5)[{int} % 6 - 3]; sum({int} * k for k in range(3))""",
    "float": """
        ({float} + {float}); ({float} - {int}); ({float} * {float}); ({int} * {float}); ({float} / 4); ({int} / 2)
        ({float} // 0.75); ({float} % -1.5); ({float} % (abs(y) + 0.25)); ({float} // (-abs(x) - 1)); (-{float})
        abs({float}); min({float}, {float}); max({float}, {float}); float({int}); ({float} ** 2); ({float} or {float})
        ({float} if {bool} else {float}); math.fmod({float}, 2.0)""",
    "bool": """
        ({int} < {int}); ({int} == {int}); ({float} >= {float}); ({int} != {float}); ({int} < {int} <= {int})
        ({bool} and {bool}); ({bool} or {bool}); (not {int}); (not {bool}); ({int} in (1, a, -2)); ({bool} ^ {bool})""",
}
LEAVES = {"int": "a b m n a b 1 2 (-3) 10", "float": "x y u x y 0.5 (-1.25) 2.0", "bool": "(a>b) (x<0) (m%2==0)"}


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def expression(self, kind, depth=2):
        if not depth or self.random.random() < 0.15:
            return self.random.choice(LEAVES[kind].split())
        form = self.random.choice([each.strip() for each in FORMS[kind].strip().replace("\n", ";").split(";")])
        return self.filled(form, depth - 1)

    def filled(self, form, depth=2):
        first, *rest = form.split("{")
        return first + "".join(self.expression(each.partition("}")[0], depth) + each.partition("}")[2] for each in rest)

    def block(self, depth, in_loop):
        return ["    " + line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        simple = ["m = {int}", "n += {int}", "u = {float}", "u -= {float}", "m, n = n, {int}", "a %= 9", "b = {int}"]
        simple += ["if {bool}: return m, {float}"] + ["if {bool}: break", "if {bool}: continue"] * in_loop
        kind = self.random.choice(["simple"] * 3 + ["if", "for", "while"] * (depth > 0))
        if kind == "simple":
            return [self.filled(self.random.choice(simple))]
        if kind == "if":
            head, tail = self.filled("if {bool}:"), self.random.choice(["else:", self.filled("elif {int}:")])
            return [head, *self.block(depth - 1, in_loop), tail, *self.block(depth - 1, in_loop)]
        if kind == "for":
            bounds = self.random.choice(["a % 4", "-2, b % 3", "3, a % 5 - 2, -1", "a % 3, 7, 3", "2, -3, b % 5 - 2"])
            head = [f"for m in range({bounds}):"]
        else:
            head = [f"fuel{depth} = 3", self.filled(f"while fuel{depth} and {{bool}}:"), f"    fuel{depth} -= 1"]
        otherwise = ["else:", *self.block(depth - 1, in_loop)] if self.random.random() < 0.25 else []
        return head + self.block(depth - 1, True) + otherwise

    def function(self, name):
        body = ["    m, n, u = a, 0, 0.0", *self.block(2, False), *self.block(2, False)]
        return "\n".join([f"def {name}(a, b, x, y):", *body, self.filled("    return n + m + {int}, u + {float}")])


class Checking(ast.NodeTransformer):
    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.AugAssign):
            operation = self.visit(ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value))
            return ast.Assign([node.target], operation)
        is_computed = isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Call))
        return ast.Call(ast.Name("fitting", ast.Load()), [node], []) if is_computed else node


def fitting(value):
    """Integers are kept to what an f32 holds too, since they meet floats."""
    if isinstance(value, (int, float)) and (abs(value) >= 1 << 24 or float(np.float32(value)) != value):
        raise OverflowError
    return value


def module_for(seed):
    writer = Writer(seed)
    functions = [writer.function(f"f{index}") for index in range(FUNCTIONS)]
    calls = [
        f"    ints[{index}, i], floats[{index}, i] = f{index}(a[i], b[i], x[i], y[i])" for index in range(FUNCTIONS)
    ]
    kernel = [
        "from gloam import lang as gl",
        "@gl.compute",
        "def kernel(a: gl.Array[int], b: gl.Array[int], x: gl.Array[float], y: gl.Array[float],",
        "           ints: gl.Array[int, 2], floats: gl.Array[float, 2]):",
        "    i = gl.global_id().x",
    ]
    return "\n".join(["import math", *functions, ""]), "\n".join([*kernel, *calls, ""])


@pytest.mark.parametrize("seed", SEEDS)
def test_results_are_those_of_cpython(seed, device, tmp_path):
    functions, kernel = module_for(seed)
    path = tmp_path / "random_functions.py"
    path.write_text(functions + kernel)
    numbers = np.random.default_rng(seed)
    a, b = numbers.integers(-20, 20, (2, INPUTS), np.int32)
    x, y = (numbers.integers(-24, 24, (2, INPUTS)) / 4).astype(np.float32)
    ints, floats = np.zeros((FUNCTIONS, INPUTS), np.int32), np.zeros((FUNCTIONS, INPUTS), np.float32)
    module = imported(path)
    module.kernel.launch(a, b, x, y, ints, floats, threads=INPUTS, device=device)
    compile_checked(module.kernel.shader)

    reference, compared = {"fitting": fitting}, 0
    exec(compile(ast.fix_missing_locations(Checking().visit(ast.parse(functions))), "checked", "exec"), reference)
    for index in range(FUNCTIONS):
        for at, arguments in enumerate(zip(a.tolist(), b.tolist(), x.tolist(), y.tolist(), strict=True)):
            try:
                expected = reference[f"f{index}"](*arguments)
            except (ArithmeticError, ValueError):
                continue
            assert (ints[index, at], floats[index, at]) == expected, f"f{index}{arguments} in {path}"
            compared += 1
    assert compared > FUNCTIONS * INPUTS // 2
