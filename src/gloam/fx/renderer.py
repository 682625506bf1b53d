"""Runs a plan on a device, one frame after another."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gloam.devices.choice import choose_device
from gloam.devices.cpu.images import Image
from gloam.devices.cpu.settings import Debug
from gloam.devices.extras import needing_extra
from gloam.devices.protocol import Batch, Clear, Texels
from gloam.front.fx.effect import uniform_block
from gloam.fx.library import Library
from gloam.fx.recording import Recorder, check_request, mipmaps
from gloam.fx.sources import Moment
from gloam.fx.steps import Plan, Step
from gloam.fx.surfaces import Surface

Pixels = NDArray[Any]  # Rows of RGBA: uint16 for a deep canvas, and otherwise uint8.
Observer = Callable[[Step], None]


class Renderer:
    """`running` has the techniques whose time is not up. Its user holds `device.lock`."""

    def __init__(self, plan: Plan, library: Library, device: object, seed: int, debug: Debug | None) -> None:
        self.plan = plan
        self.seed = seed
        self.debug = debug
        self.files = self._find_files(library)
        needs = frozenset(feature for step in plan.frame for feature in step.features)
        self.device = choose_device("cpu" if debug and device in (None, "auto") else device, needs)
        if debug:
            check_request(self.device, plan, debug)
        self.moment = Moment(seed, plan.canvas.size)
        self.running = plan.selection.chosen
        self._batches: dict[tuple[Step, ...], Batch] = {}
        with self.device.lock:
            self.recorder = Recorder(self.device, plan)
            self.back = self.recorder.texture(plan.surfaces.back)
            self._commands = {step: list(self.recorder.commands(step)) for step in plan.frame}
            self._load(list(self.files))

    def _find_files(self, library: Library) -> dict[Surface, Path]:
        read = dict.fromkeys(surface for step in self.plan.frame for surface in step.reads)
        return {surface: library.texture(surface.source, surface.declared_in) for surface in read if surface.source}

    def _load(self, surfaces: list[Surface]) -> None:
        for surface in surfaces:
            with needing_extra("fx"):
                from gloam.fx.texture_files import read_texture
            image = Image(self.device, surface.layout)
            image.at_level(image.planes, 0)[...] = read_texture(self.files[surface], surface.layout)
            self.recorder.texture(surface).write(image.read())
        self.device.record(mipmaps([self.recorder.texture(surface) for surface in surfaces])).submit()

    def reset(self) -> None:
        """Goes back to before the first frame."""
        if self.moment.frame >= 0:
            written = list(dict.fromkeys(surface for step in self.plan.frame for surface in step.writes))
            textures = [self.recorder.texture(surface) for surface in written]
            self.device.record([*map(Clear, textures), *mipmaps(textures)]).submit()
            self._load([surface for surface in written if surface in self.files])
        has_depth, self.moment = self.moment.has_depth, Moment(self.seed, self.plan.canvas.size)
        self.moment.has_depth = has_depth
        self.running = self.plan.selection.chosen

    def set_depth(self, buffer: NDArray[np.float32] | None) -> None:
        """Without one the depth buffer is zeros, as in a game where ReShade finds none."""
        texture = self.recorder.textures.get(self.plan.surfaces.depth)
        if texture and buffer is not None:
            texture.write(buffer[np.newaxis, :, :, np.newaxis])
        elif texture and self.moment.has_depth:
            self.device.record([Clear(texture)]).submit()
        self.moment.has_depth = buffer is not None

    @property
    def steps(self) -> tuple[Step, ...]:
        """Those of the next frame."""
        return tuple(step for choice in self.running for step in self.plan.steps[choice])

    def draw(self, pixels: Pixels, duration: float, observer: Observer | None = None) -> None:
        """A frame that is shown, and so is debugged. `observer` is called after each step."""
        if not observer and not self.debug:
            return self.rehearse(pixels, duration, self.steps)
        steps = self.steps
        self._begin(pixels, duration)
        for step in steps:
            self.device.record(list(self.recorder.commands(step, self.debug))).submit()
            if observer:
                observer(step)

    def rehearse(self, pixels: Pixels | None, duration: float, steps: tuple[Step, ...]) -> None:
        """A frame of only these steps, as one batch. They may do without the picture."""
        self._begin(pixels, duration)
        if steps not in self._batches:
            self._batches[steps] = self.device.record([each for step in steps for each in self._commands[step]])
        self._batches[steps].submit()

    def _begin(self, pixels: Pixels | None, duration: float) -> None:
        self.moment.advance(duration)
        self.running = [choice for choice in self.running if choice.timeout > self.moment.elapsed]
        self._update_uniforms()
        if pixels is not None:
            self.back.write(pixels[np.newaxis])

    def _update_uniforms(self) -> None:
        for owner, buffer in self.recorder.blocks.items():
            values = {
                each.name: owner.values.get(each.name) or self.moment.value(each, f"{owner.path.name}:{each.name}")
                for each in owner.effect.uniforms
                if each.source
            }
            buffer.write(np.frombuffer(uniform_block(owner.effect, values), np.uint8))

    def picture(self) -> Pixels:
        """The last frame, with whatever the effects left in its alpha."""
        rows: Texels = self.back.read()[0]
        return rows

    def channels(self, surface: Surface) -> NDArray[Any]:
        """What a shader would read from a surface, with the axes (channel, depth, row, column)."""
        image = Image(self.device, surface.layout)
        image.write(self.recorder.texture(surface).read())
        planes: NDArray[Any] = image.at_level(image.planes, 0)
        return planes
