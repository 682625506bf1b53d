"""A function while it is translated: its names, and the IR so far.

Python declares nothing, so a variable starts as SSA values of the type that it is first given. When that turns out not
to do, because its address is needed or its literal meets another type, the function is translated again with hints.
"""

from __future__ import annotations

import ast
from typing import NoReturn

from gloam.core import ops
from gloam.core.constants import TRUE, Constant, zero
from gloam.core.types import BOOL, FUNCTION, READ_WRITE, VOID, Type, Value
from gloam.front.python.faults import Fault, Reported, too_deep
from gloam.front.python.meanings import Closure, Reference, Variable, is_static, leaves, loses_digits
from gloam.front.python.unit import Specialised, Unit
from gloam.ir.flow import NO_INDICES, FlowBuilder, Local, Place, named, place_of
from gloam.ir.module import Block, Function, Instruction
from gloam.source.limits import MAX_PYTHON_DEPTH, MAX_STATEMENT_DEPTH


class Hints:
    def __init__(self) -> None:
        self.types: dict[str, Type] = {}
        self.in_memory: set[str] = set()
        self.doubted: set[str] = set()  # The names that are read where they may not have been assigned.
        self.in_f64: set[int] = set()  # The spans of the choices and tables of literals that meet an f64.
        self.is_alias: dict[str, bool] = {}  # Whether a loop's variable names each element, in place of a copy.
        self.detached: set[ast.stmt] = set()  # The loops that replace a list while they go over it.
        self.results: list[Type] = []  # Each is wider than the last.


class Alias:
    """A name for something that is no value: a literal, a function, an array. `block` is where it was bound."""

    def __init__(self, meaning: object, block: Block) -> None:
        self.meaning = meaning
        self.block = block
        self.held: dict[Value, Reference] = {}  # Where `sharing` follows the objects that it has copies of.
        self.is_overwritten = False  # It is an object within another, and that part has been assigned since.
        self.used_in: set[Block] = set()  # The blocks around its uses.


class Loop:
    """`has_broken` is the flag of a loop that has an `else`."""

    def __init__(
        self, node: ast.stmt, block: Block, depth: int, carried: list[Place], has_broken: Place | None, start: int
    ) -> None:
        self.node = node
        self.block = block
        self.depth = depth
        self.carried = carried
        self.has_broken = has_broken
        self.start = start  # The step at which it began.
        self.born: list[Variable] = []
        self.run: object = None  # What a `for` goes over.
        self.element = ""  # The name of its variable, if that holds copies of the structs of a list.
        self.roots: list[object] = []  # Those of that variable and of the list.


class Body:
    """A name that is bound to None has had its error reported."""

    def __init__(self, unit: Unit, closure: Closure, hints: Hints) -> None:
        self.unit = unit
        self.closure = closure
        self.definition = closure.definition
        self.hints = hints
        self.has_new_hints = False  # The walk goes on to find more, but what it makes and reports is thrown away.
        self.function = Function(self.definition.name, VOID, self.definition.name_span())
        self.builder = FlowBuilder(unit.compilation.module, self.function, unit.compilation.debug)
        self.outcome = Specialised(self.function)
        self.names: dict[str, Variable | Alias | None] = {}
        self.placed: dict[str, Alias] = {}  # The aliases among them that have places in them.
        self.renamed: dict[str, str] = {}  # The keys in `names` of the variables of the open comprehensions.
        self.assigned: dict[Block, set[str]] = {}  # The names that each block has bound on every path so far.
        self.flags: dict[str, Place] = {}  # For each name in doubt, whether it has been assigned.
        self.sharing = self.outcome.sharing
        self.loops: list[Loop] = []
        self.waiting: list[object] = []  # What has been located, and is not used until more has been evaluated.
        self.updated: dict[str, int] = {}  # The names to whose parts the current statement assigns.
        self.inputs: dict[str, Value] = {}
        self.shown: dict[tuple[str, Type], Place] = {}
        self.signs: dict[Value, int] = {}
        self.from_literals: dict[Value, int] = {}  # What is f32 for want of another type, and the span that made it.
        self.result: Type | None = hints.results[-1] if hints.results else None
        self.result_is_declared = False
        self.result_meets_f64 = False
        self.result_literals: list[object] = []  # What it has returned so far, while all of that was literals.
        self.early_exits: list[Instruction] = []  # Returns that wait for a zero of the result's type.

    def locate(self, node: ast.expr) -> object:
        """The meaning of an expression, which is a reference if it can be assigned."""
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> object:
        """As `locate`, but with the value read, unless it is an array."""
        raise NotImplementedError

    def evaluate_beside(self, located: object, node: ast.expr) -> object:
        """Evaluates a node, which must not replace what has been `located` and is still to be used."""
        self.waiting.append(located)
        meaning = self.evaluate(node)
        self.waiting.pop()
        return meaning

    def condition(self, node: ast.expr) -> Value:
        raise NotImplementedError

    def for_callee(self, closure: Closure, hints: Hints) -> Body:
        raise NotImplementedError

    def translate(self) -> None:
        raise NotImplementedError

    def at(self, node: ast.expr | ast.stmt | ast.arg) -> None:
        self.builder.span = self.definition.span(node)

    def report(self, fault: Fault) -> None:
        self.unit.report(fault, fault.span or self.builder.span, None)
        self.outcome.has_errors = True

    def spend(self, steps: int) -> None:
        self.unit.spend(steps, self.builder.span)

    def deeper(self, node: ast.expr) -> None:
        """The caller undoes it when it has translated the node."""
        unit = self.unit
        unit.depth += 1
        if unit.depth > MAX_PYTHON_DEPTH:
            self.at(node)
            raise too_deep()
        self.spend(1)

    def check_nesting(self) -> None:
        if len(self.builder.frames) >= MAX_STATEMENT_DEPTH:
            message = f"branches and loops can be nested at most {MAX_STATEMENT_DEPTH} deep, counting `elif`"
            raise Fault("limit", message)

    def leave(self) -> Instruction:
        """Returns with a result that does not matter."""
        self.early_exits.append(self.builder.append(ops.RETURN, VOID, []))
        self.builder.reachable = False
        return self.early_exits[-1]

    def is_open(self, block: Block) -> bool:
        return block is self.builder.block or block in self.builder.outer_blocks

    def declare(self, name: str, value: Value) -> Variable:
        """A variable for the rest of the function, wherever in it this is."""
        builder = self.builder
        in_memory = name in self.hints.in_memory or value.type.has_array
        if not in_memory:
            depth = self.loops[-1].depth if self.loops else 0
            place = Place(Local(name, zero(value.type) if builder.frames else named(value, name), depth), NO_INDICES)
        else:
            place = self.memory(name, value.type) if builder.frames else place_of(builder.variable(value, name))
        variable = Variable(name, place)
        if builder.frames:
            builder.write(place, value)
        self._show(variable)
        if self.loops and not in_memory:
            self.loops[-1].born.append(variable)
            variable.may_inherit = True
        self.names[name] = variable
        return variable

    def alias(self, name: str, meaning: object) -> Alias:
        alias = self.names[name] = Alias(meaning, self.builder.block)
        if any(isinstance(each, Reference) for each in leaves(meaning)):
            self.placed[name] = alias
        return alias

    def _show(self, variable: Variable) -> None:
        """The debugger reads a copy in memory, so that what is known of the values is the same with it and without."""
        root, key = variable.place.root, (variable.name, variable.type)
        if self.builder.debug and isinstance(root, Local):
            if key in self.shown or self.builder.frames:
                self.shown[key] = self.shown.get(key) or self.memory(variable.name, variable.type)
                self.builder.write(self.shown[key], root.value)
            else:
                self.shown[key] = place_of(self.builder.variable(root.value, variable.name))

    def memory(self, name: str, type: Type) -> Place:
        """A variable in memory that starts as zero when the function does."""
        pointer = self.builder.types.pointer(FUNCTION, type, READ_WRITE)
        variable = Instruction(self.builder.new_id(), ops.VARIABLE, pointer, [zero(type)], 0, self.builder.span)
        self.function.body.instructions.insert(0, variable)
        return place_of(named(variable, name))

    def in_memory(self, name: str, value: Value) -> Reference:
        place = self.memory(name, value.type)
        self.builder.write(place, value)
        return Reference(place, value.type, None)

    def temporary(self, initial: Value, depth: int) -> Place:
        """An unnamed variable, as if it had been declared inside only `depth` of the open constructs."""
        return Place(Local("", initial, depth), NO_INDICES)

    def find(self, name: str) -> Variable | Alias:
        """What a name that is in `names` is bound to, for reading it."""
        bound = self.names[name]
        if bound is None:
            raise Reported()
        if isinstance(bound, Variable) and (bound.has_expired or (bound.may_inherit and not self.is_assigned(name))):
            self.move_to_memory(name)
        return bound

    def note_assigned(self, name: str) -> None:
        self.assigned.setdefault(self.builder.block, set()).add(name)
        if name in self.hints.doubted:
            self.builder.write(self.flag(name), TRUE)

    def flag(self, name: str) -> Place:
        return self.flags.get(name) or self.flags.setdefault(name, self.memory("", BOOL))

    def is_assigned(self, name: str) -> bool:
        """Whether it has been on every path to here."""
        builder, bound = self.builder, self.names[name]
        if isinstance(bound, Alias):
            return self.is_open(bound.block)
        return any(name in self.assigned.get(block, ()) for block in [*builder.outer_blocks, builder.block])

    def join_branches(self, branches: list[Block]) -> None:
        """What all the branches that came back have assigned is assigned here."""
        if branches:
            names = self.assigned.get(branches[0], set()) & self.assigned.get(branches[-1], set())
            self.assigned.setdefault(self.builder.block, set()).update(names)

    def read(self, reference: Reference) -> Value:
        builder, owner = self.builder, reference.owner
        value = builder.read(reference.place)
        self.sharing.note_read(builder.block, builder.span, reference, value)
        if isinstance(owner, Variable) and owner.is_rounded and owner.literals:
            self.from_literals[value] = owner.literals
        return value

    def move_to_memory(self, name: str) -> None:
        self.hints.in_memory.add(name)
        self.has_new_hints = True

    def stop_aliasing(self, name: str) -> None:
        """If the name was made to stand for the elements of a list, it must hold copies after all."""
        if self.hints.is_alias.get(name):
            self.hints.is_alias[name] = False
            self.has_new_hints = True
            raise Reported()

    def write(self, variable: Variable, place: Place, value: Value) -> None:
        """`place` is the variable or a part of it."""
        root = place.root
        if isinstance(root, Local):
            # A loop carries the variables that its statements assign, and cannot foresee other changes.
            loop = self.loops[-1] if self.loops else None
            is_unforeseen = loop is not None and root.depth < loop.depth and variable.place not in loop.carried
            if is_unforeseen or not all(isinstance(index, Constant) for index in place.indices):
                self.move_to_memory(variable.name)
                return
        self.builder.write(place, value)
        self._show(variable)

    def retype(self, variable: Variable, type: Type) -> NoReturn:
        self.hints.types[variable.name] = type
        self.has_new_hints = True
        self.names[variable.name] = None
        raise Reported()

    def reconsider(self, value: Value, type: Type) -> None:
        """If a value was read from a variable that has only a literal's type, gives the variable this type."""
        for bound in self.names.values():
            if isinstance(bound, Variable) and bound.is_tentative and bound.last_read is value:
                self.retype(bound, type)

    def note_literals(self, value: Value, meanings: list[object]) -> Value:
        """`value` was just made of these, or is one of them."""
        if loses_digits(meanings) and is_static(meanings):
            self.from_literals[value] = self.builder.span
        return value

    def has_literals(self, meaning: object) -> bool:
        """Whether it would keep more digits if it met an f64."""
        if isinstance(meaning, Reference):
            return isinstance(meaning.owner, Variable) and meaning.owner.is_rounded
        return meaning in self.from_literals if isinstance(meaning, Value) else loses_digits(meaning)

    def pass_literals(self, whole: Value, part: Value) -> Value:
        if whole in self.from_literals:
            self.from_literals[part] = self.from_literals[whole]
        return part

    def keep_digits(self, value: Value) -> None:
        """An f32 is to become an f64. If it came from literals, they should never have been rounded."""
        span = self.from_literals.get(value)
        if span is not None and span not in self.hints.in_f64:
            self.hints.in_f64.add(span)
            self.has_new_hints = True

    def input(self, name: str, type: Type) -> Value:
        """A built-in value of the stage. Each function that needs one takes it as a further parameter."""
        if name not in self.inputs:
            self.inputs[name] = self.builder.add_parameter(type, name)
            self.outcome.inputs.append(name)
        return self.inputs[name]
