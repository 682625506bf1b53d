"""The order of a module's declarations. Chains of them can be long, so nothing here recurses."""

from gloam.front.wgsl.checker import Checker
from gloam.front.wgsl.tree import Declaration, Function, Name


def in_dependency_order(checker: Checker, roots: list[Declaration]) -> list[Declaration]:
    """The roots and all that they need, each after what it needs. Cycles are reported."""
    order: list[Declaration] = []
    finished: dict[Declaration, bool] = {}
    waiting: list[Declaration] = []  # On the way to the current one, each with the position of its next use.
    positions: list[int] = []
    for root in roots:
        if root in finished:
            continue
        current, position = root, 0
        finished[root] = False
        while True:
            if position == len(current.uses):
                finished[current] = True
                order.append(current)
                if not waiting:
                    break
                current, position = waiting.pop(), positions.pop()
                continue
            needed = current.uses[position].declaration
            position += 1
            if needed is None:
                continue
            is_finished = finished.get(needed)
            if is_finished is None:
                waiting.append(current)
                positions.append(position)
                current, position = needed, 0
                finished[needed] = False
            elif not is_finished:
                path = [*waiting, current]
                _report_cycle(checker, path[path.index(needed) :], current.uses[position - 1])
    return order


def _report_cycle(checker: Checker, cycle: list[Declaration], use: Name) -> None:
    names = [f"`{declaration.name}`" for declaration in cycle + cycle[:1]]
    label = " -> ".join(names if len(names) < 8 else names[:3] + ["..."] + names[-3:])
    fault = (
        "calls itself, and WGSL has no recursion" if isinstance(cycle[0], Function) else "is defined in terms of itself"
    )
    checker.error(use, "cycle", f"{names[0]} {fault}", label if len(cycle) > 1 else "")
