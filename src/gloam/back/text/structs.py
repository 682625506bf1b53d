"""Structs whose members land on the IR's offsets in a target that places them by rules of its own."""

from typing import Final

from gloam.core.layout import round_up
from gloam.core.types import F16, U32, Array, Matrix, Struct, Type, TypeStore, Vector, vector

PADDING: Final = -1
MAX_PADDING_WORDS: Final = 3  # More are an array.


class Field:
    """A member as it is declared. `index` is that of the IR's member, or PADDING."""

    def __init__(self, index: int, type: Type, is_packed: bool = False) -> None:
        self.index = index
        self.type = type
        self.is_packed = is_packed
        self.name = ""


class Record:
    """A struct as it is declared. `members` are the fields that are not padding."""

    def __init__(self, name: str, fields: list[Field]) -> None:
        self.name = name
        self.fields = fields
        self.members = [field for field in fields if field.index != PADDING]


def innermost(type: Type) -> Type:
    while isinstance(type, Array):
        type = type.element
    return type


def structs_within(types: list[Type]) -> set[Struct]:
    found: set[Struct] = set()
    pending = list(types)
    while pending:
        type = innermost(pending.pop())
        if isinstance(type, Struct) and type not in found:
            found.add(type)
            pending += [member.type for member in type.members if isinstance(innermost(member.type), Struct)]
    return found


def parts_within(type: Type) -> list[Type]:
    """The type, and the type of every member in it at any depth."""
    if not isinstance(innermost(type), Struct):
        return [type]
    return [type] + [member.type for struct in structs_within([type]) for member in struct.members]


def has_natural_strides(type: Type) -> bool:
    """Whether every array and matrix in it is as tight as WGSL's, which is all that the text targets can declare."""
    for part in parts_within(type):
        while isinstance(part, Array):
            if part.stride != round_up(part.element.size, part.element.alignment):
                return False
            part = part.element
        if isinstance(part, Struct):
            for member in part.members:
                inner = innermost(member.type)
                if member.offset % member.type.alignment or (
                    isinstance(inner, Matrix) and member.matrix_stride not in (0, inner.stride)
                ):
                    return False
    return True


class Packing:
    """The rules of std430. A subclass says how its target differs."""

    def __init__(self, types: TypeStore) -> None:
        self.types = types
        self.alignments: dict[Type, int] = {}

    def is_packed(self, type: Type, room: int) -> bool:
        """Whether a member with `room` bytes before the next must be declared without its alignment."""
        return False

    def start(self, field: Field, free: int) -> int:
        """Where the target puts a field, if the bytes from `free` on are unused."""
        return round_up(free, field.type.scalar.size if field.is_packed else self.alignment(field.type))

    def size(self, field: Field) -> int:
        return field.type.size

    def end(self, struct: Struct, free: int) -> int:
        return round_up(free, self.alignment(struct))

    def alignment(self, type: Type) -> int:
        """What the target sees, to which `@align` adds nothing."""
        type = innermost(type)
        if not isinstance(type, Struct):
            return type.alignment
        if type not in self.alignments:
            self.alignments[type] = max([self.start(field, 1) for field in self._members(type)])
        return self.alignments[type]

    def _members(self, struct: Struct) -> list[Field]:
        ends = [member.offset for member in struct.members[1:]] + [struct.size]
        return [
            Field(index, member.type, self.is_packed(member.type, ends[index] - member.offset))
            for index, member in enumerate(struct.members)
        ]

    def fields(self, struct: Struct) -> list[Field]:
        fields: list[Field] = []
        free = 0
        for field in self._members(struct):
            offset = struct.members[field.index].offset
            if self.start(field, free) != offset:
                fields += self._padding(struct, free, offset)
            fields.append(field)
            free = offset + self.size(field)
        if struct.is_sized and self.end(struct, free) != struct.size:
            fields += self._padding(struct, free, struct.size)
        return fields

    def _padding(self, struct: Struct, start: int, end: int) -> list[Field]:
        """Only in a struct that is aligned to less than 16 can this have an array of words, which no uniform may."""
        types: list[Type] = []
        while start < end:
            room = end - start
            if start % 4 or room < 4:
                types.append(F16)
            elif room <= 4 * MAX_PADDING_WORDS or (start % 16 and struct.alignment >= 16):
                types.append(U32)
            else:
                unit = vector(U32, 4) if struct.alignment >= 16 else U32
                types.append(unit if room < 2 * unit.size else self.types.array(unit, room // unit.size))
            start += types[-1].size
        return [Field(PADDING, type) for type in types]

    def suits_uniform(self, type: Type) -> bool:
        """Whether no padding in it is an array of words."""
        padding = [
            each.type for struct in structs_within([type]) for each in self.fields(struct) if each.index == PADDING
        ]
        return not any(each.has_array and each.element is U32 for each in padding)


def is_three_wide(type: Type) -> bool:
    return isinstance(type, Vector) and type.count == 3
