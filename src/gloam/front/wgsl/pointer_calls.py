"""The built-ins that take a pointer: atomics, lengths, `workgroupUniformLoad` and buffer views."""

from gloam.core import ops
from gloam.core.types import (
    I32,
    POISON,
    READ,
    U32,
    VOID,
    WORKGROUP,
    WRITE,
    Array,
    Atomic,
    Buffer,
    Pointer,
    Struct,
    Type,
    required_alignment,
)
from gloam.front.builtins import Builtin, Resolution, result_struct
from gloam.front.wgsl.address_spaces import check_store_type, rules_for
from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.conversions import concrete, converts
from gloam.front.wgsl.overloading import finish_call, no_overload
from gloam.front.wgsl.tree import RUNTIME, Call, Expression


def check_pointer_call(checker: Checker, call: Call, builtin: Builtin, template: Type) -> Resolution | None:
    arguments = call.arguments
    types = [argument.type for argument in arguments]
    resolution = None
    if len(types) == builtin.texts[0].count(",") + 1 and isinstance(types[0], Pointer):
        resolution = _match(checker, builtin, types[0], types[1:], template)
    if resolution is None:
        no_overload(checker, call, builtin.name, types, list(builtin.texts))
        return None
    call.stage = RUNTIME
    root = arguments[0].root
    assert root is not None
    if builtin.op.effect == ops.ACTS:
        if builtin.op is not ops.ATOMIC_STORE:
            checker.note_access(root, READ)
        if builtin.op is not ops.ATOMIC_LOAD and builtin.op is not ops.UNIFORM_LOAD:
            checker.note_access(root, WRITE)
    if not finish_call(checker, call, resolution, arguments):
        return None
    if builtin.op is ops.BUFFER_VIEW:
        call.root = root
        _check_view(checker, call, template)
    return resolution


def _match(
    checker: Checker, builtin: Builtin, pointer: Pointer, others: list[Type], template: Type
) -> Resolution | None:
    target = pointer.element
    parameters: list[Type] = [pointer]
    result: Type = U32
    if builtin.is_atomic:
        matches = isinstance(target, Atomic) and all(converts(type, target.element) for type in others)
        parameters += [target.element] * len(others)
        result = VOID if builtin.op is ops.ATOMIC_STORE else target.element
        if matches and builtin.op is ops.ATOMIC_COMPARE_EXCHANGE:
            result = result_struct("atomic_compare_exchange", result)
    elif builtin.op is ops.UNIFORM_LOAD:
        result = target.element if isinstance(target, Atomic) else target
        matches = pointer.space is WORKGROUP and result.is_constructible
    elif builtin.feature:
        parameters += [concrete(checker, type) for type in others]
        matches = isinstance(target, Buffer) and all(type is I32 or type is U32 for type in parameters[1:])
        result = U32 if template is POISON else checker.types.pointer(pointer.space, template, pointer.access)
    else:
        matches = isinstance(target, Array) and not target.count and target.length is None
    return Resolution(builtin, parameters, result, 0) if matches else None


def _check_view(checker: Checker, call: Call, viewed: Type) -> None:
    pointer = call.arguments[0].type
    assert isinstance(pointer, Pointer)
    has_size = len(call.arguments) == 3
    if (
        not viewed.is_host_shareable
        or viewed.has_atomic
        or isinstance(viewed, Buffer)
        or (has_size and viewed.is_sized)
    ):
        needed = "a runtime-sized, host-shareable type" if has_size else "a host-shareable type"
        checker.reject(call, "invalid-type", f"this view needs {needed} without atomics, not {viewed.name}")
        return
    if not check_store_type(checker, call.callee, viewed, pointer.space, pointer.access, True):
        return
    tail, tail_offset = viewed, 0
    if isinstance(viewed, Struct) and not viewed.is_sized:
        tail, tail_offset = viewed.members[-1].type, viewed.members[-1].offset
    least = tail_offset + tail.size
    offset = _known(call.arguments[1], 0)
    size = _known(call.arguments[2], least) if has_size else least
    alignment = required_alignment(viewed, rules_for(checker, pointer.space))
    available = pointer.element.count
    if offset < 0 or offset % alignment:
        checker.bad_value(
            call.arguments[1],
            "out-of-range",
            f"the offset must be 0 or a positive multiple of {alignment}, but this is {offset}",
        )
    elif size < least or (size - tail_offset) % tail.size:
        checker.bad_value(
            call.arguments[2],
            "out-of-range",
            f"the size must be {least} plus a multiple of {tail.size}, but this is {size}",
        )
    elif available and offset + size > available:
        checker.bad_value(call, "out-of-range", f"this view ends at byte {offset + size} of a buffer of {available}")


def _known(argument: Expression, otherwise: int) -> int:
    return otherwise if argument.value is None else argument.value.integer
