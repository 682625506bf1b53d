"""Remembers what a compile read from the running program, so that a kernel can tell when it has gone stale."""

from array import array
from collections import deque
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, GenericAlias, MethodType, ModuleType
from typing import Any, Final

from gloam.front.python.markers import Typed, is_numpy, record_of

ABSENT: Final = object()
MAX_DEPTH: Final = 32  # Of containers. What lies deeper is too deep to be a constant of a shader.

VALUE_METHODS: Final = (
    "__len__",
    "__bool__",
    "__contains__",
    "__float__",
    "__int__",
    "__index__",
    "__add__",
    "__mul__",
)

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


class Capture:
    def __init__(self, read: Reader, owner: object, key: object, value: object) -> None:
        self.read = read
        self.owner = owner
        self.key = key
        self.state = _state(value, 0)


class Captures:
    def __init__(self) -> None:
        self._captures: dict[tuple[int, str], Capture] = {}

    def take(self, read: Reader, owner: object, key: object) -> object:
        value = read(owner, key)
        place = id(owner), key if isinstance(key, str) and read is not read_item else repr([key])
        if place not in self._captures:
            self._captures[place] = Capture(read, owner, key, value)
        return value

    def are_current(self) -> bool:
        for capture in self._captures.values():
            if _state(capture.read(capture.owner, capture.key), 0) != capture.state:
                return False
        return True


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
        if _acts_as_a_value(value):
            return id(value), value, _state(vars(value), depth + 1)
    if is_numpy(value):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, (MethodType, BuiltinFunctionType, GenericAlias)):
        return [value]  # These are made anew each time that they are read.
    return id(value), value


def _acts_as_a_value(value: object) -> bool:
    """Whether a shader can depend on an object in other ways than by its attributes and items."""
    is_instance = hasattr(value, "__dict__") and not callable(value) and not isinstance(value, ModuleType)
    return is_instance and not is_numpy(value) and any(hasattr(type(value), name) for name in VALUE_METHODS)
