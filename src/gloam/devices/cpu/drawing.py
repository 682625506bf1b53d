"""Runs a draw: the vertex stage, the rasteriser, the fragment stage, and then the merging of its outputs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from gloam.devices.cpu.lanes import Array, Lanes, Tree, Wave, each_leaf, leaves, zeros
from gloam.devices.cpu.merging import Framebuffer
from gloam.devices.cpu.plan import Plan
from gloam.devices.cpu.primitives import Primitives, assemble
from gloam.devices.cpu.raster import Fragments, rasterise
from gloam.devices.cpu.session import Session, in_rows
from gloam.devices.cpu.settings import Debug
from gloam.devices.cpu.stages import arguments_of, outputs_of, resources
from gloam.devices.protocol import Draw, Pipeline, RenderState
from gloam.ir.module import EntryPoint, Global, Module, Varying


class Vertices(Wave):
    noun = "vertex"

    def input(self, varying: Varying) -> Tree:
        return self.ids[0] if varying.builtin == "vertex_index" else zeros(varying.type)


class Interpolator:
    """Gives the fragments of some primitives their inputs. `outputs` has an item for each vertex in each leaf."""

    def __init__(self, primitives: Primitives, first: int, outputs: dict[str | int, Tree], state: RenderState) -> None:
        self.primitives = primitives
        self.first = first
        self.outputs = outputs
        self.is_front = primitives.is_clockwise == (state.front_face == "cw")
        self.is_front |= primitives.corners.shape[1] < 3
        self.planes: dict[Varying, Tree] = {}

    @cached_property
    def depth(self) -> Array:
        return self.primitives.plane(self.primitives.clip[..., 2])

    @cached_property
    def inverse_w(self) -> Array:
        return self.primitives.plane(np.ones(self.primitives.corners.shape))

    def arguments(self, entry: EntryPoint, wave: Fragments) -> list[Tree]:
        return arguments_of(entry, partial(self._input, wave, wave.evaluate(self.inverse_w)))

    def _input(self, wave: Fragments, inverse_w: Lanes, varying: Varying) -> Tree:
        if varying.builtin:
            return BUILTIN_VALUES[varying.builtin](self, wave)
        if varying.location not in self.outputs:
            return zeros(varying.type)
        output, corners = self._shaped(self.outputs[varying.location], varying), self.primitives.corners
        if varying.interpolation == "flat" or not varying.type.scalar.is_float:
            return each_leaf(lambda values: values[corners[wave.primitive, 0]], output)
        if varying not in self.planes:
            w = self.primitives.clip[..., 3] if varying.interpolation == "linear" else 1
            self.planes[varying] = each_leaf(lambda values: self.primitives.plane(values[corners] * w), output)
        divisor, dtype = 1 if varying.interpolation == "linear" else inverse_w, leaves(output)[0].dtype
        return each_leaf(lambda plane: (wave.evaluate(plane) / divisor).astype(dtype, copy=False), self.planes[varying])

    def _shaped(self, output: Tree, varying: Varying) -> Tree:
        """An input may take just the first components of an output."""
        if not isinstance(output, tuple):
            return output
        return output[: varying.type.count] if varying.type.count else output[0]

    def position(self, wave: Fragments) -> Tree:
        x, y = (centre.astype(np.float32) for centre in wave.centres)
        return x, y, wave.evaluate(self.depth), wave.evaluate(self.inverse_w)


BUILTIN_VALUES: dict[str, Callable[[Interpolator, Fragments], Tree]] = {
    "position": Interpolator.position,
    "front_facing": lambda interpolator, wave: interpolator.is_front[wave.primitive],
    "primitive_index": lambda interpolator, wave: np.uint32(interpolator.first + wave.primitive),
    "sample_index": lambda interpolator, wave: np.uint32(0),
    "sample_mask": lambda interpolator, wave: wave.live.lanes.astype(np.uint32),
    "subgroup_invocation_id": lambda interpolator, wave: wave.seats % wave.subgroup_size,
    "subgroup_size": lambda interpolator, wave: np.uint32(wave.subgroup_size),
}


class RenderPipeline(Pipeline):
    def __init__(
        self, module: Module, vertex: EntryPoint, fragment: EntryPoint, state: RenderState, debug: Debug | None
    ) -> None:
        self.vertex = vertex
        self.fragment = fragment
        self.state = state
        self.debug = debug
        self.vertex_plan = Plan(module, vertex.function, debug is not None)
        self.fragment_plan = Plan(module, fragment.function, debug is not None)

    def draw(self, command: Draw) -> None:
        framebuffer = Framebuffer(self.state, command)
        globals = resources([*self.vertex_plan.globals, *self.fragment_plan.globals], command.bindings)
        with Session(self.vertex_plan.module, self.debug) as session:
            for first, vertices, corners in assemble(self.state.topology, command.vertex_count):
                outputs = self._shade_vertices(session, vertices, globals)
                primitives = Primitives(corners, np.stack(outputs["position"], axis=1), framebuffer.size)
                for distances in outputs.get("clip_distances", ()):
                    primitives.keep_positive(distances[corners])
                interpolator = Interpolator(primitives, first, outputs, self.state)
                for wave in rasterise(primitives, self.fragment_plan.most_lanes()):
                    colours = self._shade_fragments(session, wave, globals, interpolator)
                    if wave.live.count:
                        framebuffer.merge(wave, colours)

    def _shade_vertices(self, session: Session, vertices: range, globals: dict[Global, Any]) -> dict[str | int, Tree]:
        def shade(wave: Vertices) -> Tree:
            return session.run(self.vertex_plan, wave, globals, arguments_of(self.vertex, wave.input))

        return outputs_of(self.vertex, in_rows(self.vertex_plan, vertices, Vertices, shade))

    def _shade_fragments(
        self, session: Session, wave: Fragments, globals: dict[Global, Any], interpolator: Interpolator
    ) -> dict[str | int, Tree]:
        result = session.run(self.fragment_plan, wave, globals, interpolator.arguments(self.fragment, wave))
        outputs = outputs_of(self.fragment, result) if wave.live.count else {}
        if "sample_mask" in outputs:
            wave.live = wave.within(wave.live, outputs["sample_mask"] % 2 == 1)
        return outputs
