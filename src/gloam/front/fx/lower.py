"""The checked tree to IR, one function at a time.

A function that takes samplers or storages is lowered once for each set of them that it is called with, so a handle is
always a global. `out` parameters are copied back by returning them.
"""

from __future__ import annotations

from typing import Final

from gloam.core import ops
from gloam.core import types as core
from gloam.core.constants import Constant, u32, zero
from gloam.core.types import Atomic, Type, Value, Vector
from gloam.front.fx import rules, tree
from gloam.front.fx.rules import convert
from gloam.front.fx.storage import Storage
from gloam.front.fx.tree import Element, Expression, Literal, Part, Reference, Statement, Swizzle
from gloam.front.fx.types import VOID, ArrayType
from gloam.ir import module as ir
from gloam.ir.builder import clamped_index
from gloam.ir.flow import FlowBuilder, Place, place_of
from gloam.source.limits import MAX_FX_SPECIALISATIONS
from gloam.source.report import Reporter

UNREAD: Final = Value(core.VOID, -1, "")


def _is_read_late(operand: Expression) -> bool:
    """ReShade reads a variable or a part of one after the other operands, so `s * next(s)` sees the new `s` twice."""
    if isinstance(operand, Reference):
        return True
    if isinstance(operand, (Part, Swizzle)):
        return _is_read_late(operand.base)
    if isinstance(operand, Element):
        return _is_read_late(operand.base) and _is_read_late(operand.index)
    return isinstance(operand, tree.Operation) and operand.rule is rules.CONVERT and _is_read_late(operand.operands[0])


class Instance:
    """A function of the IR that is waiting for its body."""

    def __init__(self, source: tree.Function, handles: list[Value], in_pixels: bool) -> None:
        self.source = source
        self.handles = handles
        self.in_pixels = in_pixels
        self.function = ir.Function(source.name, source.returned, source.span)


class ModuleLowering:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.instances: dict[tuple[object, ...], Instance] = {}
        self.made: list[Instance] = []

    def instance(self, source: tree.Function, handles: list[Value], in_pixels: bool) -> ir.Function:
        key = (source, in_pixels, *handles)
        instance = self.instances.get(key)
        if instance is None:
            if len(self.instances) > MAX_FX_SPECIALISATIONS:
                message = f"functions are needed for more than {MAX_FX_SPECIALISATIONS:,} sets of samplers"
                Reporter(self.storage.module.sources).stop(source.span, "limit", message)
            instance = self.instances[key] = Instance(source, handles, in_pixels)
            self.made.append(instance)
        return instance.function

    def finish(self) -> list[ir.Function]:
        """Lowers all that has been called, and lists it with callees first."""
        for instance in self.made:  # It grows meanwhile.
            Lowering(self, instance.source, instance.function, instance.in_pixels).called(instance.handles)
        ordered = sorted([(each.source.order, index) for index, each in enumerate(self.made)])
        return [self.made[index].function for _, index in ordered]


class Lowering:
    """`places` has the locals by slot. The root of a handle's place is the handle."""

    def __init__(self, owner: ModuleLowering, source: tree.Function, function: ir.Function, in_pixels: bool) -> None:
        self.owner = owner
        self.storage = owner.storage
        self.source = source
        self.in_pixels = in_pixels
        self.builder = FlowBuilder(owner.storage.module, function, owner.storage.request.debug)
        self.places: list[Place | None] = [None] * source.slots
        self.storage.module.is_precise |= source.is_precise

    def called(self, handles: list[Value]) -> None:
        remaining = handles[::-1]
        arguments: list[Value] = []
        for parameter in self.source.parameters:
            if parameter.space is core.HANDLE:
                arguments.append(remaining.pop())
            elif parameter.qualifiers & tree.IN:
                arguments.append(self.builder.add_parameter(parameter.type.ir, parameter.name))
            else:
                arguments.append(zero(parameter.type.ir))
        self.body(arguments)

    def body(self, arguments: list[Value]) -> None:
        for parameter in self.source.parameters:
            value = arguments[parameter.slot]
            if parameter.space is core.HANDLE:
                self.places[parameter.slot] = place_of(value)
            else:
                self.places[parameter.slot] = self.builder.declare(parameter.name, value, parameter.in_memory)
        self._block(self.source.body)
        if self.builder.reachable:
            self._return(zero(self.source.type.ir))

    def _return(self, result: Value) -> None:
        values = [] if self.source.type is VOID else [result]
        for output in self.source.outputs:
            values.append(self.builder.read(self._local(output)))
        self.builder.return_(self.returned(values))

    def returned(self, values: list[Value]) -> Value | None:
        """What the IR function gives, for the result and the `out` parameters."""
        if len(values) < 2:
            return values[0] if values else None
        return self.builder.emit(ops.CONSTRUCT, self.source.returned, values)

    # Statements

    def _block(self, statements: list[Statement]) -> None:
        builder = self.builder
        for statement in statements:
            if not builder.reachable:
                return
            builder.statement(statement.span)
            if isinstance(statement, tree.Evaluate):
                self.value(statement.expression)
            elif isinstance(statement, tree.Declare):
                variable = statement.variable
                initial = zero(variable.type.ir) if statement.initial is None else self.value(statement.initial)
                self.places[variable.slot] = builder.declare(variable.name, initial, variable.in_memory)
            elif isinstance(statement, tree.If):
                self._if(statement)
            elif isinstance(statement, tree.Return):
                self._return(zero(core.VOID) if statement.value is None else self.value(statement.value))
            elif isinstance(statement, tree.Loop):
                self._loop(statement)
            elif isinstance(statement, tree.Switch):
                self._switch(statement)
            else:
                assert isinstance(statement, tree.Jump)
                self._jump(statement.op)

    def _jump(self, op: ops.Op) -> None:
        if op is ops.BREAK:
            self.builder.break_()
        elif op is ops.CONTINUE:
            self.builder.continue_()
        else:
            self.builder.append(ops.DISCARD, core.VOID, [])

    def _if(self, statement: tree.If) -> None:
        condition = self.value(statement.condition)
        if isinstance(condition, Constant):
            self._block(statement.accepted if condition.integer else statement.rejected)
            return
        self.builder.begin_if(condition, statement.hints)
        self._block(statement.accepted)
        self.builder.begin_else()
        self._block(statement.rejected)
        self.builder.end()

    def _loop(self, loop: tree.Loop) -> None:
        builder = self.builder
        tests_last = loop.hints & ir.WRITTEN_AS_DO
        builder.begin_loop([self._local(variable) for variable in loop.assigned], loop.hints)
        if not tests_last:
            self._leave_unless(loop.condition)
        self._block(loop.body)
        builder.begin_continuing()
        if builder.reachable:
            if loop.step is not None:
                builder.statement(loop.span)
                self.value(loop.step)
            if tests_last:
                self._leave_unless(loop.condition)
        builder.end()

    def _leave_unless(self, condition: Expression | None) -> None:
        if condition is not None:
            leaves = self.builder.emit(ops.NOT, core.BOOL, [self.value(condition)])
            if not isinstance(leaves, Constant) or leaves.integer:
                self.builder.break_if(leaves)

    def _switch(self, switch: tree.Switch) -> None:
        builder = self.builder
        selector = self.value(switch.selector)
        cases = switch.cases
        if not any(case.is_default for case in cases):
            cases = cases + [tree.Case()]
        if isinstance(selector, Constant):
            chosen = [case for case in cases if selector.integer in case.labels]
            cases = chosen or [case for case in cases if case.is_default or not case.labels]
        builder.begin_switch(selector, switch.hints)
        for case in cases:
            builder.begin_case(case.labels, case.is_default or not case.labels or len(cases) == 1)
            self._block(case.body)
        builder.end()

    # Expressions

    def value(self, expression: Expression) -> Value:
        if isinstance(expression, Literal):
            return expression.value
        if isinstance(expression, Reference):
            return self._variable(expression.variable)
        if isinstance(expression, tree.Operation):
            operands = self._values(expression.operands)
            rule = expression.rule
            if rule.fallback is not None and not self.in_pixels:
                rule = rule.fallback
            self._mark(expression)
            return rule.apply(self.builder, expression.type.ir, operands)
        if isinstance(expression, Swizzle):
            return rules.swizzle(self.builder, self.value(expression.base), expression.lanes)
        if isinstance(expression, Part):
            if not isinstance(expression.base.type, ArrayType) and not self._is_stored(expression):
                return self.builder.extract(self.value(expression.base), expression.index)
            return self._element(expression, expression.base)
        if isinstance(expression, tree.Assignment):
            return self._assign(expression)
        if isinstance(expression, tree.Call):
            return self._call(expression)
        if isinstance(expression, Element):
            return self._element(expression, expression.base)
        if isinstance(expression, tree.AtomicUpdate):
            pointer = self.builder.pointer_to(self._place(expression.operands[0]))
            operands = [self.value(operand) for operand in expression.operands[1:]]
            return self.builder.emit(expression.op, expression.type.ir, [pointer] + operands)
        assert isinstance(expression, tree.Compound)
        return [self.value(operand) for operand in expression.operands][-1]

    def _values(self, operands: list[Expression]) -> list[Value]:
        """One list serves both rounds, to save an allocation for each operation."""
        values: list[Value] = [UNREAD if _is_read_late(each) else self.value(each) for each in operands]
        for index in range(len(values)):
            if values[index] is UNREAD:
                values[index] = self.value(operands[index])
        return values

    def _mark(self, expression: Expression) -> None:
        if expression.span > 0:
            self.builder.span = expression.span

    def _local(self, variable: tree.Variable) -> Place:
        place = self.places[variable.slot]
        assert place is not None
        return place

    def _variable(self, variable: tree.Variable) -> Value:
        space = variable.space
        if space is core.FUNCTION:
            return self.builder.read(self._local(variable))
        if space is core.UNIFORM:
            return self.storage.uniform(self.builder, variable, None)
        if space is core.HANDLE:
            handle = self._local(variable).root if variable.is_local else self.storage.global_of(variable)
            assert isinstance(handle, Value)
            return handle
        if space is core.PRIVATE and not variable.is_written:
            return variable.value or zero(variable.type.ir)
        return self._read(place_of(self.storage.global_of(variable)), variable.type.ir)

    def _is_stored(self, expression: Expression) -> bool:
        """Whether it is a part of something in memory, and so can be loaded by itself."""
        root = expression.root
        if root is None or not root.in_memory or root.space is core.UNIFORM:
            return False
        while isinstance(expression, (Part, Element)):
            expression = expression.base
        return isinstance(expression, Reference) and (root.is_written or root.space is not core.PRIVATE)

    def _element(self, expression: Expression, base: Expression) -> Value:
        builder = self.builder
        if self._is_stored(expression):
            return self._read(self._place(expression), expression.type.ir)
        if isinstance(base, Reference) and base.variable.space is core.UNIFORM and isinstance(base.type, ArrayType):
            return self.storage.uniform(builder, base.variable, self._index(expression))
        whole = self.value(base)
        return builder.index(whole, self._index(expression))

    def _index(self, expression: Expression) -> Value:
        if isinstance(expression, Part):
            return u32(expression.index)
        assert isinstance(expression, Element)
        index = self.value(expression.index)
        self._mark(expression)
        # An index may only now turn out to be a constant, and one that is out of bounds would be invalid.
        return u32(clamped_index(index, expression.base.type.ir)) if isinstance(index, Constant) else index

    def _place(self, expression: Expression) -> Place:
        """Of a swizzle, that of its base."""
        if isinstance(expression, Reference):
            variable = expression.variable
            return self._local(variable) if variable.is_local else place_of(self.storage.global_of(variable))
        if isinstance(expression, Swizzle):
            return self._place(expression.base)
        assert isinstance(expression, (Part, Element))
        return self._place(expression.base).at(self._index(expression))

    def _read(self, place: Place, type: Type) -> Value:
        stored = place.type
        if not stored.has_atomic:
            return self.builder.read(place)
        if isinstance(stored, Atomic):
            return self.builder.emit(ops.ATOMIC_LOAD, type, [self.builder.pointer_to(place)])
        parts = [self._read(place.at(u32(index)), type.element) for index in range(type.count)]
        return self.builder.emit(ops.CONSTRUCT, type, parts)

    def _write(self, place: Place, value: Value, is_atomic: bool) -> None:
        builder = self.builder
        if not is_atomic or not place.type.has_atomic:
            builder.write(place, value)
        elif isinstance(place.type, Atomic):
            builder.append(ops.ATOMIC_STORE, core.VOID, [builder.pointer_to(place), value])
        else:
            for index in range(value.type.count):
                self._write(place.at(u32(index)), builder.extract(value, index), True)

    def _load(self, target: Expression, place: Place) -> Value:
        if isinstance(target, Swizzle):
            return rules.swizzle(self.builder, self.builder.read(place), target.lanes)
        return self._read(place, target.type.ir)

    def _store(self, target: Expression, place: Place, value: Value) -> None:
        builder = self.builder
        root = target.root
        assert root is not None
        if not isinstance(target, Swizzle):
            self._write(place, value, root.is_atomic)
            return
        type = target.base.type.ir
        lanes = target.lanes
        if not isinstance(type, Vector) or root.space is core.WORKGROUP:  # Others may be writing the rest of it.
            for position, lane in enumerate(lanes):
                row = place if isinstance(type, Vector) else place.at(u32(lane >> 2))
                builder.write(row.at(u32(lane & 3)), builder.extract(value, position))
        elif len(lanes) == type.count:
            builder.write(place, rules.swizzle(builder, value, [lanes.index(lane) for lane in range(type.count)]))
        else:
            picks = [type.count + lanes.index(lane) if lane in lanes else lane for lane in range(type.count)]
            builder.write(place, builder.emit(ops.SWIZZLE, type, [builder.read(place), value], ops.pack_lanes(picks)))

    def _assign(self, assignment: tree.Assignment) -> Value:
        target = assignment.target
        early = None if _is_read_late(target) else self._place(target)
        old = new = self.value(assignment.value)
        place = early or self._place(target)
        self._mark(assignment)
        if assignment.rule is not None:
            old = self._load(target, place)
            new = assignment.rule.apply(self.builder, target.type.ir, [old, new])
        self._store(target, place, new)
        return old if assignment.gives_old else new

    def _call(self, call: tree.Call) -> Value:
        builder = self.builder
        callee = call.callee
        arguments: list[Value] = []
        handles: list[Value] = []
        places: list[Place] = []
        early: list[Value | Place | None] = [
            None if _is_read_late(it) else self._place(it) if parameter.qualifiers & tree.OUT else self.value(it)
            for parameter, it in zip(callee.parameters, call.operands)
        ]
        for parameter in callee.parameters:
            operand, known = call.operands[parameter.slot], early[parameter.slot]
            if parameter.qualifiers & tree.OUT:
                places.append(known if isinstance(known, Place) else self._place(operand))
                if parameter.qualifiers & tree.IN:
                    arguments.append(convert(builder, self._load(operand, places[-1]), parameter.type.ir))
            else:
                value = known if isinstance(known, Value) else self.value(operand)
                (handles if parameter.space is core.HANDLE else arguments).append(value)
        self._mark(call)
        if callee.rule is not None:
            returned = callee.rule.apply(builder, callee.returned, arguments)
        else:
            returned = builder.call(self.owner.instance(callee, handles, self.in_pixels), arguments)
        first = 0 if callee.type is VOID else 1
        is_packed = first + len(places) > 1
        for index, place in enumerate(places):
            target = call.operands[callee.outputs[index].slot]
            value = builder.extract(returned, first + index) if is_packed else returned
            self._store(target, place, convert(builder, value, target.type.ir))
        return builder.extract(returned, 0) if is_packed else returned
