"""An effect that has been checked, and its modules."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, Final

from gloam.core import types as core
from gloam.core.constants import filled, round_real
from gloam.core.types import TypeStore
from gloam.front.fx.effect import Effect, constant_names, sampler_state, uniform_block
from gloam.front.fx.entries import EntryLowering
from gloam.front.fx.includes import as_utf8
from gloam.front.fx.linking import Stage, globals_of, reached
from gloam.front.fx.lower import ModuleLowering
from gloam.front.fx.origins import Origins
from gloam.front.fx.predefined import DEFAULT_SIZE
from gloam.front.fx.resources import SCALAR_NAMES, Resources
from gloam.front.fx.storage import STATE_SUFFIX, Storage
from gloam.front.fx.techniques import EffectParser
from gloam.front.fx.tree import Function, Variable
from gloam.front.program import Program, Request
from gloam.ir.module import Global, Module
from gloam.ir.reach import globals_reached
from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError
from gloam.source.files import NOWHERE, SourceMap
from gloam.source.report import did_you_mean

MACRO_NAME: Final = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?", re.ASCII)
SIZE: Final = re.compile(r"[1-9][0-9]{0,5}")


def analyse(
    text: str | bytes,
    path: str,
    include: Iterable[str] = (),
    defines: Mapping[str, object] | None = None,
    performance_mode: bool = False,
) -> "EffectProgram":
    """Raises ShaderError with every error in the effect."""
    sources = SourceMap()
    file = sources.add(path, as_utf8(text))
    origins = Origins(sources)
    macros = {"__RESHADE_PERFORMANCE_MODE__": "1"} if performance_mode else {}
    for name, value in (defines or {}).items():
        if not MACRO_NAME.fullmatch(name):
            origins.stop(NOWHERE, "directive", f"`{name}` cannot be defined, since it is not the name of a macro")
        macros[name] = _replacement(value)
    width, height = [macros.get(name, default) for name, default in DEFAULT_SIZE.items()]
    if not SIZE.fullmatch(width) or not SIZE.fullmatch(height):
        origins.stop(NOWHERE, "directive", f"the buffer cannot be {width} by {height}: its sides are whole numbers")
    parser = EffectParser(origins, file, list(include), macros, performance_mode)
    parser.parse()
    origins.raise_errors()
    for declaration in parser.scopes.globals:
        declaration.span = origins.site(declaration.span)
    origins.expansions = []  # They hold every token of every macro, and only checking has any use for them.
    return EffectProgram(parser, parser.describe((int(width), int(height))))


def _replacement(value: object) -> str:
    """A definition without a value is 1, as in ReShade. Whatever the value holds, it stays one line."""
    text = "1" if value is None or value == "" else str(int(value) if isinstance(value, bool) else value)
    return " ".join(text.splitlines()).strip().rstrip("\\")


def _holds(scalar: core.Type, value: Any) -> bool:
    try:
        number = float(value + 0)  # The sum refuses text.
    except (TypeError, OverflowError):
        return False
    if scalar.is_float or scalar.is_bool:
        return math.isfinite(round_real(core.F32, number))
    return number.is_integer() and filled(scalar, number).number == number


class EffectProgram(Program):
    def __init__(self, parser: EffectParser, effect: Effect) -> None:
        self.effect = effect
        self.is_precise = parser.precise_count > 0  # `precise` stands on a global or on a member of a struct.
        self.resources: Resources = parser.resources
        self.entries: dict[str, Stage] = parser.linker.stages
        self.functions: dict[str, Function] = {
            function.name: function
            for function in parser.functions
            if all(parameter.space is not core.HANDLE for parameter in function.parameters)
        }
        stages = {name: entry.stage for name, entry in self.entries.items()}
        super().__init__(parser.paths, parser.origins.in_order(), stages, list({**self.functions, **stages}))

    def lower(self, request: Request) -> Module:
        names = list(self.entries) if request.roots is None else request.roots
        entries = [self.entries[name] for name in names if name in self.entries]
        functions = [self.functions[name] for name in names if name not in self.entries]
        self._check_constants(request)
        module = Module(self.resources.origins.sources, TypeStore())
        module.is_precise = self.is_precise
        is_alone = len(entries) == 1 and not functions and request.roots is not None
        if is_alone and not request.declarations:
            storage = Storage(module, self.resources, request, entries[0].globals, entries[0].bindings)
        else:
            storage = self._shared_storage(module, request, functions + [entry.function for entry in entries])
        lowering = ModuleLowering(storage)
        module.entry_points = [EntryLowering(lowering, entry).lower() for entry in entries]
        for function in functions:
            lowering.instance(function, [], False)
        module.functions = lowering.finish() + [entry.function for entry in module.entry_points]
        for entry in module.entry_points:
            if is_alone and not request.declarations:
                entry.globals = list(module.globals)
            else:
                used = globals_reached(entry.function)
                entry.globals = list(dict.fromkeys(used + [each.sampler for each in used if each.sampler is not None]))
        return module

    def default_for(self, variable: Global) -> object:
        if variable.space is core.UNIFORM:
            return uniform_block(self.effect, {})
        for sampler in self.effect.samplers:
            if variable.name == sampler.name + STATE_SUFFIX:
                return sampler_state(sampler)
        return None

    def _shared_storage(self, module: Module, request: Request, roots: list[Function]) -> Storage:
        resources = self.resources
        bindings = {
            each: index for table in (resources.samplers, resources.storages) for index, each in enumerate(table)
        }
        used: list[Variable] = list(resources.uniforms) if request.declarations else globals_of(reached(roots))
        storage = Storage(module, resources, request, used, bindings)
        if request.declarations:
            storage.make_block()
            for variable, uniform in resources.uniforms.items():
                if uniform.constant_ids:
                    storage.setting(variable)
            for variable in bindings:
                storage.global_of(variable)
        return storage

    def _check_constants(self, request: Request) -> None:
        if not request.constants:
            return
        uniforms = self.resources.uniforms
        known = {name: each.type.ir.scalar for each in uniforms for name in constant_names(uniforms[each])}
        for name, value in request.constants.items():
            if name not in known:
                label = (
                    did_you_mean(str(name), known) if self.resources.specialises else "only performance mode has any"
                )
                label = f"each component is one, such as `{name}[0]`" if f"{name}[0]" in known else label
                message = f"the effect has no specialisation constant `{name}`"
                raise ShaderError([Diagnostic(ERROR, "unknown-name", message, Place(self.paths[0]), label)])
            if not _holds(known[name], value):
                message = f"the {SCALAR_NAMES[known[name]]} `{name}` cannot be {value!r}"
                raise ShaderError([Diagnostic(ERROR, "type-mismatch", message, Place(self.paths[0]))])
