"""The published grammar, read from grammar.txt one section at a time as it is needed.

An operand kind and an instruction set are the same thing here: a `Kind`, which lists entries by name and by value.
An entry is an enumerant or an instruction, and has operands of its own.
"""

import os
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from gloam.spirv import op
from gloam.spirv.environment import NEVER, V1_0, parse_version
from gloam.spirv.scanner import Table, Token, table_of

# How an operand is encoded. The kinds up to OPERATION have this number as their index in KINDS too.
NOTHING: Final = 0
RESULT_TYPE: Final = 1
RESULT: Final = 2
ID: Final = 3
INTEGER: Final = 4
FLOAT: Final = 5
STRING: Final = 6
NUMBER: Final = 7  # As wide as a type that the instruction implies.
EXTENDED: Final = 8  # An instruction of an imported set.
OPERATION: Final = 9  # The opcode that OpSpecConstantOp applies.
ENUM: Final = 10
MASK: Final = 11
PAIR: Final = 12

SMALL_VALUES: Final = 128
BASIC_KINDS: Final = """Nothing IdResultType IdResult IdRef LiteralInteger LiteralFloat LiteralString
    LiteralContextDependentNumber LiteralExtInstInteger LiteralSpecConstantOpInteger"""
PAIRS: Final = {
    "PairLiteralIntegerIdRef": "LiteralContextDependentNumber,IdRef",
    "PairIdRefLiteralInteger": "IdRef,LiteralInteger",
    "PairIdRefIdRef": "IdRef,IdRef",
}


class Operand:
    def __init__(self, spelling: str) -> None:
        kind, _, name = spelling.partition(":")
        self.kind: Final = KINDS_BY_NAME[kind.rstrip("?*")]
        self.role: i64 = self.kind.index
        self.name = name
        self.repeats = kind.endswith("*")
        self.optional = self.repeats or kind.endswith("?")


class Entry:
    """`operands` leaves out the result and its type."""

    def __init__(self, row: str) -> None:
        fields = (row + "|||||").split("|")
        self.names = fields[0].split(",")
        self.name = self.names[0]
        self.spelling = self.name.encode()
        self.value: i64 = int(fields[1])
        self.has_type = fields[2].startswith("IdResultType")
        self.has_result = fields[2].startswith("IdResult")
        self.operands = parse_operands(fields[2])[int(self.has_type) + int(self.has_result) :]
        self.version = NEVER if fields[3] == "None" else parse_version(fields[3]) if fields[3] else V1_0
        self.last_version = parse_version(fields[4]) if fields[4] else NEVER
        self.capabilities = fields[5].split(",") if fields[5] else []
        self.extensions = fields[6].split(",") if fields[6] else []
        self.takes_ids = len(self.operands) > 0 and self.operands[0].kind.category == ID
        # Whether it may be used whatever else a module declares.
        in_every_version = self.version == V1_0 and self.last_version == NEVER
        self.in_any_module = in_every_version and not self.capabilities
        self.in_any_shader = self.in_any_module or (in_every_version and "Shader" in self.capabilities)


class Kind:
    def __init__(self, name: str, category: int, rows: str = "") -> None:
        self.name = name
        self.category: i64 = category
        self.index: i64 = 0
        self.non_semantic = name.startswith("NonSemantic.")
        self.parts: list[Operand] = []  # Of a pair.
        self._rows = rows
        self._by_value: dict[int, Entry] = {}
        self._small = vec[Entry | None]()  # By value, for the low values that most modules keep to.
        self._by_name: dict[str, Entry] = {}
        self._spellings: Table | None = None
        self._spelt = vec[Entry]()  # By the value in `_spellings`.

    def _load(self) -> None:
        entries = [Entry(row) for row in self._rows.splitlines()]
        self._by_value = {entry.value: entry for entry in reversed(entries)}
        self._small = vec[Entry | None]([self._by_value.get(value) for value in range(SMALL_VALUES)])
        self._by_name = {name: entry for entry in entries for name in entry.names}
        self._rows = ""

    def by_name(self) -> dict[str, Entry]:
        if self._rows:
            self._load()
        return self._by_name

    def find(self, value: i64) -> Entry | None:
        if 0 <= value < len(self._small):
            return self._small[value]
        if self._rows:
            self._load()
        return self._by_value.get(value)

    def spelt_as(self, token: Token) -> Entry | None:
        if self._spellings is None:
            self._spelt = vec[Entry](list(self.by_name().values()))
            self._spellings = table_of(list(self.by_name()))
        symbol = self._spellings.find(token)
        return None if symbol is None else self._spelt[symbol.value]

    def name_of(self, value: int) -> str:
        entry = self.find(value) if value < NEVER else None
        return str(value) if entry is None else entry.name

    def values(self, names: str) -> frozenset[int]:
        """The values of some names, given with spaces between. A name that ends in `*` is a prefix."""
        entries = self.by_name()
        found: list[int] = []
        for name in names.split():
            if name.endswith("*"):
                prefix = name[:-1]
                found += [entry.value for known, entry in entries.items() if known.startswith(prefix)]
            else:
                found.append(entries[name].value)
        return frozenset(found)

    def bits(self, mask: int) -> list[Entry]:
        """The known entries that make up a mask, from the lowest bit up."""
        found: list[Entry] = []
        while mask:
            entry = self.find(mask & -mask)
            if entry is not None:
                found.append(entry)
            mask &= mask - 1
        return found


KINDS: Final[list[Kind]] = []
KINDS_BY_NAME: Final[dict[str, Kind]] = {}
SETS: Final[dict[str, Kind]] = {}
_OPERANDS: Final[dict[str, list[Operand]]] = {"": []}


def parse_operands(spelling: str) -> list[Operand]:
    if spelling not in _OPERANDS:
        _OPERANDS[spelling] = [Operand(each) for each in spelling.split(",")]
    return _OPERANDS[spelling]


def _add_kind(kind: Kind) -> Kind:
    kind.index = len(KINDS)
    KINDS.append(kind)
    KINDS_BY_NAME[kind.name] = kind
    return kind


def _read_table() -> None:
    for category, name in enumerate(BASIC_KINDS.split()):
        _add_kind(Kind(name, category))
    KINDS_BY_NAME["IdScope"] = KINDS_BY_NAME["IdMemorySemantics"] = KINDS[ID]
    for name, parts in PAIRS.items():
        _add_kind(Kind(name, PAIR)).parts = parse_operands(parts)
    with open(os.path.join(os.path.dirname(op.__file__), "grammar.txt"), encoding="utf-8") as table:
        sections = table.read().split("\n[")[1:]
    for section in sections:
        heading, _, rows = section.partition("]\n")
        sort, _, name = heading.partition(" ")
        if sort == "set":
            SETS[name] = Kind(name, ENUM, rows)
        else:
            _add_kind(Kind(name, MASK if sort == "mask" else ENUM, rows))


def _index_by_opcode() -> vec[Entry | None]:
    entries = CORE.by_name().values()
    table = vec[Entry | None]([None] * (max([entry.value for entry in entries]) + 1))
    for entry in entries:
        table[entry.value] = entry
        if entry.value in (op.ExtInst, op.ExtInstWithForwardRefsKHR):
            entry.operands = entry.operands[:2]  # The imported instruction gives the rest.
    return table


_read_table()
CORE: Final = SETS.pop("core")
INSTRUCTIONS: Final = _index_by_opcode()
UNKNOWN_SET: Final = Kind("NonSemantic.", ENUM)
ANY_IDS: Final = parse_operands("IdRef*")


def opcodes(names: str) -> frozenset[int]:
    """As `Kind.values`, for opcodes without their `Op`."""
    return CORE.values(" ".join([f"Op{name}" for name in names.split()]))


def name_of(kind: str, value: int) -> str:
    return KINDS_BY_NAME[kind].name_of(value)


def either(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"


def values(kind: str, names: str) -> frozenset[int]:
    return KINDS_BY_NAME[kind].values(names)


def instruction_set(name: str) -> Kind | None:
    """The set that a module imports by `name`, which may end in a version. Any non-semantic set may be imported."""
    found = SETS.get(name) or SETS.get(".".join(name.split(".")[: 3 if "DebugInfo." in name else 2]) + ".")
    return UNKNOWN_SET if found is None and name.startswith("NonSemantic.") else found


SPECIALISABLE: Final = opcodes("""
    SConvert UConvert FConvert ConvertFToS ConvertSToF ConvertFToU ConvertUToF ConvertPtrToU ConvertUToPtr
    GenericCastToPtr PtrCastToGeneric Bitcast QuantizeToF16 SNegate Not IAdd ISub IMul UDiv SDiv UMod SRem SMod
    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseAnd BitwiseXor FNegate FAdd FSub FMul FDiv
    FRem FMod VectorShuffle CompositeExtract CompositeInsert LogicalOr LogicalAnd LogicalNot LogicalEqual
    LogicalNotEqual Select IEqual INotEqual ULessThan SLessThan UGreaterThan SGreaterThan ULessThanEqual SLessThanEqual
    UGreaterThanEqual SGreaterThanEqual AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain
    UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR
    CooperativeMatrixLengthNV CooperativeMatrixLengthKHR""")
TYPE_OPCODES: Final = opcodes("Type*") - opcodes("TypeForwardPointer TypeStructContinuedINTEL")
DEBUG_OPCODES: Final = opcodes("Name MemberName Source* String Line NoLine ModuleProcessed")
DECORATING_OPCODES: Final = opcodes("Decorate* MemberDecorate* GroupDecorate GroupMemberDecorate")
