"""Friendly names for ids: from OpName and built-in decorations, or made from what a type or a constant is."""

from typing import Final

from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.binary import Binary
from gloam.spirv.enums import Decoration

MAX_LENGTH: Final = 256
SAFE: Final = bytes([byte if byte < 128 and chr(byte).isalnum() else ord("_") for byte in range(256)])
MINUS_AS_N: Final = bytes.maketrans(b"-", b"n")
INTEGERS: Final = {8: b"char", 16: b"short", 32: b"int", 64: b"long"}
FIXED: Final = {
    op.TypeVoid: b"void",
    op.TypeBool: b"bool",
    op.TypeEvent: b"Event",
    op.TypeDeviceEvent: b"DeviceEvent",
    op.TypeReserveId: b"ReserveId",
    op.TypeQueue: b"Queue",
    op.TypePipeStorage: b"PipeStorage",
    op.TypeNamedBarrier: b"NamedBarrier",
    op.ConstantTrue: b"true",
    op.ConstantFalse: b"false",
}
BUILT_INS: Final = {
    name.lower().removeprefix("gl_"): name.encode()
    for name in """
    gl_Position gl_PointSize gl_ClipDistance gl_CullDistance gl_VertexID gl_InstanceID gl_PrimitiveID gl_InvocationID
    gl_Layer gl_ViewportIndex gl_TessLevelOuter gl_TessLevelInner gl_TessCoord gl_PatchVertices gl_FragCoord
    gl_PointCoord gl_FrontFacing gl_SampleID gl_SamplePosition gl_SampleMask gl_FragDepth gl_HelperInvocation
    gl_NumWorkGroups gl_WorkGroupSize gl_WorkGroupID gl_LocalInvocationID gl_GlobalInvocationID gl_LocalInvocationIndex
    gl_VertexIndex gl_InstanceIndex gl_BaseInstance WorkDim GlobalSize EnqueuedWorkgroupSize GlobalOffset GlobalLinearId
    SubgroupSize SubgroupMaxSize NumSubgroups NumEnqueuedSubgroups SubgroupId SubgroupLocalInvocationId
    SubgroupEqMaskKHR SubgroupGeMaskKHR SubgroupGtMaskKHR SubgroupLeMaskKHR SubgroupLtMaskKHR""".split()
}


class Namer:
    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.names: dict[int, bytes] = {}
        self.suffixes: dict[bytes, int] = {}  # For each name that is taken, the next suffix to try.
        self.numbers: list[bytes] = []  # The names that look like ids.

    def name(self, id: int, wish: bytes) -> None:
        if id in self.names or len(wish) > MAX_LENGTH:
            return
        name = stem = wish.translate(SAFE) or b"_"
        while name in self.suffixes:
            name = stem + b"_" + _digits(self.suffixes[stem])
            self.suffixes[stem] += 1
        self.suffixes[name] = 0
        self.names[id] = name
        if 48 <= name[0] <= 57 and name.isdigit():
            self.numbers.append(name)

    def of(self, position: i64) -> bytes:
        id = self.binary.word(position)
        return self.names.get(id) or _digits(id)

    def visit(self, start: i64, opcode: i64) -> None:
        binary = self.binary
        if opcode == op.Name:
            self.name(binary.word(start + 1), binary.string(start + 2))
        elif opcode == op.Decorate:
            if binary.word(start + 2) == Decoration.BuiltIn:
                key = grammar.name_of("BuiltIn", binary.word(start + 3)).lower()
                wish = BUILT_INS.get(key) or BUILT_INS.get(f"{key}khr")
                if wish:
                    self.name(binary.word(start + 1), wish)
        elif opcode == op.Constant:
            value = binary.spell_number(start, start + 3).translate(MINUS_AS_N)
            self.name(binary.word(start + 2), self.of(start + 1) + b"_" + value)
        elif opcode in FIXED:
            self.name(binary.word(start + (2 if opcode in (op.ConstantTrue, op.ConstantFalse) else 1)), FIXED[opcode])
        elif opcode in grammar.TYPE_OPCODES:
            wish = self.describe_type(start, opcode)
            if wish:
                self.name(binary.word(start + 1), wish)

    def describe_type(self, start: i64, opcode: i64) -> bytes:
        binary = self.binary
        if opcode == op.TypeInt:
            width, signed = binary.word(start + 2), binary.word(start + 3)
            prefix = b"u" if not signed else b"" if width in INTEGERS else b"i"
            return prefix + (INTEGERS.get(width) or _digits(width))
        if opcode == op.TypeFloat:
            form = binary.float_format(start)
            return form.name.encode() if form else b"fp" + _digits(binary.word(start + 2))
        if opcode in (op.TypeVector, op.TypeMatrix):
            return (b"v" if opcode == op.TypeVector else b"mat") + _digits(binary.word(start + 3)) + self.of(start + 2)
        if opcode == op.TypeArray:
            return b"_arr_" + self.of(start + 2) + b"_" + self.of(start + 3)
        if opcode in (op.TypeRuntimeArray, op.TypeNodePayloadArrayAMDX):
            return (b"_runtimearr_" if opcode == op.TypeRuntimeArray else b"_payloadarr_") + self.of(start + 2)
        if opcode in (op.TypePointer, op.TypeUntypedPointerKHR):
            prefix = b"_ptr_" + grammar.name_of("StorageClass", binary.word(start + 2)).encode()
            return prefix + b"_" + self.of(start + 3) if opcode == op.TypePointer else prefix
        if opcode == op.TypePipe:
            return b"Pipe" + grammar.name_of("AccessQualifier", binary.word(start + 2)).encode()
        if opcode == op.TypeOpaque:
            return b"Opaque_" + (binary.string(start + 2) or b"_")
        return b"_struct_" + _digits(binary.word(start + 1)) if opcode == op.TypeStruct else b""


def _digits(value: int) -> bytes:
    return str(value).encode()


def friendly_names(binary: Binary) -> dict[int, bytes]:
    """A distinct name for each id that deserves one. The others keep their numbers."""
    namer = Namer(binary)
    for number in range(1, len(binary.starts)):
        start = binary.starts[number]
        opcode = binary.word(start) & 0xFFFF
        # The instructions that fill functions lie in this range, and none of them is named for what it is.
        if not (op.Decorate < opcode < op.TypePipeStorage or opcode in (op.Load, op.Store, op.AccessChain)):
            if not binary.unknown or start not in binary.unknown:
                namer.visit(start, opcode)
    for digits in namer.numbers:
        namer.name(int(digits), digits)
    return namer.names
