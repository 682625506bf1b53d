"""An effect or a preset, ready to be applied to any number of pictures."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from gloam.devices.cpu.settings import Debug, settings_of
from gloam.devices.extras import needing_extra
from gloam.fx import arrays
from gloam.fx.arrays import Array
from gloam.fx.depth import KINDS, DepthKind
from gloam.fx.notices import AnyPath, inform
from gloam.fx.recipe import Canvas, Choice, ColorSpace, Recipe
from gloam.fx.renderer import Renderer
from gloam.fx.settling import settle
from gloam.fx.sources import FRAME_TIME
from gloam.fx.steps import Plan
from gloam.shader.shader import require_choice
from gloam.source.diagnostic import refusal

Depth = ArrayLike | Literal["none"] | None


class Chain:
    """It compiles for the size of the first picture, and again when that changes. One thread uses it at a time.

    `techniques` replaces those of the preset, or the effect's first. A key of `settings` is `Name` or `File.fx:Name`.
    `shaders` has folders to search for packs. `depth_kind` says what a depth picture holds: distance (linear), nearness
    (inverse), or a game's depth buffer (raw). `seed` drives the uniforms that are random.
    """

    def __init__(
        self,
        effect: AnyPath,
        *,
        techniques: str | Iterable[str] = (),
        settings: Mapping[str, object] | None = None,
        shaders: AnyPath | Iterable[AnyPath] = (),
        include: AnyPath | Iterable[AnyPath] = (),
        defines: Mapping[str, object] | None = None,
        depth_kind: DepthKind = "linear",
        seed: int = 0,
        device: object = None,
        debug: bool | Debug = False,
    ) -> None:
        require_choice("depth_kind", depth_kind, KINDS)
        names, roots, folders = _listed(techniques), _listed(shaders), _listed(include)
        self.recipe = Recipe(Path(effect), names, dict(settings or {}), roots, folders, dict(defines or {}), depth_kind)
        self.seed = seed
        self.device = device
        self.debug = settings_of(debug)
        self.paths = {Path(effect), *self.recipe.files}  # Every file that it has read.
        self.techniques: list[str] = []  # Those that run, as `Name@File.fx`, once there has been a picture.
        self._renderer: Renderer | None = None

    def apply(
        self,
        picture: ArrayLike,
        *,
        depth: Depth = None,
        frames: int | None = None,
        color_space: ColorSpace = "srgb",
        dump: AnyPath | None = None,
        on_frame: Callable[[], object] = lambda: None,
    ) -> Array:
        """A still, with no memory of earlier ones: after `frames` frames, or else once its history has settled.

        The result has the picture's dtype and alpha, and is in colour. `depth` is a picture, or "none" to run effects
        that read depth without one. `dump` is a folder for the targets of each pass of the last frame. `color_space`
        tells effects what the values mean: "pq" and "hlg" are HDR.
        """
        if frames is not None and frames < 1:
            raise ValueError(f"frames must be at least 1, not {frames}")
        original = arrays.checked(picture)
        pixels, renderer = arrays.to_pixels(original), self.renderer(arrays.canvas_of(original, color_space), depth)
        observer = None
        if dump is not None:
            with needing_extra("fx"):
                from gloam.fx.dumps import Dump
            observer = Dump(Path(dump), renderer).after
        with renderer.device.lock:
            renderer.reset()
            if frames is None:
                settle(renderer, pixels, on_frame)
            for _ in range((frames or 1) - 1):
                renderer.rehearse(pixels, FRAME_TIME, renderer.steps)
                on_frame()
            renderer.draw(pixels, FRAME_TIME, observer)
            return arrays.from_pixels(renderer.picture(), original)

    def step(
        self,
        picture: ArrayLike,
        *,
        depth: Depth = None,
        seconds: float = FRAME_TIME / 1000,
        color_space: ColorSpace = "srgb",
    ) -> Array:
        """The next frame of a moving picture, which comes so many `seconds` after the last."""
        original = arrays.checked(picture)
        renderer = self.renderer(arrays.canvas_of(original, color_space), depth)
        with renderer.device.lock:
            renderer.draw(arrays.to_pixels(original), 1000 * seconds)
            return arrays.from_pixels(renderer.picture(), original)

    def reset(self) -> None:
        """Makes the next `step` a first frame."""
        if self._renderer:
            with self._renderer.device.lock:
                self._renderer.reset()

    def convert(
        self,
        source: AnyPath,
        destination: AnyPath,
        *,
        depth: AnyPath | None = None,
        frames: int | None = None,
        dump: AnyPath | None = None,
        progress: bool = False,
    ) -> None:
        """Applies the chain to a picture, a folder of pictures or a video, as `gloam fx` does."""
        with needing_extra("fx"):
            from gloam.fx.files import Job
        job = Job(self, None if depth is None else os.fspath(depth), frames, dump, progress)
        job.run(os.fspath(source), os.fspath(destination))

    def renderer(self, canvas: Canvas, depth: Depth) -> Renderer:
        """For a canvas, with this depth in place."""
        if self._renderer is None or self._renderer.plan.canvas != canvas:
            self._renderer = None  # Its memory is freed first.
            self._renderer = self._build(canvas, depth)
        renderer, buffer = self._renderer, None
        _require_depth(renderer.plan, depth)
        if depth is not None and not isinstance(depth, str):
            plane = arrays.shades(arrays.checked(depth, "a depth picture")[..., 0])
            buffer = self.recipe.depth_format.buffer(arrays.stretched(plane, *canvas.size))
        with renderer.device.lock:
            renderer.set_depth(buffer)
        return renderer

    def _build(self, canvas: Canvas, depth: Depth) -> Renderer:
        selection = self.recipe.select(canvas)
        self.paths.update(Path(path) for each in selection.effects for path in each.shader.program.paths)
        plan = Plan(selection, canvas, self.debug is not None)
        renderer = Renderer(plan, self.recipe.library, self.device, self.seed, self.debug)
        self.paths.update(renderer.files.values())
        _require_depth(plan, depth)
        if self.techniques != (names := [choice.name for choice in selection.chosen]):
            self.techniques = names
            inform(f"running {', '.join(map(_described, selection.chosen))} on {renderer.device.name}")
            if selection.others:
                inform(f"--technique can also run {', '.join(choice.name for choice in selection.others)}")
        return renderer


def apply(
    effect: AnyPath,
    picture: ArrayLike,
    *,
    depth: Depth = None,
    frames: int | None = None,
    color_space: ColorSpace = "srgb",
    **options: Any,
) -> Array:
    """Applies an effect or a preset to one picture. `options` are those of `Chain`, which is quicker for many."""
    return Chain(effect, **options).apply(picture, depth=depth, frames=frames, color_space=color_space)


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, (str, os.PathLike)) else list(given)


def _described(choice: Choice) -> str:
    return choice.name + (f" (for {choice.timeout:g} ms)" if choice.timeout < float("inf") else "")


def _require_depth(plan: Plan, depth: Depth) -> None:
    if isinstance(depth, str):
        require_choice("depth", depth, ["none"])
    if depth is None and plan.surfaces.depth in plan.influences:
        reader = next(step for step in plan.frame if plan.surfaces.depth in step.reads)
        advice = "give a depth picture with `--depth FILE`, or `--depth none` to have everything far away"
        message = f"{reader.owner.path.name} reads the depth buffer, and there is none"
        raise refusal(reader.owner.path, "depth", message, advice, "in Python, that is depth=array or depth='none'")
