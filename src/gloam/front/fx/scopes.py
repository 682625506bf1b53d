"""Which declaration a name means. A symbol carries its own declarations, so finding one takes no search."""

from __future__ import annotations

from mypy_extensions import mypyc_attr

from gloam.front.fx.origins import Origins
from gloam.front.fx.tokens import Symbol
from gloam.front.fx.tree import CONST, Declaration, Function, Variable
from gloam.source.limits import MAX_FX_NAMESAKES


@mypyc_attr(free_list_len=1)
class Scope:
    """`symbols` are those that name its locals, whose slots start at `first_slot`."""

    def __init__(self, outer: Scope | None, first_slot: int) -> None:
        self.outer = outer
        self.first_slot = first_slot
        self.symbols: list[Symbol] = []


class Scopes:
    """`namespace` is the one being read. A `qualifier` is what comes before a name, such as `::` or `Outer::`."""

    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self.namespace = ""
        self.globals: list[Declaration] = []
        self.top_level = self.scope = Scope(None, 0)
        self.slots = 0

    def open(self) -> None:
        self.scope = Scope(self.scope, self.slots)

    def close(self) -> None:
        for symbol in self.scope.symbols:
            assert symbol.local is not None
            symbol.local = symbol.local.shadowed
        self.scope = self.scope.outer or self.top_level

    def close_to(self, scope: Scope) -> None:
        while self.scope is not scope:
            self.close()

    def innermost(self) -> list[Variable]:
        return [symbol.local for symbol in self.scope.symbols if symbol.local is not None]

    def close_unbraced(self) -> None:
        """Closes the scope of a body that has no braces. In ReShade, a constant that is declared there outlives it."""
        inner = {symbol: symbol.local for symbol in self.scope.symbols}
        self.close()
        for symbol, variable in inner.items():
            if variable is not None and variable.value is not None:
                self.declare_local(symbol, variable)

    def declare_local(self, symbol: Symbol, variable: Variable) -> None:
        if symbol.local is not None and symbol.local.slot >= self.scope.first_slot:
            self._report_twice(symbol.local, variable)
        self.scope.symbols.append(symbol)
        variable.shadowed, symbol.local = symbol.local, variable
        variable.is_local = True
        self.slots += 1

    def declare_global(self, symbol: Symbol, declaration: Declaration) -> None:
        if not isinstance(declaration, Function):
            for earlier in reversed(symbol.globals):
                if earlier.namespace == declaration.namespace:
                    self._report_twice(earlier, declaration)
                    break
        if len(symbol.globals) == MAX_FX_NAMESAKES:
            message = f"there are more than {MAX_FX_NAMESAKES:,} declarations called `{symbol.text}`"
            self.origins.stop(declaration.span, "limit", message)
        symbol.globals = symbol.globals + [declaration] if symbol.globals else [declaration]
        self.globals.append(declaration)

    def _report_twice(self, earlier: Declaration, later: Declaration) -> None:
        message = f"`{later.name}` is already declared"
        # ReShade lets a constant be replaced, and headers that each define PI depend on it.
        if isinstance(earlier, Variable) and earlier.qualifiers & CONST and earlier.value is not None:
            if not isinstance(later, Variable) or repr(later.value) != repr(earlier.value):
                self.origins.warn(later.span, "redeclared", message, "from here on, this replaces it")
        else:
            found = self.origins.error(later.span, "redeclared", message)
            found.note("the first declaration is here", self.origins.place(earlier.span))

    def find(self, symbol: Symbol, qualifier: str) -> Declaration | None:
        """The variable or the type that a name means."""
        if symbol.local is not None and not qualifier:
            return symbol.local
        best: Declaration | None = None
        nearest = 0
        for declaration in symbol.globals:
            if not isinstance(declaration, Function):
                nearness = self.nearness(declaration, qualifier)
                if nearness >= nearest:
                    best, nearest = declaration, nearness
        return best

    def functions(self, symbol: Symbol, qualifier: str) -> list[Function]:
        return [each for each in symbol.globals if isinstance(each, Function) and self.nearness(each, qualifier) >= 0]

    def nearness(self, declaration: Declaration, qualifier: str) -> int:
        """Greater for a declaration of a namespace further in, and negative for one that cannot be seen."""
        home = declaration.namespace
        if qualifier:
            if qualifier.startswith("::"):
                return 1 if home == qualifier[2:] else -1
            if home != qualifier and not home.endswith("::" + qualifier):
                return -1
            home = home[: len(home) - len(qualifier)]
        if not home or self.namespace.startswith(home):
            return len(home) + 1
        # ReShade also sees into any namespace that is less deeply nested than the current one.
        return 0 if home.count("::") < self.namespace.count("::") else -1

    def names(self, qualifier: str, kind: type) -> list[str]:
        """All that could be meant, as it would have to be written after `qualifier`."""
        found: list[str] = []
        scope = self.scope if kind is Variable and not qualifier else None
        while scope is not None:
            found += [symbol.text for symbol in scope.symbols]
            scope = scope.outer
        for declaration in self.globals:
            if isinstance(declaration, kind) and self.nearness(declaration, qualifier) >= 0:
                found.append(declaration.name.rpartition("::")[2])
        return found
