"""Reads back what a kernel printed and which of its assertions failed. `front.python.messages` has the format."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gloam.core.types import Array, Scalar, Struct, Type
from gloam.front.python.markers import Tuple, spelling
from gloam.front.python.messages import ASSERTION, FAILED, HEADER_WORDS, PRINTED, carrier
from gloam.front.python.unit import HIDDEN, Message, Unit
from gloam.shader.reflection.dtypes import dtype_of
from gloam.source.diagnostic import ERROR, Diagnostic, ShaderError
from gloam.source.limits import MAX_LOG_WORDS

CAPACITIES = {PRINTED: MAX_LOG_WORDS, FAILED: 1 << 14}


class KernelAssertionError(ShaderError, AssertionError):
    """An `assert` in a kernel failed."""


class Logged(NamedTuple):
    invocation: tuple[int, ...]
    message: Message
    text: str


class Logs:
    """`buffers` are to be bound for one launch."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.buffers = {
            HIDDEN + name: np.zeros(1 + words, np.uint32)
            for name, words in CAPACITIES.items()
            if HIDDEN + name in unit.globals
        }

    def deliver(self) -> None:
        """Prints in the order of the invocations, and raises for the first of them that failed."""
        if not self.buffers:
            return
        sys.stdout.write("".join(record.text for record in self._records(PRINTED)))
        if self._is_full(PRINTED):
            print(f"gloam: a launch prints at most {MAX_LOG_WORDS} numbers, so the rest were lost", file=sys.stderr)
        failures = self._records(FAILED)
        if failures:
            raise self._error(failures[0], len({each.invocation for each in failures}) - 1)

    def _error(self, first: Logged, others: int) -> ShaderError:
        code = first.message.code
        message = f"{'the assertion' if code == ASSERTION else 'this'} failed in invocation {first.invocation}"
        problem = Diagnostic(
            ERROR, code, message + f": {first.text}" * bool(first.text), self.unit.place(first.message.span)
        )
        if others:
            problem.note(f"{'at least ' * self._is_full(FAILED)}{others} more failed")
        return KernelAssertionError([problem]) if code == ASSERTION else ShaderError([problem])

    def _is_full(self, name: str) -> bool:
        return HIDDEN + name in self.buffers and int(self.buffers[HIDDEN + name][0]) > CAPACITIES[name]

    def _records(self, name: str) -> list[Logged]:
        log = self.buffers.get(HIDDEN + name, np.zeros(1, np.uint32))
        reader, records = _Reader(log[1 : 1 + int(log[0])]), []
        while reader.position < len(reader.words) and reader.words[reader.position]:
            number, *invocation = reader.take(HEADER_WORDS).tolist()
            message = self.unit.messages[number - 1]
            text = "".join(each if isinstance(each, str) else reader.text(*each) for each in message.pieces)
            records.append(Logged(tuple(invocation), message, text))
        return sorted(records, key=lambda record: record.invocation[::-1])


class _Reader:
    def __init__(self, words: NDArray[np.uint32]) -> None:
        self.words = words
        self.position = 0

    def take(self, count: int) -> NDArray[np.uint32]:
        self.position += count
        return self.words[self.position - count : self.position]

    def text(self, type: Type, spec: str) -> str:
        """The next value, as Python would write it."""
        if isinstance(type, Scalar):
            wide = dtype_of(carrier(type))
            number: Any = self.take(wide.itemsize // 4).view(wide)[0]
            number = bool(number) if type.is_bool else dtype_of(type).type(number)
            return format(number, spec) if spec else str(number)
        parts = ", ".join(self._parts(type, spec))
        if isinstance(type, (Tuple, Array)):
            return f"[{parts}]" if isinstance(type, Array) else f"({parts}{',' * (type.count == 1)})"
        return f"{spelling(type).removeprefix('gl.')}({parts})"

    def _parts(self, type: Type, spec: str) -> Iterator[str]:
        for index in range(type.count):
            name = f"{type.members[index].name}=" if isinstance(type, Struct) and not isinstance(type, Tuple) else ""
            yield name + self.text(type.part(index), spec)
