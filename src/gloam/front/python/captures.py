"""Remembers what a compile read from the running program, so that a kernel can tell when it has gone stale."""

from array import array
from collections import deque
from collections.abc import Callable
from functools import partial
from numbers import Number
from operator import index
from types import BuiltinFunctionType, GenericAlias, MethodType
from typing import Any, Final

from gloam.core.types import Value
from gloam.front.python.faults import Fault
from gloam.front.python.markers import Typed, is_numpy, objects_in, record_of
from gloam.front.python.meanings import size_of
from gloam.source.limits import MAX_PYTHON_BITS, MAX_PYTHON_STEPS

ABSENT: Final = object()
MAX_DEPTH: Final = 32  # Of containers. What lies deeper is too deep to be a constant of a shader.

# What Python computes from their objects follows from the state that is captured with them.
PLAIN_PACKAGES: Final = ("builtins", "numpy", "gloam")

Reader = Callable[[Any, Any], object]


def read_name(names: Any, name: Any) -> object:
    return names.get(name, ABSENT)


def read_attribute(owner: Any, name: Any) -> object:
    try:
        return getattr(owner, name)
    except (AttributeError, ValueError):  # An empty cell raises the second.
        return ABSENT


def read_item(owner: Any, key: Any) -> object:
    try:
        return owner[key]
    except LookupError:
        return ABSENT


def in_python(function: Callable[..., object], arguments: Any) -> object:
    """Computes at compile time."""
    try:
        result = function(*arguments)
    except Fault:
        raise
    except Exception as error:
        raise Fault("constant-evaluation", f"{type(error).__name__}: {error}") from None
    if isinstance(result, complex):
        raise Fault("constant-evaluation", f"the result, {result}, is not a real number")
    if isinstance(result, int):
        check_bits(result.bit_length())
    return result


def check_bits(count: int) -> None:
    if count > MAX_PYTHON_BITS:
        raise Fault("limit", f"an integer constant can have at most {MAX_PYTHON_BITS} bits")


class Capture:
    def __init__(self, read: Reader, owner: object, key: object, value: object) -> None:
        self.read = read
        self.owner = owner
        self.key = key
        self.state = _state(value, 0)


class Captures:
    def __init__(self) -> None:
        self._captures: dict[tuple[int, object], Capture] = {}
        self._objects: dict[int, object] = {}  # By id: the program's lists, and values made of its lists and structs.

    def take(self, read: Reader, owner: object, key: object) -> object:
        value = read(owner, key)
        place = id(owner), key if isinstance(key, str) and read is not read_item else repr([key])
        if place not in self._captures:
            if isinstance(value, (tuple, list)) and size_of(value) > MAX_PYTHON_STEPS:
                message = f"a captured list can have at most {MAX_PYTHON_STEPS} items in all, and cannot hold itself"
                raise Fault("limit", message, "pass it to the kernel as a `gl.Array`")
            self._captures[place] = Capture(read, owner, key, value)
            self._mark_containers(value, 0)
        return value

    def _mark_containers(self, value: object, depth: int) -> None:
        if isinstance(value, (tuple, list, dict)) and depth < MAX_DEPTH and id(value) not in self._objects:
            self._objects[id(value)] = value
            for part in value.values() if isinstance(value, dict) else value:
                self._mark_containers(part, depth + 1)

    def compute(self, function: Callable[..., object], arguments: list[Any]) -> object:
        """An object of the user's can give another text, length or sum next time, so what it gives is captured."""
        result = in_python(function, arguments)
        if not _is_plain(arguments, 0):
            place = id(function), tuple([id(each) for each in arguments])
            self._captures.setdefault(place, Capture(in_python, function, arguments, result))
        return result

    def holds(self, meaning: object) -> bool:
        """Whether a list or a struct was read from the program, as every numpy array was, and is not a copy."""
        return id(meaning) in self._objects or is_numpy(meaning)

    def mark(self, value: Value, is_held: bool) -> Value:
        if is_held:
            self._objects[id(value)] = value
        else:
            self._objects.pop(id(value), None)
        return value

    def derive(self, sources: list[object], value: Value) -> Value:
        """`value` is one of these, or a part of one."""
        return self.mark(value, True) if objects_in(value.type) and any(map(self.holds, sources)) else value

    def are_current(self) -> bool:
        try:
            return all(_state(each.read(each.owner, each.key), 0) == each.state for each in self._captures.values())
        except Fault:
            return False


def _is_plain(value: object, depth: int) -> bool:
    if isinstance(value, (tuple, list, set, frozenset, dict)):
        parts = list(value.items()) if isinstance(value, dict) else value
        if depth < MAX_DEPTH and not all(_is_plain(part, depth + 1) for part in parts):
            return False
    return isinstance(value, (int, float, Number)) or type(value).__module__.partition(".")[0] in PLAIN_PACKAGES


def _state(value: Any, depth: int) -> object:
    """What compares equal for as long as a value means the same to a shader."""
    if isinstance(value, (int, float, str, range)):
        return type(value), repr(value)  # As numbers, 1 would equal 1.0, and 0.0 would equal -0.0.
    if depth < MAX_DEPTH:
        if isinstance(value, (tuple, list, set, frozenset, deque, array, bytearray)):
            return type(value), [_state(part, depth + 1) for part in value]
        if isinstance(value, dict):
            return _state(list(value.items()), depth + 1)
        if isinstance(value, Typed):
            return value.type, _state(value.parts, depth + 1)
        record = record_of(type(value))
        if record is not None:
            return type(value), [_state(getattr(value, name), depth + 1) for name in record.indices]
        if isinstance(value, partial):
            return value, _state([value.args, value.keywords], depth + 1)
        if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, dict):
            return value, _state(value.__self__, depth + 1)
    if is_numpy(value):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, (MethodType, BuiltinFunctionType, GenericAlias)):
        return [value]  # These are made anew each time that they are read.
    return id(value), value, _as_index(value) if hasattr(type(value), "__index__") else None


def _as_index(value: Any) -> object:
    try:
        return index(value)
    except Exception:  # As a tensor of many numbers does.
        return None
