"""SPIR-V that the IR has no operation for. Only the SPIR-V back end takes it, and validates what it then writes."""

from __future__ import annotations

from gloam.core import ops
from gloam.core.types import Type, Value
from gloam.ir.module import Form, Instruction


class Operand:
    """Among the words of a `Raw`, its operand at this position. A handle is loaded, unless it `is_variable`."""

    def __init__(self, position: int, is_variable: bool = False) -> None:
        self.position = position
        self.is_variable = is_variable


class Raw(Instruction):
    def __init__(self, id: int, form: Form, type: Type, operands: list[Value]) -> None:
        super().__init__(id, ops.RAW, type, operands, 0, form.span)
        self.form = form


class Foreign(Type):
    """A type that only SPIR-V has. Its values pass from one `Raw` to another."""

    def __init__(self, form: Form) -> None:
        super().__init__(form.name, False)
        self.form = form
        self.is_constructible = self.is_sized = True
