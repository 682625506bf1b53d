"""Values across the invocations of a wave, and the masks that say which of them are running.

A wave is a grid of lanes. A scalar of the shader is a numpy scalar if every lane agrees, and otherwise an array of two
axes that broadcasts to the grid. So what depends only on the row or only on the column (a workgroup's id, a pixel's x)
costs as much as one column or one row. A vector, matrix, array or struct is a tuple of its parts.

Arrays are shared freely, so none is changed once made. A lane that is not running holds some value of the right type.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np

from gloam.core.constants import Constant
from gloam.core.types import Atomic, Scalar, Struct, Type, scalar_of

Lanes: TypeAlias = Any  # A scalar of the shader.
Tree: TypeAlias = Any  # Lanes, or a tuple of trees.
Array: TypeAlias = Any  # A numpy array. Its stubs lose track of the type at every other operation.

MOST_LANES = 1 << 16  # More would spread Python's cost no thinner, and would leave the processor's cache.
WAVE_BYTES = 256 << 20
MANY_LANES = 4096  # From here on, a few more calls to numpy are worth a faster loop.


@cache
def _dtype(scalar: Scalar) -> np.dtype[Any]:
    kind = "f" if scalar.is_float else "i" if scalar.is_signed else "u"
    return np.dtype(bool if scalar.is_bool else f"{kind}{scalar.size}")


def dtype_of(type: Type) -> np.dtype[Any]:
    """Of the components of a type."""
    return _dtype(scalar_of(type))


def is_leaf(type: Type) -> bool:
    return isinstance(type, (Scalar, Atomic))


def unsigned(value: Lanes) -> Lanes:
    """The same bits as an unsigned integer."""
    return value if value.dtype.kind == "u" else value.view(f"u{value.itemsize}")


def zeros(type: Type) -> Tree:
    if is_leaf(type):
        return dtype_of(type).type(0)
    if isinstance(type, Struct):
        return tuple(zeros(member.type) for member in type.members)
    return (zeros(type.element),) * type.count if type.count else ()


def tree_of(constant: Constant, known: dict[Constant, Tree]) -> Tree:
    """`known` remembers composites, because a constant that shares its parts can be vast when spelled out."""
    if isinstance(constant.type, Scalar):
        return _dtype(constant.type).type(constant.number)
    if constant not in known:
        known[constant] = tuple([tree_of(part, known) for part in constant.parts]) or zeros(constant.type)
    return known[constant]


def components(value: Tree) -> tuple[Tree, ...]:
    """The parts of a composite, or a scalar alone."""
    return value if isinstance(value, tuple) else (value,)


def leaves(value: Tree) -> list[Lanes]:
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple) else [value]


def each_leaf(change: Callable[[Lanes], Any], value: Tree) -> Tree:
    return tuple([each_leaf(change, part) for part in value]) if isinstance(value, tuple) else change(value)


def choose(condition: Lanes, if_true: Tree, if_false: Tree) -> Tree:
    if not condition.ndim:
        return if_true if condition else if_false
    if if_true is if_false:
        return if_true
    if isinstance(if_true, tuple):
        return tuple([choose(condition, a, b) for a, b in zip(if_true, if_false, strict=True)])
    if max(condition.size, if_true.size, if_false.size) < MANY_LANES:
        return np.where(condition, if_true, if_false)
    # `where` branches on every lane, which takes ten times as long as this when the condition is unpredictable.
    kept = unsigned(if_false)
    return (kept ^ (kept ^ unsigned(if_true)) * condition).view(if_true.dtype)


def paired(function: np.ufunc) -> Callable[[Lanes, Lanes], Lanes]:
    """For a function that numpy vectorises only if neither side is a scalar: it is given a row of that scalar."""

    def apply(a: Lanes, b: Lanes) -> Lanes:
        if a.size >= MANY_LANES and not isinstance(b, np.ndarray):
            b = np.full(a.shape[-1] if a.shape[-1] >= 256 else a.shape, b, a.dtype)
        elif not a.ndim and isinstance(b, np.ndarray) and b.size >= MANY_LANES:
            a = np.full_like(b, a)
        return function(a, b)

    return apply


least, greatest = paired(np.fmin), paired(np.fmax)  # Of a number and NaN they give the number.


def clamped(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return least(greatest(value, low), high)


def below(index: Lanes, count: Lanes) -> Lanes:
    """Keeps an index in bounds, as the other devices do: one that is negative or too large becomes the last."""
    if not index.ndim and not isinstance(count, np.ndarray):
        return int(index) if 0 <= index < count else int(count) - 1
    index = index.astype(np.uint32) if index.itemsize < 4 else unsigned(index)
    return index if isinstance(count, int) and index.max() < count else least(index, count - 1)


def pick(parts: Sequence[Tree], index: Lanes) -> Tree:
    """The part that each lane's index selects. The index is in bounds."""
    if isinstance(index, int):
        return parts[index]
    if isinstance(parts[0], tuple):
        return tuple([pick(alike, index) for alike in zip(*parts, strict=True)])
    if not any(part.ndim for part in parts):
        return np.array(parts).take(index.astype(np.intp))
    chosen = parts[0]
    for position in np.flatnonzero(np.bincount(index.ravel().astype(np.intp))).tolist():
        chosen = choose(index == position, parts[position], chosen)
    return chosen


def settled(value: Lanes) -> Lanes:
    """A numpy scalar in place of an array whose items are all the same."""
    if value.ndim and (value == value.flat[0]).all():
        return value.flat[0]
    return value


class Mask:
    """Some lanes of a wave, and how many they are."""

    __slots__ = ("count", "lanes", "numbers")

    def __init__(self, lanes: Lanes, count: int) -> None:
        self.lanes = lanes
        self.count = count
        self.numbers: Array = None  # Of those lanes, once the wave has been asked for them.


NOBODY = Mask(np.False_, 0)


class Wave:
    """Invocations that run together. `mask` has those that are running, and `live` those that are not mere helpers.

    A lane's number counts along the rows. Each kind of wave says what its invocations are called.
    """

    noun = "element"
    subgroup_size = 32
    has_workgroups = False  # Whether each row is a workgroup.
    has_quads = False  # Whether each two by two block of lanes is a block of pixels.

    def __init__(self, rows: int, columns: int, first: int = 0) -> None:
        self.shape = (rows, columns)
        self.size = rows * columns
        self.first = first
        self.everyone = self.mask = self.live = Mask(np.True_, self.size)

    @cached_property
    def numbers(self) -> Array:
        return np.arange(self.size, dtype=np.uint32).reshape(self.shape)

    @property
    def ids(self) -> tuple[Lanes, ...]:
        """The coordinates by which a user knows each invocation."""
        return (self.numbers + self.first,)

    @cached_property
    def seats(self) -> Array:
        """Each lane's place in its subgroup, plus `subgroup_size` for each subgroup before that."""
        return self.numbers

    def describe(self, lane: int) -> str:
        return name_invocation(self.noun, [int(self.at(each, lane)) for each in self.ids])

    def at(self, value: Tree, lane: int) -> Tree:
        """What one lane holds."""
        row, column = divmod(lane, self.shape[1])
        return each_leaf(lambda leaf: leaf[row % len(leaf), column % leaf.shape[1]] if leaf.ndim else leaf, value)

    def within(self, mask: Mask, condition: Lanes) -> Mask:
        """The lanes of a mask where a condition holds."""
        if not condition.ndim:
            return mask if condition else NOBODY
        lanes = condition if mask.count == self.size else condition & mask.lanes
        count = int(np.count_nonzero(lanes)) * (self.size // lanes.size)
        return mask if count == mask.count else Mask(lanes, count) if count else NOBODY

    def split(self, mask: Mask, condition: Lanes) -> tuple[Mask, Mask]:
        """The lanes of a mask where a condition holds, and the rest."""
        taken = self.within(mask, condition)
        if taken is mask:
            return mask, NOBODY
        return taken, mask if taken is NOBODY else Mask(mask.lanes ^ taken.lanes, mask.count - taken.count)

    @property
    def writers(self) -> Mask:
        """The running lanes that may change what others see."""
        return self.mask if self.live.count == self.size else self.within(self.mask, self.live.lanes)

    def spread(self, value: Lanes) -> Array:
        """A value in the full shape of the wave."""
        return value if value.shape == self.shape else np.broadcast_to(value, self.shape)

    def gather(self, mask: Mask, value: Lanes) -> Array:
        """What the lanes of a mask hold, in order, along one axis."""
        if not value.ndim:
            return np.full(mask.count, value)
        full = self.spread(value).reshape(-1)
        return full if mask.count == self.size else full.take(self._numbers_of(mask))

    def scatter(self, mask: Mask, items: Array) -> Lanes:
        """Undoes `gather`."""
        if mask.count == self.size:
            return items.reshape(self.shape)
        full = np.zeros(self.shape, items.dtype)
        full.reshape(-1)[self._numbers_of(mask)] = items
        return full

    def _numbers_of(self, mask: Mask) -> Array:
        if mask.numbers is None:
            mask.numbers = np.flatnonzero(self.spread(mask.lanes))
        return mask.numbers

    def first_of(self, mask: Mask) -> int:
        return int(self.spread(mask.lanes).argmax())


def name_invocation(noun: str, ids: Sequence[int]) -> str:
    return f"{noun} {ids[0]}" if len(ids) == 1 else f"{noun} ({', '.join(map(str, ids))})"


def counting(start: int, count: int, axis: int) -> Lanes:
    """The u32s from `start` on, down the rows (axis 0) or across the columns."""
    if count == 1:
        return np.uint32(start)
    return np.arange(start, start + count, dtype=np.uint32).reshape((-1, 1) if axis == 0 else (1, -1))
