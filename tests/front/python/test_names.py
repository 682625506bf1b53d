"""What a name means as time passes: across the passes of a loop, in inner functions, and when lists are shared."""

import dataclasses
import functools

import numpy as np
import pytest
from front.python.kernels import mapped

import gloam
from gloam import lang as gl

shadowed = 100


@gl.struct
class Counter:
    count: int
    step: int = dataclasses.field(default_factory=lambda: 4)

    def __add__(self, amount):
        return Counter(self.count + amount)

    def __iadd__(self, amount):
        self.count += amount * self.step
        return self


def kept_from_an_earlier_pass(x):
    total = 0
    for i in range(5):
        if i == 0:
            first = x
        if i % 2:
            other = i
        elif i == 0:
            other = -x
        for j in range(2 - i):
            inner = x + j
        total = total * 3 + first + other + inner
    return total


def assigned_in_every_branch(x):
    total = 0
    for i in range(4):
        if i < x:
            part = 1
        elif i == x:
            continue
        else:
            part = i * 5
        total += part
    return total


def counted_by_assignment_expressions(x):
    n, flag = 0, 1
    while (n := n + 1) < x:
        pass
    return n * 10 + (x > 2 and (flag := 5) > 0) + flag


def lambdas_see_later_values(x):
    one, several = lambda: x, [lambda: x * 10]
    x += 5
    return one() + several[0]()


def defined_within_a_branch(x):
    shadowed = x
    if x > 0:

        def inner():
            return shadowed

        return inner()
    return 0


def rows_swapped(x):
    rows = [[x, 1], [2, 3]]
    rows[0], rows[1] = rows[1], rows[0]
    row = rows[0]
    row[1] = 7
    rows[0] = row
    return rows[1][0] * 100 + rows[0][0] * 10 + row[1]


def one_list_with_two_names(x):
    a = b = [x, 0]
    a[0] = 9
    return a[0] + b[0]


def replaced_while_iterated(x):
    items, total = [1, 2, 3], 0
    for item in items:
        items = [x, x, x]
        total += item
    return total + items[0]


def declared_again(x):
    total = x
    total: int
    return total


def added_in_place(x):
    counter = Counter(x)
    counter += 2
    return counter.count


@gl.struct
class Nested:
    counter: Counter
    pair: tuple[int, int]


def structs_compared(x):
    one = Nested(Counter(x), (x, 1))
    found = Counter(x) in (Counter(0), Counter(4))
    return (one == Nested(Counter(2), (2, 1))) + 2 * (one != Nested(Counter(x), (3, 1))) + 4 * found


def types_compared(x):
    items = [x, x]
    return (type(x) is int) + 2 * (type(x) in (float, bool)) + 4 * isinstance(x > 0, int) + 8 * isinstance(items, list)


@pytest.mark.parametrize(
    "function",
    [
        kept_from_an_earlier_pass,
        assigned_in_every_branch,
        counted_by_assignment_expressions,
        lambdas_see_later_values,
        defined_within_a_branch,
        rows_swapped,
        one_list_with_two_names,
        replaced_while_iterated,
        declared_again,
        added_in_place,
        types_compared,
        structs_compared,
    ],
)
def test_as_in_python(function, device):
    assert mapped(function, range(-2, 6), device=device) == [function(x) for x in range(-2, 6)]


def test_a_type_is_the_same_in_each_spelling():
    assert mapped(lambda x: (type(x) is gl.u32) + (type(x) == np.uint32), [1], np.uint32) == [2]  # noqa: E721


@gl.struct
class Doubled:
    value: int

    def __post_init__(self):
        self.value *= 2


@gl.struct
class Shifted:
    value: int

    def __init__(self, value):
        self.value = value + 1


def swapped_through_a_name(x):
    rows = [[x, 1], [2, 3]]
    kept = rows[0]
    rows[0] = rows[1]
    rows[1] = kept
    return rows[1][0]


def defined_in_both_branches(x):
    if x > 0:

        def pick():
            return 1
    else:

        def pick():
            return 2

    return pick()


def changed_and_replaced(counter):
    counter.count += 1
    counter = Counter(counter.count)
    return counter.count


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (swapped_through_a_name, "may have been replaced"),
        (defined_in_both_branches, "must be known at compile time"),
        (lambda x: changed_and_replaced(Counter(x)), "change the caller's `counter`"),
        (lambda x: Doubled(x).value, "`__post_init__` of `Doubled`"),
        (lambda x: Shifted(x).value, "`__init__` of `Shifted`"),
    ],
)
def test_what_would_differ_is_refused(function, message):
    with pytest.raises(gloam.ShaderError, match=message):
        mapped(function, [1])


WEIGHTS = np.array([0.1, 0.7])


def weighted(x):
    total = x
    for weight in WEIGHTS:
        total += weight * x
    return total


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (0.1 if x > 1 else 0.3) * x,
        lambda x: (1 / 3 if x > 1 else 1 / 7) * x,
        lambda x: (0.1, 0.3)[int(x) - 1] * x,
        weighted,
    ],
)
def test_literals_that_meet_an_f64_keep_their_digits(function, device):
    expected = [function(1.0), function(2.0)]
    assert mapped(function, [1, 2], np.float64, device=device) == pytest.approx(expected, rel=1e-14)


@gl.struct
@dataclasses.dataclass(slots=True)
class Slotted:
    value: int


def test_a_change_behind_a_captured_object_is_seen():
    items, table, slotted = [0], {}, Slotted(0)
    first, get = functools.partial(lambda given: given[0], items), table.get

    @gl.compute
    def kernel(out: gl.Array[gl.i32]):
        out[0] = first() + get("key", 0) + slotted.value

    def launched():
        out = np.zeros(1, np.int32)
        kernel.launch(out, threads=1, device="cpu")
        return out[0]

    assert launched() == 0
    items[0] = 1
    assert launched() == 1
    table["key"] = 10
    assert launched() == 11
    slotted.value = 100
    assert launched() == 111
