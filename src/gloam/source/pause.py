"""Sets the interpreter up for a compile, and puts it back when the last thread's compile ends.

A compile makes many objects and frees few, so the garbage collector would double its time for nothing. Uncompiled, it
also recurses as deeply as the limits on nesting allow, which is past Python's default.
"""

import gc
import sys
from typing import Final

from librt.threading import Lock

RECURSION_LIMIT: Final = 20_000


class Pause:
    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._was_collecting = False
        self._recursion_limit = 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._was_collecting, self._recursion_limit = gc.isenabled(), sys.getrecursionlimit()
                gc.disable()
                sys.setrecursionlimit(max(self._recursion_limit, RECURSION_LIMIT))

    def __exit__(self, type: object, exception: object, traceback: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                sys.setrecursionlimit(self._recursion_limit)
                if self._was_collecting:
                    gc.enable()


compiling = Pause()
