"""What pointers point to: bytes that lanes share, and variables of which each lane has its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gloam.core import ops, types
from gloam.core.ops import Op
from gloam.core.types import Matrix, Struct, Type
from gloam.devices.cpu.lanes import Array, Lanes, Mask, Tree, Wave, below, choose, dtype_of, is_leaf, leaves, pick
from gloam.devices.cpu.plan import Step

Terms = tuple[tuple[Array, int], ...]  # Indices that differ between lanes, each with its stride in bytes.
Effect = Callable[[Wave, Step, Sequence[Any]], Tree]  # An operation that needs more than its operands.


class Address:
    """A part of a memory or a variable: by the indices in `path` from the type `origin`, and in bytes by the sum of
    `offset` and `terms`.

    `room` is how many bytes there are from here on, for a type whose size is left to the buffer.
    """

    __slots__ = ("matrix_stride", "offset", "origin", "path", "room", "root", "strays", "terms", "type", "vector")

    def __init__(self, root: Memory | Variable, type: Type, room: Lanes = 0) -> None:
        self.root = root
        self.type = self.origin = type
        self.room = room
        self.path: tuple[Lanes, ...] = ()
        self.offset = 0
        self.terms: Terms = ()
        self.matrix_stride = 0
        self.vector: Address | None = None  # That of which this is a component.
        self.strays: Lanes = np.False_  # The lanes that the checks have seen to be here only by being kept in bounds.

    @property
    def count(self) -> Lanes:
        """How many parts there are, or for a buffer how many bytes."""
        type = self.type
        return type.count or (self.room // type.stride if isinstance(type, types.Array) else self.room)

    def part(self, index: Lanes) -> Address:
        """`index` is in bounds, and is an int if every lane agrees."""
        whole = self.type
        if isinstance(whole, Struct):
            member = whole.members[index]
            part = self.moved(member.type, member.offset, 1)
            part.room = 0 if member.type.is_sized else self.room - member.offset
            part.matrix_stride = member.matrix_stride
        else:
            part = self.moved(whole.element, index, _stride(whole, self.matrix_stride))
            part.vector = self if isinstance(whole, types.Vector) else None
        part.origin, part.path = self.origin, (*self.path, index)
        return part

    def moved(self, type: Type, index: Lanes, stride: int) -> Address:
        moved = Address(self.root, type)
        moved.offset, moved.terms, moved.matrix_stride = self.offset, self.terms, self.matrix_stride
        if isinstance(index, np.ndarray):
            moved.terms += ((index, stride),)
        else:
            moved.offset += int(index) * stride
        return moved

    def view(self, type: Type, offset: Lanes, size: Lanes = None) -> Address:
        """A view that does not fit is moved back to the start of the buffer, and one of the wrong size is cut."""
        available, least = self.count, least_size(type)
        offset = offset // type.alignment
        offset = choose(offset.astype(np.int64) * type.alignment + least <= available, offset, np.uint32(0))
        view = self.moved(type, offset, type.alignment)
        room = available - offset * type.alignment
        view.room = np.maximum(room if size is None else np.minimum(room, size), least)
        return view

    def each_scalar(self, visit: Callable[[Type, int], Tree]) -> Tree:
        """Visits the type and the offset of each scalar here, and gives the results in the shape of the value."""
        return _each_scalar(self.type, self.offset, self.matrix_stride, visit)


def least_size(type: Type) -> int:
    last = type.members[-1] if isinstance(type, Struct) and not type.is_sized else None
    return type.size if last is None else last.offset + last.type.size


def _stride(type: Type, matrix_stride: int) -> int:
    if isinstance(type, Matrix):
        return matrix_stride or type.stride
    return type.stride if isinstance(type, types.Array) else type.element.size


def _each_scalar(type: Type, offset: int, matrix_stride: int, visit: Callable[[Type, int], Tree]) -> Tree:
    if is_leaf(type):
        return visit(type.scalar, offset)
    if isinstance(type, Struct):
        return tuple([_each_scalar(it.type, offset + it.offset, it.matrix_stride, visit) for it in type.members])
    stride = _stride(type, matrix_stride)
    return tuple([_each_scalar(type.element, offset + at * stride, matrix_stride, visit) for at in range(type.count)])


class Memory:
    """Bytes. Where they hold a copy of a variable for each workgroup or lane, `copies` leads a lane to its own."""

    def __init__(self, name: str, data: Array, copies: Terms = ()) -> None:
        self.name = name
        self.data = data
        self.copies = copies
        self._cells: dict[Type, Array] = {}

    def cells(self, scalar: Type) -> Array:
        """All the bytes, as scalars of one type."""
        if scalar not in self._cells:
            whole = self.data[: len(self.data) - len(self.data) % scalar.size]
            self._cells[scalar] = whole.view(np.uint32 if scalar.is_bool else dtype_of(scalar))
        return self._cells[scalar]

    def distance(self, address: Address, unit: int) -> Lanes:
        """How many units each lane's target lies past `address.offset`."""
        total: Lanes = None
        for index, stride in self.copies + address.terms:
            term = index.astype(np.intp) if stride == unit else np.multiply(index, stride // unit, dtype=np.intp)
            total = term if total is None else total + term
        return np.intp(0) if total is None else total

    def load(self, wave: Wave, address: Address) -> Tree:
        terms = self.copies + address.terms
        run = _Run.of(terms)
        distances: dict[int, Lanes] = {}

        def read(scalar: Type, offset: int) -> Lanes:
            unit, cells = scalar.size, self.cells(scalar)
            if not terms:
                found = cells[offset // unit]
            elif run is not None:
                found = run.within(cells, offset).copy()
            else:
                if unit not in distances:
                    distances[unit] = self.distance(address, unit)
                found = cells[offset // unit :].take(distances[unit])
            return found != 0 if scalar.is_bool else found

        return address.each_scalar(read)

    def store(self, wave: Wave, mask: Mask, address: Address, value: Tree) -> None:
        """Where lanes write to one place, the last of them wins."""
        run = _Run.of(self.copies + address.terms) if mask.count == wave.size else None
        scalars = iter(leaves(value))
        distances: dict[int, Array] = {}

        def write(scalar: Type, offset: int) -> None:
            unit, cells, lanes = scalar.size, self.cells(scalar), next(scalars)
            if run is not None and run.shape == wave.shape:
                run.within(cells, offset)[...] = lanes
            elif not self.copies and not address.terms:
                cells[offset // unit] = wave.gather(mask, lanes)[-1] if lanes.ndim else lanes
            else:
                if unit not in distances:
                    distances[unit] = wave.gather(mask, self.distance(address, unit))
                cells[offset // unit :][distances[unit]] = wave.gather(mask, lanes) if lanes.ndim else lanes

        if mask.count:
            address.each_scalar(write)


class _Run:
    """Lanes that index consecutive elements, which a slice reaches several times faster than a list of indices."""

    def __init__(self, index: Array, stride: int) -> None:
        self.start = int(index.flat[0]) * stride
        self.size = index.size
        self.shape = index.shape
        self.stride = stride

    @staticmethod
    def of(terms: Terms) -> _Run | None:
        if len(terms) != 1:
            return None
        index, stride = terms[0]
        flat = index.reshape(-1)
        consecutive = int(flat[-1]) - int(flat[0]) == len(flat) - 1 and (flat[1:] > flat[:-1]).all()
        return _Run(index, stride) if consecutive else None

    def within(self, cells: Array, offset: int) -> Array:
        unit = cells.itemsize
        return cells[(self.start + offset) // unit :: self.stride // unit][: self.size].reshape(self.shape)


def zeroed_copies(name: str, type: Type, owner: Lanes, count: int) -> Memory:
    """Memory with `count` copies of a variable, of which each lane has the one numbered `owner`."""
    return Memory(name, np.zeros(type.size * count, np.uint8), ((owner, type.size),) if count > 1 else ())


class Variable:
    """A variable in the function or private space, which the lanes of `owners` can see.

    It is held as a tree, so that what lanes agree on stays a scalar, with lists for the parts that have been written
    to. Once lanes write to different parts of it, it moves to `spilled`.
    """

    def __init__(self, name: str, type: Type, initial: Tree, owners: Mask) -> None:
        self.name = name
        self.type = type
        self.owners = owners
        self.held: list[Any] = [initial]
        self.spilled: Memory | None = None

    def load(self, wave: Wave, address: Address) -> Tree:
        if self.spilled is not None or (address.terms and isinstance(self.held[0], list)):
            return self._spill(wave).load(wave, address)
        value = self.held[0]
        for index in address.path:
            value = pick(value, index)
        return _frozen(value)

    def store(self, wave: Wave, mask: Mask, address: Address, value: Tree) -> None:
        if self.spilled is not None or address.terms:
            self._spill(wave).store(wave, mask, address, value)
            return
        parent, position = self.held, 0
        for index in address.path:
            if isinstance(parent[position], tuple):
                parent[position] = list(parent[position])
            parent, position = parent[position], index
        is_whole = mask.count == self.owners.count
        parent[position] = value if is_whole else choose(mask.lanes, value, _frozen(parent[position]))

    def _spill(self, wave: Wave) -> Memory:
        if self.spilled is None:
            self.spilled = zeroed_copies(self.name, self.type, wave.numbers, wave.size)
            self.spilled.store(wave, wave.everyone, Address(self, self.type), _frozen(self.held.pop()))
        return self.spilled


def _frozen(value: Any) -> Tree:
    return tuple([_frozen(part) for part in value]) if isinstance(value, list) else value


def new_variable(name: str, type: Type, initial: Tree, owners: Mask) -> Address:
    return Address(Variable(name, type, initial, owners), type)


def _access(wave: Wave, step: Step, arguments: Sequence[Any]) -> Address:
    address: Address = arguments[0]
    for index in arguments[1:]:
        address = address.part(below(index, address.count))
    return address


def _store(wave: Wave, step: Step, arguments: Sequence[Any]) -> None:
    address, value = arguments
    address.root.store(wave, wave.mask if isinstance(address.root, Variable) else wave.writers, address, value)


def _load(wave: Wave, step: Step, arguments: Sequence[Any]) -> Tree:
    return arguments[0].root.load(wave, arguments[0])


EFFECTS: dict[Op, Effect] = {
    ops.VARIABLE: lambda wave, step, initial: new_variable(step.source.name, step.type.element, initial[0], wave.mask),
    ops.ACCESS: _access,
    ops.BUFFER_VIEW: lambda wave, step, arguments: arguments[0].view(step.type.element, *arguments[1:]),
    ops.ARRAY_LENGTH: lambda wave, step, arguments: np.asarray(arguments[0].count, dtype_of(step.type))[()],
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.ATOMIC_LOAD: _load,
    ops.ATOMIC_STORE: _store,
    ops.BARRIER: lambda wave, step, arguments: None,  # Lanes in lockstep are always at the same place.
}
