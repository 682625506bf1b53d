"""GLSL's declarations. A text has one entry point, which is `main`."""

from __future__ import annotations

from gloam.back.text.code import Code
from gloam.back.text.glsl import tables
from gloam.back.text.glsl.operations import GlslOperations
from gloam.back.text.glsl.tables import ES, VULKAN
from gloam.back.text.glsl.textures import ACCESS_QUALIFIERS
from gloam.back.text.printer import Written, is_interpolated, varying_of
from gloam.back.text.slots import BindingMap, Resource
from gloam.back.text.structs import Packing, Record, has_natural_strides, innermost, parts_within
from gloam.core import ops
from gloam.core.constants import Constant, Override, zero
from gloam.core.layout import STD140
from gloam.core.textures import COMPARISON_SAMPLER, STORED, Sampler, Texture
from gloam.core.types import F16, IMMEDIATE, INPUT, READ, STORAGE, VOID, WORKGROUP, Struct, Value
from gloam.ir.module import EntryPoint, Global, Module
from gloam.ir.reach import instructions_in, texture_reads
from gloam.passes.legalise import legalise
from gloam.passes.target import Target, obeys

# A texture and its sampler, or a resource and "", by name.
Unit = tuple[str, str]


def write_glsl(
    module: Module, checks_bounds: bool, binding_map: BindingMap, profile: str, declared: Module | None = None
) -> Written:
    """OpenGL's units are counted through all that is `declared`, so that stages agree; or else are the bindings."""
    packing = Packing(module.types)

    def lays_out(buffer: Global) -> bool:
        type = buffer.store_type
        is_std140 = _kind_of(buffer, profile) == "uniform"
        return has_natural_strides(type) and (
            not is_std140 or (obeys(type, STD140, 0, set()) and packing.suits_uniform(type))
        )

    dialect = tables.DIALECTS[profile]
    target = Target(
        dialect.lacks,
        lays_out,
        False,
        checks_bounds,
        has_aggregates=True,
        regroups_bits=False,
        counts_levels=profile != ES,
    )
    return GlslPrinter(legalise(module, target), profile, binding_map, declared).write()


def _kind_of(resource: Global, profile: str) -> str:
    type = resource.store_type
    if resource.space is IMMEDIATE:
        return "immediate" if profile == VULKAN else "uniform"
    if isinstance(type, Texture):
        return "image" if type.kind == STORED else "texture"
    return "sampler" if isinstance(type, Sampler) else resource.space.name


def _order(sampler: Global) -> tuple[int, int, str]:
    """Samplers of different entry points may have one binding."""
    return sampler.group, sampler.binding, sampler.name


def _samplers_by_texture(module: Module) -> dict[Value, list[Global | None]]:
    """In the order of their bindings. None stands for loads, where there is no plain sampler for them to borrow."""
    found: dict[Value, list[Global | None]] = {}
    for texture, samplers in texture_reads(module).items():
        used = sorted([each for each in samplers if each is not None], key=_order)
        found[texture] = list(used)
        if None in samplers and all(each.type is COMPARISON_SAMPLER for each in used):
            found[texture].append(None)
    return found


class GlslPrinter(GlslOperations):
    def __init__(self, module: Module, profile: str, binding_map: BindingMap, declared: Module | None) -> None:
        super().__init__(module, profile, binding_map)
        self.declared = declared
        self.written.version = tables.VERSIONS[profile]
        if self.is_precise and profile == ES:
            self.extensions.add("GL_EXT_gpu_shader5")

    def preamble(self) -> list[str]:
        lines = [f"#version {self.written.version}"] + [
            f"#extension {each} : require" for each in sorted(self.extensions)
        ]
        return lines + (["", "precision highp float;", "precision highp int;"] if self.profile == ES else [])

    # Resources

    def declare_resources(self, resources: list[Global]) -> None:
        samplers = _samplers_by_texture(self.module) if self.profile != VULKAN else {}
        owned = {each.sampler for each in resources}
        wishes: list[tuple[Global, Global | None, Resource]] = []
        for variable in resources:
            kind = _kind_of(variable, self.profile)
            if kind == "texture" and self.combines(variable):
                for sampler in samplers.get(variable) or [variable.sampler]:
                    wishes.append((variable, sampler, self._combine(variable, sampler)))
            elif kind != "sampler" or (self.profile == VULKAN and variable not in owned):
                wishes.append((variable, None, self._wish(variable, kind)))
        if self.profile != VULKAN and self.declared is not None:
            self._number_units(self.declared, [(variable, wish) for variable, _, wish in wishes])
        self.assign_slots([wish for _, _, wish in wishes])
        coherence = "coherent " if self._shares_memory() else ""
        for variable, sampler, wish in wishes:
            self.span = variable.span
            place = [f"set = {wish.group}"] * (self.profile == VULKAN) + [f"binding = {wish.index}"]
            if variable.space.is_buffer:
                self._declare_block(variable, ["push_constant"] if wish.kind == "immediate" else place, coherence)
            else:
                self._declare_handle(variable, sampler, wish.name, place, coherence)

    def _wish(self, variable: Global, kind: str) -> Resource:
        if self.profile == VULKAN and variable.binding >= 0:
            return self.wish(variable, "binding", variable.group, variable.binding)
        return self.wish(variable, kind, 0, max(variable.binding, 0))

    def _combine(self, texture: Global, sampler: Global | None) -> Resource:
        wish, combinations = self._wish(texture, "texture"), self.combined.setdefault(texture, {})
        if sampler is not None:
            wish.sampler = sampler.name
        if combinations:
            wish.name = self.names.claim(f"{wish.name}_{wish.sampler or 'texels'}")
        combinations[sampler] = wish.name
        if sampler is not None and sampler.type is not COMPARISON_SAMPLER:
            combinations.setdefault(None, wish.name)
        return wish

    def _number_units(self, declared: Module, wishes: list[tuple[Global, Resource]]) -> None:
        """A texture's first combination goes by its name, and the others by `texture+sampler`."""
        samplers = _samplers_by_texture(declared)
        units: dict[Unit, tuple[str, int]] = {}
        counts: dict[str, int] = {}
        for variable in sorted(declared.globals, key=lambda each: (each.group, each.binding)):
            kind = _kind_of(variable, self.profile)
            for position, sampler in enumerate(samplers.get(variable) or [None]):
                name = "" if sampler is None else sampler.name
                units[variable.name, name] = (
                    f"{variable.name}+{name}" if position else variable.name,
                    counts.get(kind, 0),
                )
                if sampler is None or sampler.type is not COMPARISON_SAMPLER or not position:
                    units.setdefault((variable.name, ""), units[variable.name, name])
                counts[kind] = counts.get(kind, 0) + 1
        for variable, wish in wishes:
            wish.key, wish.index = units[variable.name, wish.sampler or ""]

    def _shares_memory(self) -> bool:
        """Whether a barrier must make writes to buffers or images visible."""
        if not self.module.entry_points or not self.module.entry_points[0].workgroup_size:
            return False
        return any(
            instruction.op is ops.BARRIER and instruction.immediate & (ops.STORAGE_MEMORY | ops.TEXTURE_MEMORY)
            for function in self.module.functions
            for instruction in instructions_in(function.body)
        )

    def _declare_block(self, variable: Global, place: list[str], coherence: str) -> None:
        """A struct that ends in an open array can only be the block itself."""
        type, name = variable.store_type, self.text(variable)
        for size in {innermost(part).scalar.size for part in parts_within(type)} & {1, 2}:
            self.require(f"GL_EXT_shader_{size * 8}bit_storage")
        if isinstance(type, Struct) and not type.is_sized:
            members, instance = self.field_declarators(self.record(type).fields), f" {name}"
        else:
            members, instance = [self.declarator(type, name)], ""
        keyword = "uniform"
        if variable.space is STORAGE:
            keyword = "readonly buffer" if variable.access == READ else f"{coherence}buffer"
        rules = "std140" if _kind_of(variable, self.profile) == "uniform" else "std430"
        block = self.names.claim(f"{name}_block")
        self.globals.append(
            f"layout({', '.join([rules, *place])}) {keyword} {block} {self.member_list(members)}{instance};"
        )

    def declare_struct(self, type: Struct, record: Record) -> None:
        if type.is_sized:
            super().declare_struct(type, record)

    def _declare_handle(
        self, variable: Global, sampler: Global | None, name: str, place: list[str], coherence: str
    ) -> None:
        type, qualifiers = variable.store_type, ""
        if not isinstance(type, Texture):
            spelled = "samplerShadow" if type is COMPARISON_SAMPLER else "sampler"
        elif type.kind == STORED:
            spelled, format = self.texture_type(type, "image"), self.image_format(type)
            place, qualifiers = [format] * bool(format) + place, ACCESS_QUALIFIERS[type.access] or coherence
        else:
            spelled = self.texture_type(type, "sampler" if variable in self.combined else "texture", sampler)
        precision = "highp " * (self.profile == ES)
        self.globals.append(f"layout({', '.join(place)}) {qualifiers}uniform {precision}{spelled} {name};")

    # Other declarations

    def declare_variable(self, variable: Global) -> None:
        declarator = self.declarator(variable.store_type, self.text(variable))
        is_shared = variable.space is WORKGROUP
        self.globals.append(f"shared {declarator};" if is_shared else f"{declarator}{self.initializer(variable)};")

    def open_override(self, override: Override, name: str, default: str) -> list[str]:
        if self.profile != VULKAN:
            return super().open_override(override, name, default)
        self.written.overrides[override.name] = override.constant_id
        declaration = self.constant_declaration(override.type, name, default or self.text(zero(override.type)))
        return [f"layout(constant_id = {override.constant_id}) {declaration}"]

    def entry_name(self, entry: EntryPoint) -> str:
        return "main"

    def entry_heading(self, entry: EntryPoint, inputs: list[Global], outputs: list[Global]) -> str:
        if entry.workgroup_size:
            sizes = [self._size(axis, size) for axis, size in zip("xyz", entry.workgroup_size)]
            self.globals.append(f"layout({', '.join(sizes)}) in;")
        for variable in inputs + outputs:
            self._declare_varying(entry, variable)
        return self.signature("main", [], VOID)

    def _size(self, axis: str, size: Value) -> str:
        if isinstance(size, Constant):
            return f"local_size_{axis} = {size.integer}"
        assert isinstance(size, Override)
        if size in self.module.derived:
            self.refuse_open_size(size.span)
        if self.profile != VULKAN:
            return f"local_size_{axis} = {self.written.overrides[size.name]}"
        default = size.default.integer if size.default else 1
        return f"local_size_{axis} = {default}, local_size_{axis}_id = {size.constant_id}"

    def _declare_varying(self, entry: EntryPoint, variable: Global) -> None:
        varying, is_input = varying_of(variable), variable.space is INPUT
        if varying.builtin:
            self._declare_builtin(variable)
            return
        place, qualifiers = f"location = {varying.location}", ""
        if varying.blend_source >= 0:
            self.require("GL_EXT_blend_func_extended", ES)
            place += f", index = {varying.blend_source}"
        if is_interpolated(entry, variable):
            for word in (varying.interpolation, varying.sampling):
                qualifiers += tables.QUALIFIERS.get(word, "")
                self._require_for(word)
        if varying.type.scalar is F16:
            self.require("GL_EXT_shader_16bit_storage")
        name = self.names.claim(f"{variable.space.name.removesuffix('put')}_{variable.name}")
        self.outer[variable] = Code(name)
        self.globals.append(
            f"layout({place}) {qualifiers}{'in' if is_input else 'out'} {self.declarator(varying.type, name)};"
        )

    def _require_for(self, word: str) -> None:
        if word in tables.ES_EXTENSIONS:
            self.require(tables.ES_EXTENSIONS[word], ES)

    def _declare_builtin(self, variable: Global) -> None:
        varying = varying_of(variable)
        builtin = varying.builtin
        self._require_for(builtin)
        if "subgroup" in builtin:
            self.require("GL_KHR_shader_subgroup_basic")
        if variable.space is INPUT:
            self.outer[variable] = Code((tables.INPUTS if self.profile == VULKAN else tables.OPENGL_INPUTS)[builtin])
            return
        self.outer[variable] = Code(tables.OUTPUTS[builtin])
        if varying.is_invariant:
            self.globals.append("invariant gl_Position;")
        elif varying.depth_mode and self.profile != ES:
            self.globals.append(f"layout(depth_{varying.depth_mode}) out float gl_FragDepth;")

    def store_output(self, variable: Global, value: Value) -> None:
        builtin = varying_of(variable).builtin
        if builtin == "sample_mask":
            self.line(f"{self.text(variable)} = int({self.text(value)});")
            return
        super().store_output(variable, value)
        if builtin == "position" and self.profile != VULKAN:
            # Row 0 is then the top, as in the other targets, and depth runs from -1.
            self.line("gl_Position.yz = vec2(-gl_Position.y, 2.0 * gl_Position.z - gl_Position.w);")
