"""MSL's declarations. It has no variables at module scope, so an entry point has them all and passes them down."""

from __future__ import annotations

from typing import Final

from gloam.back.text.code import OPERATORS, Binary, Code, wrapped
from gloam.back.text.msl import tables
from gloam.back.text.msl.operations import MslOperations
from gloam.back.text.printer import Written, varying_of
from gloam.back.text.slots import ANY, BindingMap, Resource
from gloam.back.text.structs import has_natural_strides, innermost, is_three_wide, parts_within
from gloam.core import ops
from gloam.core.constants import Override, u32
from gloam.core.textures import Sampler, Texture
from gloam.core.types import (
    HANDLE,
    IMMEDIATE,
    INPUT,
    PRIVATE,
    READ,
    STORAGE,
    UNIFORM,
    WORKGROUP,
    Array,
    Matrix,
    Struct,
    Type,
    Value,
)
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX, Call, EntryPoint, Function, Global, Instruction, Module
from gloam.passes.legalise import legalise
from gloam.passes.target import Target

SPACES: Final = {
    PRIVATE: "thread",
    WORKGROUP: "threadgroup",
    UNIFORM: "constant",
    IMMEDIATE: "constant",
    STORAGE: "device",
}
STAGES: Final = {VERTEX: "vertex", FRAGMENT: "fragment", COMPUTE: "kernel"}
SIZES: Final = "@buffer_sizes"


def write_msl(
    module: Module, checks_bounds: bool, binding_map: BindingMap, version: str | None, argument_buffers: bool
) -> Written:
    """With no `version`, it is the oldest that will do."""
    target = Target(tables.DIALECT.lacks, _lays_out, True, checks_bounds, has_aggregates=True)
    return MslPrinter(legalise(module, target), version, binding_map, argument_buffers).write()


def _lays_out(buffer: Global) -> bool:
    return has_natural_strides(buffer.store_type)


class MslPrinter(MslOperations):
    def __init__(self, module: Module, version: str | None, binding_map: BindingMap, argument_buffers: bool) -> None:
        super().__init__(module, version, binding_map)
        self.argument_buffers = argument_buffers
        self.ranks: dict[Global, int] = {}  # Of the variables that are passed down, in the order of the parameters.
        self.passed: dict[Function, list[Global]] = {}
        self.measured: dict[Global, int] = {}  # Where the size of each buffer is among the sizes.

    def preamble(self) -> list[str]:
        lines = [f"// Metal {self.written.version}", "#include <metal_stdlib>", "using namespace metal;"]
        return lines + ["#pragma METAL fp math_mode(safe)", "#pragma METAL fp contract(off)"] * self.module.is_precise

    # Resources

    def declare_resources(self, resources: list[Global]) -> None:
        wishes: list[Resource] = []
        measured = {variable for plan in self.plans.values() for variable in plan.measured}
        for variable in resources:
            self.ranks[variable] = len(self.ranks)
            if variable in measured:
                self.measured[variable] = len(self.measured)
            if self.argument_buffers and variable.binding >= 0:
                wishes.append(self.wish(variable, "argument", variable.group, variable.binding))
                wishes[-1].follow(self.binding_map)
            else:
                type = variable.store_type
                kind = "texture" if isinstance(type, Texture) else "sampler" if isinstance(type, Sampler) else "buffer"
                wishes.append(self.wish(variable, kind, 0, ANY))
        groups = {wish.group for wish in wishes if wish.kind == "argument"}
        wishes += [self.extra_wish(f"group{group}", "buffer", group) for group in sorted(groups)]
        if measured:
            wishes.append(self.extra_wish(SIZES[1:], "buffer", ANY))
        self.assign_slots(wishes, tables.LIMITS)
        self.written.sized_buffers = [variable.name for variable in self.measured]

    def declare_variable(self, variable: Global) -> None:
        self.ranks[variable] = len(self.ranks)
        self.type_name(variable.store_type)
        parts = parts_within(variable.store_type) if variable.space is WORKGROUP else []
        if any(isinstance(innermost(part), Matrix) for part in parts):
            self.require_version("3.0", "matrices in threadgroup memory")

    def length_of(self, pointer: Value) -> Code:
        buffer = pointer.operands[0] if isinstance(pointer, Instruction) else pointer
        array, whole = pointer.type.element, buffer.type.element
        assert isinstance(buffer, Global) and isinstance(array, Array)
        size = Code(f"{self.written.slots[SIZES].name}[{self.measured[buffer]}]")
        if isinstance(whole, Struct) and whole.members[-1].offset:
            size = Binary(size, OPERATORS[ops.SUBTRACT], self.scalar(u32(whole.members[-1].offset)))
        return Binary(size, OPERATORS[ops.DIVIDE], self.scalar(u32(array.stride)))

    def _variable_declarator(self, variable: Global, as_pointer: bool = False) -> str:
        """As a parameter, or as a member of an argument buffer."""
        type, name = variable.store_type, self.text(variable)
        if variable.space is HANDLE:
            return self.declarator(type, name)
        space = "const device" if variable.space is STORAGE and variable.access == READ else SPACES[variable.space]
        if _is_open_array(type):
            return f"{space} {self.type_name(type.element)}* {name}"
        packed = "packed_" * (variable.space.is_buffer and is_three_wide(type))
        return f"{space} {packed}{self.type_name(type)}{'*' if as_pointer else '&'} {name}"

    def _variables_of(self, function: Function) -> list[Global]:
        if function not in self.passed:
            used = [each for each in self.plans[function].globals if each in self.ranks]
            self.passed[function] = sorted(used, key=lambda each: self.ranks[each])
        return self.passed[function]

    def _sizes_for(self, function: Function) -> list[str]:
        return [self.written.slots[SIZES].name] if self.plans[function].measured else []

    # Functions

    def reference_parameter(self, type: Type, name: str) -> str:
        return f"thread {self.type_name(type)}& {name}"

    def passed_parameters(self, function: Function) -> list[str]:
        variables = [self._variable_declarator(each) for each in self._variables_of(function)]
        return variables + [f"constant uint* {name}" for name in self._sizes_for(function)]

    def call_function(self, call: Call) -> Code:
        variables = [self.text(each) for each in self._variables_of(call.callee)]
        return self.call(
            self.function_names[call.callee], self.texts(call.operands) + variables + self._sizes_for(call.callee)
        )

    def check_derivable(self, override: Override, step: Instruction) -> None:
        self.refuse_open_size(override.span)  # It is the host that gives a workgroup its size.

    def open_override(self, override: Override, name: str, default: str) -> list[str]:
        self.written.overrides[override.name] = override.constant_id
        given = self.names.claim(f"{name}_given") if default else name
        lines = [f"constant {self.declarator(override.type, given)} [[function_constant({override.constant_id})]];"]
        value = f"is_function_constant_defined({given}) ? {given} : {default}"
        return lines + [self.constant_declaration(override.type, name, value)] * bool(default)

    # Entry points

    def entry_heading(self, entry: EntryPoint, inputs: list[Global], outputs: list[Global]) -> str:
        if entry.subgroup_size is not None:
            self.refuse("choice of subgroup size")
        parameters, result = self._inputs(entry, inputs) + self._resources(entry), "void"
        for variable in self._variables_of(entry.function):
            declarator = self.declarator(variable.store_type, self.text(variable))
            if variable.space is WORKGROUP:
                self.line(f"threadgroup {declarator};")
            elif variable.space is PRIVATE:
                self.line(f"{declarator}{self.initializer(variable)};")
        if outputs:
            result = self.returned_struct(entry, outputs)
            self.line(f"{result} {self.returned};")
        return wrapped(f"{STAGES[entry.stage]} {result} {self.function_names[entry.function]}(", parameters, ")")

    def _inputs(self, entry: EntryPoint, inputs: list[Global]) -> list[str]:
        located = [each for each in inputs if not varying_of(each).builtin]
        staged = [f"{self.input_struct(entry, located)} [[stage_in]]"] if located else []
        return staged + self.input_parameters(entry, [each for each in inputs if varying_of(each).builtin])

    def _resources(self, entry: EntryPoint) -> list[str]:
        parameters: list[str] = []
        slots = self.written.slots
        groups: dict[int, list[Global]] = {}
        for variable in self._variables_of(entry.function):
            if variable.space is not PRIVATE and variable.space is not WORKGROUP:
                slot = slots[variable.name]
                if slot.kind == "argument":
                    groups.setdefault(slot.group, []).append(variable)
                else:
                    parameters.append(f"{self._variable_declarator(variable)} [[{slot.kind}({slot.index})]]")
        parameters += [self._argument_buffer(entry, group, groups[group]) for group in sorted(groups)]
        return parameters + [
            f"constant uint* {name} [[buffer({slots[SIZES].index})]]" for name in self._sizes_for(entry.function)
        ]

    def _argument_buffer(self, entry: EntryPoint, group: int, variables: list[Global]) -> str:
        slots = self.written.slots
        holder, struct = slots[f"@group{group}"], self.names.claim(f"{entry.name}_group{group}")
        variables.sort(key=lambda each: slots[each.name].index)
        self.add_struct(
            struct, [f"{self._variable_declarator(each, True)} [[id({slots[each.name].index})]]" for each in variables]
        )
        for variable in variables:
            is_reference = variable.space is not HANDLE and not _is_open_array(variable.store_type)
            self.line(
                f"{self._variable_declarator(variable)} = {'*' * is_reference}{holder.name}.{self.text(variable)};"
            )
        return f"constant {struct}& {holder.name} [[buffer({holder.index})]]"

    def varying_declarator(self, entry: EntryPoint, variable: Global, name: str) -> str:
        varying, is_input = varying_of(variable), variable.space is INPUT
        if varying.builtin == "frag_depth":
            attribute = f"depth({varying.depth_mode or 'any'})"
        elif varying.builtin:
            attribute = tables.ATTRIBUTES[varying.builtin] + ", invariant" * (varying.is_invariant and not is_input)
        elif entry.stage == VERTEX:
            attribute = f"attribute({varying.location})" if is_input else f"user(locn{varying.location})"
        elif not is_input:
            attribute = f"color({varying.location})" + f", index({varying.blend_source})" * (varying.blend_source >= 0)
        else:
            smooth = f"{varying.sampling}_{'no_' * (varying.interpolation == 'linear')}perspective"
            interpolation = "flat" if varying.interpolation == "flat" else smooth
            attribute = f"user(locn{varying.location})" + f", {interpolation}" * (interpolation != "center_perspective")
        if isinstance(varying.type, Array):
            return f"float {name} [[{attribute}]] [{varying.type.count}]"
        return f"{self.declarator(varying.type, name)} [[{attribute}]]"


def _is_open_array(type: Type) -> bool:
    return isinstance(type, Array) and not type.count
