"""Turns the expressions that name types, address spaces, access modes and texel formats into what they name."""

from gloam.core.constants import Override
from gloam.core.textures import SAMPLED, texture
from gloam.core.types import (
    ACCESS_NAMES,
    ATOMICS,
    F16,
    F32,
    I32,
    IMMEDIATE,
    POISON,
    STORAGE,
    U32,
    WRITE,
    AddressSpace,
    Scalar,
    Type,
    Value,
    matrix,
    vector,
)
from gloam.front.wgsl import expressions, predeclared
from gloam.front.wgsl.address_spaces import check_store_type
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import make_concrete
from gloam.front.wgsl.features import CORE_FORMATS
from gloam.front.wgsl.names import misused, resolve
from gloam.front.wgsl.predeclared import Enumerant, Generator
from gloam.front.wgsl.tree import RUNTIME, Alias, Expression, Name, Node, Structure, Valued
from gloam.source.limits import MAX_TYPE_BYTES, MAX_TYPE_DEPTH


def resolve_type(checker: Checker, expression: Expression) -> Type:
    if not isinstance(expression, Name):
        checker.error(expression, "misused-name", f"expected a type, but found {checker.text(expression)}")
        return POISON
    return type_named(checker, expression, resolve(expression))


def type_named(checker: Checker, name: Name, meaning: object) -> Type:
    if isinstance(meaning, Generator):
        return _generate(checker, name, meaning)
    if isinstance(meaning, Type):
        type = meaning
        if type.scalar is F16 and not checker.has_f16:
            checker.require("f16", name, f"`{name.symbol.name}`")
    elif isinstance(meaning, (Alias, Structure)):
        type = meaning.type
        checker.poisoned += type is POISON
    else:
        return misused(checker, name, "a type")
    return type if name.template is None else _invalid(checker, name, f"`{name.symbol.name}` takes no template list")


def _invalid(checker: Checker, node: Node, message: str, label: str = "") -> Type:
    checker.error(node, "invalid-type", message, label)
    return POISON


def _generate(checker: Checker, name: Name, generator: Generator) -> Type:
    arguments = name.template or []
    family = generator.family
    if not generator.least <= len(arguments) <= generator.most:
        text = name.symbol.name
        fault = "has the wrong number of template arguments" if arguments else "needs a template list"
        return _invalid(checker, name, f"`{text}` {fault}", f"for example, `{text}{generator.form}`")
    if family == predeclared.POINTER:
        return _pointer(checker, name, arguments)
    if family == predeclared.BUFFER:
        return _buffer(checker, name, arguments)
    if family == predeclared.TEXTURE and generator.texture_kind != SAMPLED:
        return _storage_texture(checker, generator, arguments)
    element = resolve_type(checker, arguments[0])
    if element is POISON:
        return POISON
    if family == predeclared.ARRAY:
        return _array(checker, name, element, arguments)
    if family == predeclared.VECTOR and isinstance(element, Scalar):
        return vector(element, generator.rows)
    if family == predeclared.MATRIX and (element is F32 or element is F16):
        return matrix(element, generator.columns, generator.rows)
    if family == predeclared.ATOMIC and element in ATOMICS:
        return ATOMICS[element]
    if family == predeclared.TEXTURE and (element is F32 or element is I32 or element is U32):
        return texture(SAMPLED, generator.texture_shape, element)
    allowed = {predeclared.VECTOR: "a scalar", predeclared.MATRIX: "f32 or f16", predeclared.ATOMIC: "i32 or u32"}
    return _invalid(
        checker,
        arguments[0],
        f"`{name.symbol.name}` takes {allowed.get(family, 'f32, i32 or u32')}, not {element.name}",
    )


def _array(checker: Checker, name: Name, element: Type, arguments: list[Expression]) -> Type:
    if not is_plain(element) or not element.is_sized:
        why = "its size is not fixed when the shader is created" if is_plain(element) else "it is not plain data"
        return _invalid(checker, arguments[0], f"an array cannot hold {element.name}", why)
    if len(arguments) == 1:
        return within_limits(checker, name, checker.types.array(element))
    count, length = _count(checker, arguments[1], "an array's count")
    return within_limits(checker, name, checker.types.array(element, count, length)) if count or length else POISON


def is_plain(type: Type) -> bool:
    """Whether it is a scalar, an atomic or a composite."""
    return type.depth > 0 or type.is_constructible or type.has_atomic


def within_limits(checker: Checker, node: Node, type: Type) -> Type:
    if type.depth > MAX_TYPE_DEPTH:
        checker.reporter.stop(node.span, "limit", f"types may nest at most {MAX_TYPE_DEPTH} deep")
    if type.size > MAX_TYPE_BYTES and not type.is_abstract:
        checker.error(node, "limit", f"this type has {type.size} bytes, and a type may have at most {MAX_TYPE_BYTES}")
        return POISON
    return type


def _count(checker: Checker, expression: Expression, what: str) -> tuple[int, Value | None]:
    """A positive count, or else the override that gives it. With neither, there was an error."""
    unevaluated, checker.unevaluated = checker.unevaluated, False
    expressions.check_value(checker, expression)
    type = make_concrete(checker, expression)
    checker.unevaluated = unevaluated
    value = expression.value
    if type is POISON:
        return 0, None
    if type is not I32 and type is not U32:
        checker.error(expression, "type-mismatch", f"{what} must be an integer, but this is {type.name}")
    elif expression.stage == RUNTIME:
        checker.error(expression, "not-constant", f"{what} must be a const-expression or an override-expression")
    elif value is None:
        override = named_override(expression)
        if override is None:
            override = Override(type, "", -1, None, expression.span)
            checker.sizes[override] = expression
        return 0, override
    elif value.integer > 0:
        return value.integer, None
    else:
        checker.error(expression, "out-of-range", f"{what} must be positive, but this is {value.integer}")
    return 0, None


def named_override(expression: Expression) -> Override | None:
    declaration = expression.declaration if isinstance(expression, Name) else None
    return declaration.override if isinstance(declaration, Valued) else None


def _buffer(checker: Checker, name: Name, arguments: list[Expression]) -> Type:
    checker.require("buffer_view", name, "`buffer`")
    unit = F16 if checker.has_f16 else U32
    if not arguments:
        return checker.types.buffer(unit)
    count, length = _count(checker, arguments[0], "a buffer's size")
    if count % unit.size:
        checker.error(
            arguments[0], "out-of-range", f"a buffer's size must be a multiple of {unit.size}, but this is {count}"
        )
    return checker.types.buffer(unit, count, length) if count or length else POISON


def _pointer(checker: Checker, name: Name, arguments: list[Expression]) -> Type:
    space, access = space_and_access(checker, arguments[0], arguments[2] if len(arguments) == 3 else None)
    element = resolve_type(checker, arguments[1])
    if space is None or element is POISON or not check_store_type(checker, arguments[1], element, space, access, True):
        return POISON
    return checker.types.pointer(space, element, access)


def space_and_access(
    checker: Checker, space_name: Expression, access_name: Expression | None
) -> tuple[AddressSpace | None, int]:
    space = predeclared.SPACES.get(_enumerant(checker, space_name, predeclared.ADDRESS_SPACE))
    if space is IMMEDIATE:
        checker.require("immediate_address_space", space_name, "`immediate`")
    if space is None or access_name is None:
        return space, 0 if space is None else space.access
    access = ACCESS_NAMES.index(_enumerant(checker, access_name, predeclared.ACCESS_MODE))
    if access and space is not STORAGE:
        checker.error(
            access_name, "address-space", f"the {space.name} address space takes no access mode", "remove this"
        )
        return space, space.access
    if access == WRITE:
        checker.error(access_name, "address-space", "storage cannot be write-only", "write `read_write`")
    return (space, access) if access and access != WRITE else (None, 0)


def _storage_texture(checker: Checker, generator: Generator, arguments: list[Expression]) -> Type:
    format = _enumerant(checker, arguments[0], predeclared.TEXEL_FORMAT)
    access = ACCESS_NAMES.index(_enumerant(checker, arguments[1], predeclared.ACCESS_MODE))
    if not format or not access:
        return POISON
    if not format.startswith(CORE_FORMATS):
        checker.require("texture_formats_tier1", arguments[0], f"`{format}`")
    if access != WRITE:
        checker.require("readonly_and_readwrite_storage_textures", arguments[1], "reading a storage texture")
    return texture(generator.texture_kind, generator.texture_shape, format=format, access=access)


def _enumerant(checker: Checker, expression: Expression, kind: str) -> str:
    """Its name, or "" after an error."""
    if not isinstance(expression, Name) or expression.template is not None:
        checker.error(expression, "misused-name", f"expected {kind}, but found {checker.text(expression)}")
        return ""
    meaning = resolve(expression)
    if isinstance(meaning, Enumerant) and meaning.kind == kind:
        return expression.symbol.name
    misused(checker, expression, kind)
    return ""
