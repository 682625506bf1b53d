"""What one invocation holds, in the words of the source."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gloam.core.types import Matrix, Pointer, Struct, Type, Vector, vector
from gloam.devices.cpu.lanes import Tree, Wave, is_leaf
from gloam.devices.cpu.memory import Address
from gloam.devices.cpu.sampling import TextureCall
from gloam.source.report import did_you_mean

ITEMS_SHOWN = 16
_STEP = re.compile(r"\s*(?:\.\s*(?P<member>\w+)|\[\s*(?P<index>[^\[\]]+?)\s*\])")


class Unknown(Exception):
    """An expression names nothing. The message says why."""


class Named(NamedTuple):
    """Something that the source has a name for: a value, a handle, or the address of a variable."""

    type: Type
    value: Any


def name_of(address: Address, wave: Wave, lane: int) -> str:
    """Such as `particles[3].position`."""
    text, type = address.root.name, address.origin
    for index in address.path:
        position = index if isinstance(index, int) else int(wave.at(index, lane))
        text += f".{type.members[position].name}" if isinstance(type, Struct) else f"[{position}]"
        type = type.part(position)
    return f"`{text}`"


def name_of_texel(call: TextureCall, lane: int) -> str:
    place = ", ".join(str(call.wave.at(index, lane)) for index, _ in call.bounds())
    return f"texel ({place}) of `{call.step.values[0].name}`"


def spell(type: Type, value: Tree) -> str:
    """The value of one lane."""
    if is_leaf(type):
        return str(value).lower()
    return _composite(type, len(value), lambda index: spell(type.part(index), value[index]))


def _composite(type: Type, count: int, part: Callable[[int], str]) -> str:
    if isinstance(type, Struct):
        return f"{type.name}({', '.join(f'{each.name}: {part(index)}' for index, each in enumerate(type.members))})"
    shown = min(count, ITEMS_SHOWN >> min(type.depth - 1, 2))
    items = ", ".join([*map(part, range(shown)), *[f"... {count - shown:,} more"] * (count > shown)])
    return f"({items})" if isinstance(type, (Vector, Matrix)) else f"[{items}]"


class Inspector:
    """Reads what the names in `scope` hold for one lane."""

    def __init__(self, wave: Wave, lane: int, scope: Mapping[str, Named]) -> None:
        self.wave = wave
        self.lane = lane
        self.scope = scope

    def show(self, expression: str) -> str:
        """For a name with any members and indices after it. An index is a number or another such expression."""
        found = self._find(expression)
        return f"{expression}: {_pointee(found.type)} = {self._text(found)}"

    def _text(self, found: Named) -> str:
        type = _pointee(found.type)
        if is_leaf(type):
            return spell(type, self._scalar(found))
        if not isinstance(found.value, (Address, tuple)):
            return "..."
        return _composite(type, self._count(found), lambda index: self._text(self._part(found, index)))

    def _scalar(self, found: Named) -> Any:
        value = found.value
        return self.wave.at(value.root.load(self.wave, value) if isinstance(value, Address) else value, self.lane)

    def _count(self, found: Named) -> int:
        if not isinstance(found.value, Address):
            return found.type.count
        count = found.value.count
        return count if isinstance(count, int) else int(self.wave.at(count, self.lane))

    def _part(self, found: Named, index: int) -> Named:
        part = found.value.part(index) if isinstance(found.value, Address) else found.value[index]
        return Named(_pointee(found.type).part(index), part)

    def _find(self, expression: str) -> Named:
        name = re.match(r"\s*\*?((?:\w|::)*)", expression)
        assert name is not None
        if name[1] not in self.scope:
            raise Unknown(
                f"there is no `{name[1] or expression}` here; {did_you_mean(name[1], self.scope)}".rstrip("; ")
            )
        found, position = self.scope[name[1]], name.end()
        while position < len(expression.rstrip()):
            step = _STEP.match(expression, position)
            if step is None:
                raise Unknown("give a name with any members and indices after it, such as `points[i].x`")
            found = self._member(found, step["member"]) if step["member"] else self._element(found, step["index"])
            position = step.end()
        return found

    def _member(self, found: Named, name: str) -> Named:
        type = _pointee(found.type)
        if isinstance(type, Struct) and name in type.indices:
            return self._part(found, type.indices[name])
        for letters in ("xyzw", "rgba") if isinstance(type, Vector) and len(name) <= 4 else ():
            if set(name) <= set(letters[: type.count]):
                parts = [self._part(found, letters.index(letter)) for letter in name]
                values = tuple(part.value for part in parts)
                return parts[0] if len(parts) == 1 else Named(vector(type.scalar, len(parts)), values)
        raise Unknown(f"`{type}` has no member `{name}`")

    def _element(self, found: Named, index: str) -> Named:
        if isinstance(_pointee(found.type), Struct) or not self._count(found):
            raise Unknown(f"`{_pointee(found.type)}` has no elements")
        if re.fullmatch(r"-?[0-9]{1,18}", index):
            position = int(index)
        else:
            given = self._find(index)
            if not _pointee(given.type).is_integer or not is_leaf(_pointee(given.type)):
                raise Unknown(f"`{index}` is not an integer")
            position = int(self._scalar(given))
        if not 0 <= position < self._count(found):
            raise Unknown(f"index {position} is out of bounds: there are {self._count(found)} elements")
        return self._part(found, position)


def _pointee(type: Type) -> Type:
    return type.element if isinstance(type, Pointer) else type
