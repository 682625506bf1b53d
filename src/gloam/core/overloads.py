"""Overloads written as signatures, such as `<T: float>(vecN<T>, vecN<T>) -> T`, and matched against argument types.

A type is a scalar's name, a variable, or one of `vecN<T>`, `anyN<T>` (a scalar or a vector) and `matCxR<T>`, where
each of N, C and R is a digit or any capital. A result may also be `name<type>`, which the language turns into a type.
"""

import re
from collections.abc import Callable
from typing import Final

from gloam.core import types
from gloam.core.types import VOID, Matrix, Scalar, Type, Vector, matrix, vector

SCALARS: Final[dict[str, Type]] = {each.name: each for each in (types.BOOL, types.I32, types.U32, types.F16, types.F32)}


class Pattern:
    """`sizes` has one character for a vector and two for a matrix. `component` names a scalar or a variable."""

    def __init__(self, text: str) -> None:
        head, _, inner = text.partition("<")
        self.family = head[:3] if inner else ""
        self.sizes = head[3:].replace("x", "") if inner else ""
        self.component = inner[:-1] if inner else head

    def bind_sizes(self, type: Type, sizes: dict[str, int]) -> bool:
        if isinstance(type, Matrix):
            fits, found = self.family == "mat", [type.count, type.element.count]
        elif isinstance(type, Vector):
            fits, found = self.family in ("vec", "any"), [type.count]
        else:
            fits, found = isinstance(type, Scalar) and self.family in ("", "any"), [1]
        return fits and all(
            sizes.setdefault(size, count) == count for size, count in zip(self.sizes, found, strict=False)
        )

    def instantiate(self, scalars: dict[str, Type], sizes: dict[str, int]) -> Type:
        scalar = scalars[self.component]
        if self.family == "mat":
            return matrix(scalar, sizes[self.sizes[0]], sizes[self.sizes[1]])
        return vector(scalar, sizes[self.sizes]) if self.family else scalar


class Overload:
    """A signature with its variables bound."""

    def __init__(self, parameters: list[Type], result: Type) -> None:
        self.parameters = parameters
        self.result = result


class Vocabulary:
    """What a language gives meaning to.

    `classes` lists the scalars that each constraint allows, the most preferred first. `converts(source, target)`
    says which conversions of scalars are implicit.
    """

    def __init__(
        self,
        classes: dict[str, list[Type]],
        converts: Callable[[Type, Type], bool],
        results: dict[str, Callable[[Type], Type]],
    ) -> None:
        self.classes = classes
        self.converts = converts
        self.results = results


class Signature:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        constraints, _, rest = text.partition("(")
        parameters, _, result = rest.partition(")")
        self.text = text
        self.vocabulary = vocabulary
        self.variables = {name: vocabulary.classes[kind] for name, kind in re.findall(r"(\w): (\w+)", constraints)}
        self.parameters = [Pattern(each) for each in parameters.split(", ") if each]
        result = result.removeprefix(" -> ")
        head, _, inner = result.partition("<")
        self.wrap_result = vocabulary.results.get(head)
        self.result = Pattern(result if self.wrap_result is None else inner[:-1]) if result else None

    def match(self, arguments: list[Type], allow_abstract: bool) -> Overload | None:
        sizes = {"2": 2, "3": 3, "4": 4}
        if len(arguments) != len(self.parameters):
            return None
        pairs = list(zip(self.parameters, arguments, strict=True))
        if not all(pattern.bind_sizes(type, sizes) for pattern, type in pairs):
            return None
        scalars: dict[str, Type] = {}
        for name in [pattern.component for pattern in self.parameters]:
            given = [type.scalar for pattern, type in pairs if pattern.component == name]
            allowed = [each for each in self._allowed(name) if allow_abstract or not each.is_abstract]
            feasible = [each for each in allowed if all(self.vocabulary.converts(source, each) for source in given)]
            if not feasible:
                return None
            scalars[name] = feasible[0]
        result = VOID if self.result is None else self.result.instantiate({**SCALARS, **scalars}, sizes)
        parameters = [pattern.instantiate(scalars, sizes) for pattern in self.parameters]
        return Overload(parameters, result if self.wrap_result is None else self.wrap_result(result))

    def _allowed(self, component: str) -> list[Type]:
        return self.variables.get(component) or [SCALARS[component]]

    def distance(self, arguments: list[Type]) -> int:
        """How far the arguments are from matching, for listing the nearest signatures first."""
        sizes = {"2": 2, "3": 3, "4": 4}
        total = 3 * abs(len(arguments) - len(self.parameters))
        for pattern, type in zip(self.parameters, arguments, strict=False):
            total += not pattern.bind_sizes(type, sizes)
            total += not any(self.vocabulary.converts(type.scalar, each) for each in self._allowed(pattern.component))
        return total
