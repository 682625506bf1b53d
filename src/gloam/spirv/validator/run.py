"""Runs the checks in order, and turns what they find into diagnostics."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

from mypy_extensions import i64

from gloam.source.diagnostic import Diagnostic, Place, ShaderError
from gloam.source.pause import compiling
from gloam.spirv import grammar, op
from gloam.spirv.binary import decode
from gloam.spirv.disassembler import Printer
from gloam.spirv.environment import (
    DEFAULT,
    environment_named,
)
from gloam.spirv.validator import ids, operations, requirements
from gloam.spirv.validator.blocks import check_blocks
from gloam.spirv.validator.built_ins import check_built_ins
from gloam.spirv.validator.constructs import check_constructs
from gloam.spirv.validator.flow import build_graph
from gloam.spirv.validator.interfaces import check_interfaces
from gloam.spirv.validator.model import (
    MISSING,
    NO_TYPE,
    Instruction,
)
from gloam.spirv.validator.module import (
    Check,
    Invalid,
    Module,
    Stop,
)
from gloam.spirv.validator.options import Options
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
from gloam.spirv.validator.sources import origin_of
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
                    requirements.check_operand(module, instruction, grammar.KINDS[role], binary.word(position))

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


def check_variable_counts(module: Module) -> None:
    options = module.options
    local = module.local_variable_count
    for count, limit, kind in [
        (len(module.variables), options.max_global_variables, "global"),
        (local, options.max_local_variables, "local"),
    ]:
        if count > limit:
            message = f"the module has {count} {kind} variables, but the limit is {limit}"
            module.error(MISSING, "limit", message, "", f"--max-{kind}-variables raises the limit")


def check_module(module: Module) -> None:
    read_structure(module)
    check_variable_counts(module)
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


def find_problems(module: Module) -> bool:
    with suppress(Stop):
        check_module(module)
    return len(module.problems) > 0


def place_in_binary(printer: Printer, instruction: Instruction, path: str) -> Place:
    """The line is the instruction's number, which is its line in a disassembly without the header."""
    printer.instruction(instruction.start)
    text = printer.take().decode("utf-8", "replace")
    return Place(path, instruction.number, 1, text, 0, len(text))


def diagnose(module: Module, path: str, locate: Callable[[Instruction], Place]) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for problem in sorted(module.problems, key=lambda problem: problem.instruction.number):
        instruction = problem.instruction
        diagnostic = Diagnostic(
            problem.severity, problem.code, problem.message, locate(instruction) if instruction.number else Place(path)
        )
        origin = origin_of(module, instruction)
        if origin is not None:
            diagnostic.note("this was compiled from", origin)
        diagnostic.notes += problem.notes
        found.append(diagnostic)
    return found


def validate(
    binary: bytes | bytearray | memoryview, env: str | None = None, *, path: str = "", **options: Any
) -> list[Diagnostic]:
    """All the independent errors in a module, and a warning for whatever went unchecked. It never raises on bad input.

    The options are spirv-val's flags, as keywords.
    """
    environment, settings = environment_named(env or DEFAULT), Options(**options)
    with compiling:
        try:
            module = Module(decode(bytes(binary), path), environment, settings)
        except ShaderError as error:
            return error.diagnostics
        if not find_problems(module):
            return []
        printer = Printer(module.binary, module.friendly_names())
        return diagnose(module, path, lambda instruction: place_in_binary(printer, instruction, path))


def validate_text(text: str | bytes, env: str | None = None, *, path: str = "", **options: Any) -> list[Diagnostic]:
    """Assembles and validates, with diagnostics that use the text's own lines and names."""
    from gloam.spirv.assembler import Assembly

    environment, settings = environment_named(env or DEFAULT), Options(**options)
    with compiling:
        try:
            assembly = Assembly(text, env, False, path)
            module = Module(decode(assembly.binary, path), environment, settings)
        except ShaderError as error:
            return error.diagnostics
        module.names = assembly.names()
        find_problems(module)
        return diagnose(module, path, lambda instruction: assembly.place(instruction.start))
