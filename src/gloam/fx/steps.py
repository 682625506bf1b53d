"""Passes as steps: lowered code, with what it reads and writes. Nothing here knows the device."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gloam.core.types import READ, UNIFORM, VOID, WRITE
from gloam.devices import protocol
from gloam.devices.needs import features_of
from gloam.devices.protocol import Blend, ColorTarget, Feature, RenderState
from gloam.front.fx import effect as declared
from gloam.front.fx.effect import Pass, Target, constant_names
from gloam.front.program import Request
from gloam.fx.recipe import Canvas, Choice, Loaded, Selection, load_effect
from gloam.fx.surfaces import Surface, Surfaces
from gloam.fx.usage import globals_needed, may_discard
from gloam.ir.flow import FlowBuilder
from gloam.ir.module import FRAGMENT, EntryPoint, Function, Global, Module
from gloam.source.files import NOWHERE
from gloam.source.pause import compiling

TRANSFER = Path(__file__).with_name("transfer.fx")


class Use(NamedTuple):
    """How a variable sees a surface: through a `sampler`, or else as a storage."""

    surface: Surface
    sampler: protocol.Sampler | None = None
    level: int = 0
    srgb: bool = False


@dataclass(eq=False)
class Step:
    """A draw if it has a `state`, and otherwise a dispatch.

    `reads` leaves out what its settings make needless. One that `is_timed` reads a uniform that has a source.
    """

    owner: Loaded
    description: Pass
    label: str
    module: Module
    uses: dict[Global, Use]
    reads: list[Surface]
    writes: list[Surface]
    is_timed: bool
    state: RenderState | None = None
    clears_stencil: bool = False

    @property
    def features(self) -> frozenset[Feature]:
        samplers = [use.sampler for use in self.uses.values() if use.sampler]
        modes = {mode for each in samplers for mode in (each.address_mode_u, each.address_mode_v, each.address_mode_w)}
        border: set[Feature] = {"clamp-to-border"} if "clamp-to-border" in modes else set()
        return features_of(self.module.entry_points) | border


@dataclass
class Plan:
    """The steps of each chosen technique, for one canvas. With `debug`, the modules are lowered for the debugger."""

    selection: Selection
    canvas: Canvas
    debug: bool = False
    steps: dict[Choice, list[Step]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        effects = self.selection.effects
        needs_transfer = self.canvas.is_deep and self.canvas.color_space == "srgb"
        self._transfer = [load_effect(TRANSFER, self.canvas, [], {})] if needs_transfer else []
        self._modules: dict[tuple[Loaded, tuple[str, ...]], Module] = {}
        self.surfaces = Surfaces(effects + self._transfer, self.selection.chosen, self.canvas, effects[0].path)
        for choice in self.selection.chosen:
            steps = self.steps[choice] = list(self._technique(choice))
            for step in [each for each in steps if each.state and each.state.stencil][:1]:
                step.clears_stencil = True

    @cached_property
    def frame(self) -> list[Step]:
        return [step for choice in self.selection.chosen for step in self.steps[choice]]

    @cached_property
    def influences(self) -> set[Surface]:
        """The surfaces that the picture depends on, in this frame or a later one."""
        found, count = {self.surfaces.back}, 0
        while count < len(found):
            count = len(found)
            for step in reversed(self.frame):
                if step.state and step.state.stencil or not found.isdisjoint(step.writes):
                    found.update(step.reads)
        return found

    @cached_property
    def history(self) -> list[Surface]:
        """Those of them that carry something from one frame to the next."""
        written, stale = {self.surfaces.back}, []
        for step in self.frame:
            stale += [surface for surface in step.reads if surface not in written]
            written.update(step.writes)
        return [surface for surface in dict.fromkeys(stale) if surface in written & self.influences]

    def _technique(self, choice: Choice) -> Iterator[Step]:
        for index, each in enumerate(choice.technique.passes):
            step = self._step(choice.owner, each, f"{choice.technique.name}-{each.name or index}")
            yield from self._in_linear_light(step) if self._transfer else [step]

    def _step(self, owner: Loaded, description: Pass, label: str) -> Step:
        module = self._module(owner, description)
        uses = dict(self._uses(owner, module))
        roots = [entry.function for entry in module.entry_points]
        needed = globals_needed(roots)
        reads = [use.surface for variable, use in uses.items() if variable in needed and variable.access & READ]
        is_timed = any(variable.space is UNIFORM for variable in needed)
        if description.compute:
            writes = [use.surface for variable, use in uses.items() if variable.access & WRITE]
            return Step(owner, description, label, module, uses, reads, writes, is_timed)
        targets = _targets(description)
        writes = [self.surfaces.of(owner, each.texture) if each.texture else self.surfaces.back for each in targets]
        if not description.clear:
            # What is discarded keeps an earlier frame's value, which can differ only if the shader changes with time.
            keeps = is_timed and may_discard(roots)
            reads += [one for one, target in zip(writes, targets, strict=True) if target.blend or keeps]
        colours = tuple(_colour_target(description, *pair) for pair in zip(targets, writes, strict=True))
        has_stencil = description.stencil and writes[0].layout.size == self.surfaces.stencil.layout.size
        stencil = _like(protocol.Stencil, description.stencil) if has_stencil else None
        topology: Any = description.topology
        state = RenderState(colours, topology, stencil, front_face="cw")
        return Step(owner, description, label, module, uses, reads, writes, is_timed, state)

    def _module(self, owner: Loaded, description: Pass) -> Module:
        names = tuple(entry.name for entry in (description.compute, description.vertex, description.pixel) if entry)
        if (owner, names) not in self._modules:
            constants = {
                name: number
                for uniform in owner.effect.uniforms
                for name, number in zip(constant_names(uniform), owner.values.get(uniform.name, ()), strict=False)
            }
            with compiling:
                module = owner.shader.program.lower(Request(list(names), constants, freeze=True, debug=self.debug))
            if description.vertex and not description.pixel:
                _add_idle_pixel_shader(module)
            self._modules[owner, names] = module
        return self._modules[owner, names]

    def _uses(self, owner: Loaded, module: Module) -> Iterator[tuple[Global, Use]]:
        samplers = {each.name: each for each in owner.effect.samplers}
        storages = {each.name: each for each in owner.effect.storages}
        for variable in dict.fromkeys(variable for entry in module.entry_points for variable in entry.globals):
            if variable.group == declared.TEXTURE_GROUP:
                sampler = samplers[variable.name]
                surface = self.surfaces.of(owner, sampler.texture)
                is_decoded = bool(self._transfer) and surface is self.surfaces.back
                srgb = sampler.srgb and (surface.has_srgb_view or is_decoded)
                yield variable, Use(surface, _like(protocol.Sampler, sampler), srgb=srgb)
            elif variable.group == declared.STORAGE_GROUP:
                storage = storages[variable.name]
                yield variable, Use(self.surfaces.of(owner, storage.texture), level=storage.level)

    def _in_linear_light(self, step: Step) -> list[Step]:
        """No device has sRGB views of a deep back buffer, so a step that asks for one gets a decoded copy."""
        back, (transfer,) = self.surfaces.back, self._transfer
        viewers = [variable for variable, use in step.uses.items() if use.srgb and use.surface is back]
        encodes = step.description.srgb_write and step.writes == [back]
        if not viewers and not encodes:
            return [step]
        decode, encode = (self._step(transfer, each, each.name) for each in transfer.effect.techniques[0].passes)
        (linear,) = decode.writes
        step.reads.append(linear)
        step.uses |= {variable: step.uses[variable]._replace(surface=linear, srgb=False) for variable in viewers}
        if not encodes:
            return [decode, step]
        assert step.state is not None
        step.writes = [linear]
        step.state = replace(step.state, targets=(replace(step.state.targets[0], format=linear.layout.format),))
        return [decode, step, encode]


def _like(kind: type, description: object) -> Any:
    """The protocol's value for a description whose fields have the same names."""
    return kind(**{each.name: getattr(description, each.name, each.default) for each in fields(kind)})


def _targets(description: Pass) -> list[Target]:
    """ReShade stops at the first gap, and with no first target draws to the back buffer."""
    return [each for index, each in enumerate(description.targets) if each.location == index] or [Target(0, None)]


def _colour_target(description: Pass, target: Any, surface: Surface) -> ColorTarget:
    format = surface.layout.format
    colour = Blend(target.color_operation, target.color_source, target.color_destination)
    alpha = Blend(target.alpha_operation, target.alpha_source, target.alpha_destination)
    blend = (colour, alpha) if target.blend and not format.is_integer else None
    return ColorTarget(format, description.srgb_write and surface.has_srgb_view, blend, target.write_mask)


def _add_idle_pixel_shader(module: Module) -> None:
    """A pass without one still clears its targets and marks the stencil."""
    function = Function("idle", VOID, NOWHERE)
    FlowBuilder(module, function).return_(None)
    module.functions.append(function)
    module.entry_points.append(EntryPoint(function.name, FRAGMENT, function))
