"""The textures of a chain, and which declarations mean the same one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gloam.devices.formats import FORMATS
from gloam.devices.protocol import TextureLayout
from gloam.front.fx.effect import Texture
from gloam.fx.recipe import Canvas, Choice, Loaded

DIMENSIONS: dict[int, Literal["1d", "2d", "3d"]] = {1: "1d", 2: "2d", 3: "3d"}


@dataclass(eq=False)
class Surface:
    """A texture that no device has made yet. It starts as the picture named by `source`, or else as zeros."""

    name: str
    layout: TextureLayout
    declared_in: Path
    source: str = ""
    has_storage: bool = False

    @property
    def has_srgb_view(self) -> bool:
        """ReShade makes none of a texture that a storage names."""
        return self.layout.format.has_srgb_view and not self.has_storage


class Surfaces:
    """Effects share a texture that they give one name, unless they would fill it in ways that cannot both be met.

    A `pooled` texture is also shared with one of the same shape in an earlier effect.
    """

    def __init__(self, effects: list[Loaded], chosen: list[Choice], canvas: Canvas, path: Path) -> None:
        def own(name: str, format: str) -> Surface:
            return Surface(name, TextureLayout(FORMATS[format], (*canvas.size, 1)), path)

        self.back = own("BackBuffer", "rgba16unorm" if canvas.is_deep else "rgba8unorm")
        self.depth = own("DepthBuffer", "r32float")
        self.stencil = own("Stencil", "stencil8")
        self._meanings: dict[tuple[Loaded, str], Surface] = {}
        self._by_name: dict[str, list[Surface]] = {}
        self._pool: dict[Surface, set[Loaded]] = {}
        filled = {owner: _filled_textures(owner, chosen) for owner in effects}
        declared = [(owner, each, each.name in filled[owner]) for owner in effects for each in owner.effect.textures]
        for owner, texture, is_filled in sorted(declared, key=lambda row: not row[2]):
            self._meanings[owner, texture.name] = self._resolve(owner, texture, is_filled)
        for owner in effects:
            for storage in owner.effect.storages:
                self.of(owner, storage.texture).has_storage = True

    def of(self, owner: Loaded, texture: Texture) -> Surface:
        return self._meanings[owner, texture.name]

    def _resolve(self, owner: Loaded, texture: Texture, is_filled: bool) -> Surface:
        size = (texture.width, texture.height, texture.depth)
        layout = TextureLayout(FORMATS[texture.format], size, DIMENSIONS[texture.dimensions], texture.levels)
        wanted = Surface(texture.name, layout, owner.path, _source(texture))
        if texture.semantic:  # What an add-on would supply stays blank.
            return {"COLOR": self.back, "DEPTH": self.depth}.get(texture.semantic.upper(), wanted)
        namesakes = self._by_name.setdefault(texture.name, [])
        for other in namesakes:
            if _is_alike(other, wanted):
                other.layout = replace(layout, levels=max(layout.levels, other.layout.levels))
                if wanted.source and not other.source:
                    other.source, other.declared_in = wanted.source, owner.path
                return other
        for other in namesakes:
            if not is_filled and _kind(other.layout) == _kind(layout):
                return other
        is_pooled = texture.annotations.get("pooled") and not wanted.source
        namesakes.append(self._from_pool(owner, wanted) if is_pooled else wanted)
        return namesakes[-1]

    def _from_pool(self, owner: Loaded, wanted: Surface) -> Surface:
        free = (each for each, users in self._pool.items() if each.layout == wanted.layout and owner not in users)
        surface = next(free, wanted)
        self._pool.setdefault(surface, set()).add(owner)
        return surface


def _source(texture: Texture) -> str:
    source = texture.annotations.get("source")
    return source if isinstance(source, str) else ""


def _filled_textures(owner: Loaded, chosen: list[Choice]) -> set[str]:
    """The names of those that an effect loads, or that its chosen techniques can write."""
    passes = [each for choice in chosen if choice.owner is owner for each in choice.technique.passes]
    targets = [target.texture for each in passes for target in each.targets]
    stored = [storage.texture for each in passes if each.compute for storage in each.compute.storages.values()]
    loaded = [texture for texture in owner.effect.textures if _source(texture)]
    return {texture.name for texture in [*targets, *stored, *loaded] if texture}


def _is_alike(one: Surface, other: Surface) -> bool:
    sources = {one.source.casefold(), other.source.casefold()} - {""}
    return replace(one.layout, levels=1) == replace(other.layout, levels=1) and len(sources) < 2


def _kind(layout: TextureLayout) -> tuple[str, str]:
    """What must match for one sampler to read either texture."""
    return layout.dimension, layout.format.encoding if layout.format.is_integer else "float"
