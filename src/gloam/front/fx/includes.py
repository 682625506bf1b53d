"""Finds included files as Windows would: in any letter case, through backslashes, and with `..` taken as text."""

import os
import stat
import time
from functools import lru_cache
from typing import Final

from gloam.front.fx import HEADERS

CLOCK_GRAIN: Final = 3.0  # Seconds within which a folder could change again and keep its time.
READING: Final[int] = os.O_RDONLY | getattr(os, "O_BINARY", 0)
UTF16_MARKS: Final = (b"\xff\xfe", b"\xfe\xff")


class Found:
    """`identity` is the same for every path to one file."""

    def __init__(self, path: str, status: os.stat_result) -> None:
        self.path = path
        self.size = status.st_size
        self.identity = (status.st_dev, status.st_ino)

    def is_at(self, path: str) -> bool:
        other = file_at(path)
        return other is not None and other.identity == self.identity

    def read(self) -> bytes:
        """Without a file object, which would cost more than the reading."""
        descriptor = os.open(self.path, READING)
        try:
            return os.read(descriptor, self.size)
        finally:
            os.close(descriptor)


class Includes:
    def __init__(self, effect: str, folders: list[str]) -> None:
        self.folders = [_folder_of(effect), *folders]
        self.known: dict[str, Found | None] = {}

    def searched(self, includer: str) -> list[str]:
        """The user's folders, in order. Gloam's own headers come after them."""
        return list(dict.fromkeys([folder or "." for folder in [_folder_of(includer), *self.folders]]))

    def find(self, name: str, includer: str) -> Found | None:
        name = name.replace("\\", "/")
        for folder in [_folder_of(includer), *self.folders]:
            found = self._within(folder, name)
            if found is not None:
                return found
        # A pack that expects to be installed in a subfolder reaches up for the standard headers.
        return self._within(HEADERS, name.lstrip("./"))

    def _within(self, folder: str, name: str) -> Found | None:
        path = name if not folder or name.startswith("/") or name[1:2] == ":" else f"{folder}/{name}"
        if path not in self.known:
            plain = os.path.normpath(path)
            self.known[path] = file_at(plain) or file_at(_respelt(plain, name.count("/") + 1))
        return self.known[path]

    def names_near(self, includer: str) -> list[str]:
        return [name for folder in [*self.searched(includer), HEADERS] for name in _listing(folder).values()]


def _folder_of(path: str) -> str:
    end = max(path.rfind("/"), path.rfind(os.sep))
    return path[: max(end, 1)] if end >= 0 else ""


def _respelt(path: str, steps: int) -> str:
    """The path with its last `steps` names as their folders spell them, or "" if one is not there."""
    names = path.split(os.sep)
    for index in range(max(len(names) - steps, 0), len(names)):
        if names[index] not in ("", ".."):
            actual = _listing(os.sep.join(names[:index] + ["."])).get(names[index].lower())
            if actual is None:
                return ""
            names[index] = actual
    return os.sep.join(names)


def _listing(folder: str) -> dict[str, str]:
    """The names in a folder, by their lower case. Every effect of a pack asks for the same, so they are remembered."""
    try:
        status = os.stat(folder)
        now = time.time()
        is_settled = now - status.st_mtime > CLOCK_GRAIN
        return _listed(folder, status.st_dev, status.st_ino, status.st_mtime if is_settled else now)
    except (OSError, ValueError):
        return {}


@lru_cache(64)
def _listed(folder: str, device: int, inode: int, version: float) -> dict[str, str]:
    return {name.lower(): name for name in sorted(os.listdir(folder), reverse=True)}


def file_at(path: str) -> Found | None:
    try:
        status = os.stat(path) if path and os.access(path, os.F_OK) else None  # Asking is cheaper than failing.
    except (OSError, ValueError):
        return None
    return Found(path, status) if status is not None and stat.S_ISREG(status.st_mode) else None


def as_utf8(text: str | bytes) -> str | bytes:
    """Notepad saves what it calls Unicode as UTF-16, and old Mac editors end lines with a carriage return alone."""
    if isinstance(text, str):
        return text if "\n" in text else text.replace("\r", "\n")
    if text[:2] in UTF16_MARKS:
        return as_utf8(text.decode("utf-16", "replace"))
    return text if text.find(b"\n") >= 0 else text.replace(b"\r", b"\n")
