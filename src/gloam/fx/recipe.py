"""What to run: which techniques of which effects, in what order, and with what values."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from gloam.front.fx.effect import Effect, Technique
from gloam.fx.depth import DepthFormat, DepthKind
from gloam.fx.headers import Headers
from gloam.fx.library import Library
from gloam.fx.notices import AnyPath, warn
from gloam.fx.presets import Item, Preset, read_preset
from gloam.fx.settings import Values, preset_values, user_values
from gloam.shader.files import read_input
from gloam.shader.shader import Shader, parse
from gloam.source.diagnostic import Place, ShaderError, refusal
from gloam.source.report import did_you_mean

DEEP_MACROS = {"BUFFER_COLOR_FORMAT": 11, "BUFFER_COLOR_BIT_DEPTH": 16}  # 11 is DXGI's R16G16B16A16_UNORM.
ColorSpace = Literal["srgb", "pq", "hlg"]
COLOR_SPACES: dict[ColorSpace, int] = {"srgb": 1, "pq": 3, "hlg": 4}  # As BUFFER_COLOR_SPACE numbers them.
HDR_TRANSFERS: dict[int, ColorSpace] = {16: "pq", 18: "hlg"}  # As H.273 numbers them.


class Canvas(NamedTuple):
    """What effects are compiled for. One that `is_deep` has 16 bits a channel, rather than 8."""

    width: int
    height: int
    is_deep: bool
    color_space: ColorSpace = "srgb"

    @property
    def macros(self) -> dict[str, int]:
        return {"BUFFER_COLOR_SPACE": COLOR_SPACES[self.color_space], **(DEEP_MACROS if self.is_deep else {})}

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@dataclass(eq=False)
class Loaded:
    """An effect that has been checked for a canvas, with the values that are not its defaults."""

    path: Path
    shader: Shader
    effect: Effect
    values: Values = field(default_factory=dict)


@dataclass(eq=False)
class Choice:
    owner: Loaded
    technique: Technique

    @property
    def name(self) -> str:
        return f"{self.technique.name}@{self.owner.path.name}"

    @property
    def is_hidden(self) -> bool:
        return bool(self.technique.annotations.get("hidden"))

    @property
    def is_enabled(self) -> bool:
        return bool(self.technique.annotations.get("enabled"))

    @property
    def timeout(self) -> float:
        """In milliseconds. A technique without one runs for ever."""
        given = self.technique.annotations.get("timeout")
        return float(given) if isinstance(given, (int, float)) and given >= 1 else float("inf")


class Selection(NamedTuple):
    """`others` are the visible techniques of the same effects that do not run."""

    effects: list[Loaded]
    chosen: list[Choice]
    others: list[Choice]


def load_effect(path: Path, canvas: Canvas, include: Sequence[AnyPath], defines: Mapping[str, object]) -> Loaded:
    """Settings are folded in as performance mode does it, but the effect is not told so: it would hide some."""
    macros = {"__RESHADE_PERFORMANCE_MODE__": 0, **canvas.macros, **defines}
    text = read_input(str(path))
    shader = parse(text, "fx", str(path), include=include, defines=macros, size=canvas.size, performance_mode=True)
    assert shader.effect is not None
    return Loaded(path, shader, shader.effect)


class Recipe:
    """The part of a chain that does not depend on the picture. Making one finds the effects' files."""

    def __init__(
        self,
        path: Path,
        techniques: Sequence[str],
        settings: Mapping[str, object],
        shaders: Iterable[AnyPath],
        include: Sequence[AnyPath],
        defines: Mapping[str, object],
        depth_kind: DepthKind,
    ) -> None:
        self.path = path
        self.place = Place(str(path))
        self.settings = settings
        self.include = include
        self.defines = defines
        self.library = Library(path, shaders)
        self.is_effect = path.suffix.casefold() == ".fx"
        self.is_users_choice = bool(techniques)
        self.preset = Preset() if self.is_effect else read_preset(str(path))
        self.depth_format = DepthFormat(depth_kind, {**defines, **self.preset.definitions()}, path)
        items = [Item(name, self.place) for name in techniques] or self.preset.techniques
        if not items and not self.is_effect:
            raise refusal(path, "preset", "this preset enables no technique", "name one with --technique")
        self.wanted = [(item, self._file_of(item)) for item in items]
        self.files = list(dict.fromkeys([file for _, file in self.wanted] or [path]))
        for file in self.files:
            given = self.preset.definitions() | self.preset.definitions(file.name)
            for name in sorted(given.keys() & defines.keys()):
                warn(f"the preset defines {name} for {file.name}, and its value beats the one that you gave")

    def _file_of(self, item: Item) -> Path:
        name, _, file = item.text.partition("@")
        if self.is_effect and file.casefold() in ("", self.path.name.casefold()):
            return self.path
        if not file and self.is_users_choice:
            listed = [each.text.partition("@") for each in self.preset.techniques + self.preset.sorting]
            file = next((file for other, _, file in listed if other == name and file), "")
        if file:
            return self.library.effect(file, item.place)
        return self.library.effect_declaring(name, self.preset.sections, item.place)

    def select(self, canvas: Canvas) -> Selection:
        effects = {file: self._load(file, canvas) for file in self.files}
        given = user_values({file.name: each.effect for file, each in effects.items()}, self.settings, self.place)
        for file, each in effects.items():
            each.values = preset_values(each.effect, self.preset.section(file.name)) | given[file.name]
        declared = {file: [Choice(each, one) for one in each.effect.techniques] for file, each in effects.items()}
        everything = [choice for choices in declared.values() for choice in choices]
        named = [_named(item, file, declared[file]) for item, file in self.wanted]
        if self.is_effect or self.is_users_choice:
            chosen = _with_helpers(named or [self._first_visible(everything)], everything)
        else:
            chosen = sorted((each for each in everything if each in named or each.is_enabled), key=self._rank)
        others = [each for each in everything if each not in chosen and not each.is_hidden]
        return Selection(list(effects.values()), chosen, others)

    def _load(self, file: Path, canvas: Canvas) -> Loaded:
        """An effect that asks whether a header `exists` may meet one of that name which was not written for it."""
        given = {**self.defines, **self.preset.definitions(), **self.preset.definitions(file.name)}
        defines = self.depth_format.macros(given)
        headers = Headers(self.library, file, self.include)
        try:
            loaded = load_effect(file, canvas, headers.folders, defines)
        except ShaderError:
            with suppress(ShaderError):
                alone = load_effect(file, canvas, self.include, defines)
                warn(f"{file.name} has errors with the headers of other folders, so it runs without them")
                return alone
            headers.require_one_meaning(None)
            raise
        headers.require_one_meaning(loaded.shader.program.paths)
        return loaded

    def _first_visible(self, choices: list[Choice]) -> Choice:
        """Or else the first that the effect turns on itself."""
        for choice in sorted(choices, key=lambda each: each.is_hidden):
            if choice.is_enabled or not choice.is_hidden:
                return choice
        names = ", ".join(choice.technique.name for choice in choices)
        advice = names and f"name a hidden one with --technique: {names}"
        raise refusal(self.path, "missing-technique", "this effect has no technique to run", advice)

    def _rank(self, choice: Choice) -> int:
        """Techniques that the sorting leaves out come last, in the order of the enabled list."""
        order = [_spelling(item.text) for item in self.preset.sorting + self.preset.techniques]
        names = (_spelling(choice.name), _spelling(choice.technique.name))
        return min((order.index(name) for name in names if name in order), default=len(order))


def _spelling(text: str) -> tuple[str, str]:
    name, _, file = text.partition("@")
    return name, file.casefold()


def _named(item: Item, file: Path, choices: list[Choice]) -> Choice:
    name, names = item.text.partition("@")[0], [choice.technique.name for choice in choices]
    if name not in names:
        advice = did_you_mean(name, names) or f"it has {', '.join(names) or 'none'}"
        raise refusal(
            item.place, "missing-technique", f"{file.name} has no technique `{name}`", advice, f"looked in {file}"
        )
    return choices[names.index(name)]


def _with_helpers(named: list[Choice], everything: list[Choice]) -> list[Choice]:
    """Adds the hidden techniques that are marked `enabled`, each before the first that its effect declares after it."""
    chosen = list(named)
    for index, helper in enumerate(everything):
        if helper.is_hidden and helper.is_enabled and helper not in chosen:
            later = [each for each in everything[index:] if each.owner is helper.owner and each in named]
            chosen.insert(min(map(chosen.index, later), default=len(chosen)), helper)
    return chosen
