"""Automatic conversions, which take abstract values to other types."""

from gloam.core.constants import Constant, composite, zero
from gloam.core.fold import STRICT, FoldError
from gloam.core.types import ABSTRACT_INT, F32, I32, POISON, Array, Pointer, Scalar, Shaped, Struct, Type, with_scalar
from gloam.front.builtins import result_struct, scalar_converts
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import Expression


def converts(source: Type, target: Type) -> bool:
    if source is target:
        return True
    if not source.is_abstract:
        return False
    if isinstance(source, Scalar):
        return isinstance(target, Scalar) and scalar_converts(source, target)
    if isinstance(source, Struct):
        return target.name.startswith(source.name.removesuffix("abstract") + "f")
    alike = isinstance(target, Array) if isinstance(source, Array) else isinstance(target, Shaped)
    return alike and source.count == target.count and converts(source.element, target.element)


def concrete(checker: Checker, type: Type) -> Type:
    """The type that an abstract one takes when nothing asks for another."""
    if not type.is_abstract:
        return type
    if isinstance(type, Array):
        return checker.types.array(concrete(checker, type.element), type.count)
    if isinstance(type, Struct):
        return result_struct(type.name.split("_")[2], concrete(checker, type.part(0)))
    return with_scalar(type, I32 if type.scalar is ABSTRACT_INT else F32)


def common_type(types: list[Type]) -> Type | None:
    """The one of `types` that all convert to."""
    common = types[0]
    for type in types:
        if converts(common, type):
            common = type
        elif not converts(type, common):
            return None
    return common


def convert(checker: Checker, expression: Expression, type: Type) -> bool:
    """Gives an expression a type that it converts to. False if its value does not fit."""
    if expression.type is type:
        return True
    value = expression.value
    expression.type = type
    if value is not None:
        try:
            expression.value = _convert_array(checker, value, type) if type.has_array else STRICT.convert(value, type)
        except FoldError as error:
            expression.value = zero(type)
            checker.bad_value(expression, "unrepresentable", str(error))
    return expression.type is not POISON


def _convert_array(checker: Checker, value: Constant, type: Type) -> Constant:
    """A table is converted once, however often it is used."""
    if not type.has_array:
        return STRICT.convert(value, type)
    done = checker.conversions.get((value, type))
    if done is None:
        done = composite(type, [_convert_array(checker, part, type.element) for part in value.parts])
        checker.conversions[value, type] = done
    return done


def make_concrete(checker: Checker, expression: Expression) -> Type:
    if expression.type.is_abstract:
        convert(checker, expression, concrete(checker, expression.type))
    return expression.type


def coerce(checker: Checker, expression: Expression, type: Type, role: str) -> bool:
    """Converts a value to `type`, or reports that `role`, such as "the condition", has another."""
    found = expression.type
    if found is POISON or type is POISON:
        return False
    if converts(found, type):
        return convert(checker, expression, type)
    checker.reject(
        expression,
        "type-mismatch",
        f"{role} must be {type.name}, but this is {found.name}",
        _way_out(checker, expression, found, type),
    )
    return False


def _way_out(checker: Checker, expression: Expression, found: Type, wanted: Type) -> str:
    text = checker.text(expression)[1:-1]
    if isinstance(wanted, Pointer) and wanted.element is found and expression.is_reference:
        return f"take its address: `&{text}`"
    if isinstance(found, Pointer) and found.element is wanted:
        return f"read through the pointer: `*{text}`"
    numeric = isinstance(found, (Scalar, Shaped)) and isinstance(wanted, (Scalar, Shaped))
    if (
        numeric
        and found.depth == wanted.depth
        and found.count == wanted.count
        and found.element.count == wanted.element.count
    ):
        return f"convert it: `{wanted.name}({text})`"
    return ""
