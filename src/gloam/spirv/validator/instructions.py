"""Takes each instruction through the checks that need no more than it and what it refers to."""

from typing import Final

from librt.vecs import vec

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
    """One check of an opcode: its row of `operations`, or a function of `rules`. `following` is its next."""

    def __init__(self, code: str, following: "Rule | None") -> None:
        self.code = code
        self.following = following

    def apply(self, module: Module, instruction: Instruction) -> None:
        raise NotImplementedError


class RowRule(Rule):
    def __init__(self, row: str, following: Rule | None) -> None:
        super().__init__(values.CODE, following)
        self.signature: Final = Signature(row)

    def apply(self, module: Module, instruction: Instruction) -> None:
        self.signature.check(module, instruction)


class FunctionRule(Rule):
    def __init__(self, code: str, check: Check, following: Rule | None) -> None:
        super().__init__(code, following)
        self.check: Final = check

    def apply(self, module: Module, instruction: Instruction) -> None:
        self.check(module, instruction)


def first_rules() -> vec[Rule | None]:
    """By opcode. The row comes first, so that the functions can rely on it."""
    table = vec[Rule | None]([None] * len(grammar.INSTRUCTIONS))
    for code, checks in reversed(RULE_TABLES):
        for names, check in reversed(checks.items()):
            for opcode in grammar.opcodes(names):
                table[opcode] = FunctionRule(code, check, table[opcode])
    rows = {opcode: row for names, row in operations.rows(operations.CORE) for opcode in grammar.opcodes(names)}
    for opcode, row in rows.items():
        table[opcode] = RowRule(row, table[opcode])
    return table


FIRST_RULES: Final = first_rules()


class Pass:
    """Checks each instruction up to its first error, and leaves in `code` that of the check that failed."""

    def __init__(self, module: Module) -> None:
        self.module: Final = module
        self.code = ""

    def run(self) -> None:
        for instruction in self.module.instructions:
            if instruction.number and not instruction.is_faulty:
                try:
                    self.check(instruction)
                except Invalid as invalid:
                    if not self.follows_from_another(instruction):
                        self.module.refuse(instruction, self.code, invalid)
                    instruction.is_faulty = True

    def check(self, instruction: Instruction) -> None:
        self.code = ids.CODE
        ids.check_ids(self.module, instruction)
        if not (self.module.shader and self.module.binary.is_ordinary[instruction.start]):
            self.code = requirements.CODE
            requirements.check_requirements(self.module, instruction)
        if instruction.traits.is_unique:
            self.code = types.CODE
            types.check_unique(self.module, instruction)
        elif instruction.traits.stages != ANY_STAGE:
            self.code = "stage"
            self.module.require_stages(instruction, instruction.traits.stages, instruction.traits.entry.name)
        self.apply(instruction, FIRST_RULES[instruction.opcode])
        if instruction.opcode == op.SpecConstantOp and not traits_of(instruction.entry.value).is_chain:
            self.apply(instruction, FIRST_RULES[instruction.entry.value])

    def apply(self, instruction: Instruction, rule: Rule | None) -> None:
        if rule is None:
            self.module.unchecked(instruction, instruction.entry.name)
        while rule is not None:
            try:
                rule.apply(self.module, instruction)
            except Invalid:
                self.code = rule.code
                raise
            rule = rule.following

    def follows_from_another(self, instruction: Instruction) -> bool:
        """Whether the instruction uses a type that has been reported, or a value whose type is not known."""
        used = [self.module.find(id) for id in self.module.binary.ids(instruction.first, instruction.end)]
        return any(each.type.is_faulty or (each.is_faulty and each.type is NO_TYPE) for each in [instruction, *used])
