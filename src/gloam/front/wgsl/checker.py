"""The state that the parts of the checker share, and how they report.

An expression with an error has the type POISON, and nothing more is said about whatever contains it.
"""

from __future__ import annotations

from collections.abc import Set

from mypy_extensions import i64

from gloam.core.constants import Constant, Override, zero
from gloam.core.fold import STRICT, FoldError
from gloam.core.ops import Op
from gloam.core.types import POISON, READ, AddressSpace, Shaped, Struct, Type, TypeStore
from gloam.front.wgsl.features import ENABLE_EXTENSIONS
from gloam.front.wgsl.tree import (
    Declaration,
    Expression,
    Function,
    Loop,
    Node,
    Restriction,
    Statement,
    Structure,
    Unit,
    Valued,
)
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX
from gloam.source.diagnostic import ERROR, Diagnostic, Place
from gloam.source.limits import MAX_FOLDED_COMPONENTS
from gloam.source.report import Reporter


class Checker:
    def __init__(self, unit: Unit, reporter: Reporter, features: Set[str]) -> None:
        self.unit = unit
        self.reporter = reporter
        self.features = features
        self.enabled: set[str] = set()
        self.has_f16 = False
        self.types = TypeStore()
        self.variables: list[Valued] = []  # At module scope, in the order of their bits.
        self.structures: dict[Struct, Structure] = {}
        self.laid_out: set[tuple[Type, AddressSpace]] = set()
        self.conversions: dict[tuple[Constant, Type], Constant] = {}
        self.sizes: dict[Override, Expression] = {}  # What each nameless override stands for.
        self.entry_point_count = 0
        self.folded_components = 0
        self.poisoned = 0  # Counts the uses of what has an error elsewhere.
        # The position in the tree.
        self.function: Function | None = None
        self.depth: i64 = 0
        self.assigned: Expression | None = None  # The target of the latest assignment.
        self.unevaluated = False  # In an operand that is skipped, where values have no errors.
        self.enclosing: list[Statement] = []  # Loops, switches and the blocks of `continuing`.
        self.loops: list[Loop] = []
        self.continuing: list[Loop] = []
        self.severities = {"derivative_uniformity": ERROR, "subgroup_uniformity": ERROR}

    def error(self, node: Node, code: str, message: str, label: str = "") -> Diagnostic:
        return self.reporter.error(node.span, code, message, label)

    def reject(self, expression: Expression, code: str, message: str, label: str = "") -> Diagnostic:
        expression.type = POISON
        return self.error(expression, code, message, label)

    def bad_value(self, expression: Expression, code: str, message: str, label: str = "") -> None:
        """Rejects an expression for its value, unless it is never evaluated."""
        if not self.unevaluated:
            self.reject(expression, code, message, label)

    def place(self, node: Node) -> Place:
        return self.reporter.place(node.span)

    def text(self, node: Node) -> str:
        """The source of a node, quoted and cut short for a message."""
        text = " ".join(self.reporter.sources.text(node.span)[:200].split())
        return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"

    def require(self, feature: str, node: Node, what: str) -> None:
        """Only the first use of a missing extension is reported."""
        if feature in self.enabled:
            return
        if feature not in self.features:
            self.error(
                node, "extension", f"{what} needs the `{feature}` extension, which is not among the features given"
            )
        elif feature in ENABLE_EXTENSIONS:
            self.error(
                node, "extension", f"{what} needs the `{feature}` extension", f"start the file with `enable {feature};`"
            )
        self.enabled.add(feature)

    def fold(self, expression: Expression, op: Op, operands: list[Constant], immediate: int = 0) -> None:
        type = expression.type
        if isinstance(type, Shaped):
            self.folded_components += type.count * max(type.element.count, 1)
            if self.folded_components > MAX_FOLDED_COMPONENTS:
                message = f"constant vectors and matrices have more than {MAX_FOLDED_COMPONENTS:,} components in all"
                self.reporter.stop(expression.span, "limit", message)
        try:
            expression.value = STRICT.fold(op, type, operands, immediate)
        except FoldError as error:
            expression.value = zero(type)
            self.bad_value(expression, "constant-evaluation", str(error))

    def note_access(self, root: Declaration, access: i64) -> None:
        """Records, for alias analysis, that the current function reads or writes through a root."""
        function = self.function
        if not root.bit:
            root.accesses |= access
        elif function is not None and access == READ:
            function.reads |= root.bit
        elif function is not None:
            function.writes |= root.bit

    def note_change(self, root: Declaration) -> None:
        """Records that the loops around this point may change a function's variable."""
        if self.loops and not root.bit and root.start < self.loops[-1].start:
            self.loops[-1].assigned[root] = None

    def restrict(self, node: Node, what: str, stages: tuple[str, ...]) -> None:
        """Records that the current function may only be part of `stages`."""
        function = self.function
        for stage in (VERTEX, FRAGMENT, COMPUTE):
            if function is not None and stage not in stages and stage not in function.restrictions:
                function.restrictions[stage] = Restriction(node, what, stages)
