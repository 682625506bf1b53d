"""Translates the statements of a function. One that is wrong is reported, and the walk goes on with the next."""

from __future__ import annotations

import ast
from typing import Final

from gloam.core import ops
from gloam.core.constants import FALSE, TRUE, Constant, zero
from gloam.core.types import BOOL, F32, F64, VOID, Array, Type, Value
from gloam.front.python.attributes import special_method
from gloam.front.python.body import Body, Hints, Loop
from gloam.front.python.calls import call
from gloam.front.python.conversions import coerce, common_type, concrete, unpacked
from gloam.front.python.definitions import count_assignments, count_target
from gloam.front.python.expressions import condition, inner_function, locate, locate_target, operate
from gloam.front.python.faults import Diverged, Fault, Reported, growing_list, too_deep, unsupported
from gloam.front.python.markers import Intrinsic, Record, annotation_of, objects_in
from gloam.front.python.meanings import (
    Closure,
    Reference,
    Variable,
    describe,
    is_literal,
    is_static,
)
from gloam.front.python.memory import load, store
from gloam.front.python.messages import fail
from gloam.front.python.names import assign
from gloam.front.python.operators import OPERATORS
from gloam.front.python.sequences import as_run, detach, unpack
from gloam.front.python.sharing import RESULT
from gloam.front.python.signs import natural
from gloam.front.python.specialisation import declared_result
from gloam.front.python.staleness import first_fault
from gloam.ir.flow import Place
from gloam.ir.module import COMPUTE, WRITTEN_AS_FOR, WRITTEN_AS_WHILE, Block, Construct, Global, Instruction
from gloam.source.limits import MAX_PYTHON_DEPTH

_OUTSIDE: Final = "a shader's results go into the arrays that it is given"
UNSUPPORTED: Final[dict[type, tuple[str, str]]] = {
    ast.Try: ("catch exceptions", "test with `if` beforehand"),
    ast.Raise: ("raise exceptions", "use `assert`, or write a code to an array"),
    ast.With: ("use `with`", "write the statements without it"),
    ast.Match: ("use `match`", "use `if` and `elif`"),
    ast.Global: ("change a global", _OUTSIDE),
    ast.Nonlocal: ("change a variable of another function", "return the new value"),
    ast.Import: ("import", "import it at the top of the file"),
    ast.ImportFrom: ("import", "import it at the top of the file"),
    ast.ClassDef: ("define a class", "define it outside, with `@gl.struct`"),
    ast.Delete: ("delete", "leave it: a list keeps its size, and a variable costs nothing"),
}


class Translator(Body):
    def locate(self, node: ast.expr) -> object:
        return locate(self, node)

    def evaluate(self, node: ast.expr) -> object:
        return load(self, locate(self, node))

    def condition(self, node: ast.expr) -> Value:
        return condition(self, node)

    def for_callee(self, closure: Closure, hints: Hints) -> Body:
        return Translator(self.unit, closure, hints)

    def translate(self) -> None:
        declared = declared_result(self.closure)
        if declared is not None:
            self.result, self.result_is_declared = declared, True
        self._block(self.definition.statements)
        result = self.function.result = self.result or VOID
        if self.builder.reachable:
            if result is not VOID and not self.outcome.has_errors:
                message = f"`{self.definition.name}` can reach its end without returning {result.name}"
                self.report(Fault("missing-return", message, "end it with a `return`", self.function.span))
            self.builder.return_(None)
        for exit in self.early_exits if result is not VOID else []:
            exit.operands.append(zero(result))
        self._check_copies()

    def _check_copies(self) -> None:
        # In debug mode no value is reused, so equal indices would not be known for equal.
        fault = None if self.outcome.has_errors or self.has_new_hints or self.builder.debug else first_fault(self)
        if fault is not None:
            self.report(fault)
        for variable in self.names.values():
            if isinstance(variable, Variable) and variable.unread_change and not self.outcome.has_errors:
                message = f"this changes `{variable.name}`, which is a copy, and nothing reads the change"
                instead = "assign to the original, store the copy back, or return it"
                self.report(Fault("changed-copy", message, instead, variable.unread_change))

    def _block(self, statements: list[ast.stmt]) -> None:
        builder, unit = self.builder, self.unit
        frames, loops, depth = len(builder.frames), len(self.loops), unit.depth
        for statement in statements:
            if not builder.reachable:
                break
            unit.depth = depth + 1
            self.spend(1)
            builder.statement(self.definition.span(statement))
            try:
                if depth >= MAX_PYTHON_DEPTH:
                    raise too_deep()
                self.sharing.end_statement(builder.block)  # It may be the head of a loop, or the parameters.
                self._statement(statement)
                self.sharing.end_statement(builder.block)
            except Diverged:
                if len(builder.frames) > frames:
                    self.report(unsupported("leave a function from within an expression", "give it a line of its own"))
                    self._recover(statement, frames, loops)
            except Fault as fault:
                self.report(fault)
                self._recover(statement, frames, loops)
            except Reported:
                self._recover(statement, frames, loops)
        unit.depth = depth

    def _recover(self, statement: ast.stmt, frames: int, loops: int) -> None:
        """The IR will not be used, so it is enough to close what is open."""
        builder = self.builder
        while len(builder.frames) > frames:
            builder.frames.pop()
            builder.close_block()
        del self.loops[loops:]
        self.waiting = []
        builder.reachable = True
        self.outcome.has_errors = True
        assigned: dict[str, int] = {}
        count_assignments([statement], assigned, False)
        for name in assigned:
            self.names.setdefault(name, None)

    def _statement(self, node: ast.stmt) -> None:
        self.updated = {}
        if isinstance(node, (ast.Assign, ast.AugAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, (ast.Attribute, ast.Subscript)):
                count_target(target, self.updated, True)
        if isinstance(node, ast.Assign):
            self._assignment(node)
        elif isinstance(node, ast.AugAssign):
            self._augmented(node)
        elif isinstance(node, ast.If):
            self._if(node)
        elif isinstance(node, ast.Expr):
            self._expression(node.value)
        elif isinstance(node, (ast.For, ast.While)):
            self._loop(node)
        elif isinstance(node, ast.Return):
            self._return(node)
        elif isinstance(node, ast.Break):
            has_broken = self.loops[-1].has_broken
            if has_broken is not None:
                self.builder.write(has_broken, TRUE)
            self.builder.break_()
        elif isinstance(node, ast.Continue):
            self.builder.continue_()
        elif isinstance(node, ast.AnnAssign):
            self._annotated(node)
        elif isinstance(node, ast.Assert):
            self._assert(node)
        elif isinstance(node, ast.FunctionDef):
            for decorator in node.decorator_list:
                if getattr(self.evaluate(decorator), "__module__", "") != "gloam.lang.decorators":
                    self.at(decorator)
                    raise unsupported("decorate a function that is defined in a shader", "define it outside")
            assign(self, node.name, inner_function(self, node))
        elif not isinstance(node, ast.Pass):
            what, instead = UNSUPPORTED.get(type(node), ("use this kind of statement", ""))
            raise unsupported(what, instead)

    def _expression(self, node: ast.expr) -> None:
        meaning = self.evaluate(node)
        if isinstance(meaning, Intrinsic):
            raise Fault("unsupported", f"this names `{meaning!r}` but does not call it", f"write `{meaning!r}()`")

    def _assignment(self, node: ast.Assign) -> None:
        source = self.locate(node.value)
        meaning = load(self, source)
        for target in node.targets:
            held = self._assign(target, meaning, isinstance(source, Reference))
            if target is not node.targets[-1] and not is_literal(meaning):
                if isinstance(held, list) and isinstance(meaning, Value) and isinstance(meaning.type, Array):
                    # What is read back would have the same items, but be another list.
                    raise unsupported("unpack a list and then assign it in one statement", "write two statements")
                if isinstance(target, ast.Name) or (self.sharing.assigned and not isinstance(meaning, Reference)):
                    self.sharing.end_statement(self.builder.block)
                    meaning = self._read_back(held, isinstance(meaning, tuple))  # `a = b = [0, 0]` makes one list.
                self.sharing.end_assignments(self.builder.block)

    def _read_back(self, held: object, is_tuple: bool) -> object:
        if isinstance(held, list):
            items = [self._read_back(each, True) for each in held]
            return tuple(items) if is_tuple else items
        return self.evaluate(held) if isinstance(held, ast.Name) else load(self, held)

    def _assign(self, target: ast.expr, meaning: object, is_copy: bool) -> object:
        """Gives what holds the objects now: a name, a place, or a list of those."""
        if isinstance(target, ast.Name):
            self.at(target)
            assign(self, target.id, meaning)
            variable = self.names[target.id]
            if isinstance(variable, Variable):
                variable.is_copy = is_copy or (isinstance(meaning, (Value, list)) and self.unit.captures.holds(meaning))
            return target
        if isinstance(target, (ast.Tuple, ast.List)):
            self.at(target)
            items = unpack(self, meaning, target.elts)
            items = [
                concrete(self, item)
                if isinstance(item, Reference) and self._is_read_early(item, part, target)
                else item
                for part, item in zip(target.elts, items, strict=True)
            ]
            self.waiting.append(items)
            held = [self._assign(part, items.pop(0), False) for part in target.elts]
            self.waiting.pop()
            return held
        self.waiting.append(meaning)
        place = locate_target(self, target)
        self.waiting.pop()
        store(self, place, meaning)
        is_shared = isinstance(place, Reference) and objects_in(place.type) and not isinstance(place.owner, Global)
        return place if is_shared else meaning

    def _is_read_early(self, array: Reference, part: ast.expr, target: ast.Tuple | ast.List) -> bool:
        """In `a, b = b, a` and `m[0], row = row, m[0]`, arrays must be read before either is overwritten."""
        owner = array.owner
        if isinstance(owner, Variable) and self.definition.assignments.get(owner.name, 0) > 1:
            return True
        # A row of a buffer is a view, as in numpy, so a name for it does see what the other targets store.
        return not all(isinstance(each, ast.Name) for each in ([part] if isinstance(owner, Global) else target.elts))

    def _annotated(self, node: ast.AnnAssign) -> None:
        if node.value is None and (not isinstance(node.target, ast.Name) or node.target.id in self.names):
            return
        annotation = annotation_of(self.evaluate(node.annotation))
        if annotation is None or annotation.rank:
            meaning = None if node.value is None else self.evaluate(node.value)
        elif node.value is None:
            meaning = unpacked(self, zero(annotation.value_type()))
        else:
            given = self.evaluate(node.value)
            self.at(node.value)
            meaning = unpacked(self, coerce(self, given, annotation.type))
        if meaning is not None:
            self._assign(node.target, meaning, False)

    def _augmented(self, node: ast.AugAssign) -> None:
        target = self.locate(node.target)
        row, left = OPERATORS[type(node.op)], load(self, target)
        method = special_method(self, target, row.in_place)
        self.sharing.take(None if method is None else left)
        right = self.evaluate_beside(target, node.value)
        self.at(node)
        if isinstance(left, list):
            raise growing_list()
        result = operate(self, row, left, right) if method is None else call(self, method, [right], {})
        if isinstance(node.target, ast.Name):
            assign(self, node.target.id, result)
        else:
            store(self, target, result)

    def _if(self, node: ast.If) -> None:
        builder = self.builder
        test = self.condition(node.test)
        if isinstance(test, Constant):
            self._block(node.body if test.integer else node.orelse)
            return
        self.check_nesting()
        builder.begin_if(test)
        branches = self._branch(node.body)
        builder.begin_else()
        branches += self._branch(node.orelse)
        builder.end()
        self.join_branches(branches)

    def _branch(self, statements: list[ast.stmt]) -> list[Block]:
        """Its block, unless it never comes back."""
        self._block(statements)
        return [self.builder.block] if self.builder.reachable else []

    def _assert(self, node: ast.Assert) -> None:
        builder = self.builder
        test = self.condition(node.test)
        if isinstance(test, Constant) and test.integer:
            return
        if isinstance(test, Constant) and not builder.frames and not isinstance(node.test, ast.Constant):
            explanation = None if node.msg is None else self.evaluate(node.msg)
            self.at(node)
            raise Fault("assertion", f"this can never hold{f': {explanation}' if isinstance(explanation, str) else ''}")
        builder.begin_if(builder.emit(ops.NOT, BOOL, [test]))
        explanation = None if node.msg is None else self.evaluate(node.msg)
        self.at(node)
        fail(self, explanation)
        builder.end()

    def _loop(self, node: ast.For | ast.While) -> None:
        builder = self.builder
        self.check_nesting()
        has_broken = self.temporary(FALSE, len(builder.frames)) if node.orelse else None
        if isinstance(node, ast.For):
            self._for(node, has_broken)
        else:
            self._begin_loop(node, [], has_broken, WRITTEN_AS_WHILE)
            test = self.condition(node.test)
            if not isinstance(test, Constant) or not test.integer:
                builder.break_if(builder.emit(ops.NOT, BOOL, [test]))
            self._block(node.body)
        builder.end()
        for variable in self.loops.pop().born:
            variable.has_expired = True
        if has_broken is not None and builder.reachable:
            test = builder.emit(ops.NOT, BOOL, [builder.read(has_broken)])
            if isinstance(test, Constant):
                self._block(node.orelse if test.integer else [])
            else:
                builder.begin_if(test)
                self._block(node.orelse)
                builder.end()

    def _for(self, node: ast.For, has_broken: Place | None) -> None:
        builder = self.builder
        iterable = self.evaluate(node.iter)
        self.at(node.iter)
        run = as_run(self, iterable)
        if node in self.hints.detached:
            detach(self, run)
        held = self.sharing.hold(builder.block)
        counter = builder.declare("", zero(run.count.type))
        self._begin_loop(node, [counter], has_broken, WRITTEN_AS_FOR)
        self.loops[-1].run = run
        position = builder.term(natural(self, builder.read(counter)))
        if isinstance(node.target, ast.Name):
            position.value.name = node.target.id
        self.at(node.iter)
        builder.break_if(position.apply(ops.GREATER_EQUAL, builder.term(run.count)).value)
        item = run.item(position.value)
        if held is not None:
            self.sharing.note_read(builder.block, builder.span, held, Value(held.type, -1, ""))
        self._bind_item(node.target, item)
        self._block(node.body)
        builder.begin_continuing()
        builder.span = self.definition.span(node.iter)
        builder.write(counter, (builder.term(builder.read(counter)) + 1).value)

    def _bind_item(self, target: ast.expr, item: object) -> None:
        """If the loop changes the structs of a list, its variable names each in turn, where it can."""
        is_element = (
            isinstance(item, Reference) and isinstance(item.type, Record) and not isinstance(item.owner, Global)
        )
        name = target.id if is_element and isinstance(target, ast.Name) else ""
        bound = self.names.get(name)
        if self.hints.is_alias.get(name) and not (isinstance(bound, Variable) and self.has_new_hints):
            if isinstance(bound, Variable) or (bound is not None and self.is_open(bound.block)):
                self.stop_aliasing(name)
            self.alias(name, item)
            return
        self._assign(target, load(self, item), isinstance(item, Reference))
        variable = self.names.get(name)
        if isinstance(variable, Variable) and isinstance(item, Reference):
            self.loops[-1].element, self.loops[-1].roots = name, [variable.place.root, item.place.root]

    def _begin_loop(
        self, node: ast.For | ast.While, counters: list[Place], has_broken: Place | None, form: int
    ) -> None:
        assigned: dict[str, int] = {}
        count_assignments(node.body, assigned, True)
        if isinstance(node, ast.For):
            count_target(node.target, assigned, True)
        variables = [self.names.get(name) for name in assigned]
        carried = counters + [each.place for each in variables if isinstance(each, Variable) and not each.has_expired]
        self.at(node)
        builder = self.builder
        builder.begin_loop(carried, form)
        self.loops.append(Loop(node, builder.block, len(builder.frames), carried, has_broken, self.unit.hints.steps))

    def _return(self, node: ast.Return) -> None:
        builder = self.builder
        meaning = None if node.value is None else self.evaluate(node.value)
        self.at(node.value or node)
        if self._is_constant_result(meaning):
            self.outcome.constant.append(meaning)
            self.sharing.returns_repeated = self.sharing.repeated
            builder.return_(None)
        elif meaning is None:
            if self.result not in (None, VOID):
                raise Fault("type-mismatch", f"`{self.definition.name}` must return {self.result}")
            self.result = VOID
            builder.return_(None)
        else:
            if not self.result_is_declared:
                self._return_literals(meaning)
            value = coerce(self, meaning, self._result_type(meaning))
            self.sharing.note_assignment(RESULT, value.type, meaning)
            self.sharing.end_statement(builder.block)
            builder.return_(value)

    def _return_literals(self, meaning: object) -> None:
        """The literals in a result keep their digits, if the caller turns out to make an f64 of it."""
        if isinstance(meaning, tuple):
            for part in meaning:
                self._return_literals(part)
        elif self.result_meets_f64:
            self.hints.in_f64.update([self.builder.span] if is_static(meaning) else [])
            value = concrete(self, meaning)
            self.keep_digits(value)
            if value.type is F32:
                self.reconsider(value, F64)
        else:
            self.outcome.gives_literals |= self.has_literals(meaning)

    def _is_constant_result(self, meaning: object) -> bool:
        is_called = bool(self.unit.active) and self.result is None
        does_nothing = not self.builder.frames and not any(_acts(each) for each in self.function.body.instructions)
        return is_called and does_nothing and is_static(meaning)

    def _result_type(self, meaning: object) -> Type:
        """Without an annotation, it is the type that all the results can take."""
        known = self.result
        if known is VOID:
            instead = _OUTSIDE if self.unit.stage == COMPUTE and not self.unit.active else "return one on every path"
            raise Fault(
                "type-mismatch", f"`{self.definition.name}` returns no value, but this is {describe(meaning)}", instead
            )
        if known is not None and self.result_is_declared:
            return known
        if known is None:
            self.result = common_type(self, [meaning])
            self.result_literals = [meaning] if is_static(meaning) else []
            return self.result
        earlier = self.result_literals or [unpacked(self, zero(known))]
        widest = common_type(self, [*earlier, meaning])
        self.result_literals = [*self.result_literals, meaning] if self.result_literals and is_static(meaning) else []
        if widest is not known and widest not in self.hints.results:
            self.hints.results.append(widest)
            self.has_new_hints = True
            raise Reported()
        return known


def _acts(instruction: Instruction) -> bool:
    """Whether it may matter outside its function."""
    op = instruction.op
    if op is ops.STORE:
        target = instruction.operands[0]
        return not isinstance(target, Instruction) or target.op is not ops.VARIABLE
    return isinstance(instruction, Construct) or (op.effect >= ops.ACTS and op is not ops.STATEMENT)
