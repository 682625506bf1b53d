"""HLSL's declarations, and the operations in which it differs from C."""

from __future__ import annotations

from typing import Final

from gloam.back.text.code import ATOM, BRACES, LANES, PREFIX, Code, filled_lines, wrapped
from gloam.back.text.dialect import Form
from gloam.back.text.hlsl import tables
from gloam.back.text.hlsl.resources import HlslResources, RegisterPacking
from gloam.back.text.printer import Written, is_interpolated, varying_of
from gloam.back.text.slots import BindingMap, Resource
from gloam.back.text.structs import Field, innermost
from gloam.core import ops
from gloam.core.textures import COMPARISON_SAMPLER, STORED, Sampler, Texture
from gloam.core.types import F32, F64, INPUT, READ, STORAGE, U32, WORKGROUP, Array, Buffer, Matrix, Type, Value, vector
from gloam.ir.module import (
    COMPUTE,
    FRAGMENT,
    PREFER_BRANCHES,
    PREFER_FLAT,
    Construct,
    EntryPoint,
    Global,
    Instruction,
    Module,
    Varying,
)
from gloam.ir.reach import instructions_in
from gloam.passes.legalise import legalise
from gloam.passes.target import Target

HINTS: Final = {
    ops.LOOP: {PREFER_FLAT: "[unroll] ", PREFER_BRANCHES: "[loop] "},
    ops.IF: {PREFER_FLAT: "[flatten] ", PREFER_BRANCHES: "[branch] "},
}
ACROSS_WAVE: Final = [op.name.startswith(("subgroup", "quad")) for op in ops.ALL]


def write_hlsl(module: Module, checks_bounds: bool, binding_map: BindingMap, shader_model: str | None) -> Written:
    """With no `shader_model`, it is the oldest that will do."""
    packing = RegisterPacking(module.types)

    def lays_out(buffer: Global) -> bool:
        return buffer.space is not STORAGE and packing.can_declare(buffer.store_type)

    target = Target(
        _lacks,
        lays_out,
        True,
        checks_bounds,
        addresses_bytes=True,
        has_aggregates=True,
        regroups_bits=False,
    )
    return HlslPrinter(legalise(module, target), shader_model, binding_map).write()


def _lacks(op: ops.Op, operands: list[Value]) -> bool:
    return tables.DIALECT.lacks(op, operands) or _is_in_single_precision(op, operands[0].type)


def _is_in_single_precision(op: ops.Op, operand: Type) -> bool:
    return operand.scalar is F64 and op not in tables.OF_DOUBLES


class HlslPrinter(HlslResources):
    def preamble(self) -> list[str]:
        is_narrow = any(type.size == 2 and type in self.type_names for type in tables.SCALAR_MODELS)
        return [f"// Shader model {self.written.version}" + ", with -enable-16bit-types" * is_narrow]

    # Types and operations

    def spell_type(self, type: Type) -> str:
        if isinstance(type, Array):  # Only a name for it can be returned.
            name = self.names.claim(f"{self.type_name(type.element)}_array{type.count or ''}")
            self.structs.append(f"typedef {self.declarator(type, name)};")
            return name
        if isinstance(type, Texture):
            return self.texture_type(type)
        if isinstance(type, Sampler):
            return "SamplerComparisonState" if type is COMPARISON_SAMPLER else "SamplerState"
        if type in tables.SCALAR_MODELS:
            self.require_version(tables.SCALAR_MODELS[type], type.name)
        return super().spell_type(type)

    def field_declarators(self, fields: list[Field]) -> list[str]:
        return [self._member(field.type, field.name) for field in fields]

    def _member(self, type: Type, name: str) -> str:
        return "row_major " * isinstance(innermost(type), Matrix) + self.declarator(type, name)

    def aggregate(self, type: Type, parts: list[str]) -> Code:
        return Code(filled_lines("{", parts, "}"), BRACES)

    def zero(self, type: Type) -> Code | None:
        return None if isinstance(type, Array) else Code(f"({self.type_name(type)})0", PREFIX)

    def splat(self, type: Type, scalar: Code) -> Code:
        return Code(f"({self.type_name(type)}){scalar.at(ATOM)}", PREFIX)

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        return "static " + super().constant_declaration(type, name, initializer)

    def spell(self, instruction: Instruction, form: Form) -> Code:
        op = instruction.op
        if ACROSS_WAVE[op.index]:
            self.require_version("6.0", "subgroups")
        elif instruction.operands and _is_in_single_precision(op, instruction.operands[0].type):
            self.refuse(f"`{op.name}` of a double")
        return super().spell(instruction, form)

    def select_lanes(self, instruction: Instruction) -> Code:
        """Older compilers have only `?:` for this, and newer ones only `select`."""
        type, operands = instruction.type, instruction.operands
        lanes = ", ".join([f"c{lane} ? b{lane} : a{lane}" for lane in LANES[: type.count]])
        helper = self.helper(
            "select", type, [each.type for each in operands], f"return {self.type_name(type)}({lanes});"
        )
        return self.call(helper, self.texts(operands))

    def special(self, instruction: Instruction) -> Code:
        op, bits = instruction.op, instruction.immediate
        if op is ops.BARRIER:
            outer = bits & (ops.STORAGE_MEMORY | ops.TEXTURE_MEMORY)
            scope = "Group" if not outer else "All" if bits & ops.WORKGROUP_MEMORY else "Device"
            return Code(f"{scope}MemoryBarrier{'' if bits & ops.WITHOUT_WAITING else 'WithGroupSync'}()")
        return self.atomic(instruction) if op in tables.ATOMICS else super().special(instruction)

    def hint(self, construct: Construct) -> str:
        return HINTS[construct.op].get(construct.immediate & (PREFER_FLAT | PREFER_BRANCHES), "")

    # Declarations

    def declare_resources(self, resources: list[Global]) -> None:
        """What has no binding in the source takes the constant buffers after the last binding of space 0."""
        spare = max([-1] + [each.binding for each in resources if each.group == 0]) + 1
        wishes: list[Resource] = []
        for variable in resources:
            is_bound = variable.binding >= 0
            index = variable.binding if is_bound else spare
            wishes.append(self.wish(variable, _register(variable), max(variable.group, 0), index))
            spare += not is_bound
        if any(each.builtin == "num_workgroups" for entry in self.module.entry_points for each in entry.inputs):
            wishes.append(self.extra_wish("num_workgroups", "b", spare))
        self.assign_slots(wishes)
        for position, wish in enumerate(wishes):
            type = resources[position].store_type if position < len(resources) else vector(U32, 3)
            self.span, register = wish.span, f"register({wish.kind}{wish.index}, space{wish.group})"
            if wish.kind == "b":
                block, members = self.names.claim(f"{wish.name}_block"), [self._member(type, wish.name)]
                self.globals.append(f"cbuffer {block} : {register} {self.member_list(members)};")
            elif isinstance(type, Buffer):
                self.globals.append(f"{'RW' * (wish.kind == 'u')}ByteAddressBuffer {wish.name} : {register};")
            else:
                self.globals.append(f"{self.declarator(type, wish.name)} : {register};")

    def declare_variable(self, variable: Global) -> None:
        declarator = self.declarator(variable.store_type, self.text(variable))
        is_shared = variable.space is WORKGROUP
        self.globals.append(
            f"groupshared {declarator};" if is_shared else f"static {declarator}{self.initializer(variable)};"
        )

    def entry_heading(self, entry: EntryPoint, inputs: list[Global], outputs: list[Global]) -> str:
        name, inputs = self.function_names[entry.function], [each for each in inputs if not self._is_computed(each)]
        if entry.stage == COMPUTE:
            parameters = self.input_parameters(entry, inputs)
            return self._attributes(entry) + wrapped(f"void {name}(", parameters, ")")
        parameter, result, outputs = "", "void", self.without_point_size(outputs)
        if entry.stage == FRAGMENT and all(varying_of(each).builtin != "position" for each in inputs):
            inputs.append(self._unused_position())
        if inputs:
            parameter = self.input_struct(entry, sorted(inputs, key=_rank))
        if outputs:
            result = self.returned_struct(entry, sorted(outputs, key=_rank))
            self.line(f"{result} {self.returned};")
        for variable in inputs:
            if varying_of(variable).builtin == "position" and self._reads_w(variable):  # The IR has its reciprocal.
                self.line(f"{self.text(variable)}.w = 1.0f / {self.text(variable)}.w;")
        return f"{result} {name}({parameter})"

    def _reads_w(self, position: Global) -> bool:
        loads: set[Value] = set()
        for instruction in instructions_in(self.function.body) if position in self.plan.globals else []:
            op, lanes = instruction.op, instruction.immediate
            if position in instruction.operands:
                loads.add(instruction)
            elif any(operand in loads for operand in instruction.operands):
                picked = [ops.lane(lanes, at) for at in range(instruction.type.count)] if op is ops.SWIZZLE else [lanes]
                if (op is not ops.SWIZZLE and op is not ops.EXTRACT) or max(picked) > 2:
                    return True
        return False

    def _unused_position(self) -> Global:
        """Stages are matched by register, so a fragment's inputs must start as a vertex's outputs do."""
        position = Global(self.module.types, "position", INPUT, vector(F32, 4), READ, self.span)
        position.varying = Varying("position", position.store_type)
        position.varying.builtin = "position"
        return position

    def _is_computed(self, variable: Global) -> bool:
        """Whether an input has no semantic, and so is got in another way."""
        builtin = varying_of(variable).builtin
        if builtin == "num_workgroups":
            self.outer[variable] = Code(self.written.slots["@num_workgroups"].name)
        elif builtin in tables.WAVE_INPUTS:
            self.require_version("6.0", "subgroups")
            self.outer[variable] = Code(tables.WAVE_INPUTS[builtin])
        elif builtin and builtin not in tables.SEMANTICS and variable in self.plan.globals:
            self.refuse(f"built-in value like `{builtin}`")
        return builtin != "" and builtin not in tables.SEMANTICS

    def _attributes(self, entry: EntryPoint) -> str:
        threads = f"[numthreads({', '.join([str(size) for size in self.written.workgroup_sizes[entry.name]])})]\n"
        if entry.subgroup_size is None:
            return threads
        self.require_version("6.6", "choice of subgroup size")
        return f"[WaveSize({self.text(entry.subgroup_size)})]\n{threads}"

    def varying_declarator(self, entry: EntryPoint, variable: Global, name: str) -> str:
        varying, is_input, qualifiers = varying_of(variable), variable.space is INPUT, ""
        if varying.builtin == "clip_distances":
            count = varying.type.count  # No name from the source starts with `_`.
            rows = [f"float{min(count - at, 4)} _clip{at // 4} : SV_ClipDistance{at // 4}" for at in range(0, count, 4)]
            return ";\n    ".join(rows)
        if varying.builtin:
            semantic = tables.SEMANTICS[varying.builtin] + tables.DEPTH_MODES[varying.depth_mode]
            qualifiers = "precise " * (varying.is_invariant and not is_input)
        elif entry.stage == FRAGMENT and not is_input:
            semantic = f"SV_Target{varying.location + max(varying.blend_source, 0)}"
        else:
            semantic = f"TEXCOORD{varying.location}"
            if is_interpolated(entry, variable):
                for word in (varying.interpolation, varying.sampling):
                    qualifiers += tables.QUALIFIERS.get(word, "")
        return f"{qualifiers}{self.declarator(varying.type, name)} : {semantic}"

    def clip_distance(self, place: str, index: int) -> str:
        return f"{self.returned}._clip{index // 4}{LANES[index % 4]}"


def _register(resource: Global) -> str:
    type = resource.store_type
    if isinstance(type, Texture):
        return "u" if type.kind == STORED else "t"
    if resource.space is STORAGE:
        return "t" if resource.access == READ else "u"
    return "s" if isinstance(type, Sampler) else "b"


def _rank(variable: Global) -> tuple[int, int]:
    varying = varying_of(variable)
    return (0 if varying.builtin == "position" else 2 if varying.builtin else 1), varying.location
