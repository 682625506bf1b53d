"""Shares the work on many files among the cores.

It forks, because starting a pool of processes takes about as long as checking a thousand shaders. The files are cut
into batches, whose numbers wait in a pipe as a byte each, and a process takes the next whenever it is free.
"""

import gc
import os
from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar

Finding = TypeVar("Finding")
FILES_PER_PROCESS = 32
BATCHES = 256


def findings_in(paths: list[str], examine: Callable[[str], list[Finding]]) -> list[Finding]:
    """All that `examine` finds, in the order of the paths."""

    def in_turn(batch: list[str]) -> list[Finding]:
        return [finding for path in batch for finding in examine(path)]

    def take_batches() -> dict[int, list[Finding]]:
        numbers = (byte[0] for byte in iter(lambda: queue.read(1), b""))
        return {number: found for number in numbers if (found := in_turn(paths[number * size : (number + 1) * size]))}

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    count, size = min(cores, len(paths) // FILES_PER_PROCESS), -(-len(paths) // BATCHES)
    if count < 2 or "-" in paths:
        return in_turn(paths)
    gc.freeze()  # A collection would make each process copy every page that they share.
    reading, writing = os.pipe()
    os.write(writing, bytes(range(BATCHES)))
    os.close(writing)
    with open(reading, "rb", buffering=0) as queue:
        children = [_fork(take_batches) for _ in range(count - 1)]
        shares = [take_batches(), *[_join(*child) for child in children]]
    if None in shares:  # Whatever stopped a child is met again here, where it can be reported.
        return in_turn(paths)
    by_batch = {number: found for share in shares if share for number, found in share.items()}
    return [finding for number in sorted(by_batch) for finding in by_batch[number]]


def _fork(job: Callable[[], object]) -> tuple[int, BinaryIO]:
    """Importing pickle costs as much as ten files, so an empty result is sent as nothing."""
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, open(reading, "rb")
    status = 1
    try:
        if result := job():
            import pickle

            with open(writing, "wb") as pipe:
                pickle.dump(result, pipe)
        status = 0
    finally:
        os._exit(status)


def _join(child: int, pipe: BinaryIO) -> dict[int, list[Any]] | None:
    """The child's result, unless it failed."""
    with pipe:
        data = pipe.read()
    if os.waitpid(child, 0)[1]:
        return None
    if not data:
        return {}
    import pickle

    return dict(pickle.loads(data))
