"""Carries out one instruction: as operations of the IR if it can be lifted, and otherwise as a `Raw`."""

from __future__ import annotations

from typing import Final

from gloam.core.constants import Constant
from gloam.core.textures import Texture
from gloam.core.types import BOOL, VOID, WRITE, Pointer, Scalar, Type, Value, Vector, vector, with_scalar
from gloam.front.python.asm.effects import DONE, EFFECTS, SampledImage
from gloam.front.python.asm.lifting import LIFTERS, Site
from gloam.front.python.asm.reading import INFERRED, Line
from gloam.front.python.asm.scope import DECLARATIONS, DECORATIONS, PointerTo, Scope, target_of, wrong
from gloam.front.python.meanings import Reference, Swizzle, Variable, describe
from gloam.front.python.memory import pointer_to, store
from gloam.ir.module import Form, Global
from gloam.ir.raw import Foreign, Operand, Raw
from gloam.spirv import grammar, op, spellings
from gloam.spirv.enums import StorageClass
from gloam.spirv.spellings import EXTENDED

PREAMBLE: Final = grammar.opcodes("Capability Extension ExecutionMode ExecutionModeId")
IGNORED: Final = grammar.opcodes("Nop Name MemberName Line NoLine Source SourceExtension ModuleProcessed") | DECORATIONS
OF_THE_MODULE: Final = grammar.opcodes("""
    Function FunctionParameter FunctionEnd FunctionCall EntryPoint MemoryModel DecorationGroup GroupDecorate
    GroupMemberDecorate TypeForwardPointer SourceContinued""")
KEEPING_TYPES: Final = grammar.opcodes("Load CopyObject Select Composite* Vector* Atomic* Constant*")
GLSL: Final = [int.from_bytes(b"GLSL.std.450\0"[at : at + 4], "little") for at in range(0, 13, 4)]


def carry_out(scope: Scope, line: Line) -> None:
    scope.builder.span = line.span
    if line.opcode in IGNORED:
        return
    if line.opcode in OF_THE_MODULE:
        raise wrong(f"{line.name} cannot stand within a function", "the module and its functions are written in Python")
    if line.opcode in PREAMBLE:
        _add_to_preamble(scope, line)
    elif line.opcode in DECLARATIONS and line.result.startswith("%"):
        scope.meaning(line.result)
    else:
        type = _result_type(scope, line)
        if line.opcode in DECLARATIONS:
            meaning = scope.declaration(line)
        else:
            meaning = None if line.result in scope.decorations else _lifted(scope, line, type)
        if line.result:
            deliver(scope, line, _as_declared(scope, line, meaning or _raw(scope, line, type), type))
        elif meaning is not DONE:
            _raw(scope, line, type)


def _add_to_preamble(scope: Scope, line: Line) -> None:
    """An execution mode is for whichever entry point gets here, so its first operand is not looked at."""
    operands = line.operands if line.opcode in (op.Capability, op.Extension) else line.operands[1:]
    form, preamble = scope.form(line, [scope.word(each, line) for each in operands]), scope.body.unit.preamble
    if not any(each.opcode == form.opcode and each.words == form.words for each in preamble):
        preamble.append(form)


def _result_type(scope: Scope, line: Line) -> Type | None:
    if line.type and line.type != INFERRED:
        type = scope.type(line.type)
        # An operand that is a pointer elsewhere in the text is a value to an instruction that only computes.
        computes = line.opcode in LIFTERS and line.opcode not in (op.CopyObject, op.Select, op.Bitcast)
        return type.element if isinstance(type, PointerTo) and computes and line.type.startswith("typeof") else type
    return scope.type(f"typeof*{line.result}") if line.result.startswith("{") else None


def _lifted(scope: Scope, line: Line, type: Type | None) -> object:
    opcode, ids = line.opcode, line.ids
    meaning = EFFECTS[opcode](scope, line, type) if opcode in EFFECTS else None
    if opcode == op.ExtInst:
        imported = scope.meaning(ids[0])
        is_glsl = isinstance(imported, Form) and imported.words == GLSL
        opcode, ids = EXTENDED + line.words[0] if is_glsl else opcode, ids[1:]
    if meaning is not None or opcode not in LIFTERS or isinstance(type, Foreign) or not ids:
        return meaning
    typed = [each for each in [scope.meaning(id) for id in ids] if isinstance(each, Value) and not each.type.is_bool]
    expected = typed[0].type if typed else type
    values = [each for each in [scope.value(id, expected) for id in ids] if each and not isinstance(each.type, Foreign)]
    return LIFTERS[opcode](Site(scope, line, opcode, type, values)) if len(values) == len(ids) else None


def _as_declared(scope: Scope, line: Line, meaning: object, type: Type | None) -> object:
    """SPIR-V lets the sign of an integer result differ from those of the operands."""
    if isinstance(meaning, Reference):
        if type is None or (isinstance(type, PointerTo) and type.element is target_of(meaning)):
            return meaning
        raise wrong(f"{line.name} gives a pointer to {target_of(meaning).name}, not {type.name}")
    if not isinstance(meaning, Value) or isinstance(meaning, Raw):
        return meaning
    if type is None and line.opcode in LIFTERS and line.ids:
        first = scope.value(line.ids[0])
        type = first.type if first is not None and _differs_in_sign(meaning.type, first.type) else None
    if type is None or type is meaning.type:
        return meaning
    if not _differs_in_sign(meaning.type, type) or line.opcode in KEEPING_TYPES:
        raise wrong(f"{line.name} gives {meaning.type.name}, not {type.name}")
    return scope.builder.term(meaning).convert(type.scalar).value


def _differs_in_sign(one: Type, other: Type) -> bool:
    return one.is_integer and other.is_integer and one.count == other.count and one.size == other.size


def deliver(scope: Scope, line: Line, meaning: object) -> None:
    if line.result.startswith("%"):
        scope.define(line.result, meaning)
        return
    name = line.result[1:-1]
    target = scope.operands[name]
    if not isinstance(meaning, Value) or meaning.type is not scope.type(f"typeof*{line.result}"):
        given = "a pointer" if isinstance(meaning, Reference) else describe(meaning)
        raise wrong(f"`{name}` is {scope.type(f'typeof*{line.result}').name}, but {line.name} gives {given}")
    if isinstance(target, (Reference, Swizzle)):
        store(scope.body, target, meaning)
    else:
        scope.operands[name] = meaning


def _raw(scope: Scope, line: Line, type: Type | None) -> Value:
    operands: list[Value] = []
    words: list[list[object]] = []
    for each in line.operands:
        meaning = scope.meaning(each) if isinstance(each, str) else None
        if isinstance(meaning, SampledImage):
            meaning = _raw(scope, meaning.line, _result_type(scope, meaning.line))
        elif isinstance(meaning, Reference):
            owner = meaning.owner
            is_writable = isinstance(owner, Variable) or (isinstance(owner, Global) and owner.access & WRITE != 0)
            meaning = pointer_to(scope.body, meaning, is_writable and line.opcode != op.Load)
        if isinstance(meaning, Value) and not isinstance(meaning, Constant):
            words.append([Operand(len(operands), line.opcode == op.ImageTexelPointer)])
            operands.append(meaning)
        else:
            words.append(scope.word(each, line))
    form = scope.form(line, words)
    if line.type:
        type = type or _inferred(scope, line, operands)
        form.type = _with_storage_class(scope, line, type, operands) if isinstance(type, PointerTo) else type
    scope.body.unit.has_raw = True
    raw = Raw(scope.builder.new_id(), form, form.type or VOID, operands)
    scope.builder.block.instructions.append(raw)
    return raw


def _with_storage_class(scope: Scope, line: Line, type: PointerTo, operands: list[Value]) -> Type:
    classes = [StorageClass.Image] if line.opcode == op.ImageTexelPointer else []
    for each in [operand.type for operand in operands]:
        if isinstance(each, Pointer):
            classes.append(spellings.STORAGE_CLASSES[each.space])
        elif isinstance(each, Foreign) and each.form.opcode == op.TypePointer and isinstance(each.form.words[0], int):
            classes.append(each.form.words[0])
    if not classes:
        raise wrong("the storage class of this pointer cannot be inferred, since no operand is a pointer")
    return scope.foreign_type(op.TypePointer, [classes[0], type.element], line.span)


def _inferred(scope: Scope, line: Line, operands: list[Value]) -> Type:
    """For a raw instruction. The validator has the last word on whether this is right."""
    grammar_ids = [each for each in line.entry.operands if each.kind.category == grammar.ID]
    scopes = sum([each.name in ("Execution", "Scope", "Set") for each in grammar_ids])
    declared = [scope.value(id) or scope.meaning(id) for id in line.ids[scopes:]]
    given = [each.type for each in [*operands, *declared] if isinstance(each, (Value, Form)) and each.type is not None]
    if not given:
        raise wrong(f"the type of the result of {line.name} cannot be inferred", "write it in place of `_`")
    first, name = given[0], line.name
    if line.opcode == op.SampledImage:
        return scope.foreign_type(op.TypeSampledImage, [first], line.span)
    if isinstance(first, Texture) and line.opcode == op.ImageTexelPointer:
        return PointerTo(first.element)
    inner = [word for word in first.form.words if isinstance(word, Type)] if isinstance(first, Foreign) else []
    if line.opcode == op.CompositeExtract and inner:
        return inner[min(line.words[0], len(inner) - 1)] if line.words else first
    if inner and (isinstance(inner[0], Texture) or name.startswith(("OpLoad", "OpAtomic"))):
        first = inner[0]
    if isinstance(first, Texture):
        return first if line.opcode == op.Image else vector(first.element, 4)
    if isinstance(first, Pointer):
        return first.element.element if first.element.has_atomic else first.element
    is_test = name.startswith(("OpIs", "OpLogical", "OpFOrd", "OpFUnord")) or name.endswith(("Equal", "Than"))
    return with_scalar(first, BOOL) if is_test and isinstance(first, (Scalar, Vector)) else first
