"""`print`, `assert` and the checks of a launch, as ordinary code that appends to a buffer, on any device.

A buffer is a count of words and then the words. A record is the number of its `Message` plus one, the three parts of
the global id, and the words of each value. The count goes on past the end, to show that records were lost.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import TRUE, Constant, is_filled_with, u32
from gloam.core.terms import Term
from gloam.core.types import (
    ATOMICS,
    BOOL,
    F32,
    I32,
    PRIVATE,
    STORAGE,
    U32,
    Scalar,
    Type,
    Value,
    natural_struct,
    vector,
)
from gloam.front.python.body import Body
from gloam.front.python.captures import in_python
from gloam.front.python.conversions import concrete
from gloam.front.python.faults import Fault, RetryKernel
from gloam.front.python.interning import array_type
from gloam.front.python.meanings import Reference, Text, View, describe, is_static
from gloam.front.python.stage_values import unsigned_value
from gloam.front.python.unit import Message
from gloam.source.limits import MAX_PRINTED_WORDS

PRINTED: Final = "printed"
FAILED: Final = "failed"
ASSERTION: Final = "assertion"
HEADER_WORDS: Final = 4
CONVERSIONS: Final[dict[int, Callable[[object], str]]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
LOG: Final = natural_struct("GloamLog", {"count": ATOMICS[U32], "words": array_type(U32)})


def formatted(body: Body, node: ast.JoinedStr) -> str | Text:
    pieces: list[str | tuple[Value, str]] = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            meaning = body.evaluate(part.value)
            format = "" if part.format_spec is None else body.evaluate(part.format_spec)
            if not isinstance(format, str):
                raise Fault("not-constant", "a format must be known at compile time")
            if part.conversion in CONVERSIONS and is_static(meaning):
                meaning = body.unit.captures.compute(CONVERSIONS[part.conversion], [meaning])
            pieces += _pieces(body, meaning, format)
        else:
            pieces.append(str(body.evaluate(part)))
    texts = [piece for piece in pieces if isinstance(piece, str)]
    return "".join(texts) if len(texts) == len(pieces) else Text(pieces)


def _pieces(body: Body, meaning: object, spec: str) -> list[str | tuple[Value, str]]:
    if isinstance(meaning, Text):
        return meaning.pieces
    if is_static(meaning):
        return [str(body.unit.captures.compute(format, [meaning, spec]))]
    if isinstance(meaning, View) or (isinstance(meaning, Reference) and not meaning.type.is_constructible):
        raise Fault("type-mismatch", f"{describe(meaning)} cannot be printed whole", "print its elements")
    value = concrete(body, meaning)
    if value.type.size > 4 * MAX_PRINTED_WORDS:
        raise Fault("limit", f"a printed value can have at most {MAX_PRINTED_WORDS} numbers", "print its elements")
    in_python(format, [0.0 if value.type.is_float else 0, spec])
    return [(value, spec)]


def print_(body: Body, arguments: list[object], keywords: dict[str, object]) -> object:
    separator, end = keywords.get("sep", " "), keywords.get("end", "\n")
    if not isinstance(separator, str) or not isinstance(end, str) or keywords.keys() - {"sep", "end", "flush"}:
        raise Fault(
            "argument-count", "in a shader, `print` takes only `sep` and `end` as keywords, and they are strings"
        )
    pieces: list[str | tuple[Value, str]] = []
    for index, argument in enumerate(arguments):
        pieces += [separator if index else "", *_pieces(body, argument, "")]
    _append(body, "", [*pieces, end])
    return None


def fail(body: Body, explanation: object) -> None:
    """Records a failed assertion, and stops the invocation unless the others may wait for it at a barrier."""
    unit = body.unit
    _append(body, ASSERTION, [] if explanation is None else _pieces(body, explanation, ""))
    if unit.variant.has_messages and not unit.hints.synchronises:
        unit.stops_early = True
        body.builder.store(_has_failed(body), TRUE)
        _leave(body)


def require(body: Body, holds: Value, code: str, pieces: list[str | tuple[Value, str]]) -> None:
    """Makes a launch fail where the shader cannot give what Python would. The invocation goes on."""
    if body.unit.variant.has_messages and not (isinstance(holds, Constant) and is_filled_with(holds, 1)):
        body.builder.begin_if(body.builder.term(holds).apply(ops.ALL_OF).apply(ops.NOT).value)
        _append(body, code, pieces)
        body.builder.end()


def note_barrier(body: Body) -> None:
    unit = body.unit
    unit.hints.synchronises = True
    if unit.stops_early:
        raise RetryKernel()


def stop_if_failed(body: Body) -> None:
    builder = body.builder
    builder.begin_if(builder.load(_has_failed(body)))
    _leave(body)
    builder.end()


def _has_failed(body: Body) -> Value:
    return body.unit.hidden("has_failed", PRIVATE, BOOL, body.function.span)


def _leave(body: Body) -> None:
    body.outcome.may_stop = True
    body.unit.added_returns.add(body.leave())


def _append(body: Body, code: str, pieces: list[str | tuple[Value, str]]) -> None:
    """`code` is that of a failure, or empty for a `print`."""
    unit, builder = body.unit, body.builder
    if not unit.variant.has_messages:
        return
    unit.messages.append(
        Message(code, builder.span, [each if isinstance(each, str) else (each[0].type, each[1]) for each in pieces])
    )
    words = [builder.term(u32(len(unit.messages))), *unsigned_value(body, "global_invocation_id").parts()]
    for piece in pieces:
        words += [] if isinstance(piece, str) else _words(builder.term(piece[0]))
    log = unit.hidden(FAILED if code else PRINTED, STORAGE, LOG, builder.span)
    count, record = builder.access(log, [u32(0)]), builder.access(log, [u32(1)])
    room = builder.term(builder.emit(ops.ARRAY_LENGTH, U32, [record]))
    # Once the buffer is full the count is left alone, or it could wrap around.
    builder.begin_if(room.apply(ops.GREATER_EQUAL, builder.term(builder.emit(ops.ATOMIC_LOAD, U32, [count]))).value)
    start = builder.term(builder.emit(ops.ATOMIC_ADD, U32, [count, u32(len(words))]))
    builder.begin_if((start + len(words)).apply(ops.LESS_EQUAL, room).value)
    for index, word in enumerate(words):
        builder.store(builder.access(record, [(start + index).value]), word.value)
    builder.end()
    builder.end()


def carrier(scalar: Type) -> Type:
    """The scalar, of 32 or 64 bits, as which another is recorded."""
    if scalar.size == 8:
        return scalar
    return F32 if scalar.is_float else I32 if scalar.is_signed else U32


def _words(value: Term) -> list[Term]:
    if not isinstance(value.type, Scalar):
        return [word for part in value.parts() for word in _words(part)]
    wide = value.convert(carrier(value.type))
    return wide.make(ops.BITCAST, vector(U32, wide.type.size // 4), [wide]).parts()
