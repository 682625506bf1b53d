"""Operations that look across lanes: those of subgroups and quads, and derivatives."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gloam.core import ops
from gloam.core.ops import Op
from gloam.devices.cpu.lanes import Array, Lanes, Tree, Wave, each_leaf
from gloam.devices.cpu.memory import Effect
from gloam.devices.cpu.plan import Step


def _seated(wave: Wave, value: Lanes, absent: Any = None) -> Array:
    """A row for each subgroup. Given `absent`, the lanes that are not running hold that."""
    size = wave.subgroup_size
    mask = wave.everyone if absent is None else wave.mask
    table = np.full((int(wave.seats[-1, -1]) // size + 1, size), absent or 0, value.dtype)
    table.reshape(-1)[wave.gather(mask, wave.seats)] = wave.gather(mask, value)
    return table


def _shared(wave: Wave, by_subgroup: Array) -> Lanes:
    return by_subgroup[wave.seats // wave.subgroup_size]


def _extreme(dtype: np.dtype[Any], highest: bool) -> Any:
    if dtype.kind == "f":
        return np.inf if highest else -np.inf
    return np.iinfo(dtype).max if highest else np.iinfo(dtype).min


def _reduction(combine: np.ufunc, identity: Callable[[np.dtype[Any]], Any]) -> Effect:
    def reduce(wave: Wave, scan: int, value: Lanes) -> Lanes:
        table = _seated(wave, value, identity(value.dtype))
        if not scan:
            return _shared(wave, combine.reduce(table, axis=1, dtype=value.dtype))
        if scan == ops.EXCLUSIVE:
            table = np.insert(table[:, :-1], 0, identity(value.dtype), axis=1)
        return combine.accumulate(table, axis=1, dtype=value.dtype).take(wave.seats)

    return lambda wave, step, arguments: each_leaf(lambda value: reduce(wave, step.immediate, value), arguments[0])


def _ballot(wave: Wave, step: Step, arguments: Sequence[Any]) -> Tree:
    packed = np.packbits(_seated(wave, arguments[0], False), axis=1, bitorder="little")
    words = np.pad(packed, ((0, 0), (0, 16 - packed.shape[1]))).view("<u4")
    return tuple(_shared(wave, word) for word in words.T)


def _own_lane(wave: Wave) -> Array:
    return wave.seats % wave.subgroup_size


def _first_running(wave: Wave) -> Lanes:
    return _shared(wave, _seated(wave, np.True_, False).argmax(axis=1).astype(np.uint32))


def _shuffle(source: Callable[..., Lanes]) -> Effect:
    """`source` takes the wave, the immediate and any further operand, and gives the lane that each lane reads."""

    def shuffle(wave: Wave, step: Step, arguments: Sequence[Any]) -> Tree:
        seats = wave.seats - _own_lane(wave) + source(wave, step.immediate, *arguments[1:]) % wave.subgroup_size
        return each_leaf(lambda value: _seated(wave, value).take(seats) if value.ndim else value, arguments[0])

    return shuffle


def derivative(wave: Wave, value: Lanes, axis: int, coarse: bool = False) -> Lanes:
    """The change to the next pixel down (axis 0) or across, within each quad."""
    if not wave.has_quads or not value.ndim or value.shape[axis] == 1:
        return value.dtype.type(0)
    change = (value[1::2] - value[::2] if axis == 0 else value[:, 1::2] - value[:, ::2]).repeat(2, axis)
    if coarse and change.shape[1 - axis] > 1:
        change = (change[:, ::2] if axis == 0 else change[::2]).repeat(2, 1 - axis)
    return change


def _derivative(measure: Callable[[Callable[[int], Lanes]], Lanes]) -> Effect:
    """`measure` is given the derivative along an axis."""
    return lambda wave, step, arguments: each_leaf(
        lambda value: measure(lambda axis: derivative(wave, value, axis, step.immediate == ops.COARSE)), arguments[0]
    )


def whole_quads(wave: Wave, lanes: Lanes) -> Lanes:
    """The lanes that share a quad with any of these."""
    if not wave.has_quads or not lanes.ndim:
        return lanes
    if lanes.shape[0] > 1:
        lanes = (lanes[::2] | lanes[1::2]).repeat(2, 0)
    if lanes.shape[1] > 1:
        pairs = np.ascontiguousarray(lanes).view(np.uint16)
        lanes = ((pairs != 0) * np.uint16(0x0101)).view(bool)
    return lanes


EFFECTS: dict[Op, Effect] = {
    ops.SUBGROUP_ADD: _reduction(np.add, lambda dtype: 0),
    ops.SUBGROUP_MULTIPLY: _reduction(np.multiply, lambda dtype: 1),
    ops.SUBGROUP_MIN: _reduction(np.fmin, lambda dtype: _extreme(dtype, highest=True)),
    ops.SUBGROUP_MAX: _reduction(np.fmax, lambda dtype: _extreme(dtype, highest=False)),
    ops.SUBGROUP_AND: _reduction(np.bitwise_and, lambda dtype: ~dtype.type(0)),
    ops.SUBGROUP_OR: _reduction(np.bitwise_or, lambda dtype: 0),
    ops.SUBGROUP_XOR: _reduction(np.bitwise_xor, lambda dtype: 0),
    ops.SUBGROUP_ALL: _reduction(np.logical_and, lambda dtype: True),
    ops.SUBGROUP_ANY: _reduction(np.logical_or, lambda dtype: False),
    ops.SUBGROUP_BALLOT: _ballot,
    ops.SUBGROUP_ELECT: lambda wave, step, arguments: _own_lane(wave) == _first_running(wave),
    ops.SUBGROUP_BROADCAST_FIRST: _shuffle(lambda wave, immediate: _first_running(wave)),
    ops.SUBGROUP_BROADCAST: _shuffle(lambda wave, immediate, lane: lane),
    ops.SUBGROUP_SHUFFLE: _shuffle(lambda wave, immediate, lane: lane),
    ops.SUBGROUP_SHUFFLE_XOR: _shuffle(lambda wave, immediate, bits: _own_lane(wave) ^ bits),
    ops.SUBGROUP_SHUFFLE_UP: _shuffle(lambda wave, immediate, delta: _own_lane(wave) - delta),
    ops.SUBGROUP_SHUFFLE_DOWN: _shuffle(lambda wave, immediate, delta: _own_lane(wave) + delta),
    ops.QUAD_BROADCAST: _shuffle(lambda wave, immediate, lane: _own_lane(wave) // 4 * 4 + lane % 4),
    ops.QUAD_SWAP: _shuffle(lambda wave, immediate: _own_lane(wave) ^ immediate),
    ops.DERIVATIVE_X: _derivative(lambda along: along(1)),
    ops.DERIVATIVE_Y: _derivative(lambda along: along(0)),
    ops.DERIVATIVE_WIDTH: _derivative(lambda along: abs(along(1)) + abs(along(0))),
}
