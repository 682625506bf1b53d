"""Reads, writes and indexes variables, arrays and their parts."""

from __future__ import annotations

from typing import Any, Final

from gloam.core import ops
from gloam.core.constants import Constant, i32, u32
from gloam.core.types import (
    ATOMICS,
    I32,
    STORAGE,
    U32,
    VOID,
    WORKGROUP,
    WRITE,
    Array,
    Atomic,
    Scalar,
    Shaped,
    Struct,
    Type,
    Value,
    Vector,
    vector,
)
from gloam.front.python.body import Body
from gloam.front.python.captures import ABSENT, in_python, read_item
from gloam.front.python.conversions import adopt, as_array, coerce, concrete, convert, listed, unpacked
from gloam.front.python.faults import OWN_METHODS, Fault, RetryCall, RetryKernel, replaced_object, unsupported
from gloam.front.python.interning import array_type
from gloam.front.python.markers import NO_TYPES, Marker, Shared, Tuple, Types, is_numpy, objects_in, outside_buffers
from gloam.front.python.meanings import Reference, Swizzle, Variable, View, describe, is_record, is_static, leaves
from gloam.front.python.sharing import Spot, may_overlap, spot_of
from gloam.front.python.signs import UNKNOWN, natural, sign_of
from gloam.ir.flow import Local, place_of
from gloam.ir.module import COMPUTE, Global, Parameter

LANE_NAMES: Final = ("xyzw", "rgba")


def whole(variable: Global) -> Reference:
    return Reference(place_of(variable), variable.store_type, variable)


def capture(body: Body, value: object, name: str) -> object:
    """The meaning of an object that a name or an attribute of the running program has."""
    return workgroup_memory(body, value, name, value.type) if isinstance(value, Shared) else adopt(body, value)


def workgroup_memory(body: Body, key: object, name: str, type: Type) -> Reference:
    unit = body.unit
    if unit.stage not in (COMPUTE, ""):
        raise Fault("stage", "only compute shaders have workgroup memory")
    span, type = body.builder.span, outside_buffers(type)
    return whole(unit.variable(key, name, WORKGROUP, with_atomics(type) if span in unit.hints.atomic else type, span))


def with_atomics(type: Type) -> Type:
    if isinstance(type, Array):
        return array_type(with_atomics(type.element), type.count)
    return ATOMICS.get(type, type)


def load(body: Body, meaning: object) -> object:
    """Reads what is small enough to be a value. An array stays where it is, as it would in Python."""
    if isinstance(meaning, Swizzle):
        return swizzled(body, concrete(body, load(body, meaning.vector)), meaning.lanes)
    if not isinstance(meaning, Reference):
        return meaning
    builder, type, owner = body.builder, meaning.type, meaning.owner
    if isinstance(owner, Variable):
        owner.unread_change = 0
        if owner.name not in body.updated or not meaning.place.indices:
            owner.last_use = body.unit.hints.steps
    if isinstance(type, Atomic):
        return builder.emit(ops.ATOMIC_LOAD, type.element, [builder.pointer_to(meaning.place)])
    if isinstance(type, Array) or not type.is_constructible:
        return meaning
    value = body.read(meaning)
    if isinstance(owner, Variable):
        owner.last_read = value
    return unpacked(body, value)


def store(body: Body, target: object, meaning: object) -> None:
    """Assigns to an element or a member."""
    builder = body.builder
    if isinstance(target, Swizzle):
        scalar = target.vector.type.element
        if len(set(target.lanes)) < len(target.lanes):
            raise Fault("not-assignable", "a component cannot be assigned twice at once")
        value = coerce(body, meaning, vector(scalar, len(target.lanes)))
        for position, lane in enumerate(target.lanes):
            store(body, target.vector.at(u32(lane), scalar), builder.extract(value, position))
        return
    if not isinstance(target, Reference):
        instead = "to change a global array, pass it to the kernel as a `gl.Array`"
        if isinstance(target, (View, Value)):
            is_view = isinstance(target, View)
            instead = (
                "assign its elements one by one"
                if is_view
                else f"assign to the original, by an index or under an `if`, or {instead}"
            )
        raise Fault("not-assignable", "only a variable, an array or a part of one can be assigned", instead)
    if isinstance(target.type, Atomic):
        operands = [pointer_to(body, target, True), coerce(body, meaning, target.type.element)]
        builder.append(ops.ATOMIC_STORE, VOID, operands)
        return
    value, owner = coerce(body, meaning, target.type), target.owner
    note_change(body, target, True)
    if objects_in(target.type):
        body.sharing.note_assignment(spot_of(target), target.type, meaning)
        note_replaced(body, spot_of(target), meaning)
    if isinstance(owner, Variable):
        owner.is_rounded |= body.has_literals(meaning)
        body.write(owner, target.place, value)
    else:
        builder.write(target.place, value)


def note_replaced(body: Body, spot: Spot, stored: object) -> None:
    """In Python, what stands for the object that was there would keep it. Here it would see the new one."""
    if isinstance(spot[0], Parameter):
        body.sharing.replaced.add((spot[0], tuple([each if isinstance(each, int) else None for each in spot[1]])))
    if _lies_in(body.waiting, spot):
        raise replaced_object("what this statement has already picked out")
    if _lies_in(body.closure, spot):
        raise replaced_object("a name from the function around this one")
    for loop in body.loops:
        if loop.node not in body.hints.detached and _lies_in(loop.run, spot):
            body.hints.detached.add(loop.node)
            body.has_new_hints = True
    for name, bound in body.placed.items():
        if body.names[name] is bound and bound.meaning is not stored and _lies_in(bound.meaning, spot):
            bound.is_overwritten = True
            around = [*body.builder.outer_blocks, body.builder.block]
            within = around[around.index(bound.block) + 1 :] if bound.block in around else []
            if any(loop.block in within and loop.block in bound.used_in for loop in body.loops):  # In the next pass.
                body.stop_aliasing(name)
                raise replaced_object(f"`{name}`")


def _lies_in(meaning: object, spot: Spot) -> bool:
    """A part of a buffer or of workgroup memory is a view, as in numpy, and does see what is stored there."""
    places = [each for each in leaves(meaning) if isinstance(each, Reference) and not isinstance(each.owner, Global)]
    return any(len(each.place.indices) >= len(spot[1]) and may_overlap(spot_of(each), spot) for each in places)


def note_change(body: Body, target: Reference, is_replaced: bool, within: Types = NO_TYPES) -> None:
    """The target is given a new value, or else its address is passed to what changes it, or these objects `within`."""
    owner, parts = target.owner, NO_TYPES if is_replaced else objects_in(target.type)
    body.sharing.note_change(body.builder.block, body.builder.span, target, parts & within or parts)
    for loop in body.loops:
        if target.place.root in loop.roots and loop.element not in body.hints.is_alias:
            body.hints.is_alias[loop.element] = True
            body.has_new_hints = True
    if isinstance(owner, Global):
        if not owner.access & WRITE:
            instead = "change a copy in a variable of another name, or pass a `gl.Array`"
            raise Fault("not-assignable", f"`{owner.name}` is {owner.space.name} memory, which is read-only", instead)
        body.unit.written.add(owner)
    elif isinstance(owner, Variable):
        if owner.is_parameter and isinstance(owner.type, (Struct, Array)):
            body.definition.changed.add(owner.name)
            raise RetryCall()
        if owner.is_borrowed and isinstance(owner.type, (Struct, Array)):
            what = f"both change the caller's `{owner.name}` and assign that name anew"
            raise unsupported(what, "give the new value a name of its own")
        if is_replaced:
            note_unread(body, owner)


def note_unread(body: Body, variable: Variable) -> None:
    """A change to a copy is lost unless it is read, later or in the next pass of a loop."""
    loops = body.loops
    if variable.is_copy and (not loops or variable in loops[-1].born or variable.last_use < loops[0].start):
        variable.unread_change = body.builder.span


def pointer_to(body: Body, reference: Reference, is_written: bool) -> Value:
    owner = reference.owner
    if is_written:
        note_change(body, reference, False)
    if isinstance(owner, Variable):
        owner.unread_change = 0
        if is_written:
            owner.last_use = body.unit.hints.steps
        if isinstance(reference.place.root, Local):
            body.move_to_memory(owner.name)
            return body.builder.variable(body.builder.read(reference.place))
    return body.builder.pointer_to(reference.place)


def atomic_pointer(body: Body, target: object, name: str) -> Value:
    """An array of plain integers becomes one of atomics when an atomic function is first used on it."""
    if isinstance(target, Reference) and isinstance(target.type, Atomic):
        return pointer_to(body, target, True)
    owner = target.owner if isinstance(target, Reference) else None
    if not isinstance(target, Reference) or not isinstance(owner, Global) or owner.space not in (STORAGE, WORKGROUP):
        message = f"`{name}` needs an element of a `gl.Array` or of `gl.shared` memory, not {describe(target)}"
        raise Fault("type-mismatch", message, f"write it as `gl.{name}(counts[i], ...)`")
    if target.type not in ATOMICS:
        raise Fault("type-mismatch", f"`{name}` needs an i32 or a u32, not {target.type.name}")
    if with_atomics(owner.store_type) is owner.store_type or owner.span in body.unit.hints.atomic:
        message = f"`{name}` needs a member that is declared atomic"
        raise Fault("type-mismatch", message, f"declare it as `gl.Atomic[gl.{target.type.name}]`")
    body.unit.hints.atomic.add(owner.span)
    raise RetryKernel()


def length_of(body: Body, meaning: object) -> object:
    """A literal, if it is known at compile time."""
    builder = body.builder
    if isinstance(meaning, View):
        return axis_length(body, meaning, 0)
    if isinstance(meaning, (Value, Reference)):
        type = meaning.type
        if isinstance(type, (Array, Shaped, Tuple)) and type.count:
            return type.count
        if isinstance(meaning, Reference) and isinstance(type, Array):
            count = builder.emit(ops.ARRAY_LENGTH, U32, [builder.pointer_to(meaning.place)])
            return natural(body, convert(body, count, I32))
    elif isinstance(meaning, (tuple, list)) or is_static(meaning):
        return body.unit.captures.compute(len, [meaning])
    raise Fault("type-mismatch", f"{describe(meaning)} has no length")


def axis_length(body: Body, view: View, axis: int) -> Value:
    builder = body.builder
    return natural(body, builder.load(builder.access(view.shape, [u32(view.axis + axis)])))


def shape_of(body: Body, array: View | Reference | Value) -> tuple[object, ...]:
    if isinstance(array, View):
        return tuple([axis_length(body, array, axis) for axis in range(array.rank)])
    lengths, type = [length_of(body, array)], array.type.element
    while isinstance(type, Array):
        lengths.append(type.count)
        type = type.element
    return tuple(lengths)


def subscript(body: Body, base: object, index: object) -> object:
    if isinstance(base, Swizzle):
        base = load(body, base)
    if isinstance(index, Constant) and index.type.is_integer and not index.type.count:
        index = index.integer
    if not isinstance(base, (Value, Reference, View)) and is_static(index):
        return _static_item(body, base, index)
    if isinstance(index, tuple):
        for each in index:
            base = subscript(body, base, each)
        return base
    if isinstance(index, slice):
        raise unsupported("slice an array or a vector", "use a loop, `list(a)` for a copy, or `v.xyz`")
    if isinstance(base, View):
        return _within_view(body, base, index)
    original = base
    if isinstance(base, (tuple, list, range)):
        base = as_array(body, listed(body, base))
    elif is_numpy(base):
        base = concrete(body, base)
    if not isinstance(base, (Value, Reference)) or not isinstance(base.type, (Array, Shaped, Tuple)):
        instead = OWN_METHODS if is_record(base) else ""
        raise Fault("type-mismatch", f"{describe(base)} cannot be indexed by {describe(index)}", instead)
    if isinstance(base.type, Tuple):
        return subscript(body, unpacked(body, concrete(body, base)), index)
    position = _position(body, index, base)
    if isinstance(base, Reference):
        return base.at(position, base.type.element)
    item = body.unit.captures.derive([original], body.builder.index(base, position))
    return unpacked(body, body.pass_literals(base, item))


def _static_item(body: Body, base: Any, index: object) -> object:
    if isinstance(base, (tuple, list, dict, str, range, Marker)) or is_numpy(base):
        return adopt(body, in_python(lambda: base[index], []))  # What can change in these was captured with them.
    found = in_python(lambda: body.unit.captures.take(read_item, base, index), [])
    if found is ABSENT:
        raise Fault("constant-evaluation", f"{describe(base)} has no item {index!r}")
    return adopt(body, found)


def _within_view(body: Body, view: View, index: object) -> object:
    builder = body.builder
    offset = builder.term(_position(body, index, view)).convert(I32)
    if view.axis:
        offset = builder.term(view.position) * builder.term(axis_length(body, view, 0)) + offset
    if view.rank > 1:
        return View(view.elements, view.shape, view.axis + 1, offset.value)
    return whole(view.elements).at(offset.value, view.elements.store_type.element)


def _position(body: Body, index: object, base: object) -> Value:
    """An index that counts from the start."""
    builder = body.builder
    if isinstance(index, int):
        count = length_of(body, base) if index < 0 or not isinstance(base, View) else None
        if isinstance(count, int):
            if not -count <= index < count:
                raise Fault("out-of-range", f"the index {index} is out of range for {describe(base)}")
            return i32(index % count)
        index = convert(body, index, I32)
    if not isinstance(index, Value) or not isinstance(index.type, Scalar) or index.type.is_float:
        is_float = isinstance(index, float) or (isinstance(index, Value) and index.type.is_float)
        instead = "use `//` to divide integers, or convert it with `int(...)`" if is_float else ""
        raise Fault("type-mismatch", f"an index must be an integer, not {describe(index)}", instead)
    position = builder.term(index if index.type is U32 else convert(body, index, I32))
    if sign_of(body, index) != UNKNOWN:
        return position.value
    from_end = position + builder.term(convert(body, length_of(body, base), I32))
    return position.apply(ops.LESS, 0).choose(from_end, position).value


def component(body: Body, base: Value | Reference, name: str) -> object:
    """A member of a struct or components of a vector, or None if there are none of this name."""
    type = base.type
    if isinstance(type, Struct) and name in type.indices:
        lanes = [type.indices[name]]
    elif isinstance(type, Vector):
        letters = LANE_NAMES[name[0] in LANE_NAMES[1]][: type.count]
        lanes = [letters.find(letter) for letter in name]
        if len(lanes) > 4 or min(lanes) < 0:
            return None
    else:
        return None
    if isinstance(base, Value):
        if len(lanes) > 1:
            return swizzled(body, base, lanes)
        return unpacked(body, body.unit.captures.derive([base], body.builder.extract(base, lanes[0])))
    return Swizzle(base, lanes) if len(lanes) > 1 else base.at(u32(lanes[0]), type.part(lanes[0]))


def swizzled(body: Body, value: Value, lanes: list[int]) -> Value:
    return body.builder.emit(ops.SWIZZLE, vector(value.type.scalar, len(lanes)), [value], ops.pack_lanes(lanes))
