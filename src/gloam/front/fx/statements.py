"""Parses and checks the statements of a function. Blocks only scope names, so they leave no trace in the tree."""

from collections.abc import Mapping
from typing import Final

from gloam.core import ops
from gloam.core import types as core
from gloam.core.constants import Constant
from gloam.front.fx import tokens, tree
from gloam.front.fx.checker import flattened
from gloam.front.fx.cursor import Derailed
from gloam.front.fx.endings import ends
from gloam.front.fx.expressions import ExpressionParser
from gloam.front.fx.origins import Origins
from gloam.front.fx.tokens import CLOSE, CLOSE_BRACE, COLON, COMMA, NAME, OPEN, SEMICOLON, Symbol
from gloam.front.fx.tree import (
    Braces,
    Case,
    Declare,
    Evaluate,
    Expression,
    If,
    Jump,
    Literal,
    Loop,
    Return,
    Statement,
    Switch,
    Variable,
)
from gloam.front.fx.types import INT, POISON, VOID, DataType, Handle, StructType, converts
from gloam.ir.module import (
    FRAGMENT,
    PREFER_BRANCHES,
    PREFER_FLAT,
    WRITTEN_AS_DO,
    WRITTEN_AS_FOR,
    WRITTEN_AS_WHILE,
)
from gloam.source.files import SourceFile
from gloam.source.limits import MAX_CASES, MAX_STATEMENT_DEPTH, MAX_VARIABLES
from gloam.source.report import did_you_mean

LOOP_HINTS: Final = {"unroll": PREFER_FLAT, "loop": PREFER_BRANCHES, "fastopt": PREFER_BRANCHES}
BRANCH_HINTS: Final = {"flatten": PREFER_FLAT, "branch": PREFER_BRANCHES, "forcecase": 0, "call": 0}
GLOBAL_ONLY: Final = tree.UNIFORM | tree.GROUPSHARED | tree.IN | tree.OUT


class StatementParser(ExpressionParser):
    """Each method adds what it reads to the list `into`. `exits` counts the loops and switches around it."""

    def __init__(self, origins: Origins, file: SourceFile, folders: list[str], defines: Mapping[str, str]) -> None:
        super().__init__(origins, file, folders, defines)
        self.depth = 0
        self.exits = 0
        self.precise_count = 0  # How often `precise` has been read, outside the functions that are finished.

    def block(self, into: list[Statement]) -> None:
        self.open_brace()
        while not self.closes_brace():
            self._recovering(into)

    def _recovering(self, into: list[Statement]) -> None:
        braces, depth, exits = self.braces, self.depth, self.exits
        scope, loops = self.scopes.scope, len(self.checker.loops)
        try:
            self._statement(into)
        except Derailed:
            self.recover(braces)
            self.depth, self.exits, self.nesting = depth, exits, 0
            del self.checker.loops[loops:]
            self.scopes.close_to(scope)
            into.append(Return(0, None))  # What was skipped may have been one, so none is reported missing.

    def _nested(self, into: list[Statement]) -> None:
        """A block, or the body of another statement."""
        self.deepen()
        self.scopes.open()
        if self.kind == tokens.OPEN_BRACE:
            self.block(into)
            self.scopes.close()
        else:
            self._recovering(into)
            self.scopes.close_unbraced()
        self.depth -= 1

    def deepen(self) -> None:
        self.depth += 1
        self.limit(self.depth, MAX_STATEMENT_DEPTH, "levels of nesting")

    def _statement(self, into: list[Statement]) -> None:
        loop_hints, branch_hints = self._attributes() if self.kind == tokens.OPEN_BRACKET else (0, 0)
        kind = self.kind
        span = self.origins.site(self.span)
        if kind == tokens.OPEN_BRACE:
            self._nested(into)
        elif kind == tokens.IF:
            into.append(self._if(span, branch_hints))
        elif kind == tokens.FOR:
            self._for(span, loop_hints, into)
        elif kind == tokens.WHILE or kind == tokens.DO:
            into.append(self._while(span, loop_hints))
        elif kind == tokens.SWITCH:
            into.append(self._switch(span, branch_hints))
        elif kind == tokens.RETURN:
            into.append(self._return(span))
        elif kind == tokens.BREAK or kind == tokens.CONTINUE or kind == tokens.DISCARD:
            into.append(self._jump(span))
        elif kind == tokens.TECHNIQUE or kind == tokens.NAMESPACE or self._is_at_global():
            self.unclosed()
        else:
            self._simple(span, into)

    def _is_at_global(self) -> bool:
        """Whether what cannot be local follows a `}` that was meant to end the function."""
        if self.kind == tokens.QUALIFIER:
            is_global = (self.symbol.detail & GLOBAL_ONLY) != 0
        else:
            is_global = self.kind == tokens.STRUCT or isinstance(self.symbol.type, Handle)
        return is_global and self.is_at_declaration() and self.origins.byte_at(self.previous, 0) == b"}"

    def _attributes(self) -> tuple[int, int]:
        loop_hints = branch_hints = 0
        while self.accept(tokens.OPEN_BRACKET):
            span = self.span
            name = self.name("an attribute").text
            loop_hints |= LOOP_HINTS.get(name, 0)
            branch_hints |= BRANCH_HINTS.get(name, 0)
            if name not in LOOP_HINTS and name not in BRANCH_HINTS:
                label = did_you_mean(name, [*LOOP_HINTS, *BRANCH_HINTS])
                self.origins.warn(span, "attribute", f"`[{name}]` is not an attribute, and is ignored", label)
            elif PREFER_FLAT | PREFER_BRANCHES in (loop_hints, branch_hints):
                self.origins.error(span, "attribute", f"`[{name}]` contradicts the attribute before it")
            if self.accept(OPEN):
                self.expression()
                self.expect(CLOSE, "`)`")
            self.expect(tokens.CLOSE_BRACKET, "`]`")
        return loop_hints, branch_hints

    def _simple(self, span: int, into: list[Statement]) -> None:
        """Declarations, an expression or nothing, and then `;`."""
        if self.kind != SEMICOLON:
            qualifiers = self.qualifiers()
            type = self.optional_type()
            if qualifiers and type is None:
                if self.kind == NAME and not self._is_unknown():
                    self.origins.warn(self.span, "qualifier", "this declares nothing, so its qualifier is ignored")
                else:
                    type = self.type()
            if type is None and self.kind == NAME and self._is_unknown() and self.peek() == NAME:
                type = self.type()
            if type is None:
                into.append(Evaluate(span, self._discarded()))
            else:
                self._local(span, type, qualifiers, into)
                while self.accept(COMMA):
                    self._local(span, type, qualifiers, into)
        self.end_statement()

    def _discarded(self) -> Expression:
        expression = self.expression()
        if not expression.type.components and not isinstance(expression, (tree.Compound, tree.Assignment)):
            return self.checker.convert(expression, INT)
        return expression

    def _is_unknown(self) -> bool:
        return self.symbol.local is None and self.scopes.find(self.symbol, self.qualifier) is None

    def qualifiers(self) -> int:
        qualifiers = 0
        while self.kind == tokens.QUALIFIER:
            qualifiers |= self.symbol.detail
            self.precise_count += self.symbol.detail == tree.PRECISE
            self.advance()
        return qualifiers

    def _local(self, statement: int, element: DataType, qualifiers: int, into: list[Statement]) -> None:
        span = self.span
        symbol = self.name("a name")
        if self.kind == OPEN and self._is_at_parameters():
            self.unread(symbol, span)
            self.unread(Symbol(tokens.TYPE, element.name, 0, element), statement)
            self.unclosed()
        if qualifiers & GLOBAL_ONLY:
            self.origins.error(span, "qualifier", "a local variable cannot be `uniform`, `groupshared`, `in` or `out`")
        if element.ir is core.VOID and element is not POISON:
            self.origins.error(span, "type-mismatch", f"a local variable cannot be a `{element.name}`")
            element = POISON
        try:
            type, initial = self.initialised(element, self.array_length(), qualifiers, span)
        except Derailed:
            self.scopes.declare_local(symbol, Variable(symbol.text, "", POISON, span, core.FUNCTION, self.scopes.slots))
            raise
        is_constant = qualifiers & tree.CONST and isinstance(initial, Literal)
        space = core.PRIVATE if is_constant else core.FUNCTION
        variable = Variable(symbol.text, "", type, span, space, self.scopes.slots)
        variable.qualifiers = qualifiers
        self.scopes.declare_local(symbol, variable)
        if is_constant and isinstance(initial, Literal):
            variable.value = initial.value
        else:
            into.append(Declare(statement, variable, initial))

    def _is_at_parameters(self) -> bool:
        """At a `(`, which could also be C++'s way to give a variable its value."""
        symbol, span = self.symbol, self.span
        self.advance()
        is_type = self.kind == NAME and isinstance(self.scopes.find(self.symbol, ""), tree.TypeName)
        found = is_type or self.kind in (tokens.TYPE, tokens.QUALIFIER, CLOSE)
        self.unread(symbol, span)
        return found

    def initialised(
        self, element: DataType, length: int, qualifiers: int, span: int
    ) -> tuple[DataType, Expression | None]:
        """The type of a variable, and its initialiser if one follows."""
        initial = self.assignment() if self.accept(tokens.ASSIGN) else None
        if length == 0 and initial is not None:
            length = _implied_length(initial, element)
        if length == 0:
            if initial is None or (initial.type is not POISON and element is not POISON):
                self.origins.error(span, "type-mismatch", "an array needs a length, or a list that gives it one")
            return POISON, None
        type = element if length < 0 else self.array_of(element, length, span)
        if initial is None and qualifiers & tree.CONST:
            self.origins.error(span, "qualifier", "a `const` variable needs a value")
        converted = None if initial is None else self.checker.convert(initial, type)
        is_lost = converted is not None and converted.type is POISON and qualifiers & tree.CONST
        return POISON if is_lost else type, converted

    def _condition(self) -> Expression:
        self.expect(OPEN, "`(`")
        condition = self.checker.condition(self.expression())
        self.expect(CLOSE, "`)`")
        return condition

    def _if(self, span: int, hints: int) -> Statement:
        self.advance()
        statement = If(span, hints, self._condition(), [], [])
        self._nested(statement.accepted)
        if self.accept(tokens.ELSE):
            self._nested(statement.rejected)
        return statement

    def _begin_loop(self, span: int, hints: int) -> Loop:
        loop = Loop(span, hints, self.scopes.slots)
        self.checker.loops.append(loop)
        self.exits += 1
        return loop

    def _end_loop(self) -> None:
        self.checker.loops.pop()
        self.exits -= 1

    def _for(self, span: int, hints: int, into: list[Statement]) -> None:
        self.advance()
        self.expect(OPEN, "`(`")
        self.scopes.open()
        try:
            self._simple(span, into)
            loop = self._begin_loop(span, hints | WRITTEN_AS_FOR)
            if self.kind != SEMICOLON:
                loop.condition = self.checker.condition(self.expression())
            self.expect(SEMICOLON, "`;`")
            if self.kind != CLOSE:
                loop.step = self._discarded()
            self.expect(CLOSE, "`)`")
        except Derailed:
            while self.kind not in (CLOSE, tokens.OPEN_BRACE, CLOSE_BRACE, tokens.END):
                self.advance()  # Or the header's own `;` would be taken for the end of the statement.
            raise
        self._nested(loop.body)
        self._end_loop()
        self.scopes.close()
        into.append(loop)

    def _while(self, span: int, hints: int) -> Statement:
        if self.accept(tokens.DO):
            loop = self._begin_loop(span, hints | WRITTEN_AS_DO)
            self._nested(loop.body)
            self.expect(tokens.WHILE, "`while`")
            loop.condition = self._condition()
            self.end_statement()
        else:
            self.advance()
            loop = self._begin_loop(span, hints | WRITTEN_AS_WHILE)
            loop.condition = self._condition()
            self._nested(loop.body)
        self._end_loop()
        return loop

    def _switch(self, span: int, hints: int) -> Statement:
        self.advance()
        self.expect(OPEN, "`(`")
        switch = Switch(span, hints, self.checker.convert(self.expression(), INT))
        self.expect(CLOSE, "`)`")
        self.open_brace()
        self.exits += 1
        self.deepen()
        seen: set[int | None] = set()
        earlier: list[Variable] = []
        scope = self.scopes.scope
        while not self.closes_brace():
            switch.cases.append(self._case(seen, earlier))
        self.scopes.close_to(scope)
        self.exits -= 1
        self.depth -= 1
        return switch

    def _case(self, seen: set[int | None], earlier: list[Variable]) -> Case:
        """Its scope lasts to the end of the switch. A variable of an `earlier` case starts afresh if it is used."""
        case = Case()
        span = self._labels(case, seen)
        self.scopes.open()
        while not self._is_at_label() and self.kind != CLOSE_BRACE and self.kind != tokens.END:
            self._recovering(case.body)
        if case.body and not ends(case.body, True):
            self.origins.error(span, "fall-through", "this case falls out at its end", "end it with `break;`")
        for variable in earlier:
            if variable.is_used:
                case.body.insert(0, Declare(self.origins.site(span), variable, None))
                variable.is_used = False
        for variable in self.scopes.innermost():
            variable.is_used = False
            earlier.append(variable)
        self.limit(len(earlier), MAX_VARIABLES, "variables that the cases of a switch share")
        return case

    def _labels(self, case: Case, seen: set[int | None]) -> int:
        """Gives the span of the last. `seen` has the labels so far, with None for `default`."""
        span = self.span
        if not self._is_at_label():
            self.unexpected("`case` or `default`")
        while self._is_at_label():
            span = self.span
            is_default = self.kind == tokens.DEFAULT
            self.advance()
            value: Constant | None = None if is_default else self.constant(self.expression(), INT, "a label")
            self.expect(COLON, "`:`")
            label = None if value is None else value.integer
            if is_default or value is not None:
                if label in seen:
                    self.origins.error(span, "redeclared", "this switch already has this label")
                seen.add(label)
                self.limit(len(seen), MAX_CASES, "cases in a switch")
            case.is_default = case.is_default or is_default
            case.labels += [] if label is None else [label]
        return span

    def _is_at_label(self) -> bool:
        return self.kind == tokens.CASE or self.kind == tokens.DEFAULT

    def _return(self, span: int) -> Statement:
        keyword = self.span
        self.advance()
        function = self.checker.function
        value = None if self.kind == SEMICOLON else self.expression()
        if value is not None and function.type is VOID and value.type is not POISON and value.type is not VOID:
            self.origins.error(value.span, "type-mismatch", f"`{function.name}` is void, and cannot return a value")
        elif value is not None:
            value = self.checker.convert(value, function.type)
        elif function.type is not VOID and function.type is not POISON:
            self.origins.error(keyword, "type-mismatch", f"`{function.name}` must return `{function.type.name}`")
        self.end_statement()
        return Return(span, value)

    def _jump(self, span: int) -> Statement:
        op = ops.BREAK if self.kind == tokens.BREAK else ops.CONTINUE if self.kind == tokens.CONTINUE else ops.DISCARD
        if op is ops.DISCARD:
            self.checker.function.stages.setdefault(FRAGMENT, self.span)
        elif not self.exits or (op is ops.CONTINUE and not self.checker.loops):
            where = "a loop" if op is ops.CONTINUE else "a loop or a switch"
            self.origins.error(self.span, "control-flow", f"`{op.name}` must be inside {where}")
        self.advance()
        self.end_statement()
        return Jump(span, op)


def _implied_length(initial: Expression, element: DataType) -> int:
    """Of an array that is declared without one, or 0 if the initialiser does not say."""
    if not isinstance(initial, Braces):
        return initial.type.ir.count if initial.type.ir.has_array and not isinstance(initial.type, StructType) else 0
    # Numbers alone fill vectors one after another, as in HLSL, and are not each spread to one.
    is_flat = all(0 < item.type.components < element.components for item in initial.items)
    if not is_flat and all(isinstance(item, Braces) or converts(item.type, element) for item in initial.items):
        return len(initial.items)
    total = sum([item.type.components for item in flattened(initial.items)])
    return -(-total // element.components) if element.components else 0
