"""The rules of the intrinsics that take a sampler or a storage. As a value, a sampler is the Global of its texture."""

from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, filled, is_filled_with, u32
from gloam.core.ops import Op
from gloam.core.terms import Emitter, Term
from gloam.core.textures import (
    OR_ZERO,
    WITH_COMPONENT,
    WITH_COORDS,
    WITH_DDX,
    WITH_DDY,
    WITH_LEVEL,
    WITH_OFFSET,
    WITH_SAMPLER,
    WITH_TEXEL,
    Texture,
)
from gloam.core.types import ATOMICS, F32, I32, READ, READ_WRITE, TEXEL, U32, WRITE, Pointer, Type, Value, vector
from gloam.front.fx.rules import Rule, convert, part
from gloam.ir.flow import FlowBuilder
from gloam.ir.module import Global

# How a sample chooses its level.
IMPLICIT: Final = 0
TOPMOST: Final = 1
IN_COORDS: Final = 2  # As their fourth component.
BY_GRADIENTS: Final = 3

TEXEL_POINTERS: Final = {scalar: Pointer(TEXEL, atomic, READ_WRITE) for scalar, atomic in ATOMICS.items()}


def _texture(value: Value) -> Texture:
    assert isinstance(value.type, Texture)
    return value.type


def _sampler(value: Value) -> Value:
    assert isinstance(value, Global) and value.sampler is not None
    return value.sampler


def _size(emitter: Emitter, texture: Value, level: Value | None) -> Value:
    type = vector(U32, _texture(texture).dimensions)
    if not _texture(texture).has_levels:
        return emitter.emit(ops.TEXTURE_SIZE, type, [texture])
    return emitter.emit(ops.TEXTURE_SIZE, type, [texture, u32(0) if level is None else level], WITH_LEVEL)


def _offset(emitter: Emitter, operands: list[Value], offset: Value, level: Value | None) -> int:
    """Adds an offset to the operands of a sample, and gives its role. One that devices can't take moves the coords."""
    if is_filled_with(offset, 0):
        return 0
    if isinstance(offset, Constant) and all(-8 <= each.integer <= 7 for each in offset.components()):
        operands.append(offset)
        return WITH_OFFSET
    texture = operands[0]
    if level is not None:
        last = Term(emitter, emitter.emit(ops.TEXTURE_LEVELS, U32, [texture])) - 1
        level = Term(emitter, level).convert(U32).apply(ops.MIN, last).value
    shift = Term(emitter, offset).convert(F32) / Term(emitter, _size(emitter, texture, level)).convert(F32)
    operands[2] = (Term(emitter, operands[2]) + shift).value
    return 0


class Sample(Rule):
    """(sampler, coords[, gradients][, offset])"""

    def __init__(self, level: int, fallback: Rule | None = None) -> None:
        super().__init__(False, fallback)
        self.level = level

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        texture = _texture(operands[0])
        coords = convert(emitter, operands[1], vector(F32, texture.dimensions))
        if texture.texel.is_integer:
            return self._fetched(emitter, type, operands, Term(emitter, coords))
        taken = [operands[0], _sampler(operands[0]), coords]
        roles = WITH_SAMPLER | WITH_COORDS
        level: Value | None = None
        if self.level == BY_GRADIENTS:
            taken += operands[2:4]
            roles |= WITH_DDX | WITH_DDY
        elif self.level != IMPLICIT:
            level = part(emitter, operands[1], 3) if self.level == IN_COORDS else filled(F32, 0)
            taken.append(level)
            roles |= WITH_LEVEL
        if len(operands) % 2:
            roles |= _offset(emitter, taken, operands[-1], None if level is None or is_filled_with(level, 0) else level)
        return convert(emitter, emitter.emit(ops.TEXTURE_SAMPLE, texture.texel, taken, roles), type)

    def _fetched(self, emitter: Emitter, type: Type, operands: list[Value], coords: Term) -> Value:
        """Direct3D cannot sample integers, so ReShade fetches them."""
        level = convert(emitter, part(emitter, operands[1], 3), I32) if self.level == IN_COORDS else filled(I32, 0)
        at = (coords * Term(emitter, _size(emitter, operands[0], level)).convert(F32)).convert(I32)
        at = at + Term(emitter, operands[-1]) if len(operands) % 2 else at
        return FETCH.apply(emitter, type, [operands[0], at.value, level])


class Gather(Rule):
    """(sampler, coords[, offset]), or with four offsets, one for each texel."""

    def __init__(self, channel: int) -> None:
        super().__init__(False)
        self.channel = channel

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        if len(operands) > 3:
            # The last texel of a gather is the one that its offset names.
            gathers = [self.apply(emitter, type, [operands[0], operands[1], offset]) for offset in operands[2:]]
            return emitter.emit(ops.CONSTRUCT, type, [part(emitter, gather, 3) for gather in gathers])
        taken = [operands[0], _sampler(operands[0]), operands[1]]
        roles = _offset(emitter, taken, operands[2], None) if len(operands) == 3 else 0
        roles |= WITH_SAMPLER | WITH_COORDS | WITH_COMPONENT
        return emitter.emit(ops.TEXTURE_GATHER, type, taken + [u32(self.channel)], roles)


class Fetch(Rule):
    """(sampler or storage, coords[, level])"""

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        texture = _texture(operands[0])
        if texture.has_levels and len(operands) == 2:
            operands = operands + [filled(I32, 0)]
        roles = WITH_COORDS | OR_ZERO | (WITH_LEVEL if texture.has_levels else 0)
        return convert(emitter, emitter.emit(ops.TEXTURE_LOAD, texture.texel, operands, roles), type)


class Store(Rule):
    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        texel = convert(emitter, operands[2], _texture(operands[0]).texel)
        return emitter.emit(ops.TEXTURE_STORE, type, [operands[0], operands[1], texel], WITH_COORDS | WITH_TEXEL)


class Size(Rule):
    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        return convert(emitter, _size(emitter, operands[0], operands[1] if len(operands) > 1 else None), type)


class TexelAtomic(Rule):
    """(storage, coords, values...). Out of bounds it does nothing and gives zero, as in Direct3D."""

    def __init__(self, op: Op) -> None:
        super().__init__(False, None, READ_WRITE)
        self.op = op

    def apply(self, emitter: Emitter, type: Type, operands: list[Value]) -> Value:
        assert isinstance(emitter, FlowBuilder)
        result = emitter.declare("", filled(type, 0))
        size = emitter.term(_size(emitter, operands[0], None))
        emitter.begin_if(emitter.term(operands[1]).convert(U32).apply(ops.LESS, size).apply(ops.ALL_OF).value)
        pointer = emitter.emit(ops.TEXEL_POINTER, TEXEL_POINTERS[type], operands[:2], WITH_COORDS)
        emitter.write(result, emitter.emit(self.op, type, [pointer] + operands[2:]))
        emitter.end()
        return emitter.read(result)


FETCH: Final = Fetch(False, None, READ)
STORE: Final = Store(False, None, WRITE)
SIZE: Final = Size(False)
