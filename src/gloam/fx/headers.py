"""Which folders an effect's headers come from, and whether the choice between two packs would be a guess."""

import filecmp
import os
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from gloam.front.fx import HEADERS
from gloam.front.fx.includes import Includes
from gloam.fx.library import Library, Shelf, ambiguity, contents
from gloam.fx.notices import AnyPath
from gloam.source.diagnostic import Place

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)


class Headers:
    """`ranks` are the folders to search after those that the user gave. Within a rank, their order means nothing."""

    def __init__(self, library: Library, effect: Path, given: Sequence[AnyPath]) -> None:
        self.effect = str(effect)
        self.given = [os.fspath(folder) for folder in given]
        self.ranks = [rank for shelf in library.shelves(effect) for rank in _ranks(shelf, effect)]

    @property
    def folders(self) -> list[str]:
        """A standard header in some other effect's subfolder was changed to suit that, so Gloam's comes before it."""
        folders, home = list(self.given), Path(os.path.abspath(self.effect)).parents
        for folder in (Path(os.path.abspath(each)) for rank in self.ranks for each in rank):
            is_private = folder not in home and any(each.name.casefold() == "shaders" for each in folder.parents)
            folders += [HEADERS, str(folder)] if is_private else [str(folder)]
        return list(dict.fromkeys(folders))

    def require_one_meaning(self, paths: Sequence[str] | None) -> None:
        """`paths` were read for the effect, unless it had errors. Any pack's copy of a standard header will do."""
        read, near = set(map(os.path.realpath, paths or ())), Includes(self.effect, self.given)
        for path in paths or [self.effect]:
            for name in INCLUDE.findall(contents(Path(path))):
                if near.find(name, path):
                    continue
                found = next(filter(None, (_holders(rank, name) for rank in self.ranks)), [])
                is_used = paths is None or not read.isdisjoint(map(os.path.realpath, found))
                if is_used and not all(filecmp.cmp(found[0], other, shallow=False) for other in found[1:]):
                    raise ambiguity(name, found, Place(path), "give the folder of the one that you mean with -I")


def _holders(folders: list[str], name: str) -> list[Path]:
    found = (Includes(os.path.join(folder, ""), []).find(name, os.path.join(folder, "")) for folder in folders)
    return list({each.identity: Path(each.path) for each in found if each}.values())


def _ranks(shelf: Shelf, effect: Path) -> list[list[str]]:
    """First the folders that hold the effect, then those in its own pack, and then the outermost of other packs."""
    home = Path(os.path.abspath(effect)).parents

    def rank(folder: Path) -> tuple[bool, int, int]:
        whole = Path(os.path.abspath(folder))
        line = [whole, *whole.parents]
        distance = next((index for index, each in enumerate(home) if each in line), len(home))
        tops = (index for index, each in enumerate(line) if each.name.casefold() == "shaders" or each in roots)
        return whole not in home, distance, next(tops, 0)

    roots = {Path(os.path.abspath(folder)) for folder in shelf.folders}
    holders = {path.parent for path in shelf.ending_in(".fxh")}
    above = {folder for holder in holders for folder in holder.parents if folder.name.casefold() == "shaders"}
    folders = sorted(sorted({*shelf.folders, *holders, *above}), key=rank)
    return [list(map(str, group)) for _, group in groupby(folders, rank)]
