"""The graph that the uniformity analysis builds and searches.

A node is something that may or may not be uniform: a value, or control flow at some point. Its `sources` are what it
depends on. What must be uniform is not, if a non-uniform node can be reached from it.
"""

from __future__ import annotations

from gloam.front.wgsl import tree
from gloam.front.wgsl.tree import Declaration


class Node:
    """`at` is the syntax that it stands for, if any."""

    def __init__(self, at: tree.Node | None, sources: list[Node], is_non_uniform: bool = False) -> None:
        self.at = at
        self.sources = sources
        self.is_non_uniform = is_non_uniform
        self.visit = 0


def reach(start: Node, visit: int, found: list[Node]) -> None:
    """Appends what can be reached from `start` and is not yet marked with `visit`, and marks it."""
    if start.visit == visit:
        return
    start.visit = visit
    position = len(found)
    found.append(start)
    while position < len(found):
        for source in found[position].sources:
            if source.visit != visit:
                source.visit = visit
                found.append(source)
        position += 1


def paths_to_non_uniform(nodes: list[Node]) -> dict[Node, Node]:
    """For each of `nodes` that leads to a non-uniform one, the next step of the shortest way there."""
    users: dict[Node, list[Node]] = {}
    for node in nodes:
        for source in node.sources:
            users.setdefault(source, []).append(node)
    queue = [node for node in nodes if node.is_non_uniform]
    steps = {node: node for node in queue}
    for node in queue:
        for user in users.get(node, []):
            if user not in steps:
                steps[user] = node
                queue.append(user)
    return steps


class Meeting:
    """Where paths join. Each arrival looks only at the variables that changed since the last, to stay linear."""

    def __init__(self, seen: int, before: int) -> None:
        self.seen = seen
        self.before = before  # Variables declared from here on do not outlive the meeting.
        self.nodes: dict[Declaration, Node] = {}
        self.unchanged_somewhere: list[Declaration] = []
        self.arrivals = 0


class Variables:
    """The node that each variable holds at the current point of a walk."""

    def __init__(self) -> None:
        self.contents: dict[Declaration, Node] = {}  # Of variables, and of what pointer parameters point to.
        self.changes: list[Declaration] = []  # Every change to `contents`, undoing too.
        self.trail: list[tuple[Declaration, Node]] = []  # What to restore, to undo them.

    def change(self, variable: Declaration, node: Node) -> None:
        self.trail.append((variable, self.contents[variable]))
        self.changes.append(variable)
        self.contents[variable] = node

    def undo(self, mark: int) -> None:
        while len(self.trail) > mark:
            variable, node = self.trail.pop()
            self.changes.append(variable)
            self.contents[variable] = node

    def arrive(self, meeting: Meeting) -> None:
        for position in range(meeting.seen, len(self.changes)):
            variable = self.changes[position]
            if variable.start >= meeting.before:
                continue
            node = meeting.nodes.get(variable)
            if node is None:
                node = meeting.nodes[variable] = Node(None, [])
                if meeting.arrivals:
                    meeting.unchanged_somewhere.append(variable)
            if not node.sources or node.sources[-1] is not self.contents[variable]:
                node.sources.append(self.contents[variable])
        meeting.seen = len(self.changes)
        meeting.arrivals += 1

    def settle(self, meeting: Meeting) -> None:
        """Goes on from a meeting. Variables must be as they were when it was made."""
        for variable in meeting.unchanged_somewhere:
            meeting.nodes[variable].sources.append(self.contents[variable])
        for variable, node in meeting.nodes.items():
            self.change(variable, node)
