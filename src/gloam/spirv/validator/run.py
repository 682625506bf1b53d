"""Runs the checks in order."""

from typing import Any, Final

from mypy_extensions import i64

from gloam.source.diagnostic import Diagnostic, ShaderError
from gloam.source.pause import compiling
from gloam.spirv import grammar, op
from gloam.spirv.assembler import Assembly
from gloam.spirv.binary import decode
from gloam.spirv.environment import DEFAULT, Environment, environment_named
from gloam.spirv.validator import ids, operations, requirements
from gloam.spirv.validator.blocks import check_blocks
from gloam.spirv.validator.built_ins import check_built_ins
from gloam.spirv.validator.constructs import check_constructs
from gloam.spirv.validator.flow import build_graph
from gloam.spirv.validator.interfaces import check_interfaces
from gloam.spirv.validator.model import NO_TYPE, Instruction
from gloam.spirv.validator.module import Check, Invalid, Module, Problem, Stop
from gloam.spirv.validator.options import Options
from gloam.spirv.validator.report import diagnostics, diagnostics_in_binary
from gloam.spirv.validator.rules import (
    atomics,
    composites,
    cooperative,
    decorations,
    extended,
    functions,
    graphs,
    images,
    memory,
    modes,
    preamble,
    types,
    values,
    variables,
)
from gloam.spirv.validator.signatures import Signature
from gloam.spirv.validator.stages import ANY_STAGE
from gloam.spirv.validator.structure import read_structure
from gloam.spirv.validator.traits import traits_of
from gloam.spirv.validator.variable_pointers import check_variable_pointers

RULE_TABLES: Final = [
    (preamble.CODE, preamble.RULES),
    (modes.CODE, modes.RULES),
    (decorations.CODE, decorations.RULES),
    (types.CODE, types.RULES),
    (values.CODE, values.RULES),
    (composites.CODE, composites.RULES),
    (variables.CODE, variables.RULES),
    (memory.CODE, memory.RULES),
    (atomics.CODE, atomics.RULES),
    (functions.CODE, functions.RULES),
    (images.CODE, images.RULES),
    (extended.CODE, extended.RULES),
    (cooperative.CODE, cooperative.RULES),
    (graphs.CODE, graphs.RULES),
]


class Rule:
    """All that is particular to one opcode."""

    def __init__(self, signature: Signature | None, code: str, check: Check | None) -> None:
        self.signature = signature
        self.code = code
        self.check = check


def rules_by_opcode() -> list[Rule | None]:
    signatures = {
        opcode: Signature(row) for names, row in operations.rows(operations.CORE) for opcode in grammar.opcodes(names)
    }
    table: list[Rule | None] = [None] * len(grammar.INSTRUCTIONS)
    for opcode, signature in signatures.items():
        table[opcode] = Rule(signature, values.CODE, None)
    for code, checks in RULE_TABLES:
        for names, check in checks.items():
            for opcode in grammar.opcodes(names):
                table[opcode] = Rule(signatures.get(opcode), code, check)
    return table


RULES: Final = rules_by_opcode()
DEFAULT_OPTIONS: Final = Options()


class Pass:
    """Checks each instruction up to its first error. `code` is that of the check in hand."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.code = ""

    def run(self) -> None:
        module = self.module
        for instruction in module.instructions:
            if instruction.number and not instruction.is_faulty:
                try:
                    self.check(instruction)
                except Invalid as invalid:
                    if not self.follows_from_another(instruction):
                        module.refuse(instruction, self.code, invalid)
                    instruction.is_faulty = True

    def check(self, instruction: Instruction) -> None:
        module, traits = self.module, instruction.traits
        self.check_operands(instruction)
        if traits.is_type:
            self.code = types.CODE
            types.check_unique(module, instruction)
        elif traits.stages != ANY_STAGE:
            self.code = "stage"
            module.require_stages(instruction, traits.stages, traits.entry.name)
        self.apply(instruction, instruction.opcode)
        if instruction.opcode == op.SpecConstantOp and not traits_of(instruction.entry.value).is_chain:
            self.apply(instruction, instruction.entry.value)

    def check_operands(self, instruction: Instruction) -> None:
        module, binary = self.module, self.module.binary
        self.code = "id"
        ids.check_result(module, instruction)
        end: i64 = instruction.first + instruction.operand_count
        has_enumerants = False
        for position in range(instruction.first, end):
            role = i64(binary.roles[position])
            if role == grammar.ID:
                ids.check_use(module, instruction, binary.word(position))
            elif role > grammar.OPERATION:
                has_enumerants = True
        self.code = "capability"
        if not instruction.traits.entry.always:
            requirements.check_opcode(module, instruction.traits.entry)
        if has_enumerants:
            for position in range(instruction.first, end):
                role = i64(binary.roles[position])
                if role > grammar.OPERATION:
                    requirements.check_operand(module, grammar.KINDS[role], binary.word(position))

    def apply(self, instruction: Instruction, opcode: int) -> None:
        rule = RULES[opcode]
        if rule is None:
            self.module.unchecked(instruction, instruction.entry.name)
            return
        if rule.signature is not None:
            self.code = values.CODE
            rule.signature.check(self.module, instruction)
        if rule.check is not None:
            self.code = rule.code
            rule.check(self.module, instruction)

    def follows_from_another(self, instruction: Instruction) -> bool:
        """Whether the instruction uses a type that has been reported, or a value whose type is not known."""
        binary = self.module.binary
        positions = range(instruction.first, instruction.first + instruction.operand_count)
        used = [
            self.module.find(binary.word(position)) for position in positions if binary.roles[position] == grammar.ID
        ]
        return any(each.type.is_faulty or (each.is_faulty and each.type is NO_TYPE) for each in [instruction, *used])


def check_module(module: Module) -> None:
    read_structure(module)
    build_graph(module)
    check_constructs(module)
    Pass(module).run()
    decorations.check_annotations(module)
    check_interfaces(module)
    if module.logical and module.variable_pointers and not module.error_count:
        check_variable_pointers(module)
    if module.vulkan:
        functions.check_recursion(module)
        check_built_ins(module)
        check_blocks(module)


def problems_in(module: Module) -> list[Problem]:
    try:
        check_module(module)
    except Stop:
        pass
    return module.problems


def check_binary(data: bytes, path: str, environment: Environment, options: Options) -> list[Diagnostic]:
    module = Module(decode(data, path), environment, options)
    return diagnostics_in_binary(module, path) if problems_in(module) else []


def validate(
    binary: bytes | bytearray | memoryview, env: str | None = None, *, path: str = "", **options: Any
) -> list[Diagnostic]:
    """All the independent errors in a module, and a warning for whatever went unchecked. It never raises on bad input.

    The options are spirv-val's flags, as keywords.
    """
    environment, settings = environment_named(env or DEFAULT), Options(**options) if options else DEFAULT_OPTIONS
    with compiling:
        try:
            return check_binary(binary if isinstance(binary, bytes) else bytes(binary), path, environment, settings)
        except ShaderError as error:
            return error.diagnostics


def validate_text(text: str | bytes, env: str | None = None, *, path: str = "", **options: Any) -> list[Diagnostic]:
    """Assembles and validates, with diagnostics that use the text's own lines and names."""
    environment, settings = environment_named(env or DEFAULT), Options(**options)
    with compiling:
        try:
            assembly = Assembly(text, env, False, path)
            module = Module(decode(assembly.binary, path), environment, settings)
        except ShaderError as error:
            return error.diagnostics
        module.names = assembly.names()
        return diagnostics(module, path, assembly.place) if problems_in(module) else []
