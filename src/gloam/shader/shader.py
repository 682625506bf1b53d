"""Checked source, and all that can be made of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

from gloam.devices.extras import needing_extra
from gloam.shader.deferred import programs, spirv_writer, wgsl_front
from gloam.shader.languages import READERS, VALIDATORS, Options, choose_language
from gloam.source.diagnostic import Diagnostic, ShaderError, refusal
from gloam.source.pause import compiling

if TYPE_CHECKING:
    from gloam.back.text.printer import Written
    from gloam.devices.cpu.settings import Debug
    from gloam.front.fx.effect import Effect, Sampler, Technique, Texture, Uniform
    from gloam.front.program import Program
    from gloam.ir.module import Module
    from gloam.shader.reflection.interface import Bindings, Reflection
    from gloam.shader.running import Kernel
    from gloam.shader.translation import BindingMap, Translation

StrPath = str | os.PathLike[str]
Bounds = Literal["checked", "unchecked"]


class EntryPoint:
    """`stage` is "vertex", "fragment" or "compute"."""

    def __init__(self, name: str, stage: str) -> None:
        self.name = name
        self.stage = stage

    def __repr__(self) -> str:
        return f"<{self.stage} entry point {self.name}>"


class Shader:
    """Source that has no errors. It never changes, so threads can share it. `parse` and `load` make one."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.path = program.paths[0]
        self.warnings = program.warnings
        self.entry_points = [EntryPoint(name, stage) for name, stage in program.stages.items()]
        self.kernels: dict[object, Kernel] = {}  # What `run` has built, for its next launch.

    def __repr__(self) -> str:
        return f"<Shader {self.path}>"

    def lower(
        self,
        entry: str | None = None,
        constants: Mapping[str, float] | None = None,
        freeze: bool = False,
        debug: bool = False,
    ) -> Module:
        """The IR of one entry point, or of all. Its form is Gloam's own, and may change in any release."""
        self._require_entry(entry)
        with compiling:
            return self.program.lower(programs.Request(None if entry is None else [entry], constants, freeze, debug))

    def _require_entry(self, entry: str | None) -> None:
        names = self.program.stages
        if not names:
            raise refusal(self.path, "entry-point", "this shader has no entry point")
        if entry is not None and entry not in names:
            from gloam.source.report import did_you_mean

            advice = did_you_mean(entry, names) or f"there are {', '.join(names)}"
            raise refusal(self.path, "entry-point", f"there is no entry point `{entry}`", advice)

    @cached_property
    def reflection(self) -> Reflection:
        """The entry points, bindings, overrides and struct layouts, whether or not anything uses them."""
        from gloam.shader.reflection.interface import Reflection

        with compiling:
            return Reflection(self.program.lower(programs.Request(declarations=True)))

    @property
    def bindings(self) -> Bindings:
        """The resources, by name or by `(group, binding)`. A buffer has a numpy `dtype`, and can `pack` values."""
        return self.reflection.bindings

    def bind_group_layouts(self, *entries: str) -> list[list[dict[str, Any]]]:
        """By group, the `entries` of wgpu-py's `create_bind_group_layout`: what these entry points, or all, use."""
        from gloam.devices.bind_groups import bind_group_layouts

        for entry in entries:
            self._require_entry(entry)
        module = self.reflection.module
        return bind_group_layouts(module, [each for each in module.entry_points if not entries or each.name in entries])

    @property
    def effect(self) -> Effect | None:
        """All that a ReShade effect declares, or None for another language."""
        return getattr(self.program, "effect", None)

    @property
    def uniforms(self) -> list[Uniform]:
        return [] if self.effect is None else self.effect.uniforms

    @property
    def textures(self) -> list[Texture]:
        return [] if self.effect is None else self.effect.textures

    @property
    def samplers(self) -> list[Sampler]:
        return [] if self.effect is None else self.effect.samplers

    @property
    def techniques(self) -> list[Technique]:
        """Each has its `passes`."""
        return [] if self.effect is None else self.effect.techniques

    def to_spirv(
        self,
        entry: str | None = None,
        constants: Mapping[str, float] | None = None,
        *,
        freeze: bool = False,
        bounds: Bounds = "checked",
        target_env: str = "vulkan1.1",
        debug: bool = False,
    ) -> bytes:
        """One module, with every entry point unless `entry` names one.

        `constants` fixes the overrides that it names, and `freeze` the rest. `debug` adds names and lines.
        """
        require_choice("target_env", target_env, spirv_writer.ENVIRONMENTS)
        require_choice("bounds", bounds, ("checked", "unchecked"))
        target = spirv_writer.VulkanTarget(target_env, bounds == "checked")
        with compiling:
            return spirv_writer.write_spirv(self.lower(entry, constants, freeze, debug), target, debug)

    def to_wgsl(
        self,
        entry: str | None = None,
        constants: Mapping[str, float] | None = None,
        *,
        freeze: bool = False,
        bounds: Bounds = "checked",
        binding_map: BindingMap | None = None,
    ) -> Translation:
        """As `to_spirv`. `binding_map` moves resources from their default slots. WGSL always checks its bounds."""
        from gloam.back.text.wgsl.printer import write_wgsl

        write = partial(write_wgsl, trusts_barriers=isinstance(self.program, wgsl_front.WgslProgram))
        return self._translate(entry, constants, freeze, bounds, binding_map, lambda module, _, at: write(module, at))

    def to_glsl(
        self,
        entry: str | None = None,
        constants: Mapping[str, float] | None = None,
        *,
        freeze: bool = False,
        bounds: Bounds = "checked",
        binding_map: BindingMap | None = None,
        profile: str = "vulkan",
    ) -> Translation:
        """As `to_wgsl`, for one entry point. `profile` is vulkan (4.60), opengl (4.30) or es (3.10)."""
        from gloam.back.text.glsl.printer import write_glsl
        from gloam.back.text.glsl.tables import VERSIONS, VULKAN

        require_choice("profile", profile, VERSIONS)
        if entry is None and len(self.entry_points) > 1:
            raise refusal(
                self.path, "entry-point", "GLSL holds one entry point", f"name one of {', '.join(self.program.stages)}"
            )
        declared = self.reflection.module if profile != VULKAN and self.effect is None else None
        return self._translate(
            entry, constants, freeze, bounds, binding_map, partial(write_glsl, profile=profile, declared=declared)
        )

    def to_hlsl(
        self,
        entry: str | None = None,
        constants: Mapping[str, float] | None = None,
        *,
        freeze: bool = False,
        bounds: Bounds = "checked",
        binding_map: BindingMap | None = None,
        shader_model: str | None = None,
    ) -> Translation:
        """As `to_wgsl`. `shader_model` is from "5.1" to "6.8", and by default the oldest that will do."""
        from gloam.back.text.hlsl.printer import write_hlsl
        from gloam.back.text.hlsl.tables import SHADER_MODELS

        require_choice("shader_model", shader_model or SHADER_MODELS[0], SHADER_MODELS)
        return self._translate(
            entry, constants, freeze, bounds, binding_map, partial(write_hlsl, shader_model=shader_model)
        )

    def to_msl(
        self,
        entry: str | None = None,
        constants: Mapping[str, float] | None = None,
        *,
        freeze: bool = False,
        bounds: Bounds = "checked",
        binding_map: BindingMap | None = None,
        version: str | None = None,
        argument_buffers: bool = False,
    ) -> Translation:
        """As `to_wgsl`. `version` is from "2.3" to "4.0", and by default the oldest that will do.

        With `argument_buffers`, each group is one of those, and otherwise each resource has a slot of its own.
        """
        from gloam.back.text.msl.printer import write_msl
        from gloam.back.text.msl.tables import VERSIONS

        require_choice("version", version or VERSIONS[0], VERSIONS)
        write = partial(write_msl, version=version, argument_buffers=argument_buffers)
        return self._translate(entry, constants, freeze, bounds, binding_map, write)

    def _translate(
        self,
        entry: str | None,
        constants: Mapping[str, float] | None,
        freeze: bool,
        bounds: Bounds,
        binding_map: BindingMap | None,
        write: Callable[[Module, bool, Any], Written],
    ) -> Translation:
        """A shader with no entry point is translated as a library of functions."""
        from gloam.shader.translation import places_by_name, translation_of

        require_choice("bounds", bounds, ("checked", "unchecked"))
        with compiling:
            if entry is None and not self.entry_points:
                module = self.program.lower(programs.Request(self.program.function_names, constants, freeze))
            else:
                module = self.lower(entry, constants, freeze)
            return translation_of(write(module, bounds == "checked", places_by_name(self, module, binding_map)))

    def run(
        self,
        entry: str | None = None,
        bindings: Mapping[Any, Any] | None = None,
        workgroups: int | Sequence[int] = 1,
        constants: Mapping[str, float] | None = None,
        device: object = None,
        *,
        bounds: Bounds = "checked",
        debug: bool | Debug = False,
    ) -> dict[str, Any]:
        """Runs a compute entry point. Results are written into the arrays given, which are also returned by name.

        `bindings` go by name or by (group, binding). `device` is auto, vulkan, wgpu, cpu or a wgpu device; by default,
        that of any array from `to_device`, or else GLOAM_DEVICE, or else auto.

        `debug` runs on the cpu device, and raises ShaderError with each access out of bounds, data race and division by
        zero, and the first NaN. A `gloam.Debug` can also print variables and stop at a prompt.
        """
        from gloam.devices.cpu.settings import settings_of

        with needing_extra("run"):
            from gloam.shader.running import run

        require_choice("bounds", bounds, ("checked", "unchecked"))
        return run(self, entry, bindings or {}, workgroups, constants, device, bounds == "checked", settings_of(debug))

    def call(
        self,
        name: str,
        /,
        *arguments: Any,
        bindings: Mapping[Any, Any] | None = None,
        constants: Mapping[str, float] | None = None,
        debug: bool | Debug = False,
    ) -> Any:
        """Runs any function on the cpu device, once for each element of arguments that broadcast as in numpy.

        A vector or matrix takes an argument's last axes, and a struct is a dict or a structured array. The array given
        for a pointer is changed in place. `bindings`, `constants` and `debug` are as for `run`.
        """
        from gloam.devices.cpu.settings import settings_of

        with needing_extra("run"):
            from gloam.shader.calling import call

        return call(self, name, arguments, bindings or {}, constants, settings_of(debug))


def require_choice(name: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} cannot be {value!r}: choose from {', '.join(choices)}")


def parse(text: str | bytes, language: str | None = None, path: StrPath = "<input>", **options: Any) -> Shader:
    """Raises ShaderError if the source has errors.

    For WGSL, `features` narrows the extensions to those named. For FX, `include` lists folders to search, `defines`
    gives macros their values, `size` is the buffer's (width, height), and `performance_mode` makes settings constants.
    """
    path = os.fspath(path)
    language = choose_language(language, path)
    if language in VALIDATORS:
        raise refusal(
            path, "file", "SPIR-V can be checked, but not compiled", "`gloam spirv` converts it to and from text"
        )
    with compiling:
        return Shader(READERS[language](text, path, Options(**options)))


def load(path: StrPath, language: str | None = None, **options: Any) -> Shader:
    """As `parse`, for a file."""
    with open(path, "rb", buffering=0) as file:
        return parse(file.read(), language, path, **options)


def check(
    text: str | bytes, language: str | None = None, path: StrPath = "<input>", **options: Any
) -> list[Diagnostic]:
    """Every error and warning, in the order of the source. For SPIR-V, `target_env` chooses the rules."""
    path = os.fspath(path)
    language = choose_language(language, path)
    if language in VALIDATORS:
        return VALIDATORS[language](text, path, Options(**options))
    with compiling:
        try:
            return READERS[language](text, path, Options(**options)).warnings
        except ShaderError as error:
            return error.diagnostics
