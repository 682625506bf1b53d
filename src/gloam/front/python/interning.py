"""Interns arrays and tuples for all Python shaders, for as long as something uses them.

A struct or an annotation is made before any kernel that uses it is compiled, so no one compile can own these types.
"""

from __future__ import annotations

from threading import Lock
from typing import Final
from weakref import WeakValueDictionary

from gloam.core.layout import STD430
from gloam.core.types import Array, Type, TypeStore, Value

# A compiled class takes no weak references. So each type holds a set of itself alone, its anchor, which does.
Anchor = frozenset[Type]
_anchors: Final[WeakValueDictionary[tuple[object, ...], Anchor]] = WeakValueDictionary()
_lock: Final = Lock()


def known(key: tuple[object, ...]) -> Type | None:
    """A key has the ids of types, since the types themselves would be kept alive by it."""
    anchor = _anchors.get(key)
    return None if anchor is None else next(iter(anchor))


def interned(key: tuple[object, ...], anchor: Anchor) -> Type:
    with _lock:
        return next(iter(_anchors.setdefault(key, anchor)))


class AnchoredArray(Array):
    def __init__(self, element: Type, count: int, stride: int) -> None:
        super().__init__(element, count, None, stride)
        self.anchor: Anchor = frozenset([self])


def array_type(element: Type, count: int = 0, stride: int = 0) -> Array:
    stride = stride or STD430.array_stride(element.size, element.alignment)
    key = "array", element.id, count, stride
    found = known(key) or interned(key, AnchoredArray(element, count, stride).anchor)
    assert isinstance(found, Array)
    return found


class PythonTypes(TypeStore):
    """The types of one compile, whose arrays are those of every other."""

    def array(self, element: Type, count: int = 0, length: Value | None = None, stride: int = 0) -> Array:
        if length is not None:
            return super().array(element, count, length, stride)
        found = array_type(element, count, stride)
        return self.arrays.setdefault((element, count, None, found.stride), found)
