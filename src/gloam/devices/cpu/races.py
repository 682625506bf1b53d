"""Finds data races: two invocations reach one place, at least one writes, and no barrier stands between them.

Only a barrier orders invocations, and only those of one workgroup. Each workgroup counts its barriers, so two accesses
are ordered exactly if they come from one invocation, or from one workgroup at different counts.
"""

from typing import NamedTuple

import numpy as np

from gloam.devices.cpu.lanes import Array

READ, WRITE, ATOMIC = "read", "written", "changed atomically"
CONFLICTS = {READ: (WRITE, ATOMIC), WRITE: (WRITE, READ, ATOMIC), ATOMIC: (WRITE, READ)}

# An invocation is counted from 1 across the dispatch, so that zeros mean that nobody has been here.
VISIT = np.dtype([("invocation", np.uint32), ("workgroup", np.uint32), ("barriers", np.uint32), ("site", np.uint32)])


class Race(NamedTuple):
    """Of the visits that were checked, those at `positions` race with `others`, which are of the kind `kind`."""

    kind: str
    positions: Array
    others: Array


class _Ledger:
    """Two visits of one kind to each cell, which are enough to tell whether a later visit races with any.

    `latest` has the last. `rival` has one from another workgroup if there was any, and otherwise the last from another
    invocation.
    """

    def __init__(self, size: int) -> None:
        self.latest = np.zeros(size, VISIT)
        self.rival = np.zeros(size, VISIT)

    def note(self, cells: Array, visits: Array) -> None:
        """The visits are in the order of their invocations, so the first and last to a cell stand for them all."""
        is_shared = len(cells) > 1 and not (cells[1:] > cells[:-1]).all()
        for order in [slice(None, None, -1), slice(None)] if is_shared else [slice(None)]:
            before = self.latest.take(cells)
            self.latest.put(cells[order], visits[order])
            now, rival = self.latest.take(cells), self.rival.take(cells)
            is_abroad = (rival["invocation"] != 0) & (rival["workgroup"] != now["workgroup"])
            is_other = (before["invocation"] != 0) & (before["invocation"] != now["invocation"])
            moved = is_other & (~is_abroad | (before["workgroup"] != now["workgroup"]))
            self.rival.put(cells[moved], before[moved])


class History:
    """What has been done to the cells of one memory or texture."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.ledgers: dict[str, _Ledger] = {}

    def visit(self, kind: str, cells: Array, visits: Array) -> list[Race]:
        if kind not in self.ledgers:
            self.ledgers[kind] = _Ledger(self.size)
        self.ledgers[kind].note(cells, visits)
        races = []
        for other_kind in CONFLICTS[kind]:
            ledger = self.ledgers.get(other_kind)
            for kept in () if ledger is None else (ledger.latest, ledger.rival):
                others = kept.take(cells)
                unordered = (others["workgroup"] != visits["workgroup"]) | (others["barriers"] == visits["barriers"])
                racing = unordered & (others["invocation"] != 0) & (others["invocation"] != visits["invocation"])
                if racing.any():
                    races.append(Race(other_kind, np.flatnonzero(racing), others[racing]))
        return races
