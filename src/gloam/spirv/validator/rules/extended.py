"""Instructions of imported sets."""

from typing import Final

from librt.vecs import vec

from gloam.spirv import glsl, grammar, op
from gloam.spirv.enums import Capability, StorageClass
from gloam.spirv.validator import operations
from gloam.spirv.validator.model import HOLDS_NON_IEEE, Instruction
from gloam.spirv.validator.module import Check, Invalid, Module
from gloam.spirv.validator.rules.debug_info import check_debug_info, check_reflection
from gloam.spirv.validator.rules.values import allows_half
from gloam.spirv.validator.shapes import RESULT, mismatch, type_at
from gloam.spirv.validator.signatures import Signature
from gloam.spirv.validator.stages import FRAGMENT

CODE: Final = "extended-instruction"
GLSL: Final = grammar.SETS["GLSL.std.450"]
ROWS: Final = {value: row for names, row in operations.rows(operations.GLSL) for value in GLSL.values(names)}
SIGNATURES: Final = vec[Signature]([Signature(ROWS.get(value, "")) for value in range(max(ROWS) + 1)])
DESCRIPTIVE: Final[dict[str, Check]] = {
    "OpenCL.DebugInfo.100": check_debug_info,
    "NonSemantic.Shader.DebugInfo.": check_debug_info,
    "NonSemantic.ClspvReflection.": check_reflection,
}


def check_extended(module: Module, instruction: Instruction) -> None:
    if instruction.opcode == op.ExtInstWithForwardRefsKHR:
        if not instruction.is_non_semantic():
            raise Invalid("only a non-semantic instruction may refer forward")
        if all(module.find(id).number < instruction.number for id in instruction.operands()):
            raise Invalid("this refers to nothing ahead, so it must be an OpExtInst")
    if instruction.imported is GLSL:
        check_glsl(module, instruction)
        return
    name = "" if instruction.imported is None else instruction.imported.name
    if name in DESCRIPTIVE and instruction.entry is not instruction.traits.entry:
        DESCRIPTIVE[name](module, instruction)
    elif not instruction.is_non_semantic():
        module.unchecked(instruction, f"the instruction set {name}")


def check_glsl(module: Module, instruction: Instruction) -> None:
    number: int = instruction.entry.value
    if number == glsl.IMix:
        raise Invalid("IMix is reserved")
    SIGNATURES[number].check(module, instruction)
    if (instruction.type.holds | module.type_of(instruction, 0).holds) & HOLDS_NON_IEEE:
        raise Invalid("GLSL.std.450 takes only IEEE floating-point types")
    if number == glsl.Frexp or number == glsl.FrexpStruct:
        exponent = module.type_of(instruction, 1).element if number == glsl.Frexp else instruction.type.member(1)
        if not allows_half(module, exponent):
            raise Invalid("the exponent must be of 32-bit integers")
    elif glsl.InterpolateAtCentroid <= number <= glsl.InterpolateAtOffset:
        check_interpolation(module, instruction)


def check_interpolation(module: Module, instruction: Instruction) -> None:
    name, interpolant = instruction.entry.name, module.argument(instruction, 0)
    module.require(Capability.InterpolationFunction, name)
    for index in [RESULT, 1][: instruction.operand_count]:
        if not allows_half(module, type_at(module, instruction, index)):
            raise mismatch(module, instruction, index, "have components of 32 bits")
    if module.options.before_hlsl_legalization and interpolant.opcode == op.Load:
        interpolant = module.argument(interpolant, 0)
    if interpolant.type.storage != StorageClass.Input or interpolant.type.element is not instruction.type:
        raise mismatch(module, instruction, 0, f"point to an input of the type {module.describe(instruction.type)}")
    module.require_stages(instruction, FRAGMENT, name)


RULES: Final[dict[str, Check]] = {"ExtInst ExtInstWithForwardRefsKHR": check_extended}
