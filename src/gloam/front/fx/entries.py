"""Lowers an entry point: its function, with a parameter for each input and a struct of the outputs as its result."""

from gloam.core import ops
from gloam.core import types as core
from gloam.core.constants import composite, filled, u32, zero
from gloam.core.types import Type, Value
from gloam.front.fx import tree
from gloam.front.fx.linking import Slot, Stage
from gloam.front.fx.lower import Lowering, ModuleLowering
from gloam.front.fx.rules import ASSEMBLE, convert, pieces_of, swizzle
from gloam.ir import module as ir


class EntryLowering(Lowering):
    def __init__(self, owner: ModuleLowering, stage: Stage) -> None:
        self.stage = stage
        outputs = [_varying(slot, stage.stage == ir.VERTEX) for slot in stage.outputs]
        self.lacks_point_size = stage.draws_points and all(each.builtin != "point_size" for each in outputs)
        if self.lacks_point_size:
            outputs.append(ir.Varying("point_size", core.F32))
            outputs[-1].builtin = "point_size"
        result = outputs[0].type if outputs else core.VOID
        if len(outputs) > 1:
            members = {f"{each.name}_{index}": each.type for index, each in enumerate(outputs)}
            result = core.natural_struct(f"{stage.name}_outputs", members)
            for index, output in enumerate(outputs):
                output.member = index
        function = ir.Function(stage.name, result, stage.function.span)
        super().__init__(owner, stage.function, function, stage.stage == ir.FRAGMENT)
        self.entry = ir.EntryPoint(stage.name, stage.stage, function)
        self.entry.outputs = outputs
        self.entry.workgroup_size = [u32(size) for size in stage.threads]
        self.received: dict[str | int, Value] = {}

    def lower(self) -> ir.EntryPoint:
        slots = self.stage.inputs[::-1]
        arguments: list[Value] = []
        for parameter in self.source.parameters:
            pieces: list[Value] = []
            missing = parameter.type.components if parameter.qualifiers & tree.IN else 0
            while missing > 0:
                slot = slots.pop()
                missing -= max(slot.type.count, 1)
                is_needed = parameter.is_used or parameter.qualifiers & tree.OUT or self.builder.debug
                pieces.append(self._input(slot) if is_needed else zero(slot.type))
            type = parameter.type.ir
            arguments.append(ASSEMBLE.apply(self.builder, type, pieces) if pieces else zero(type))
        self.body(arguments)
        return self.entry

    def _input(self, slot: Slot) -> Value:
        channel = slot.channel
        if channel is None:
            return zero(slot.type)
        key = channel.builtin or channel.location
        if key not in self.received:
            varying = _varying(slot, self.in_pixels)
            varying.parameter = len(self.entry.inputs)
            self.entry.inputs.append(varying)
            self.received[key] = self.builder.add_parameter(channel.type, varying.name)
        value = self.received[key]
        if channel.builtin == "position" and slot.type.count == 4:  # Direct3D gives w, where the IR has 1 / w.
            z, w = [self.builder.term(self.builder.extract(value, lane)) for lane in (2, 3)]
            parts = [swizzle(self.builder, value, [0, 1]), z.value, (w.meet(1) / w).value]
            value = self.builder.emit(ops.CONSTRUCT, value.type, parts)
        return self._resized(value, slot.type)

    def returned(self, values: list[Value]) -> Value | None:
        pieces = pieces_of(self.builder, values)
        if self.lacks_point_size:
            pieces.append(filled(core.F32, 1))
        sent = [self._resized(piece, output.type) for piece, output in zip(pieces, self.entry.outputs)]
        if len(sent) < 2:
            return sent[0] if sent else None
        return self.builder.emit(ops.CONSTRUCT, self.entry.function.result, sent)

    def _resized(self, value: Value, type: Type) -> Value:
        """Components that are missing are those of (0, 0, 0, 1)."""
        count = max(value.type.count, 1)
        if count >= type.count:
            return convert(self.builder, value, type)
        rest = [filled(type.scalar, lane == 3) for lane in range(count, type.count)]
        padding = rest[0] if len(rest) == 1 else composite(core.vector(type.scalar, len(rest)), rest)
        return ASSEMBLE.apply(self.builder, type, [value, padding])


def _varying(slot: Slot, is_interpolated: bool) -> ir.Varying:
    channel = slot.channel
    assert channel is not None
    varying = ir.Varying(slot.field.name.rpartition("::")[2], channel.type)
    varying.builtin, varying.location = channel.builtin, channel.location
    if is_interpolated and not channel.builtin:
        qualifiers = slot.field.qualifiers
        if qualifiers & tree.NOINTERPOLATION or not channel.type.is_float:
            varying.interpolation, varying.sampling = "flat", "first"
        else:
            varying.interpolation = "linear" if qualifiers & tree.NOPERSPECTIVE else "perspective"
            varying.sampling = "centroid" if qualifiers & tree.CENTROID else "center"
    return varying
