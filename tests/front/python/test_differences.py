"""Where a shader could differ from Python, it gives Python's result or an error."""

import copy
import textwrap

import numpy as np
import pytest
from front.python.kernels import check_on_all_targets, imported, mapped

import gloam
from gloam import lang as gl

HEAD = """
import copy, dataclasses, math, numpy, typing
from gloam import lang as gl
@gl.struct
class P:
    x: int
    y: int = 0
    def bump(self):
        self.x += 1
    def __iadd__(self, other):
        self.x += other.x
        return self
    def __add__(self, other):
        return 1
    def __lt__(self, other):
        return self.x < other.x
    def moved(self):
        return P(self.x + 1, self.y)
@gl.struct
class Box:
    p: P
    n: int
    items: gl.FixedArray[int, 2]
@gl.struct
class Odd:
    LIMIT: typing.ClassVar[int] = 3
    first: int = dataclasses.field(default=7, kw_only=True)
    x: int = 0
    ignored: int = dataclasses.field(default=0, compare=False)
    def __lt__(self, other): return NotImplemented
    def __gt__(self, other): return self.x > other.x
@gl.struct
class Sub(P):
    def __radd__(self, other): return 2
def same(p): return p
def add(a, b):
    a.x += b.x
    a.y += b.x
def exchange(a, b): a.x, b.y = b.y + 1, a.x + b.x
def shift(a, b):
    a[0] = b[1]
    a[1] = b[0]
def fill(items): items[0] = 7
def fill_box(box): fill(box.items)
def put(box, p): box.p = p
def through(p):
    q = p
    q.x += 1
    return q.x
def first(items, p):
    items[0].x = 9
    return p.x
def rows(): return [[0, 0]] * 2 if len([gl.global_id().x]) else None
def sort(ps):
    for i in range(1, len(ps)):
        key, j = ps[i], i
        while j > 0 and ps[j - 1].x < key.x:
            ps[j] = ps[j - 1]
            j -= 1
        ps[j] = key
    return ps[0].x + ps[1].x
def second(a, b): return b
def refill(grid):
    grid[0] = [7, 8]
    return 1
def raised(items):
    items[1] += 5
    return items[0]
TABLE, ORIGIN, POINTS, NUMBERS = [[1, 2], [3, 4]], P(3), [P(1), P(2)], numpy.int32([1, 2])
@gl.compute
def kernel(out: gl.Array[int]):
    out[gl.global_id().x] = f(gl.global_id().x)
def f(x):
    p, ps = P(x), [P(k) for k in range(3)]
"""
AS_IN_PYTHON = """
add(p, p) | return p.y
exchange(p, p) | return p.x * 10 + p.y
add(ps[x % 3], ps[1]) | return ps[1].y + ps[2].y
exchange(ps[x % 3], ps[x % 2]) | return ps[0].x + 10 * ps[0].y + 100 * ps[1].y
items = [x, 5] | shift(items, items) | return items[0] * 10 + items[1]
return sort(ps) + ps[2].x
return first(ps, ps[x % 2])
box = Box(P(0), 0, [x, x]) | fill_box(box) | return box.items[0]
q = p | q.x += 1 | return q.x
q = copy.copy(p) | q.x += 1 | return q.x + p.x
box = Box(p, 0, [0, 0]) | box.n = 4 | return box.n + p.x
box = Box(p, 0, [0, 0]) | other = copy.deepcopy(box) | other.p.x = 8 | return p.x + other.p.x
q = p.moved() | q.bump() | return q.x + p.x
q = p | p = P(3) | q.x += 5 | return p.x + q.x
q = p | if x: |   q.x = 5 |   return q.x | return p.x
for i in range(3): |   q = ps[i] |   q.x += x |   ps[i] = q | return ps[1].x
for i in range(3): |   q = P(i) |   q.y = x |   ps[i] = q | ps[0].x += 1 | return ps[0].x + ps[1].y
best = ps[0] | for q in ps: |   if q.x <= x: best = q | return best.x
a, b = [x, 0], [0, 0] | for i in range(3): |   b[0] = a[0] + i |   a, b = b, a | return a[0] + b[0]
a, b = [x, 0], [0, 0] | for i in range(3): |   b[0] = a[0] + i |   t = a |   a = b |   b = t | return a[0] + b[0]
q = P(7) | p, q = q, p | p.x += 1 | return p.x + q.x
ps[x % 3], ps[0] = ps[0], ps[x % 3] | ps[1].x += 5 | return ps[0].x + ps[1].x
t = ps[x % 3] | ps[x % 3] = ps[x % 2] | ps[x % 2] = t | ps[1].x += 5 | return ps[0].x + ps[1].x
grid = [[0] * 2 for _ in range(2)] | grid[0][0] = x | return grid[1][0]
a = [x, 1] | grid = [list(a), list(a)] | grid[0][0] = 9 | return a[0] + grid[1][0]
def step(k): |   ps[0].x += 1 |   return k >= x | return any(step(k) for k in range(3)) + 10 * ps[0].x
def step(k): |   ps[0].x += 1 |   return k < x | return all(step(k) for k in range(3)) + 10 * ps[0].x
pairs = zip(range(x), ps) | for k, q in pairs: x += k * q.x | return x
for k in (j * j for j in range(3)): x += k | return x
if x > 1: y = x | return y if x > 1 else 0
for q in ps: q.x += x | return ps[1].x
for q in ps: q.bump() | for q in ps: |   for r in ps: q.y += r.x | return ps[1].y
for q in ps: |   add(q, p) |   if q.x > 2: break | return ps[0].x + ps[2].x
def move(items): |   for q in items: q.x += x | move(ps) | return ps[2].x
ps[0] = q = P(3) | q.x += x | return q.x
add(p, same(ps[1]) if x else P(4)) | return p.x + ps[1].x
add(P(1), p) | return p.x
q = ps[x % 3] | q.x += 1 | ps[x % 3] = q | return ps[0].x
for q in ps: |   for r in ps: add(q, r) | return ps[2].y
for q in copy.deepcopy(ps): |   q.x += 1 |   x += q.x | return x + ps[0].x
def left(a, b): return a | for q in ps: p = left(p, q) | p.x += 1 | return p.x + ps[0].x
p.y += same(p).x | p.bump() | return p.y + p.x
a = [1, 2, 3] | for i, k in enumerate(a): |   a = [7, 8, 9] |   x += k | return x
a = [1, 2, 3] | for k in reversed(a): x += k + (a := [7, 8, 9])[0] | return x
grid = [[1, 2], [3, 4]] | for k in grid[x % 2]: |   grid[x % 2] = [7, 8] |   p.x += k | return p.x
a = [x, 2] | return sum([raised(a) + k for k in a])
grid, a = [[1, 2], [3, 4]], [0, 0] | grid[1], a = [x, 9], grid[1] | return a[1]
q = copy.copy(p) | p += q | return p.x
copy.copy(ORIGIN).bump() | P(3).bump() | return raised(list(TABLE[0]))
def scale(k): return k * x | return sum(scale(x) for x in (1, 2, 3)) + x
adders = [lambda k: k + i for i in range(3)] | i = 10 | return adders[0](x) + i
return sum(sum(x for x in (x, 1)) for x in (x, 2))
a = [x, 2] | head = lambda: a[0] | a = [7, 8] | return head()
def step(): p.x += 1 | bump = lambda: p.bump() | step() | bump() | return p.x
def pop(b): |   b.n += 1 |   return b.p | box = Box(p, 0, [0, 0]) | q = pop(box) | r = pop(box) | return q.x + r.x
return int(P(x) > P(2))
return int(10 * math.atan2(x // 3, x // 2))
def step(): add(p, P(2)) | def both(): step(); return p.x | return both() + p.x
def now(): return x | def later(read=now): return read() | x += 10 | return later()
def now(k): return x | return now(x := x + 1)
def inner(q): |   q.x += 1 |   return p.x | return inner(p)
@gl.function | def twice(k): return 2 * k | return twice(x)
q = Odd(x) | return q.first * 100 + q.x * 10 + int(Odd(x, 1) == Odd(x, 2)) + Odd.LIMIT
return int(Odd(x) < Odd(2)) + 10 * (p + Sub(x))
q = ps[1] | for i in range(3): |   x += q.x |   q.bump() | return x
"""
REFUSED = """
q = ps[x % 3] | q.bump() | return 0  # nothing reads the change
q = ps[x % 3] | for i in range(x): q.x += q.y | return 0  # nothing reads the change
q = ps[x % 3] | for i in range(x): q.bump() | return 0  # nothing reads the change
a, b = [gl.shared(int, 2) for _ in range(2)] | return a[0]  # workgroup memory in a comprehension
@same | def twice(k): return 2 * k | return twice(x)  # decorate a function
return int(p == Sub(x))  # that `dataclasses` wrote
return sum(k for k in (raised([x, j]) for j in range(2)))  # as they are needed
return raised(TABLE[x % 2])  # is a global
return raised(TABLE[0] if x else [x, x])  # is a global
def swap(items): items[0], items[1] = items[1], items[0] | ps[0] = p | swap(ps) | ps[1].x = 9 | return p.x  # `p` too
def outer(): return (lambda: p)().bump() | outer() | return p.x  # `p` too
row = TABLE[0] | row[0] += x | return TABLE[0][0]  # nothing reads the change
return raised(NUMBERS)  # is a global
for q in POINTS: q.x += 1 | return POINTS[0].x  # nothing reads the change
first, *rest = x, 2, 3 | return first  # unpack with `*`
return min(p, ps[0]).x  # cannot take P and P
q = copy.copy(p) | r = second(q, p) | r.x += 1 | return r.x + p.x  # change `p` too
a = [1, 2] | z = zip(a, a) | a = [7, 8] | return sum(i for i, j in z)  # been replaced
step = p.bump | p = P(9) | step() | return p.x  # been replaced
grid = [[1, 2], [3, 4]] | for k in grid[0]: x += k + refill(grid) | return x  # still in use
grid = [[1, 2], [3, 4]] | return grid[0][refill(grid)]  # been replaced
grid = [[1, 2], [3, 4]] | return [grid[0], [refill(grid), 0]][0][1]  # been replaced
a, b = [1, 2], [3, 4] | def spread(rows): rows[1] = rows[0] | spread([a, b]) | return b[0]  # written out of arrays
a, b = [1, 2], [3, 4] | z = reversed(a if x else b) | a[0] = 9 | return sum(z)  # change `z` too
pair = ([1, 2], [3, 4]) | raised(pair[0]) | return pair[0][1]  # change `pair` too
def count(seen=[0, 0]): return raised(seen) + seen[1] | return count() + count()  # or a default value
return raised(TABLE[1]) + TABLE[1][1]  # is a global
ORIGIN.bump() | return ORIGIN.x  # is a global
q = p | q.x += 1 | return q.x + p.x  # change `p` too
q = p | p.bump() | return q.x  # change `q` too
q = r = P(x) | q.x = 1 | return q.x + r.x  # change `r` too
q = same(p) | q.x += 1 | return q.x + p.x  # change `p` too
q = p if x else ps[0] | q.x = 7 | return q.x + ps[0].x  # change `ps` too
q = ps[x % 3] | q.x = 7 | return q.x + ps[1].x  # change `ps` too
box = Box(p, 0, [0, 0]) | box.p.x = 4 | return p.x  # change `p` too
box = Box(P(0), 0, [0, 0]) | put(box, p) | p.x = 4 | return box.p.x  # change `box` too
return through(p) + p.x  # the caller's `p`
same(p).bump() | return p.x  # change `p` too
q = p | for i in range(2): |   x += p.x |   q.x += 1 | return x + q.x  # change `p` too
for i in range(3): ps[i] = p | ps[0].x = 5 | return ps[1].x  # one object
ps[1] = ps[0] | ps[0].x = 5 | return ps[1].x  # one object
a = [x, 1] | b = a | b[0] = 5 | x = a[0] + b[0] | a = [0, 0] | return x  # change `a` too
a = [x, 1] | pair = (a, 2) | a[0] = 5 | return pair[0][0]  # change `pair` too
a = [x, 1] | grid = [a, [0, 0]] | grid[0][0] = 5 | return a[0]  # change `a` too
grid = [[0] * 2] * 2 | grid[0][0] = x | return grid[1][0]  # one object
many = [P(0)] * 2 | many[0].x = x | return many[1].x  # one object
grid = rows() | grid[0][0] = x | return grid[1][0]  # one object
add(p if x else ps[0], P(1)) | return p.x  # change `p` too
(p if x else ps[0]).bump() | return p.x  # change `p` too
a, b = [x, 1], [2, 3] | fill(a if x else b) | return a[0]  # change `a` too
ps[0] = q = P(3) | q.x += 1 | return ps[0].x  # change `ps` too
add(p, same(p)) | return p.y  # has taken from that object
add(ps[1], ps[1] if x else p) | return ps[1].y  # has taken from that object
box = Box(P(0), 0, [0, 0]) | other = box | other.p = P(4) | return box.p.x  # change `box` too
for q in ps: q.y = x | return q.y + ps[0].y  # change `ps` too
q = ps[0] | q.x += 1 | ps[x % 3] = q | return ps[0].x  # change `ps` too
for i, q in enumerate(ps): q.x += i | return ps[1].x  # change `ps` too
grid = [[x, 1], [2, 3]] | row = grid[0] | for i in range(2): |   x += row[0] |   grid[0] = [i, i]  # been replaced
a, b = gl.shared(int, 2), gl.shared(int, 2) | c = a if x else b | c[0] = 7 | return a[0]  # choose at run time
a, b = gl.shared(int, 2), gl.shared(int, 2) | c = [a, b][x % 2] | c[0] = 7 | return a[0]  # choose at run time
a, b = gl.shared(int, 2), gl.shared(int, 2) | fill(a if x else b) | return 0  # choose at run time
a, b = gl.shared(int, 2), gl.shared(int, 2) | for i in range(x): a, b = b, a | return 0  # choose at run time
a = gl.shared(int, 2) | same(a)[0] = 7 | return 0  # choose at run time
z = zip([1, 2], [3, 4]) | return sum(a for a, b in z) + sum(b for a, b in z)  # an iterator twice
z = reversed(range(x)) | for i in range(2): |   for k in z: x += k | return x  # an iterator twice
g = (x * k for k in range(3)) | x += 1 | return sum(g)  # as they are needed
for k in (ps[0].x for _ in range(2)): ps[0].x += k | return 0  # as they are needed
if x > 1: y = x | return y  # `y` is read before it is assigned
for i in range(x): pass | return i  # `i` is read before it is assigned
return 2 ** (x - 2)  # a power of -2 is a float
return int(gl.u32(x) + 0x7FFFFFFF)  # 2147483648 does not fit
"""


def module_for(case, folder):
    path = folder / "case.py"
    path.write_text(HEAD + textwrap.indent(case.replace(" | ", "\n"), "    "))
    return imported(path)


@pytest.mark.parametrize("case", AS_IN_PYTHON.strip().split("\n"))
def test_as_in_python(case, tmp_path, device):
    module = module_for(case, tmp_path)
    assert mapped(module.f, range(5), device=device) == [module.f(x) for x in range(5)]


def test_arguments_that_overlap_suit_every_target(tmp_path):
    case = "exchange(ps[x % 3], ps[1]) | add(p, p) | a = [x, 5] | shift(a, a) | return ps[0].x + p.y + a[1]"
    check_on_all_targets(module_for(case, tmp_path).kernel.shader)


@pytest.mark.parametrize("case", REFUSED.strip().split("\n"))
def test_refused(case, tmp_path):
    with pytest.raises(gloam.ShaderError) as raised:
        module_for(case, tmp_path).kernel.launch(np.zeros(5, np.int32), threads=5, device="cpu")
    assert case.partition("# ")[2] in raised.value.diagnostics[0].message


@gl.struct
class Pair:
    x: int
    y: int


def test_elements_of_a_buffer(device):
    def add(a, b):
        a.x += b.x
        a.y += b.x

    @gl.compute
    def twice(pairs: gl.Array[Pair], other: int):
        add(pairs[0], pairs[other])
        old = copy.copy(pairs[1])
        pairs[1].x = 0
        pairs[1].y = old.x

    @gl.compute
    def stale(pairs: gl.Array[Pair]):
        old = pairs[1]
        pairs[1].x = 0
        pairs[1].y = old.x

    pairs = np.array([(1, 0), (5, 0)], Pair.dtype)
    twice.launch(pairs, 0, threads=1, device=device)
    assert pairs.tolist() == [(2, 2), (0, 5)]
    with pytest.raises(gloam.ShaderError, match="change `old` too"):
        stale.launch(pairs, threads=1, device=device)


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("c = a if len(a) > 1 else b", "twice the size"),
        ("for _ in range(2): a, b = b, a", "twice the size"),
        ("(a[0] if len(a) > 1 else b[0]).bump()", "a branch for each"),
        ("(a[0] if len(a) > 1 else b[0]).x = 1", "under an `if`"),
    ],
)
def test_a_choice_between_buffers(statement, advice):
    text = f"{HEAD}    return 0\n@gl.compute\ndef chooses(a: gl.Array[P], b: gl.Array[P]):\n    {statement}\n"
    [error] = gloam.check(text, "python")
    assert advice in str(error)


def test_int_of_a_u32(device):
    assert mapped(lambda x: int(x) - 5, [3, 2**31 - 1], np.uint32, np.int32, device) == [-2, 2**31 - 6]
    with pytest.raises(gloam.ShaderError, match=r"invocation \(1, 0, 0\): 4000000000 does not fit"):
        mapped(lambda x: int(x) // 2, [3, 4_000_000_000], np.uint32, np.int32, device)


def chosen(x):
    if x > 1:
        return 0.1
    return 0.3


def assigned(x):
    weight = 0.0
    if x > 1:
        weight = 0.1
    return weight


def listed(x):
    weights, grid = [0.1, 0.7], [[0.0] * 2 for _ in range(2)]
    grid[1][0] = 0.3
    return weights[int(x) - 1] * x + grid[1][int(x) - 1] * x


def paired(x):
    if x > 1:
        return 0.1, 2
    return 0.7, 3


@pytest.mark.parametrize(
    "function",
    [
        lambda x: chosen(x) * x,
        lambda x: (lambda y: chosen(y))(x) * x,
        lambda x: (lambda y: 0.1 if y > 1 else 0.3)(x) * x,
        lambda x: assigned(x) * x,
        lambda x: paired(x)[0] * x,
        listed,
    ],
)
def test_literals_keep_their_digits_through_results_and_lists(function):
    assert mapped(function, [1, 2], np.float64) == pytest.approx([function(1.0), function(2.0)], rel=1e-14)


class Setting:
    __slots__ = ["value"]

    def __str__(self):
        return "s" * self.value

    __repr__ = __str__

    def __len__(self):
        return self.value - 1

    def __index__(self):
        return self.value

    def __neg__(self):
        return -self.value

    def __eq__(self, other):
        return self.value == other


@pytest.mark.parametrize(
    "use",
    [
        lambda given: len(str(given)),
        lambda given: len(f"{given} {given!r}"),
        lambda given: len(repr([given])),
        lambda given: len(given),
        lambda given: 5 if given else 6,
        lambda given: -given,
        lambda given: given == 2,
        lambda given: given in (2, 3),
        lambda given: (4, 5, 6)[given],
    ],
)
def test_what_a_captured_object_gives_does_not_go_stale(use):
    setting, out = Setting(), np.zeros(1, np.int32)

    @gl.compute
    def kernel(out: gl.Array[int]):
        out[0] = use(setting)

    for setting.value in (1, 2):
        kernel.launch(out, threads=1, device="cpu")
        assert out[0] == use(setting)
    assert kernel.shader is kernel.shader


def test_a_printed_object_and_an_f_string_that_is_passed_on(capsys):
    setting = Setting()

    def show(text):
        print(setting, text)

    @gl.compute
    def kernel():
        show(f"at {gl.global_id().x + 4:02}")

    for setting.value in (1, 2):
        kernel.launch(threads=1, device="cpu")
    assert capsys.readouterr().out == "s at 04\nss at 04\n"


def test_a_compensated_sum_is_not_simplified(device):
    @gl.compute
    def total(items: gl.Array[float], out: gl.Array[float]):
        lost = 0.0
        for item in items:
            term = item - lost
            rounded = out[0] + term
            lost = (rounded - out[0]) - term
            out[0] = rounded

    @gl.compute
    def rounded(out: gl.Array[float]):
        out[0] = (out[0] + out[1]) - out[1]

    @gl.compute
    def plain(out: gl.Array[float]):
        out[0] = (out[0] + 1) - (out[1] - 2) + out[0]

    out = np.float32([1e7, 12582912])
    total.launch(np.full(100, 0.25, np.float32), out, threads=1, device=device)
    assert out[0] == 1e7 + 25
    out[0] = 2.75
    rounded.launch(out, threads=1, device=device)
    assert out[0] == 3
    assert "precise" in rounded.shader.to_glsl() and "precise" not in plain.shader.to_glsl()
