"""Measures types by the offsets and strides that a module gives them, and finds where those break a set of rules."""

from math import gcd
from typing import Final

from gloam.core.layout import Rules, round_up
from gloam.spirv import op
from gloam.spirv.enums import Decoration
from gloam.spirv.validator.declarations import TEXTURES
from gloam.spirv.validator.model import UNKNOWN, Annotation, Type, value_in
from gloam.spirv.validator.module import Module

POINTER_SIZE: Final = 8
STRADDLE: Final = 16  # The boundary that a vector of up to this size must not cross, under the relaxed rules.
ABSENT: Final = -2  # In place of an offset or a stride that is not given. One that can be specialised is UNKNOWN.


class Part:
    """A type, with the stride and order of any matrices that it is an array of."""

    def __init__(self, type: Type, matrix_stride: int, is_row_major: bool) -> None:
        self.type = type
        self.matrix_stride = matrix_stride
        self.is_row_major = is_row_major
        self.members: list[Member] = []  # In order of their offsets.
        self.element: Part | None = None
        self.stride = ABSENT
        self.size = 0
        self.alignment = 1
        self.member_alignment = 1  # Less than `alignment` for a vector under the relaxed rules.
        self.is_open = False
        self.is_measured = False

    def is_composite(self) -> bool:
        return len(self.members) > 0 or self.element is not None or self.type.opcode == op.TypeMatrix


class Member:
    def __init__(self, index: int, offset: int, part: Part, has_order: bool) -> None:
        self.index = index
        self.offset = offset
        self.part = part
        self.has_order = has_order  # RowMajor or ColMajor.


class Fault:
    """What is wrong with `member` of `struct`, or with something in it. Both are None outside any struct."""

    def __init__(self, struct: Part | None, member: Member | None, message: str, help: str = "") -> None:
        self.struct = struct
        self.member = member
        self.message = message
        self.help = help


class Layout:
    def __init__(self, module: Module, rules: Rules, relaxed: bool) -> None:
        self.module = module
        self.rules = rules
        self.relaxed = relaxed and not rules.scalar
        self.parts: dict[int, Part] = {}
        self.checked: set[tuple[Part, int]] = set()

    def part(self, type: Type, matrix_stride: int = 0, is_row_major: bool = False) -> Part:
        key = (matrix_stride << 1 | is_row_major) << 28 | type.number
        part = self.parts.get(key)
        if part is None:
            part = self.parts[key] = Part(type, matrix_stride, is_row_major)
        return part

    def given(self, annotations: list[Annotation], as_number: int, as_id: int) -> int:
        """An offset or a stride, from the decoration that gives it as a number or the one that gives it as an id."""
        number = value_in(annotations, as_number)
        if number != UNKNOWN:
            return number
        id = value_in(annotations, as_id)
        return ABSENT if id == UNKNOWN else self.module.constant(id)

    def measured(self, type: Type) -> Part:
        whole = self.part(type)
        pending = [whole]
        while pending:
            part = pending.pop()
            if not part.is_open:
                pending.append(part)
                self.open(part, pending)
            elif not part.is_measured:
                self.measure(part)
        return whole

    def open(self, part: Part, pending: list[Part]) -> None:
        """Finds the parts within a part, and adds them to `pending`."""
        type = part.type
        part.is_open = True
        if type.is_array():
            part.stride = self.given(type.decorations, Decoration.ArrayStride, Decoration.ArrayStrideIdEXT)
            part.element = self.part(type.element, part.matrix_stride, part.is_row_major)
            pending.append(part.element)
            return
        is_sorted = True
        for index in range(len(type.members) if type.opcode == op.TypeStruct else 0):
            found = type.decorations_of(index)
            offset = self.given(found, Decoration.Offset, Decoration.OffsetIdEXT)
            stride, is_row_major = value_in(found, Decoration.MatrixStride), value_in(found, Decoration.RowMajor) == 0
            inner = self.part(type.members[index], max(stride, 0), is_row_major)
            pending.append(inner)
            is_sorted = is_sorted and offset >= (part.members[-1].offset if index else 0)
            part.members.append(Member(index, offset, inner, is_row_major or value_in(found, Decoration.ColMajor) == 0))
        if not is_sorted:
            part.members.sort(key=lambda member: member.offset if member.offset >= 0 else 1 << 32)

    def measure(self, part: Part) -> None:
        type, rules, element = part.type, self.rules, part.element
        part.is_measured = True
        component = max(type.width // 8, 1)
        if element is not None:
            part.alignment = rules.aggregate_alignment(element.alignment)
            part.size = (type.count - 1) * max(part.stride, 0) + element.size if type.count else 0
        elif part.members:
            for member in part.members:
                part.alignment = max(part.alignment, member.part.member_alignment)
            part.alignment = rules.aggregate_alignment(part.alignment)
            last = part.members[-1]
            part.size = last.offset + last.part.size if last.offset >= 0 else 0
        elif type.opcode == op.TypeMatrix:
            rows, columns, stride = type.element.count, type.count, part.matrix_stride
            part.alignment = rules.matrix_alignment(component, columns if part.is_row_major else rows)
            part.size = (rows - 1) * stride + columns * component if part.is_row_major else columns * stride
        elif type.scalar:
            part.alignment = rules.vector_alignment(component, max(type.count, 1))
            part.size = component * type.count
        else:
            part.size, part.alignment = self.handle(type)
        part.member_alignment = component if self.relaxed and type.is_vector() else part.alignment

    def handle(self, type: Type) -> tuple[int, int]:
        """The size and alignment of a pointer or a descriptor."""
        if type.is_pointer():
            return POINTER_SIZE, POINTER_SIZE
        if type.opcode in TEXTURES and self.module.handle_bits >= 8:
            return self.module.handle_bits // 8, self.module.handle_bits // 8
        return self.module.options.descriptors.get(type.opcode, (0, 1))

    def faults(self, type: Type) -> list[Fault]:
        """At most one for each struct, and none that an earlier call gave."""
        found: dict[Part | None, Fault] = {}
        pending: list[tuple[Part, int, Part | None, Member | None]] = [(self.measured(type), 0, None, None)]
        while pending:
            part, start, struct, member = pending.pop()
            start %= max(STRADDLE, part.alignment)  # Nothing else of where a part starts can matter.
            if not part.is_composite() or (part, start) in self.checked:
                continue
            self.checked.add((part, start))
            fault = self.check_struct(part, start) if part.members else self.check_strides(part, struct, member)
            if fault is not None:
                found.setdefault(fault.struct, fault)
            elif part.element is not None and part.stride > 0 and part.element.is_composite():
                repeats = min(max(part.type.count, 1), STRADDLE // gcd(part.stride, STRADDLE))
                pending += [(part.element, start + index * part.stride, struct, member) for index in range(repeats)]
            else:
                for each in part.members:
                    if each.offset >= 0 and each.part.is_composite():
                        pending.append((each.part, start + each.offset, part, each))
        return list(found.values())

    def check_struct(self, struct: Part, start: int) -> Fault | None:
        for member in struct.members:
            if member.offset == ABSENT:
                return Fault(struct, member, "has no Offset")
            if member.part.type.innermost().opcode == op.TypeMatrix and not (
                member.has_order and member.part.matrix_stride
            ):
                return Fault(struct, member, "needs a MatrixStride, and RowMajor or ColMajor")
        free = 0
        for member in struct.members:
            part, offset, alignment = member.part, member.offset, member.part.member_alignment
            if offset == UNKNOWN:
                break
            if offset % alignment or (start + offset) % alignment:
                move = f"move it to offset {round_up(offset, alignment)}" if offset % alignment else ""
                return Fault(struct, member, f"at offset {offset} is not aligned to {alignment}", move)
            if offset < free:
                move = f"move it to offset {round_up(free, alignment)}"
                return Fault(
                    struct, member, f"at offset {offset} overlaps what comes before it, which ends at {free}", move
                )
            straddles = (start + offset) % STRADDLE + min(part.size, STRADDLE) > STRADDLE
            if straddles and self.relaxed and part.type.is_vector():
                move = f"move it to offset {round_up(start + offset, STRADDLE) - start}"
                return Fault(struct, member, f"at offset {offset} straddles a {STRADDLE}-byte boundary", move)
            if part.type.opcode == op.TypeRuntimeArray and member is not struct.members[-1]:
                return Fault(struct, member, "is a runtime array, so it must have the greatest offset")
            free = offset + part.size
            if not self.rules.scalar and part.type.opcode in (op.TypeArray, op.TypeStruct):
                free = round_up(free, alignment)
        return None

    def check_strides(self, part: Part, struct: Part | None, member: Member | None) -> Fault | None:
        type = part.type
        if part.element is not None:
            name, stride, least = "ArrayStride", part.stride, max(part.element.size, 1)
        else:
            name, stride = "MatrixStride", part.matrix_stride or UNKNOWN
            least = (type.count if part.is_row_major else type.element.count) * (type.width // 8)
        if stride == ABSENT:
            return Fault(struct, member, f"has no {name} on {self.module.name(type.id)}")
        if stride != UNKNOWN and (stride % part.alignment or stride < least):
            need = f"is not a multiple of {part.alignment}"
            need = need if stride >= least else f"is less than the {least} bytes it spans"
            change = f"make it {round_up(max(stride, least), part.alignment)}"
            return Fault(struct, member, f"has the {name} {stride}, which {need}", change)
        return None
