"""Past a limit there is a refusal, and never a crash or a long wait."""

import textwrap

import pytest

import gloam


def lines(form, count):
    return "".join(form.format(n=n, next=n + 1) + "\n" for n in range(count))


CASES = {
    "a sum that Python cannot compile": ("", "a[0] = " + "+".join(["x"] * 100_000), "too deeply"),
    "a chain of `and`": ("", "a[0] = " + " and ".join(["1"] * 2000), "nested"),
    "a chain of comparisons": ("", "a[0] = " + " <= ".join(["1"] * 600), "nested"),
    "a chain of `elif`": ("", "if x: pass\n" + lines("elif x == {n}: pass", 300), "nested"),
    "a chain of constant `elif`": ("", "if 0: pass\n" + "elif 0: pass\n" * 600, "nested"),
    "calls": ("def f0(x): return x\n" + lines("def f{next}(x): return f{n}(x) + 1", 99), "f99(x)", "calls"),
    "parameters": ("def f(t): return t[0]", "f((x,) * 300)", "at most 255"),
    "a tuple that doubles": ("T = (1, 1)\nfor _ in range(60): T = T, T", "a[0] = len(T)", "captured list"),
    "a list that holds itself": ("T = [1]\nT.append(T)", "a[0] = len(T)", "captured list"),
    "a list that doubles": ("", "t0 = [x, x]\n" + lines("t{next} = [t{n}, t{n}]", 60), "bytes"),
    "a long list": ("", "t = [0] * 60000 * 60000", "written out"),
    "a list of long lists": ("", "t = [[0] * 60000] * 60000", "written out"),
    "a long tuple": ("", "t = (x,) * 20000", "members"),
    "a long range": ("", "a[0] = sum(range(10**12))", "written out"),
    "a range as a table": ("", "a[0] = range(10**10)[x]", "written out"),
    "a large local": ("", "t = gl.local(int, 10**8)", "65535"),
    "a large power": ("", "a[0] = pow(9, 10**10)", "bits"),
    "a number that doubles": ("", "t0 = 3**9999\n" + lines("t{next} = t{n} * t{n}", 40), "bits"),
}


def check(before, body):
    head = f"from gloam import lang as gl\n{before}\n@gl.compute\ndef k(a: gl.Array[int]):\n    x = a[0]\n"
    return gloam.check(head + textwrap.indent(body, "    "), "python")


@pytest.mark.parametrize("name", CASES)
def test_refused(name):
    before, body, message = CASES[name]
    first = check(before, body)[0]
    assert first.code == "limit" and message in first.message


def test_a_long_range_is_a_loop():
    assert not check("", "for i, j in enumerate(reversed(range(10**9))): a[i] = j")
