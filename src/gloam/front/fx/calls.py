"""Calls: choosing among overloads, and passing the arguments."""

from typing import Final

from gloam.core import ops
from gloam.core.types import I32, U32, WORKGROUP
from gloam.front.fx.checker import INVALID, Checker
from gloam.front.fx.hints import elsewhere
from gloam.front.fx.intrinsics import ATOMICS, INTRINSICS, Intrinsic
from gloam.front.fx.origins import Origins
from gloam.front.fx.scopes import Scopes
from gloam.front.fx.tokens import Symbol
from gloam.front.fx.tree import IN, OUT, AtomicUpdate, Call, Expression, Function, Literal, Swizzle
from gloam.front.fx.types import POISON, VOID, Handle, Numeric, rank
from gloam.source.files import NOWHERE
from gloam.source.report import did_you_mean

MAX_LISTED: Final = 8
NO_FUNCTIONS: Final[list[Function]] = []


class CallChecker(Checker):
    """`function` is the one being read. Outside any, it is one that is never lowered."""

    def __init__(self, origins: Origins, scopes: Scopes) -> None:
        super().__init__(origins)
        self.scopes = scopes
        self.outside = Function("", "", VOID, NOWHERE, [])
        self.function = self.outside

    def call(self, symbol: Symbol, qualifier: str, arguments: list[Expression], span: int) -> Expression:
        """The effect's own functions come first, if any of them can take the arguments."""
        declared = self.scopes.functions(symbol, qualifier) if symbol.globals else NO_FUNCTIONS
        intrinsic = INTRINSICS.get(symbol.text) if len(qualifier) < 3 else None
        if not declared and intrinsic is None:
            return self._unknown(symbol, qualifier, span)
        for argument in arguments:
            if argument.type is POISON:
                return INVALID
        callee = self._choose_declared(declared, qualifier, arguments, span) if declared else None
        if callee is not None:
            self.function.callees[callee] = None
        elif intrinsic is not None:
            if arguments and isinstance(arguments[0].type, Numeric) and symbol.text in ATOMICS:
                return self._atomic(symbol.text, arguments, span)
            callee = _choose_intrinsic(intrinsic, arguments)
            if intrinsic.stage:
                self.function.stages.setdefault(intrinsic.stage, span)
        if callee is None:
            self._report_no_overload(symbol.text, declared, intrinsic, arguments, span)
            return INVALID
        return self._pass_arguments(callee, arguments, span)

    def _choose_declared(
        self, declared: list[Function], qualifier: str, arguments: list[Expression], span: int
    ) -> Function | None:
        if len(declared) == 1 and declared[0] is not self.function:
            return declared[0] if _accepts(declared[0], arguments) else None
        viable = [each for each in declared if each is not self.function and _accepts(each, arguments)]
        if len(viable) < 2:
            return viable[0] if viable else None
        scores = [_ranks(each, arguments) + [self.scopes.nearness(each, qualifier)] for each in viable]
        top = max(scores)
        best = [each for each, score in zip(viable, scores) if score == top]
        if len(best) > 1 and arguments:
            message = f"more than one `{best[0].name}` suits ({_listed(arguments)}) equally well"
            found = self.origins.error(span, "ambiguous-call", message)
            for each in best[:MAX_LISTED]:
                found.note(f"one is `{signature(each)}`", self.origins.place(each.span))
        return best[-1]

    def _pass_arguments(self, callee: Function, arguments: list[Expression], span: int) -> Expression:
        for index, parameter in enumerate(callee.parameters):
            if index == len(arguments):
                arguments.append(INVALID if parameter.value is None else Literal(parameter.type, span, parameter.value))
            if parameter.qualifiers & OUT and not isinstance(parameter.type, Handle):
                operand = arguments[index] if self.write(arguments[index]) else INVALID
            else:
                operand = self.convert(arguments[index], parameter.type)
            if operand.type is POISON:
                return INVALID
            if parameter.access and operand.root is not None:
                operand.root.access |= parameter.access
            arguments[index] = operand
        if callee.rule is not None and not callee.outputs:
            return self.operation(callee.rule, callee.type, arguments, span)
        return self.limited(Call(span, arguments, callee))

    def _atomic(self, name: str, arguments: list[Expression], span: int) -> Expression:
        op = ATOMICS[name]
        target = arguments[0]
        variable = target.root
        wanted = 3 if op is ops.ATOMIC_COMPARE_EXCHANGE else 2
        if len(arguments) != wanted:
            return self.fail(span, "no-overload", f"`{name}` takes {wanted} arguments, but is given {len(arguments)}")
        is_integer = (target.type.ir is I32 or target.type.ir is U32) and not isinstance(target, Swizzle)
        if variable is None or variable.space is not WORKGROUP or not is_integer:
            message = f"`{name}` works on a `groupshared` int or uint, or on a storage of one"
            return self.fail(target.span, "type-mismatch", message)
        variable.is_atomic = self.write(target)
        values = [self.convert(argument, target.type) for argument in arguments[1:]]
        return self.limited(AtomicUpdate(span, [target] + values, op))

    def _unknown(self, symbol: Symbol, qualifier: str, span: int) -> Expression:
        name = qualifier + symbol.text
        other = self.scopes.find(symbol, qualifier)
        if other is not None:
            return INVALID if other.type is POISON else self.fail(span, "type-mismatch", f"`{name}` is not a function")
        label = elsewhere(symbol) or did_you_mean(symbol.text, [*self.scopes.names(qualifier, Function), *INTRINSICS])
        self.origins.unknown(span, symbol.text, f"there is no function `{name}`", label)
        return INVALID

    def _report_no_overload(
        self, name: str, declared: list[Function], intrinsic: Intrinsic | None, arguments: list[Expression], span: int
    ) -> None:
        if self.function in declared and _accepts(self.function, arguments):
            self.origins.error(span, "cycle", f"`{name}` calls itself, which a shader cannot do")
            return
        found = self.origins.error(span, "no-overload", f"`{name}` cannot be called with ({_listed(arguments)})")
        forms = [signature(each) for each in declared]
        for text in [] if intrinsic is None else intrinsic.signatures:
            scalars, _, form = text.rpartition(": ")
            forms.append(name + form + (f", where T is {' or '.join(scalars.split())}" if scalars else ""))
        found.note("\n".join(["it is declared as:", *forms[: MAX_LISTED + 1]]))


def signature(function: Function) -> str:
    modes = {OUT: "out ", IN | OUT: "inout "}
    parameters = [modes.get(each.qualifiers & (IN | OUT), "") + each.type.name for each in function.parameters]
    return f"{function.name}({', '.join(parameters)}) -> {function.type.name}"


def _listed(arguments: list[Expression]) -> str:
    return ", ".join([argument.type.name for argument in arguments])


def _choose_intrinsic(intrinsic: Intrinsic, arguments: list[Expression]) -> Function | None:
    key = 1
    for argument in arguments:
        if not argument.type.id or len(arguments) > 6:
            return None
        key = key << 8 | argument.type.id
    chosen = intrinsic.chosen.get(key)
    if chosen is None:
        best: list[int] = []
        for overload in intrinsic.overloads():
            if len(overload.parameters) == len(arguments):
                ranks = _ranks(overload, arguments)
                # Of two that both cut an argument down, as for `mul(float3x3, float4)`, the one that keeps more.
                ranks.append(1 + sum([parameter.type.components for parameter in overload.parameters]))
                if all(ranks) and (chosen is None or ranks > best):
                    chosen, best = overload, ranks
        if chosen is not None:
            intrinsic.chosen[key] = chosen
    return chosen


def _accepts(function: Function, arguments: list[Expression]) -> bool:
    parameters = function.parameters
    if len(arguments) != len(parameters):
        if len(arguments) > len(parameters) or parameters[len(arguments)].value is None:
            return False
    for index, argument in enumerate(arguments):
        source, target = argument.type, parameters[index].type
        if source is not target and target is not POISON and not rank(source, target):
            return False
    return True


def _ranks(function: Function, arguments: list[Expression]) -> list[int]:
    """Overloads are compared by their best-suited argument, then by the next, and so on."""
    ranks = [rank(argument.type, function.parameters[index].type) for index, argument in enumerate(arguments)]
    return sorted(ranks, reverse=True)
