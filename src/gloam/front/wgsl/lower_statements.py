"""Lowers checked functions. Code that a constant condition rules out is dropped."""

from collections.abc import Callable
from typing import Final

from gloam.core import ops
from gloam.core.constants import Constant, u32, zero
from gloam.core.textures import is_handle
from gloam.core.types import BOOL, VOID, Pointer, Value
from gloam.front.wgsl import tokens, tree
from gloam.front.wgsl.lower_expressions import ExpressionLowerer, Lowered
from gloam.front.wgsl.tree import Declaration
from gloam.ir.flow import Place, named, place_of
from gloam.ir.module import WRITTEN_AS_FOR, WRITTEN_AS_WHILE, Function, Instruction

LOOP_FORMS: Final = {tokens.FOR: WRITTEN_AS_FOR, tokens.WHILE: WRITTEN_AS_WHILE, tokens.LOOP: 0}


class FunctionLowerer(ExpressionLowerer):
    def __init__(self, lowered: Lowered, function: Function, debug: bool) -> None:
        super().__init__(lowered, function, debug)
        # A `continuing` block sees nothing of its loop's body, so what it uses of that is declared before the loop.
        self.declared_early: set[Declaration] = set()
        self.remade_pointers: dict[Declaration, Callable[[], Place] | None] = {}

    def lower_function(self, function: tree.Function) -> None:
        builder = self.builder
        for parameter in function.parameters:
            value = builder.add_parameter(parameter.type, parameter.name)
            if isinstance(parameter.type, Pointer):
                self.places[parameter] = place_of(value)
            else:
                self.values[parameter] = value
        self._block(function.body)
        if builder.reachable:
            builder.return_(None if function.type is VOID else zero(function.type))

    def _block(self, block: tree.Block) -> None:
        for statement in block.statements:
            if not self.builder.reachable:
                return
            self._statement(statement)

    def _statement(self, statement: tree.Statement) -> None:
        if isinstance(statement, tree.Block):
            self._block(statement)
            return
        if self.builder.debug and not isinstance(statement, tree.Assertion):
            self.builder.statement(statement.span)
        if isinstance(statement, tree.Valued):
            if statement.keyword != tokens.CONST:
                self._declaration(statement)
        elif isinstance(statement, tree.Assignment):
            self._assignment(statement)
        elif isinstance(statement, tree.If):
            self._if(statement)
        elif isinstance(statement, tree.Jump):
            self._jump(statement)
        elif isinstance(statement, tree.Evaluation):
            if isinstance(statement.expression.type, Pointer):
                self.place(statement.expression)
            else:
                self.value(statement.expression)
        elif isinstance(statement, tree.Loop):
            self._loop(statement)
        elif isinstance(statement, tree.Switch):
            self._switch(statement)

    def _declaration(self, declaration: tree.Valued) -> None:
        builder = self.builder
        initializer = declaration.initializer
        if initializer is not None and isinstance(declaration.type, Pointer):
            self.places[declaration] = place = self.place(initializer)
            if declaration in self.remade_pointers:
                self.remade_pointers[declaration] = self._remade_place(place)
            return
        value = zero(declaration.type) if initializer is None else self.value(initializer)
        builder.span = declaration.span
        if declaration in self.declared_early:
            builder.write(self.places[declaration], value)
        elif declaration.keyword == tokens.VAR or (builder.debug and not is_handle(value.type)):
            self.places[declaration] = builder.declare(
                declaration.name, value, declaration.in_memory, declaration.scope_end
            )
        else:
            self.values[declaration] = named(value, declaration.name)

    def _assignment(self, assignment: tree.Assignment) -> None:
        builder = self.builder
        target = assignment.target
        swizzle = target if isinstance(target, tree.Member) and target.is_swizzle else None
        place = self.place(target if swizzle is None else swizzle.base)
        assert assignment.value is not None
        if assignment.op is None:
            value = self.value(assignment.value)
        else:
            builder.span = target.span
            old = builder.read(place)
            if swizzle is not None:
                old = builder.emit(ops.SWIZZLE, target.type, [old], swizzle.index)
            operands = [old, self.value(assignment.value)]
            builder.span = assignment.span
            value = builder.emit(assignment.op, target.type, operands)
        builder.span = target.span
        if swizzle is None:
            builder.write(place, value)
            return
        for position in range(target.type.count):
            builder.write(place.at(u32(ops.lane(swizzle.index, position))), builder.extract(value, position))

    def _jump(self, jump: tree.Jump) -> None:
        builder = self.builder
        value = None if jump.value is None else self.value(jump.value)
        builder.span = jump.span
        if jump.keyword == tokens.RETURN:
            builder.return_(value)
        elif jump.keyword == tokens.BREAK:
            builder.break_()
        elif jump.keyword == tokens.CONTINUE:
            builder.continue_()
        else:
            builder.append(ops.DISCARD, VOID, [])

    def _if(self, statement: tree.If) -> None:
        builder = self.builder
        condition = self.value(statement.condition)
        if isinstance(condition, Constant):
            taken = statement.then if condition.integer else statement.otherwise
            if taken is not None:
                self._statement(taken)
            return
        builder.span = statement.span
        builder.begin_if(condition)
        self._block(statement.then)
        if statement.otherwise is not None:
            builder.begin_else()
            self._statement(statement.otherwise)
        builder.end()

    def _switch(self, switch: tree.Switch) -> None:
        builder = self.builder
        selector = self.value(switch.selector)
        builder.span = switch.span
        builder.begin_switch(selector)
        for case in switch.cases:
            builder.begin_case(
                [each.value.integer for each in case.selectors if each.value is not None], bool(case.defaults)
            )
            self._block(case.body)
        builder.end()

    def _loop(self, loop: tree.Loop) -> None:
        builder = self.builder
        builder.span = loop.span
        assigned = [self.places[variable] for variable in loop.assigned]
        for declaration in loop.carried:
            self._declare_early(declaration)
        builder.begin_loop(assigned, LOOP_FORMS[loop.keyword])
        if loop.condition is not None:
            self._break_if(builder.emit(ops.NOT, BOOL, [self.value(loop.condition)]))
        self._block(loop.body)
        builder.begin_continuing()
        if builder.reachable and loop.continuing is not None:
            for declaration in loop.carried:
                remake = self.remade_pointers.get(declaration)
                if remake is not None:
                    self.places[declaration] = remake()
            self._block(loop.continuing)
            if loop.break_if is not None:
                self._break_if(self.value(loop.break_if))
        builder.end()

    def _break_if(self, condition: Value) -> None:
        if not isinstance(condition, Constant) or condition.integer:
            self.builder.break_if(condition)

    def _declare_early(self, declaration: Declaration) -> None:
        assert isinstance(declaration, tree.Valued)
        if isinstance(declaration.type, Pointer):
            self.remade_pointers[declaration] = None
        elif declaration.keyword != tokens.CONST and not is_handle(declaration.type):
            self.places[declaration] = self.builder.declare(
                declaration.name, zero(declaration.type), declaration.in_memory
            )
            self.declared_early.add(declaration)

    def _remade_place(self, place: Place) -> Callable[[], Place]:
        """A way to make the same place again in the `continuing` block, since pointers cannot be passed to it."""
        root = place.root
        remake_root = self._remade(root) if isinstance(root, Value) else None
        indices = [self._remade(index) for index in place.indices]
        return lambda: Place(root if remake_root is None else remake_root(), [index() for index in indices])

    def _remade(self, value: Value) -> Callable[[], Value]:
        builder = self.builder
        if value.id >= 0 and not isinstance(value.type, Pointer):
            kept = builder.carry_out(value)
            return lambda: builder.read(kept)
        if not isinstance(value, Instruction) or value.op is ops.VARIABLE:
            return lambda: value
        op, operands = value.op, [self._remade(operand) for operand in value.operands]
        return lambda: builder.emit(op, value.type, [operand() for operand in operands])
