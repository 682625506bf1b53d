"""Finds included files as Windows would: in any letter case, through backslashes, and with `..` taken as text."""

import os
import stat
from typing import Final

from gloam.front.fx import HEADERS

UTF16_MARKS: Final = (b"\xff\xfe", b"\xfe\xff")


class Found:
    """`identity` is the same for every path to one file."""

    def __init__(self, path: str, status: os.stat_result) -> None:
        self.path = path
        self.size = status.st_size
        self.identity = (status.st_dev, status.st_ino)


class Includes:
    def __init__(self, effect: str, folders: list[str]) -> None:
        self.folders = [os.path.dirname(effect), *folders]
        self.listings: dict[str, dict[str, str]] = {}
        self.known: dict[str, Found | None] = {}

    def searched(self, includer: str) -> list[str]:
        """The user's folders, in order. Gloam's own headers come after them."""
        return list(dict.fromkeys([folder or "." for folder in [os.path.dirname(includer), *self.folders]]))

    def find(self, name: str, includer: str) -> Found | None:
        name = name.replace("\\", "/")
        for folder in [*self.searched(includer), HEADERS]:
            # A pack that expects to be installed in a subfolder reaches up for the standard headers.
            path = os.path.normpath(os.path.join(folder, name.lstrip("./") if folder is HEADERS else name))
            if path not in self.known:
                self.known[path] = file_at(path) or file_at(self._respelt(path, name.count("/") + 1))
            found = self.known[path]
            if found is not None:
                return found
        return None

    def names_near(self, includer: str) -> list[str]:
        return [name for folder in [*self.searched(includer), HEADERS] for name in self._listing(folder).values()]

    def _respelt(self, path: str, steps: int) -> str:
        """The path with its last `steps` names as their folders spell them, or "" if one is not there."""
        names: list[str] = []
        while len(names) < steps and os.path.basename(path) not in ("", ".."):
            path, name = os.path.split(path)
            names.append(name)
        for name in reversed(names):
            listing = self._listing(path or ".")
            actual = listing.get(name) or listing.get(name.lower())
            if actual is None:
                return ""
            path = os.path.join(path, actual)
        return path

    def _listing(self, folder: str) -> dict[str, str]:
        """The names in a folder, by their lower case."""
        if folder not in self.listings:
            try:
                names = os.listdir(folder)
            except (OSError, ValueError):
                names = []
            self.listings[folder] = {name.lower(): name for name in sorted(names, reverse=True)}
        return self.listings[folder]


def file_at(path: str) -> Found | None:
    try:
        status = os.stat(path) if path else None
    except (OSError, ValueError):
        return None
    return Found(path, status) if status is not None and stat.S_ISREG(status.st_mode) else None


def as_utf8(text: str | bytes) -> str | bytes:
    """Notepad saves what it calls Unicode as UTF-16."""
    return text.decode("utf-16", "replace") if isinstance(text, bytes) and text[:2] in UTF16_MARKS else text
