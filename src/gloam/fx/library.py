"""Finds effects and textures where packs put them. Names match in any letter case, as on Windows."""

import filecmp
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath

from gloam.front.fx.includes import Includes, as_utf8
from gloam.fx.notices import AnyPath
from gloam.source.diagnostic import Place, ShaderError, refusal
from gloam.source.report import did_you_mean

PACK_FOLDERS = ("shaders", "textures", "reshade-shaders")
HOW_TO_ADD = "give the folder of its pack with --shaders, or list that in GLOAM_FX_PATH"


class Shelf:
    """Folders of equal rank, so that a name which two of them hold is ambiguous."""

    def __init__(self, folders: Sequence[Path], is_deep: bool = True) -> None:
        self.folders = folders
        self.is_deep = is_deep

    @cached_property
    def files(self) -> dict[str, list[Path]]:
        """By their names in lower case. A file that links lead to twice is listed once."""
        found: dict[str, dict[str, Path]] = {}
        for path in self._walk():
            found.setdefault(path.name.casefold(), {}).setdefault(os.path.realpath(path), path)
        return {name: list(paths.values()) for name, paths in found.items()}

    def _walk(self) -> Iterator[Path]:
        seen = set()
        for root in self.folders:
            for folder, inner, names in os.walk(root, followlinks=True):
                is_new = os.path.realpath(folder) not in seen
                seen.add(os.path.realpath(folder))
                inner[:] = sorted(name for name in inner if is_new and self.is_deep and not name.startswith("."))
                yield from (Path(folder, name) for name in sorted(names))

    def named(self, name: str) -> list[Path]:
        """The files whose paths end as `name` does."""
        parts = tuple(part.casefold() for part in PureWindowsPath(name).parts if part != "..")
        candidates = self.files.get(parts[-1], []) if parts else []
        return [path for path in candidates if tuple(map(str.casefold, path.parts[-len(parts) :])) == parts]

    def ending_in(self, suffix: str) -> list[Path]:
        return [path for name, paths in self.files.items() if name.endswith(suffix) for path in paths]


class Library:
    """A search goes from the folder of a file to its pack, then to `roots`, and then to GLOAM_FX_PATH."""

    def __init__(self, start: Path, roots: Iterable[AnyPath]) -> None:
        given = [Path(root) for root in roots]
        for root in given:
            if not root.is_dir():
                raise refusal(root, "file", "this is not a folder, so it cannot be searched for effects")
        listed = [Path(each) for each in os.environ.get("GLOAM_FX_PATH", "").split(os.pathsep) if each]
        self.start = start
        self._known: dict[tuple[tuple[Path, ...], bool], Shelf] = {}
        self._shared = [self._shelf(folders) for folders in (given, listed) if folders]

    def _shelf(self, folders: Sequence[Path], is_deep: bool = True) -> Shelf:
        return self._known.setdefault((tuple(folders), is_deep), Shelf(folders, is_deep))

    def shelves(self, file: Path) -> list[Shelf]:
        """Those near a file, then those near the preset that led to it, then the rest."""
        near = [
            shelf
            for each in (file, self.start)
            for shelf in (self._shelf([each.parent], False), *map(self._shelf, _pack_folders(each)))
        ]
        return list(dict.fromkeys(near + self._shared))

    def effect(self, name: str, wanted_at: Place) -> Path:
        return self._only(name, self._search("effect", name, self.start, wanted_at), wanted_at)

    def texture(self, name: str, effect: Path) -> Path:
        found = self._search("texture", name, effect, Place(str(effect)))
        is_one_picture = all(filecmp.cmp(found[0], other, shallow=False) for other in found[1:])
        return found[0] if is_one_picture else self._only(name, found, Place(str(effect)))

    def effect_declaring(self, technique: str, likely: Iterable[str], wanted_at: Place) -> Path:
        """Older presets name a technique without its file. One with a name in `likely` is taken before others."""
        declaration = re.compile(rf"\btechnique\s+{re.escape(technique)}(?!\w)")
        shelves, preferred = self.shelves(self.start), set(likely)
        for shelf in shelves:
            if found := [path for path in shelf.ending_in(".fx") if declaration.search(contents(path))]:
                found = [path for path in found if path.name.casefold() in preferred] or found
                return self._only(technique, found, wanted_at)
        message = f"no effect has the technique `{technique}`"
        raise refusal(wanted_at, "missing-technique", message, HOW_TO_ADD, _searched(shelves))

    def _search(self, kind: str, name: str, asker: Path, wanted_at: Place) -> list[Path]:
        if beside := Includes(str(asker), []).find(name, str(asker)):
            return [Path(beside.path)]
        shelves = self.shelves(asker)
        for shelf in shelves:
            if found := shelf.named(name):
                return found
        names = [paths[0].name for shelf in shelves for paths in shelf.files.values()]
        advice = did_you_mean(name, [each for each in names if each[-3:].casefold() == name[-3:].casefold()])
        message = f"cannot find the {kind} `{name}`"
        raise refusal(wanted_at, f"missing-{kind}", message, advice or HOW_TO_ADD, _searched(shelves))

    @staticmethod
    def _only(name: str, found: list[Path], wanted_at: Place) -> Path:
        if len(found) > 1:
            advice = "search fewer packs, or put the one that you mean beside the file that asks for it"
            raise ambiguity(name, found, wanted_at, advice)
        return found[0]


def _pack_folders(file: Path) -> Iterator[list[Path]]:
    """The nearest Shaders and Textures folders above a file, and any more up to the Shaders folder that it is in."""
    ancestors = list(Path(os.path.abspath(file)).parents)
    home = next((depth + 1 for depth, folder in enumerate(ancestors) if folder.name.casefold() == "shaders"), 0)
    for depth, folder in enumerate(ancestors):
        with suppress(OSError):
            names = sorted(name for name in os.listdir(folder) if name.casefold() in PACK_FOLDERS)
            if found := [folder / name for name in names if (folder / name).is_dir()]:
                yield found
                if depth >= home:
                    return


def text_of(data: bytes) -> str:
    text = as_utf8(data)
    return text.decode("utf-8-sig", "replace") if isinstance(text, bytes) else text


def contents(path: Path) -> str:
    with suppress(OSError):
        return text_of(path.read_bytes())
    return ""


def _searched(shelves: list[Shelf]) -> str:
    lines = [os.path.abspath(folder) + " and below" * shelf.is_deep for shelf in shelves for folder in shelf.folders]
    return "\n".join(["looked in", *lines])


def ambiguity(name: str, found: list[Path], wanted_at: Place, advice: str) -> ShaderError:
    note = "\n".join(["it is in", *map(os.path.abspath, found)])
    return refusal(wanted_at, "ambiguous-file", f"`{name}` could be any of {len(found)} files", advice, note)
