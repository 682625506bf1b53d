"""Takes each instruction through the checks that need no more than it and what it refers to."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from gloam.spirv import grammar, op
from gloam.spirv.validator import ids, operations, requirements
from gloam.spirv.validator.model import NO_TYPE, Instruction
from gloam.spirv.validator.module import Check, Invalid, Module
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
from gloam.spirv.validator.traits import traits_of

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
    def __init__(self, code: str, check: Check) -> None:
        self.code = code
        self.check: Final = check


class OpcodeRules:
    """All that is particular to one opcode: its row of `operations`, and every function of `rules` that names it."""

    def __init__(self) -> None:
        self.signature: Signature | None = None
        self.rules: list[Rule] = []


def rules_by_opcode() -> vec[OpcodeRules | None]:
    found: dict[int, OpcodeRules] = {}
    for names, row in operations.rows(operations.CORE):
        for opcode in grammar.opcodes(names):
            found.setdefault(opcode, OpcodeRules()).signature = Signature(row)
    for code, checks in RULE_TABLES:
        for names, check in checks.items():
            for opcode in grammar.opcodes(names):
                found.setdefault(opcode, OpcodeRules()).rules.append(Rule(code, check))
    return vec[OpcodeRules | None]([found.get(opcode) for opcode in range(len(grammar.INSTRUCTIONS))])


BY_OPCODE: Final = rules_by_opcode()


class Pass:
    """Checks each instruction up to its first error. `code` is that of the check in hand."""

    def __init__(self, module: Module) -> None:
        self.module: Final = module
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
        self.code = ids.CODE
        if ids.check_ids(module, instruction) or not traits.entry.in_any_module:
            self.code = requirements.CODE
            requirements.check_requirements(module, instruction)
        if traits.is_unique:
            self.code = types.CODE
            types.check_unique(module, instruction)
        elif traits.stages != ANY_STAGE:
            self.code = "stage"
            module.require_stages(instruction, traits.stages, traits.entry.name)
        self.apply(instruction, instruction.opcode)
        if instruction.opcode == op.SpecConstantOp and not traits_of(instruction.entry.value).is_chain:
            self.apply(instruction, instruction.entry.value)

    def apply(self, instruction: Instruction, opcode: i64) -> None:
        particular = BY_OPCODE[opcode]
        if particular is None:
            self.module.unchecked(instruction, instruction.entry.name)
            return
        if particular.signature is not None:
            self.code = values.CODE
            particular.signature.check(self.module, instruction)
        for rule in particular.rules:
            self.code = rule.code
            rule.check(self.module, instruction)

    def follows_from_another(self, instruction: Instruction) -> bool:
        """Whether the instruction uses a type that has been reported, or a value whose type is not known."""
        used = [self.module.find(id) for id in self.module.binary.ids(instruction.first, instruction.end)]
        return any(each.type.is_faulty or (each.is_faulty and each.type is NO_TYPE) for each in [instruction, *used])
