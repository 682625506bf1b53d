"""What entry points need of a device."""

from collections.abc import Iterable, Sequence

from gloam.core.constants import Constant
from gloam.core.textures import EXTERNAL, texture
from gloam.core.types import F16, F64, HANDLE, I8, I16, I64, IMMEDIATE, U8, U16, U64, Struct, Type, Value
from gloam.devices.protocol import Feature
from gloam.ir.module import EntryPoint, Global, Module
from gloam.ir.reach import functions_reached, instructions_in

_TYPE_FEATURES: dict[Type, Feature] = {
    F16: "f16", F64: "f64", I8: "i8", U8: "i8", I16: "i16", U16: "i16", I64: "i64", U64: "i64",
    texture(EXTERNAL, "2d"): "texture_external",
}  # fmt: skip
# By a word in the name of an operation or of a built-in value.
_WORD_FEATURES: dict[str, Feature] = {
    "subgroup": "subgroups",
    "subgroups": "subgroups",
    "quad": "subgroups",
    "texel": "texel-atomics",
    "raw": "spirv",
}


def resources_of(entries: Sequence[EntryPoint]) -> list[Global]:
    """The variables that the host must bind."""
    used = dict.fromkeys(variable for entry in entries for variable in entry.globals)
    return [variable for variable in used if variable.space.is_buffer or variable.space is HANDLE]


def narrowed(module: Module, entry: EntryPoint) -> Module:
    """The module as if it had this entry point alone."""
    narrow = Module(module.sources, module.types)
    narrow.globals, narrow.overrides = entry.globals, module.overrides
    narrow.derived, narrow.prelude, narrow.is_precise = module.derived, module.prelude, module.is_precise
    narrow.functions, narrow.entry_points = functions_reached([entry.function]), [entry]
    return narrow


def fixed_size(size: Value) -> int:
    """The size of a workgroup or a subgroup in a frozen module."""
    assert isinstance(size, Constant)
    return size.integer


def channels_written(fragment: EntryPoint, location: int) -> int:
    """A mask of the channels of a target for which the entry point has an output."""
    return sum((1 << max(each.type.count, 1)) - 1 for each in fragment.outputs if each.location == location) & 0xF


def features_of(entries: Sequence[EntryPoint]) -> frozenset[Feature]:
    functions = functions_reached([entry.function for entry in entries])
    instructions = [instruction for function in functions for instruction in instructions_in(function.body)]
    variables = [variable for entry in entries for variable in entry.globals]
    names = {instruction.op.name for instruction in instructions}
    names |= {varying.builtin for entry in entries for varying in entry.inputs}
    types = {value.type for instruction in instructions for value in (instruction, *instruction.operands)}
    found = {_WORD_FEATURES.get(word) for name in names for word in name.split("_")}
    found |= {_TYPE_FEATURES.get(type) for type in _with_parts(types | {variable.type for variable in variables})}
    found |= {"immediates" for variable in variables if variable.space is IMMEDIATE}
    return frozenset(feature for feature in found if feature)


def _with_parts(types: Iterable[Type]) -> set[Type]:
    """The types and all that they are made of."""
    found: set[Type] = set()
    pending = list(types)
    while pending:
        type = pending.pop()
        if type not in found:
            found.add(type)
            pending += [member.type for member in type.members] if isinstance(type, Struct) else [type.element]
    return found
