"""A call of `gl.asm`: sorts its operands into inputs and outputs, runs the text, and gives the outputs."""

from __future__ import annotations

import ast
import re
from typing import Final

from gloam.core.constants import zero
from gloam.core.types import Type
from gloam.front.python.asm.control import Flow
from gloam.front.python.asm.reading import Line, read
from gloam.front.python.asm.scope import DECORATIONS, Scope, wrong
from gloam.front.python.body import Body
from gloam.front.python.conversions import concrete, unpacked
from gloam.front.python.faults import Diverged, Fault
from gloam.front.python.markers import annotation_of
from gloam.front.python.meanings import Reference, Swizzle, View, is_literal
from gloam.front.python.memory import load, pointer_to, whole
from gloam.ir.module import Global
from gloam.source.report import did_you_mean
from gloam.spirv import grammar, op

POINTER_OPERANDS: Final = frozenset(["Pointer", "Target", "Source", "Structure"])
CHAINS: Final = grammar.opcodes("AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain")
OPERAND: Final = re.compile(r"\{(\w+)\}")


class Uses:
    """The names of the operands that the text mentions, assigns as results, and takes as pointers."""

    def __init__(self, lines: list[Line]) -> None:
        self.first: dict[str, Line] = {}
        self.assigned = {line.result[1:-1] for line in lines if line.result.startswith("{")}
        self.pointers: set[str] = set()
        self.stored = {line.ids[0][1:-1] for line in lines if line.opcode in (op.Store, op.CopyMemory)}
        self.has_labels = any(line.opcode == op.Label for line in lines)
        for line in lines:
            for id in [line.type, line.result, *line.ids]:
                for name in OPERAND.findall(id):
                    self.first.setdefault(name, line)
                    self.pointers.update([name] if id.startswith("typeof*") else [])
            for position, (operand, row) in enumerate(zip(line.operands, line.entry.operands, strict=False)):
                is_pointer = row.name in POINTER_OPERANDS or (line.opcode in CHAINS and not position)
                if is_pointer and str(operand).startswith("{") and line.opcode not in DECORATIONS:
                    self.pointers.add(str(operand)[1:-1])


def inline_spirv(body: Body, node: ast.Call, arguments: list[object], keywords: dict[str, object]) -> object:
    texts = [text for each in arguments for text in (each if isinstance(each, (list, tuple)) else [each])]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise Fault(
            "argument-count", "`gl.asm` takes its text, which is known at compile time, and operands by keyword"
        )
    span = body.builder.span
    lines = read(body, "\n".join([str(text) for text in texts]))
    uses, scope = Uses(lines), Scope(body, lines)
    for name, line in uses.first.items():
        if name not in keywords:
            instead = did_you_mean(name, keywords) or f"pass it as `{name}=...`"
            raise Fault("unknown-name", f"`{{{name}}}` is not among the operands", instead, line.span)
    for id, decorations in scope.decorations.items():
        if id not in scope.definitions and id[1:-1] not in uses.assigned:
            raise Fault(
                "assembly", f"`{id}` is not a result of this text, so it cannot be decorated", "", decorations[0].span
            )
    body.builder.span = span
    scope.pointers = set(uses.pointers)
    types = {name: each.value_type() for name in keywords if (each := annotation_of(keywords[name])) is not None}
    outputs = [name for name in types if name in uses.assigned or name in uses.stored or name in uses.pointers]
    for name, meaning in keywords.items():
        if name in types:
            scope.operands[name] = _output(body, name, types[name], uses) if name in outputs else types[name]
        else:
            scope.operands[name] = _input(body, node, name, meaning, uses)
    scope.pointers.update([name for name, each in scope.operands.items() if _is_only_a_place(each)])
    Flow(scope, lines).run()
    if not body.builder.reachable:
        raise Diverged()
    body.builder.span = span
    if types and not outputs and not any(name in uses.first for name in types):
        raise wrong(f"nothing assigns `{{{next(iter(types))}}}`")
    results = [_result(body, scope.operands[name]) for name in outputs or [n for n in keywords if n in uses.assigned]]
    return tuple(results) if len(results) > 1 else results[0] if results else None


def _is_only_a_place(meaning: object) -> bool:
    return isinstance(meaning, Reference) and not meaning.type.is_constructible and meaning.type.has_array


def _output(body: Body, name: str, type: Type, uses: Uses) -> object:
    if not type.is_constructible:
        raise wrong(f"an output cannot be {type.name}")
    if not uses.has_labels and name not in uses.pointers:
        return zero(type)
    return body.in_memory(name, zero(type))


def _input(body: Body, node: ast.Call, name: str, meaning: object, uses: Uses) -> object:
    """One that the text changes must be a place, so a name that was only a literal becomes a variable."""
    is_changed = name in uses.assigned or name in uses.stored
    if isinstance(meaning, View):
        return whole(meaning.elements)
    if isinstance(meaning, Reference):
        if is_changed and uses.has_labels:
            pointer_to(body, meaning, False)  # Its loops carry nothing, so what they change must be in memory.
        return meaning
    if isinstance(meaning, Swizzle) and is_changed:
        raise wrong(f"`{name}` cannot be changed, because it is several components", "pass the whole vector")
    for each in [keyword.value for keyword in node.keywords if keyword.arg == name and is_changed]:
        if isinstance(each, ast.Name) and each.id in body.names and each.id not in body.hints.in_memory:
            body.move_to_memory(each.id)
    if isinstance(meaning, Global) or (is_literal(meaning) and not is_changed and name not in uses.pointers):
        return meaning
    value = concrete(body, load(body, meaning))
    return body.in_memory(name, value) if name in uses.pointers or is_changed else value


def _result(body: Body, meaning: object) -> object:
    return unpacked(body, concrete(body, load(body, meaning)))
