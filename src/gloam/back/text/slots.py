"""Gives each resource its place in the target: the one in the binding map, or else a default."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from gloam.source.report import Reporter

ANY: Final = -1
EVERY_ENTRY: Final = -1
GROUPED: Final = ("binding", "argument", "b", "s", "t", "u")  # The other kinds of slot have only an index.
# By the name of a resource: its group, or None to keep the default, and its index.
BindingMap = Mapping[str, tuple[int | None, int]]


class Slot(NamedTuple):
    """Where the host binds what the output calls `name`. A texture that is combined with a `sampler` names it."""

    kind: str
    group: int
    index: int  # type: ignore[assignment]  # It hides `tuple.index`, which means nothing here.
    name: str
    sampler: str | None = None


class Resource:
    """A wish for a slot. `key` is the source's name, and `users` has a bit for each entry point that uses it."""

    def __init__(self, key: str, name: str, kind: str, group: int, index: int, users: int, span: int) -> None:
        self.key = key
        self.name = name
        self.kind = kind
        self.group = group
        self.index = index
        self.users = users
        self.span = span
        self.sampler: str | None = None

    def follow(self, binding_map: BindingMap) -> None:
        if self.key in binding_map:
            group, self.index = binding_map[self.key]
            self.group = self.group if group is None or self.kind not in GROUPED else group


def assign_slots(
    resources: list[Resource], binding_map: BindingMap, limits: dict[str, int], reporter: Reporter
) -> dict[str, Slot]:
    """Those whose index is ANY take the lowest that is free. `limits` has how many there are of some kinds."""
    users: dict[tuple[str, int, int], list[Resource]] = {}
    for resource in resources:
        resource.follow(binding_map)
        if resource.index != ANY:
            others = users.setdefault((resource.kind, resource.group, resource.index), [])
            for other in others:
                if other.users & resource.users:
                    message = f"`{resource.key}` and `{other.key}` would both be bound at {_place(resource)}"
                    reporter.stop(resource.span, "binding", message)
            others.append(resource)
    next_free: dict[tuple[str, int], int] = {}
    for resource in resources:
        kind, limit = resource.kind, limits.get(resource.kind)
        if resource.index == ANY:
            index = next_free.get((kind, resource.group), 0)
            while (kind, resource.group, index) in users:
                index += 1
            next_free[kind, resource.group] = index
            resource.index = index if limit is None or index < limit else _shared_index(resource, users, limit)
            users.setdefault((kind, resource.group, resource.index), []).append(resource)
        if limit is not None and resource.index >= limit:
            reporter.stop(resource.span, "binding", f"`{resource.key}` needs a {kind} slot, and there are only {limit}")
    return {each.key: Slot(each.kind, each.group, each.index, each.name, each.sampler) for each in resources}


def _shared_index(resource: Resource, users: dict[tuple[str, int, int], list[Resource]], limit: int) -> int:
    """When the slots run out, one that only other entry points use will do."""
    for index in range(limit):
        if not any(other.users & resource.users for other in users[resource.kind, resource.group, index]):
            return index
    return limit


def _place(resource: Resource) -> str:
    return f"{resource.kind} {resource.index}" + (f" of group {resource.group}" if resource.group else "")
