"""Shares the work on many files among the cores.

It forks, because starting a pool of processes takes about as long as checking a thousand shaders.
"""

import os
from collections.abc import Callable
from typing import BinaryIO, TypeVar

Result = TypeVar("Result")
FILES_PER_PROCESS = 32


def map_files(work: Callable[[str], Result], paths: list[str]) -> list[Result]:
    """`work` on each path, with the results in order."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    count = min(cores, len(paths) // FILES_PER_PROCESS)
    if count < 2 or "-" in paths:
        return [work(path) for path in paths]
    import pickle

    results = {paths[0]: work(paths[0])}  # This imports the front end once for all.
    by_size = sorted(paths[1:], key=lambda path: -os.path.getsize(path) if os.path.isfile(path) else 0)
    shares = [by_size[index :: 2 * count] + by_size[2 * count - 1 - index :: 2 * count] for index in range(count)]
    children = [_fork(lambda share=share: pickle.dumps({path: work(path) for path in share})) for share in shares[1:]]
    results.update({path: work(path) for path in shares[0]})
    for child, pipe in children:
        with pipe:
            data = pipe.read()
        if os.waitpid(child, 0)[1] == 0:
            results.update(pickle.loads(data))
    # Whatever stopped a child is met again here, where it can be reported.
    return [results[path] if path in results else work(path) for path in paths]


def _fork(job: Callable[..., bytes]) -> tuple[int, BinaryIO]:
    reading, writing = os.pipe()
    child = os.fork()
    if child:
        os.close(writing)
        return child, open(reading, "rb")
    status = 1
    try:
        with open(writing, "wb") as pipe:
            pipe.write(job())
        status = 0
    finally:
        os._exit(status)
