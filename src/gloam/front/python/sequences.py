"""What can be iterated over: each is a count, and a way to the item at a position."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from gloam.core import ops
from gloam.core.constants import Constant, integer
from gloam.core.types import BOOL, I32, Array, Scalar, Shaped, Type, Value
from gloam.front.python.body import Body
from gloam.front.python.captures import in_python
from gloam.front.python.conversions import as_array, check_length, common_scalar, concrete, convert, listed
from gloam.front.python.faults import Fault, unsupported
from gloam.front.python.markers import is_numpy
from gloam.front.python.meanings import Reference, Run, View, describe, is_static, size_of
from gloam.front.python.memory import length_of, load, subscript
from gloam.front.python.signs import NATURAL, natural, sign_of
from gloam.ir.module import Global


class Range(Run):
    """The items are computed from their positions, so that no counter can overflow on its way past the end."""

    def __init__(self, body: Body, start: Value, stop: Value, step: Value) -> None:
        builder = body.builder
        first, last, stride = builder.term(start), builder.term(stop), builder.term(step)
        rises = sign_of(body, step) == NATURAL
        if rises and isinstance(start, Constant) and not start.integer and _is_unit(step):
            count = last
        else:
            is_up = stride.number(BOOL, 1) if rises else stride.apply(ops.GREATER, 0)
            low, high = is_up.choose(first, last), is_up.choose(last, first)
            count = high.apply(ops.MAX, low) - low
            if not _is_unit(step):
                steps = ((count - 1).unsigned() / stride.apply(ops.ABS).unsigned()).convert(start.type) + 1
                count = count.apply(ops.NOT_EQUAL, 0).choose(stride.apply(ops.NOT_EQUAL, 0).choose(steps, 0), 0)
        super().__init__(count.value, [])
        self.body = body
        self.start = first
        self.step = stride
        descends_to_zero = isinstance(stop, Constant) and stop.integer >= -1 and isinstance(step, Constant)
        self.is_natural = sign_of(body, start) == NATURAL if rises else descends_to_zero

    def item(self, index: Value) -> object:
        value = (self.start + self.body.builder.term(index).convert(self.step.type) * self.step).value
        return natural(self.body, value) if self.is_natural else value


def _is_unit(step: Value) -> bool:
    return isinstance(step, Constant) and abs(step.integer) == 1


class Elements(Run):
    def __init__(self, body: Body, whole: object) -> None:
        super().__init__(convert(body, length_of(body, whole), I32), [whole])
        self.body = body

    def item(self, index: Value) -> object:
        return subscript(self.body, self.parts[0], natural(self.body, index))


class Zipped(Run):
    def __init__(self, body: Body, runs: list[Run]) -> None:
        count = body.builder.term(runs[0].count).convert(I32)
        for run in runs[1:]:
            count = count.apply(ops.MIN, body.builder.term(run.count).convert(I32))
        super().__init__(count.value, list(runs), len(body.loops))
        self.body = body
        self.runs = runs

    def item(self, index: Value) -> object:
        return tuple([load(self.body, run.item(index)) for run in self.runs])


class Reversed(Run):
    def __init__(self, body: Body, run: Run) -> None:
        super().__init__(run.count, [run], len(body.loops))
        self.body = body
        self.run = run

    def item(self, index: Value) -> object:
        builder = self.body.builder
        position = builder.term(self.count) - 1 - builder.term(index).convert(self.count.type)
        return self.run.item(natural(self.body, position.value))


class Listed(Run):
    """An iterator whose items have all been computed. If it `is_early`, that shows unless they are used at once."""

    def __init__(self, body: Body, items: list[object], is_early: bool) -> None:
        super().__init__(integer(I32, len(items)), [], len(body.loops))
        self.items = items
        self.is_early = is_early


def refuse_generator(meaning: object) -> None:
    if isinstance(meaning, Listed) and meaning.is_early:
        instead = "make it a list, with `[...]`, or give it straight to a function such as `sum` or `any`"
        raise unsupported("compute the items of a generator only as they are needed", instead)


def _use_up(body: Body, run: Run) -> None:
    if run.is_iterator:
        if len(body.loops) > run.loops:
            raise unsupported("use an iterator twice, when Python would find it empty", "make it anew for each use")
        run.loops = -1


def make_range(body: Body, arguments: list[object]) -> object:
    if is_static(arguments):
        return in_python(range, arguments)
    if len(arguments) > 3:
        raise Fault("argument-count", f"`range` takes at most 3 arguments, not {len(arguments)}")
    return _range(body, [0, *arguments, 1] if len(arguments) == 1 else [*arguments, 1][:3])


def _range(body: Body, bounds: list[object]) -> Run:
    for each in bounds:
        is_whole = isinstance(each, Value) and isinstance(each.type, Scalar) and not each.type.is_float
        if not is_whole and not isinstance(each, int):
            raise Fault("type-mismatch", f"`range` takes integers, not {describe(each)}", "convert it with `int(...)`")
    if isinstance(bounds[2], int) and not bounds[2]:
        raise Fault("constant-evaluation", "the step of a range cannot be zero")
    scalar = _counter_type(body, bounds)
    start, stop, step = [convert(body, each, scalar) for each in bounds]
    return Range(body, start, stop, step)


def _counter_type(body: Body, bounds: list[object]) -> Type:
    """Signed, like ids and lengths, unless all that is given is unsigned."""
    types = [each.type for each in bounds if isinstance(each, Value)]
    widest = max([each.size for each in types], default=4)
    is_signed = any(each.is_signed for each in types) or any(isinstance(each, int) and each < 0 for each in bounds)
    if widest < 4 or (widest == 4 and is_signed):
        return I32
    scalar = common_scalar(body, bounds)
    return I32 if scalar is BOOL else scalar


def as_run(body: Body, meaning: object) -> Run:
    refuse_generator(meaning)
    if isinstance(meaning, Run) and not isinstance(meaning, Listed):
        _use_up(body, meaning)
        return meaning
    if isinstance(meaning, range):
        return _range(body, [meaning.start, meaning.stop, meaning.step])
    if _has_elements(meaning):
        return Elements(body, meaning)
    items = items_of(body, meaning)
    if not items:
        return _range(body, [0, 0, 1])
    return Elements(body, body.unit.captures.derive([meaning], as_array(body, items)))


def detach(body: Body, run: Run) -> None:
    """Reads the lists that it goes over, so that their variables can be given others."""
    for index, part in enumerate(run.parts):
        if isinstance(part, Run):
            detach(body, part)
        elif isinstance(part, Reference) and not isinstance(part.owner, Global):
            run.parts[index] = concrete(body, part)


def _has_elements(meaning: object) -> bool:
    return (
        isinstance(meaning.type, (Array, Shaped))
        if isinstance(meaning, (Value, Reference))
        else isinstance(meaning, View)
    )


def items_of(body: Body, meaning: object) -> list[object]:
    return list(each_item(body, meaning))


def each_item(body: Body, meaning: object) -> Iterator[object]:
    """The items of something whose length is known at compile time. Each is read when it is taken."""
    if isinstance(meaning, Listed):
        _use_up(body, meaning)
        meaning = meaning.items
    if isinstance(meaning, (tuple, list, range)) or is_numpy(meaning):
        yield from listed(body, meaning)
        return
    if not isinstance(meaning, Run) and not _has_elements(meaning):
        raise Fault("type-mismatch", f"{describe(meaning)} cannot be iterated over")
    run = as_run(body, meaning)
    count = run.count
    if not isinstance(count, Constant):
        raise Fault("not-constant", "this needs a length that is known at compile time", "write a `for` loop")
    check_length(count.integer)
    body.spend(count.integer)
    for index in range(count.integer):
        yield load(body, run.item(integer(count.type, index)))


def displayed(body: Body, nodes: list[ast.expr]) -> list[object]:
    """The items of a list or a tuple as it is written."""
    items: list[object] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items += items_of(body, body.evaluate_beside(items, node.value))
        else:
            items.append(body.evaluate_beside(items, node))
    body.spend(size_of(items))
    return items


def unpack(body: Body, meaning: object, targets: list[ast.expr]) -> list[object]:
    if any(isinstance(each, ast.Starred) for each in targets):
        raise unsupported("unpack with `*` here", "name each item")
    items, count = items_of(body, load(body, meaning)), len(targets)
    if len(items) != count:
        raise Fault("type-mismatch", f"{len(items)} values cannot be unpacked into {count}")
    return items
