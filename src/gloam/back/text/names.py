"""The source's names, made safe for a target. No name ever hides another."""

import re
import unicodedata
from typing import Final

from gloam.back.text.dialect import Dialect

MAX_LENGTH: Final = 256  # GLSL takes 1,024 characters, and a name may be made part of others.
_UNSAFE: Final = re.compile(r"[^A-Za-z0-9]+")
MACRO_PREFIX: Final = "GLOAM_"
_RESERVED_PREFIXES: Final[tuple[str, ...]] = ("_", "gl_", "GL_", "METAL_", MACRO_PREFIX)


def safe_name(name: str, allows_unicode: bool) -> str:
    """An identifier with no two underscores in a row, and no prefix that a target keeps for itself."""
    is_spellable = len(name) <= MAX_LENGTH and name.isidentifier() and (allows_unicode or name.isascii())
    if is_spellable and ("_" not in name or ("__" not in name and not name.startswith(_RESERVED_PREFIXES))):
        return name
    if not name.isascii():
        letters = [each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each)]
        name = "".join([_in_ascii(each) for each in letters])
    name = _UNSAFE.sub("_", name)[:MAX_LENGTH].strip("_")
    return name if name[:1].isalpha() and not name.startswith(_RESERVED_PREFIXES) else f"v{name}"


def _in_ascii(character: str) -> str:
    if character.isascii():
        return character
    return f"_{unicodedata.name(character, 'x').split()[-1].lower()}_"  # So that a Greek delta becomes `delta`.


class Names:
    """The names that are in use in a module or a struct, with those of the blocks that are open."""

    def __init__(self, reserved: frozenset[str], dialect: Dialect) -> None:
        self.reserved = reserved
        self.dialect = dialect
        self.taken: set[str] = set()
        self.locals: list[str] = []
        self.numbers: dict[str, int] = {}  # The last that each name was given.

    def claim(self, hint: str) -> str:
        """A name for as long as the module lasts."""
        name = safe_name(hint, self.dialect.allows_unicode)
        if name in self.reserved or self._is_a_vendors(name):
            name += "_"
        if name in self.taken:
            stem = name.rstrip("_") + "_"
            return self._numbered(f"v{stem}" if stem.startswith(_RESERVED_PREFIXES) else stem)
        self.taken.add(name)
        return name

    def _is_a_vendors(self, name: str) -> bool:
        return ord(name[-1]) <= ord("Z") and name.endswith(self.dialect.vendor_suffixes) and name[0].islower()

    def _numbered(self, stem: str) -> str:
        number = self.numbers.get(stem, 0) + 1
        name = f"{stem}{number}"
        while name in self.taken or name in self.reserved:
            number += 1
            name = f"{stem}{number}"
        self.numbers[stem] = number
        self.taken.add(name)
        return name

    def local(self, hint: str) -> str:
        """A name until `release`. With no hint, it is one that this function has not had before."""
        name = self.claim(hint) if hint else self._numbered("t")
        self.locals.append(name)
        return name

    def release(self, kept: int) -> None:
        """Frees all the local names but the first `kept`."""
        while len(self.locals) > kept:
            self.taken.remove(self.locals.pop())

    def end_function(self) -> None:
        self.release(0)
        self.numbers = {}
