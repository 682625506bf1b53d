"""Atomic operations of many lanes at once, with the results that they would have one after another."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gloam.core import ops
from gloam.core.ops import Op
from gloam.devices.cpu.lanes import Array, Lanes, Wave
from gloam.devices.cpu.memory import Address, Effect, Memory
from gloam.devices.cpu.plan import Step

Combine = Callable[[Array, Array], Array]


def _targets(wave: Wave, address: Address) -> tuple[Array, Array]:
    """The cells of a memory, and which of them each writing lane means."""
    memory, scalar = address.root, address.type.scalar
    assert isinstance(memory, Memory)
    index = memory.distance(address, scalar.size) + address.offset // scalar.size
    return memory.cells(scalar), wave.gather(wave.writers, index)


def _in_turn(cells: Array, index: Array, values: Array, combine: Combine) -> Array:
    """Combines each value into its cell, and gives what the cell held just before."""
    order = np.argsort(index, kind="stable")
    index, after = index[order], values[order]
    is_first = np.r_[True, index[1:] != index[:-1]]
    after[is_first] = combine(cells[index[is_first]], after[is_first])
    reach = 1
    while (same := index[reach:] == index[:-reach]).any():  # A scan within each cell's run, doubling its reach.
        after[reach:] = np.where(same, combine(after[:-reach], after[reach:]), after[reach:])
        reach *= 2
    before = np.empty_like(after)
    before[order] = np.where(is_first, cells[index], np.roll(after, 1))
    cells[index] = after
    return before


def _update(combine: Combine, wave: Wave, step: Step, arguments: Sequence[Any]) -> Lanes:
    writers = wave.writers
    cells, index = _targets(wave, arguments[0])
    values = wave.gather(writers, arguments[1])
    if isinstance(combine, np.ufunc) and not step.wanted:
        combine.at(cells, index, values)
        return None
    return wave.scatter(writers, _in_turn(cells, index, values, combine) if writers.count else values)


def _compare_exchange(wave: Wave, step: Step, arguments: Sequence[Any]) -> Lanes:
    """In each round, lanes that would change nothing go first, and then one lane for each cell has its way."""
    writers = wave.writers
    cells, index = _targets(wave, arguments[0])
    expected, new = (wave.gather(writers, each) for each in arguments[1:])
    before = np.empty(len(index), cells.dtype)
    waiting = np.arange(len(index))
    while len(waiting):
        before[waiting] = held = cells[index[waiting]]
        waiting = waiting[(held == expected[waiting]) & (held != new[waiting])]
        changed, winners = np.unique(index[waiting], return_index=True)
        cells[changed] = new[waiting[winners]]
        waiting = np.delete(waiting, winners)
    return wave.scatter(writers, before)


EFFECTS: dict[Op, Effect] = {
    ops.ATOMIC_ADD: partial(_update, np.add),
    ops.ATOMIC_SUBTRACT: lambda wave, step, arguments: _update(np.add, wave, step, [arguments[0], -arguments[1]]),
    ops.ATOMIC_MAX: partial(_update, np.maximum),
    ops.ATOMIC_MIN: partial(_update, np.minimum),
    ops.ATOMIC_AND: partial(_update, np.bitwise_and),
    ops.ATOMIC_OR: partial(_update, np.bitwise_or),
    ops.ATOMIC_XOR: partial(_update, np.bitwise_xor),
    ops.ATOMIC_EXCHANGE: partial(_update, lambda earlier, later: later),
    ops.ATOMIC_COMPARE_EXCHANGE: _compare_exchange,
}
