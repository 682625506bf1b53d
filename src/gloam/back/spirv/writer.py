"""Legalises a module for Vulkan and puts its binary together."""

from typing import Final

from librt.strings import BytesWriter, write_u32_le

from gloam.back.spirv.declarations import Declarations, resource_access
from gloam.back.spirv.functions import FunctionWriter
from gloam.back.spirv.raw import errors_in, refuse
from gloam.back.spirv.words import MAX_NAME, put, put_list, string
from gloam.core.constants import Constant
from gloam.core.layout import STD140
from gloam.core.types import INPUT, READ_WRITE, U32, UNIFORM, Value, vector
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX, EntryPoint, Form, Function, Global, Module
from gloam.ir.reach import globals_reached
from gloam.passes.legalise import legalise
from gloam.passes.target import Target, obeys
from gloam.source.files import SourceFile
from gloam.spirv import op, spellings
from gloam.spirv.enums import (
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    MemoryModel,
)
from gloam.spirv.environment import ENVIRONMENTS as ALL_ENVIRONMENTS
from gloam.spirv.environment import V1_0, V1_4, V1_6
from gloam.spirv.header import header

# The version of SPIR-V that is written for each environment.
ENVIRONMENTS: Final = {name: each.version for name, each in ALL_ENVIRONMENTS.items() if each.vulkan > V1_0}
GLSL_NAME: Final = string("GLSL.std.450")
MODELS: Final = {VERTEX: ExecutionModel.Vertex, FRAGMENT: ExecutionModel.Fragment, COMPUTE: ExecutionModel.GLCompute}
INTERPOLATIONS: Final = {
    "flat": Decoration.Flat,
    "linear": Decoration.NoPerspective,
    "centroid": Decoration.Centroid,
    "sample": Decoration.Sample,
}
DEPTH_MODES: Final = {"less": ExecutionMode.DepthLess, "greater": ExecutionMode.DepthGreater}


class VulkanTarget(Target):
    """Only a host that has enabled `shaderZeroInitializeWorkgroupMemory` may say that it `zeroes_memory`."""

    def __init__(
        self,
        environment: str = "vulkan1.1",
        checks_bounds: bool = True,
        zeroes_memory: bool = False,
        is_llvmpipe: bool = False,
    ) -> None:
        version = ENVIRONMENTS[environment]
        super().__init__(spellings.lacks, _lays_out, version >= V1_6, checks_bounds, takes_raw=True)
        self.zeroes_memory, self.is_llvmpipe = zeroes_memory, is_llvmpipe
        self.environment = environment
        self.version = version


def _lays_out(buffer: Global) -> bool:
    return buffer.space is not UNIFORM or obeys(buffer.store_type, STD140, 0, set())


def write_spirv(module: Module, target: VulkanTarget, debug: bool = False) -> bytes:
    """The module must have an entry point. `debug` adds names and lines. Inline SPIR-V is validated."""
    legal = legalise(module, target, debug)
    writer = ModuleWriter(legal, target, debug)
    binary = writer.write()
    if writer.declarations.forms and errors_in(binary, target.environment):
        with_lines = ModuleWriter(legal, target, True).write()
        refuse(errors_in(with_lines, target.environment), list(writer.declarations.forms), module.sources)
    return binary


class ModuleWriter:
    def __init__(self, module: Module, target: VulkanTarget, debug: bool) -> None:
        self.module = module
        self.version = target.version
        self.declarations = Declarations(module, debug, target.zeroes_memory)
        self.functions: dict[Function, int] = {}
        self.entry_points = BytesWriter()
        self.modes = BytesWriter()
        self.has_size_constant = False

    def write(self) -> bytes:
        declarations = self.declarations
        code = BytesWriter()
        files: dict[SourceFile, int] = {}
        for function in self.module.functions:
            self.functions[function] = FunctionWriter(declarations, function, self.functions, files, code).write()
        for entry in self.module.entry_points:
            self._entry_point(entry)
        if declarations.shares_memory:
            for variable, id in declarations.variables.items():
                if resource_access(variable) == READ_WRITE:
                    declarations.decorate(id, Decoration.Coherent)  # Or a barrier need not make writes visible.
        binary = BytesWriter()
        for word in header(self.version, declarations.next_id):
            write_u32_le(binary, word)
        for capability in declarations.capabilities:
            put(binary, op.Capability, capability)
        for extension in declarations.extensions:
            put_list(binary, op.Extension, string(extension))
        if declarations.glsl:
            put_list(binary, op.ExtInstImport, [declarations.glsl] + GLSL_NAME)
        binary.write(declarations.imports.getvalue())
        put(binary, op.MemoryModel, AddressingModel.Logical, MemoryModel.GLSL450)
        for section in [
            self.entry_points,
            self.modes,
            declarations.strings,
            declarations.names,
            declarations.decorations,
            declarations.section,
            code,
        ]:
            if len(section):
                binary.write(section.getvalue())
        return binary.getvalue()

    def _entry_point(self, entry: EntryPoint) -> None:
        if len(entry.name) > MAX_NAME:  # The host finds it by its name, so that cannot be cut.
            message = f"the name of an entry point may have at most {MAX_NAME:,} characters"
            self.declarations.refuse(entry.function.span, "limit", message)
        id = self.functions[entry.function]
        for form in entry.preamble:
            self._add_to_preamble(form, id)
        for variable in entry.globals:
            self._decorate_varying(entry, id, variable)
        used = entry.globals
        if self.version >= V1_4:  # Since then, the interface is every variable, not only inputs and outputs.
            used = list(dict.fromkeys(used + globals_reached(entry.function)))
            combined = {variable.sampler for variable in used}
            used = [variable for variable in used if variable not in combined]
        interface = [self.declarations.variable(variable) for variable in used]
        put_list(self.entry_points, op.EntryPoint, [MODELS[entry.stage], id] + string(entry.name) + interface)
        if entry.stage == FRAGMENT:
            put(self.modes, op.ExecutionMode, id, ExecutionMode.OriginUpperLeft)
        elif entry.stage == COMPUTE:
            self._workgroup_size(entry, id)

    def _add_to_preamble(self, form: Form, entry_id: int) -> None:
        declarations = self.declarations
        declarations.forms[form] = 0
        words = [declarations.word(word) for word in form.words]
        if form.opcode == op.Capability:
            declarations.require(words[0])
        elif form.opcode == op.Extension:
            name = b"".join([word.to_bytes(4, "little") for word in words])
            declarations.extensions[name.rstrip(b"\0").decode("utf-8", "replace")] = None
        else:
            put_list(self.modes, form.opcode, [entry_id] + words)

    def _decorate_varying(self, entry: EntryPoint, entry_id: int, variable: Global) -> None:
        declarations, varying = self.declarations, variable.varying
        assert varying is not None
        id = declarations.variable(variable)
        is_fragment_input = entry.stage == FRAGMENT and variable.space is INPUT
        if varying.builtin:
            builtin, capability = spellings.BUILTINS[varying.builtin]
            declarations.require(capability)
            declarations.decorate(
                id,
                Decoration.BuiltIn,
                BuiltIn.FragCoord if is_fragment_input and builtin == BuiltIn.Position else builtin,
            )
            if is_fragment_input and varying.type.is_integer:
                declarations.decorate(id, Decoration.Flat)
            if varying.is_invariant and not is_fragment_input:
                declarations.decorate(id, Decoration.Invariant)
            if builtin == BuiltIn.FragDepth:
                for mode in [ExecutionMode.DepthReplacing] + (
                    [DEPTH_MODES[varying.depth_mode]] if varying.depth_mode else []
                ):
                    put(self.modes, op.ExecutionMode, entry_id, mode)
            return
        declarations.decorate(id, Decoration.Location, varying.location)
        if varying.blend_source >= 0:
            declarations.decorate(id, Decoration.Index, varying.blend_source)
        if is_fragment_input or (entry.stage == VERTEX and variable.space is not INPUT):
            for word in (varying.interpolation, varying.sampling):
                if word in INTERPOLATIONS:
                    declarations.decorate(id, INTERPOLATIONS[word])
            if varying.sampling == "sample":
                declarations.require(Capability.SampleRateShading)

    def _workgroup_size(self, entry: EntryPoint, id: int) -> None:
        declarations, sizes = self.declarations, entry.workgroup_size
        fixed = [size.integer for size in sizes if isinstance(size, Constant)]
        if len(fixed) == len(sizes):
            put_list(self.modes, op.ExecutionMode, [id, ExecutionMode.LocalSize] + fixed)
            return
        ids = [self._unsigned(size) for size in sizes]
        if self.version >= V1_6:
            put_list(self.modes, op.ExecutionModeId, [id, ExecutionMode.LocalSizeId] + ids)
            return
        # Before SPIR-V 1.6, only a constant that stands for every entry point of the module can be specialised.
        for other in self.module.entry_points:
            if other.workgroup_size and [self._unsigned(size) for size in other.workgroup_size] != ids:
                message = f"the workgroup size of `{entry.name}` cannot stay open beside `{other.name}`"
                declarations.refuse(
                    entry.function.span, "override", f"{message}; give values to its overrides, or build it alone"
                )
        if not self.has_size_constant:
            self.has_size_constant = True
            constant = declarations.declare(op.SpecConstantComposite, declarations.type(vector(U32, 3)), ids)
            declarations.decorate(constant, Decoration.BuiltIn, BuiltIn.WorkgroupSize)

    def _unsigned(self, size: Value) -> int:
        id = self.declarations.size(size)
        return id if size.type is U32 else self.declarations.retyped(id, self.declarations.type(U32))
