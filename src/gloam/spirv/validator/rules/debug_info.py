"""The instruction sets that describe a module: two of debug information, and clspv's reflection."""

from typing import Final

from gloam.spirv import grammar, op
from gloam.spirv.grammar import either
from gloam.spirv.validator.calls import function_named
from gloam.spirv.validator.model import INTEGER, Instruction
from gloam.spirv.validator.module import Invalid, Module
from gloam.spirv.validator.rules.preamble import import_version
from gloam.spirv.validator.shapes import INT, RESULT, Shape, expect, mismatch, subject
from gloam.spirv.validator.sources import source_lines
from gloam.spirv.validator.stages import stages

TYPES: Final = """DebugInfoNone DebugTypeBasic DebugTypePointer DebugTypeQualifier DebugTypeArray DebugTypeVector
    DebugTypedef DebugTypeFunction DebugTypeEnum DebugTypeComposite DebugTypeMember DebugTypeInheritance
    DebugTypePtrToMember DebugTypeTemplate DebugTypeMatrix DebugTypeVectorIdEXT DebugTypeCooperativeMatrixKHR"""
PARAMETERS: Final = "DebugTypeTemplateParameter DebugTypeTemplateTemplateParameter"
SCOPES: Final = "DebugCompilationUnit DebugFunction DebugLexicalBlock DebugTypeComposite"
COUNTS: Final = "OpConstant DebugLocalVariable DebugGlobalVariable"

# What may define an operand, by its name in the grammar, or by its instruction's and its own. An operand that is not
# listed is a 32-bit unsigned constant, and an empty entry allows anything.
SOURCES: Final = {
    "OpString": """Name, Linkage Name, File, Text, Identifier, Path, Compiler Signature, Commandline Arguments,
        Type Name, Attributes, Data, FormatString""",
    "DebugSource": "Source",
    SCOPES: "Parent, Scope",
    TYPES: "Base Type, Underlying Type, Actual Type, DebugGlobalVariable.Type",
    f"{TYPES} {PARAMETERS}": "Type, Parameter Types",
    f"{TYPES} {PARAMETERS} OpTypeVoid": "Return Type",
    "DebugTypeBasic": "Component Type, DebugTypeVector.Base Type, DebugTypedef.Base Type",
    "DebugTypeVector": "Vector Type",
    "DebugTypeFunction": "DebugFunction.Type, DebugFunctionDeclaration.Type",
    "DebugTypeComposite": "Child, DebugTypeMember.Parent, DebugTypeInheritance.Parent",
    "DebugTypeMember DebugFunction DebugTypeInheritance": "Members",
    "DebugTypeComposite DebugFunction": "Target",
    PARAMETERS: "Parameters",
    "OpConstant": "Size, Offset, Value",
    "OpConstant DebugInfoNone": "DebugTypeComposite.Size, DebugTypeTemplateParameter.Value",
    "OpConstant OpSpecConstant OpSpecConstantOp": """DebugTypeVectorIdEXT.Component Count, Rows, Columns, Use,
        DebugTypeCooperativeMatrixKHR.Scope""",
    f"{COUNTS} OpSpecConstant OpSpecConstantOp": "Component Counts",
    COUNTS: "DebugValue.Indexes",
    "OpFunction DebugInfoNone": "Function",
    "OpFunction": "Definition, Kernel.Kernel",
    "DebugFunction": "Entry Point, DebugFunctionDefinition.Function",
    "DebugFunctionDeclaration": "Declaration",
    "DebugCompilationUnit": "Compilation Unit",
    "DebugInlinedAt": "Inlined At, Inlined",
    "DebugLocalVariable": "Local Variable",
    "OpVariable OpFunctionParameter": "DebugDeclare.Variable",
    """OpVariable OpConstantTrue OpConstantFalse OpConstant OpConstantComposite OpConstantSampler OpConstantNull
    OpSpecConstantTrue OpSpecConstantFalse OpSpecConstant OpSpecConstantComposite OpSpecConstantOp
    DebugInfoNone""": "Variable",
    "DebugExpression": "Expression",
    "DebugOperation": "DebugExpression.Operands",
    "DebugTypeMember": "Static Member Declaration",
    "Kernel": "Kernel, Decl",
    "ArgumentInfo": "ArgInfo",
    "": "DebugValue.Value, DebugDeclare.Indexes, Column Major, Tag, DebugGlobalVariable.Flags, DebugTypeEnum.Value",
}
ALLOWED: Final = {role.strip(): names.split() for names, roles in SOURCES.items() for role in roles.split(",")}
UNCONSTRAINED: Final = """DebugTypePtrToMember DebugTypeTemplateTemplateParameter DebugTypeTemplateParameterPack
    DebugLexicalBlockDiscriminator DebugInlinedVariable DebugMacroDef DebugMacroUndef DebugImportedEntity
    DebugModuleINTEL""".split()
UINT32: Final = Shape("uint32")
MAX_COMPONENTS: Final = 4
UNION: Final = 2
UNSIGNED_ENCODING: Final = 6
# The last instruction of each version of clspv's reflection.
REFLECTION_VERSIONS: Final = [24, 25, 33, 35, 40, 41, 42]


def check_operands(module: Module, instruction: Instruction) -> dict[str, int]:
    """Returns the index of each operand that is present."""
    if instruction.type.opcode != op.TypeVoid:
        raise mismatch(module, instruction, RESULT, "be void")
    name, present = instruction.entry.name, dict[str, int]()
    is_reflection = not instruction.is_debug_info()
    for first, operand in enumerate(instruction.entry.operands[: instruction.operand_count]):
        present[operand.name] = first
        allowed = ALLOWED.get(f"{name}.{operand.name}", ALLOWED.get(operand.name))
        if operand.kind.category != grammar.ID or name in UNCONSTRAINED:
            continue
        if is_reflection and operand.name in ("Size", "Offset"):
            allowed = None
        for index in range(first, instruction.operand_count if operand.repeats else first + 1):
            found = module.argument(instruction, index)
            if is_reflection and found.imported is not None:
                if module.import_of(found) is not module.import_of(instruction):
                    raise Invalid(f"{subject(module, instruction, index)} must come from the same import")
            if allowed is None:
                if found.opcode != op.Constant or not UINT32.fits(found.type):
                    raise Invalid(
                        f"{subject(module, instruction, index)} of {name} must be a 32-bit unsigned OpConstant"
                    )
            elif allowed and (found.entry.name if found.imported else found.traits.entry.name) not in allowed:
                wanted = "a debug type" if "DebugTypePointer" in allowed else either(allowed)
                raise Invalid(f"{subject(module, instruction, index)} of {name} must be {wanted}")
    return present


def number(module: Module, instruction: Instruction, index: int) -> int:
    """One set gives its numbers as constants, and the other as literals."""
    return module.constant(instruction.operand(index)) if instruction.is_non_semantic() else instruction.operand(index)


def check_debug_info(module: Module, instruction: Instruction) -> None:
    name, present = instruction.entry.name, check_operands(module, instruction)
    if name in ("DebugTypeVector", "DebugTypeMatrix") and not 0 < number(module, instruction, 1) <= MAX_COMPONENTS:
        raise Invalid(f"{name} has a count of 1 to {MAX_COMPONENTS}")
    if name in ("DebugTypeVectorIdEXT", "DebugTypeCooperativeMatrixKHR"):
        if import_version(module.import_of(instruction)) <= 100:
            raise Invalid(f"{name} needs version 101 of its instruction set")
    elif name == "DebugTypeEnum":
        check_enumeration(module, instruction)
    elif name == "DebugTypeInheritance" and not instruction.is_non_semantic():
        if UNION in (module.argument(instruction, 0).operand(1), module.argument(instruction, 1).operand(1)):
            raise Invalid("a union takes no part in inheritance")
    elif name == "DebugFunctionDefinition":
        if instruction.block.index != function_named(module, instruction.operand(1)).first_block:
            raise Invalid("DebugFunctionDefinition must be in the first block of the function that it names")
    elif name == "DebugDeclare":
        for index in range(3, instruction.operand_count):
            expect(module, instruction, index, INT)
    elif name == "DebugTypeArray":
        check_array_counts(module, instruction)
    if name == "DebugLine":
        first, last, left, right = [number(module, instruction, index) for index in range(1, 5)]
        if first == 0 or (last, right) < (first, left):
            raise Invalid("lines count from 1, and a range must not end before it starts")
        check_position(module, module.argument(instruction, 0), first, left)
        check_position(module, module.argument(instruction, 0), last, right)
    elif "Column" in present and name not in UNCONSTRAINED:
        line, column = number(module, instruction, present["Line"]), number(module, instruction, present["Column"])
        check_position(module, module.argument(instruction, present["Source"]), line, column)


def check_enumeration(module: Module, instruction: Instruction) -> None:
    if module.constant(instruction.operand(6)) <= 0:
        raise Invalid("the size of an enumeration must be more than 0")
    for index in range(8, instruction.operand_count):
        if module.argument(instruction, index).opcode != (op.String if index % 2 else op.Constant):
            raise Invalid("each value of an enumeration is an OpConstant and then an OpString")


def check_array_counts(module: Module, array: Instruction) -> None:
    for index in range(1, array.operand_count):
        count = module.argument(array, index)
        if count.imported is None:
            is_sound = count.type.is_scalar(INTEGER) and (array.is_non_semantic() or module.constant(count.id) > 0)
        else:
            type = module.argument(count, 1)
            is_unsigned = type.entry.name == "DebugTypeBasic" and number(module, type, 2) == UNSIGNED_ENCODING
            is_sound = is_unsigned and module.constant(type.operand(1)) in (32, 64)
        if not is_sound:
            raise Invalid(f"{module.name(count.id)} is the length of an array, so it must be a positive integer")


def check_position(module: Module, source: Instruction, line: int, column: int) -> None:
    lines = source_lines(module, source)
    if lines and line and (line > len(lines) or column > len(lines[line - 1]) + 1):
        raise Invalid(f"line {line}, column {column} is outside the text of {module.name(source.id)}")


def check_reflection(module: Module, instruction: Instruction) -> None:
    version = import_version(module.import_of(instruction))
    if not 0 < version <= len(REFLECTION_VERSIONS):
        raise Invalid(f"NonSemantic.ClspvReflection has the versions 1 to {len(REFLECTION_VERSIONS)}")
    is_kernel = instruction.entry.name == "Kernel"
    if instruction.entry.value > REFLECTION_VERSIONS[version - 1] or (
        is_kernel and instruction.operand_count > 2 and version < 5
    ):
        raise Invalid(f"this {instruction.entry.name} is newer than version {version} of its instruction set")
    check_operands(module, instruction)
    if is_kernel:
        function, name = function_named(module, instruction.operand(0)), module.argument(instruction, 1).string(0)
        entries = [entry for entry in module.reaching(function.entry_points) if entry.function is function]
        if function.models != stages("GLCompute") or name not in [entry.name for entry in entries]:
            raise Invalid(f"`{name}` is not the name of this function as a GLCompute entry point")
