"""Makes a plan's textures, buffers and pipelines on a device, and the commands of each step."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from gloam.core.types import UNIFORM
from gloam.devices.cpu.device import CpuDevice
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.statements import Statements
from gloam.devices.protocol import (
    Buffer,
    Clear,
    Command,
    Copy,
    Device,
    DeviceError,
    Dispatch,
    Draw,
    GenerateMipmaps,
    Pipeline,
    Resource,
    Texture,
    View,
)
from gloam.fx.recipe import Loaded
from gloam.fx.steps import TRANSFER, Plan, Step
from gloam.fx.surfaces import Surface
from gloam.ir.module import Global
from gloam.source.diagnostic import refusal
from gloam.source.limits import MAX_FX_TEXTURE_BYTES, MAX_FX_VERTICES
from gloam.source.pause import compiling


class Recorder:
    """It makes each thing when a step first needs it."""

    def __init__(self, device: Device, plan: Plan) -> None:
        self.device = device
        self.plan = plan
        self.textures: dict[Surface, Texture] = {}
        self.blocks: dict[Loaded, Buffer] = {}
        self._snapshots: dict[Surface, Surface] = {}
        self._pipelines: dict[object, Pipeline] = {}
        self._bytes = 0

    def texture(self, surface: Surface) -> Texture:
        if surface not in self.textures:
            layout, limits, where = surface.layout, self.device.limits, surface.declared_in
            most = limits.texture_side_3d if layout.dimension == "3d" else limits.texture_side
            self._limit(where, f"texels on a side of `{surface.name}`", max(layout.size), most)
            self._bytes += prod(layout.size) * layout.format.texel_size
            self._limit(where, "bytes of textures", self._bytes, MAX_FX_TEXTURE_BYTES)
            self.textures[surface] = self.device.texture(layout)
        return self.textures[surface]

    def _limit(self, where: object, what: str, amount: int, most: int) -> None:
        if amount > most:
            message = f"this needs {amount:,} {what}, and the {self.device.name} device takes at most {most:,}"
            raise refusal(str(where), "limit", message)

    def commands(self, step: Step, debug: Debug | None = None) -> Iterator[Command]:
        self._check_counts(step)
        description, written = step.description, [self.texture(surface) for surface in step.writes]
        snapshots = {surface: self.texture(self._snapshot(surface)) for surface in _read_while_written(step)}
        for surface, snapshot in snapshots.items():
            yield Copy(self.texture(surface), snapshot)
            yield from mipmaps([snapshot])
        pipeline, bindings = self._pipeline(step, debug), dict(self._bindings(step, snapshots))
        if step.state is None:
            x, y, z = description.dispatch
            yield Dispatch(pipeline, bindings, (x, y, z))
        else:
            stencil = self.texture(self.plan.surfaces.stencil) if step.state.stencil else None
            yield from map(Clear, written if description.clear else ())
            yield from map(Clear, [stencil] if stencil and step.clears_stencil else ())
            views = (View(texture, srgb=each.srgb) for texture, each in zip(written, step.state.targets, strict=True))
            yield Draw(pipeline, bindings, tuple(views), description.vertex_count, stencil)
        if description.generate_mipmaps:
            yield from mipmaps(written)

    def _check_counts(self, step: Step) -> None:
        description, limits, where = step.description, self.device.limits, step.owner.path
        self._limit(where, f"vertices in {step.label}", description.vertex_count, MAX_FX_VERTICES)
        if description.compute:
            threads = description.compute.workgroup_size
            self._limit(where, f"threads in a group of {step.label}", prod(threads), limits.workgroup_invocations)
            for axis, name in enumerate("XYZ"):
                self._limit(where, f"threads along {name}", threads[axis], limits.workgroup_size[axis])
                self._limit(where, f"groups along {name}", description.dispatch[axis], limits.workgroups[axis])
        elif len(set(step.writes)) < len(step.writes):
            raise refusal(where, "state", f"the pass {step.label} has one texture as two of its targets")

    def _snapshot(self, surface: Surface) -> Surface:
        return self._snapshots.setdefault(surface, replace(surface, source=""))

    def _bindings(self, step: Step, snapshots: dict[Surface, Texture]) -> Iterator[tuple[Global, Resource]]:
        for variable, use in step.uses.items():
            texture = use.sampler and snapshots.get(use.surface) or self.texture(use.surface)
            yield variable, View(texture, use.level, use.srgb)
            if variable.sampler and use.sampler:
                yield variable.sampler, use.sampler
        for variable in step.module.globals:
            if variable.space is UNIFORM:
                if step.owner not in self.blocks:
                    self.blocks[step.owner] = self.device.buffer(step.owner.effect.uniform_size)
                yield variable, self.blocks[step.owner]

    def _pipeline(self, step: Step, debug: Debug | None) -> Pipeline:
        module, (first, *rest), device, state = step.module, step.module.entry_points, self.device, step.state
        if debug is not None and step.owner.path != TRANSFER:
            assert isinstance(device, CpuDevice)
            debug = self._aimed(debug, step)
            if state is None:
                return device.compute_pipeline(module, first, debug=debug)
            return device.render_pipeline(module, first, rest[0], state, debug)
        if (module, state) not in self._pipelines:
            with compiling:
                self._pipelines[module, state] = (
                    device.render_pipeline(module, first, rest[0], state)
                    if state
                    else device.compute_pipeline(module, first)
                )
        return self._pipelines[module, state]

    def _aimed(self, debug: Debug, step: Step) -> Debug:
        """With only the places that a step has, and the pixel moved to where it is in the step's targets."""
        statements, pixel = Statements(step.module), [*debug.invocation, 0][:2]
        if step.state is not None:
            sides = zip(pixel, step.writes[0].layout.size, self.plan.canvas.size, strict=False)
            pixel = [(2 * place + 1) * side // (2 * whole) for place, side, whole in sides]
        print_at, break_at = (
            [each for each in given if statements.at(each)] for given in (debug.print_at, debug.break_at)
        )
        if not (debug.checks or debug.print_at or debug.break_at):
            break_at = [step.module.entry_points[-1].function.name]
        return replace(debug, print_at=print_at, break_at=break_at, invocation=pixel)


def check_request(device: Device, plan: Plan, debug: Debug) -> None:
    """Raises ShaderError for the wrong device, a pixel outside the picture, or a place that no step has."""
    if not isinstance(device, CpuDevice):
        raise DeviceError(device.name, "only the cpu device can debug an effect", "leave the device out")
    where, (width, height) = plan.selection.effects[0].path, plan.canvas.size
    x, y, *rest = *debug.invocation, 0
    if not (0 <= x < width and 0 <= y < height) or any(rest):
        raise refusal(
            where, "debug", f"there is no pixel {tuple(debug.invocation)} in a picture of {width} by {height}"
        )
    for place in (*debug.print_at, *debug.break_at):
        if plan.frame and not any(Statements(step.module).at(place) for step in plan.frame):
            Statements(plan.frame[-1].module).require(place)


def mipmaps(textures: list[Texture]) -> list[Command]:
    return [GenerateMipmaps(texture) for texture in dict.fromkeys(textures) if texture.layout.levels > 1]


def _read_while_written(step: Step) -> list[Surface]:
    """A step samples a copy of what it writes, such as the back buffer. A dispatch may be making its own mipmaps."""
    sampled = {use.surface for use in step.uses.values() if use.sampler}
    return [each for each in dict.fromkeys(step.writes) if each in sampled and (step.state or each.layout.levels == 1)]
