"""Presets, as ReShade saves them.

Its dialect is not configparser's: a repeated key adds to the list, an indented line is no continuation, and `,,` is a
comma within an item.
"""

import re
from typing import NamedTuple

from gloam.fx.library import text_of
from gloam.shader.files import read_input
from gloam.source.diagnostic import Place, refusal

ITEM = re.compile(r"(?:,,|[^,])+")


class Item(NamedTuple):
    text: str
    place: Place


class Preset:
    """Sections are named after effects, in any letter case. What precedes them all is in the section ""."""

    def __init__(self, path: str = "", text: str = "") -> None:
        self.path = path
        self.sections: dict[str, dict[str, list[Item]]] = {"": {}}
        section = self.sections[""]
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if line.startswith("["):
                section = self.sections.setdefault(line.partition("]")[0].strip(" \t[").casefold(), {})
            elif "=" in line and not line.startswith((";", "/", "#")):
                key = line.partition("=")[0]
                section.setdefault(key.strip(), []).extend(
                    Item(item[0].replace(",,", ",").strip(), Place(path, number, item.start() + 1, line, *item.span()))
                    for item in ITEM.finditer(line, len(key) + 1)
                    if item[0].strip()
                )

    def section(self, name: str = "") -> dict[str, list[Item]]:
        return self.sections.get(name.casefold(), {})

    @property
    def techniques(self) -> list[Item]:
        return self.section().get("Techniques", [])

    @property
    def sorting(self) -> list[Item]:
        return self.section().get("TechniqueSorting") or self.techniques

    def definitions(self, section: str = "") -> dict[str, str]:
        """Of two definitions of one name, the first counts."""
        pairs = [
            item.text.partition("=") for item in reversed(self.section(section).get("PreprocessorDefinitions", []))
        ]
        return {name.strip(): value.strip() for name, _, value in pairs if name.strip()}


def read_preset(path: str) -> Preset:
    preset = Preset(path, text_of(read_input(path)))
    if "Techniques" not in preset.section():
        message = "this is not a preset: it has no `Techniques=` line before its first section"
        raise refusal(path, "preset", message, "give a preset that ReShade saved, or an effect whose name ends in .fx")
    return preset
