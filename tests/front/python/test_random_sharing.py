"""Random uses of structs and lists, which Python shares and a shader copies, give CPython's result or an error."""

import os
import random
import re

import numpy as np
import pytest
from front.python.kernels import imported

import gloam

FUNCTIONS = 60
SEEDS = range(int(os.environ.get("GLOAM_TEST_SEEDS", 6)))
HEAD = """
from copy import copy, deepcopy
from gloam import lang as gl
@gl.struct
class P:
    x: int
    def step(self):
        self.x += 1
        return self.x
    def itself(self): return self
    def __iadd__(self, other):
        self.x += other.x
        return self
    def __add__(self, other): return P(self.x + other.x)
@gl.struct
class Two:
    p: P
    q: P
def change(p, other):
    p.x += 100
    return other.x
def reset(p): p.x = 77
def either(p, q, n): return p if n else q
def both(p, q): return q, p
def second(p, q): return q
def head(items): return items[0]
def put(two, p): two.p = p
def touch(items):
    items[0].x += 30
    return items[1].x
def exchange(items, n):
    items[n], items[0] = items[0], items[n]
    return 1
def spread(items): items[1] = items[0]
def renew(items, p):
    items[0] = P(55)
    return p.x
def twins():
    p = P(44)
    return p, p
def through(p):
    q = p
    q.x += 1
    return q.x
"""
START = "a, b, two, ps, qs, s = P(1), P(2), Two(P(3), P(4)), [P(5), P(6)], [P(7), P(8)], 0; one = Two(P(9), P(10))"
# A capital and a dollar stand for a place, a value, a list or a statement.
FORMS = {
    "A": "a; b; two.p; two.q; one.p; ps[0]; ps[1]; ps[n]; ps[1 - n]; qs[n]",
    "V": """$A; $A; $A; $A; $A; $A; $A; $A; P(1); P(s + 9); copy($V); $V.itself(); either($V, $V, n); head($L)
        ($V if n else $V); ($V + $V); both($V, $V)[0]; head(($V, $V)); Two($V, $V).q; $L[n]; P($V.step())
        (lambda: $A)(); second($V, $V); deepcopy($L)[0]; ps[exchange(ps, n)]""",
    "L": "ps; ps; ps; qs; qs; [$V, $V]; (ps if n else qs); list(ps); deepcopy(ps); ([$V] * 2); [p for p in ps]",
    "S": """$A = $V; $A = $V; $A = $A = $V; $A, $A = $V, $V; $A, $A = both($V, $V); $A, $A = $L; $A, $A = twins()
        $A.x += 3; $A.x = 20; $A.x += $V.step(); $A += $V; $A = $A + $V; s += $V.step(); s += $V.x; s += change($V, $V)
        reset($V); a = $A;a.x += 4;$A = a; b = $A;reset(b);$A = b
        put(two, $V); two = Two($V, $V); two = deepcopy(two); ps = $L; qs = ps = $L; a, b = qs = $L; n = 1 - n
        s += touch($L); exchange($L, n); spread($L); s += renew($L, $V); s += through($V); s += change(a := $V, $V)
        two = one; one = two; one, $A = two, $V; s += head(($V, $V)).x
        $A, $A.x = $V, 60; s += change(*both($V, $V)); $A.x += exchange(ps, n)""",
    "H": "if n:; for _ in range(2):; for a in $L:; for b in ($V, $V):; for i, b in enumerate($L):",
    "E": "e.x += 2; s += e.step(); s += e.x; $A = e; s += change(e, $V); e = $V; $S",
}
CHOICES = {key: re.split(r"; |\n +", text) for key, text in FORMS.items()}


def filled(form, numbers, depth=0):
    def choose(match):
        return filled(numbers.choice(CHOICES["A" if depth > 2 and match[1] == "V" else match[1]]), numbers, depth + 1)

    return re.sub(r"\$(.)", choose, form)


def random_body(numbers):
    shapes = ["$S"] * 6 + ["$H\n        $S\n        $S", "for e in $L:\n        $E\n        $E"]
    lines = [START, *numbers.choices(shapes, k=numbers.randint(1, 3)), "$A.x += 1000", "return s + $A.x * 7 + $A.x"]
    return filled("\n    ".join(lines), numbers)


def outcomes(seed, folder):
    """Each body, with its results in Python, and those of the shader or the codes of its errors."""
    numbers, path = random.Random(seed), folder / f"sharing_{seed}.py"
    bodies = [random_body(numbers) for _ in range(FUNCTIONS)]
    kernel = "@gl.compute\ndef kernel{0}(out: gl.Array[int]): out[gl.global_id().x] = f{0}(gl.global_id().x)\n"
    path.write_text(HEAD + "".join(f"def f{at}(n):\n    {body}\n{kernel.format(at)}" for at, body in enumerate(bodies)))
    names = vars(imported(path))
    for at, body in enumerate(bodies):
        expected, out = [names[f"f{at}"](n) for n in range(2)], np.zeros(2, np.int32)
        try:
            names[f"kernel{at}"].launch(out, threads=2, device="cpu")
        except gloam.ShaderError as error:
            yield body, expected, {each.code for each in error.diagnostics}
        else:
            yield body, expected, out.tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_pythons_result_or_an_error(seed, tmp_path):
    compared = 0
    for body, expected, found in outcomes(seed, tmp_path):
        assert found <= {"changed-copy", "unsupported"} if isinstance(found, set) else found == expected, body
        compared += found == expected
    assert compared > FUNCTIONS // 4
