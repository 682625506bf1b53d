"""WGSL's statements and declarations."""

from __future__ import annotations

from gloam.back.text.code import INDENT, Code, wrapped
from gloam.back.text.loops import Loop
from gloam.back.text.plan import Plan
from gloam.back.text.printer import Written, is_interpolated, varying_of
from gloam.back.text.slots import BindingMap
from gloam.back.text.structs import has_natural_strides
from gloam.back.text.wgsl.operations import WgslOperations
from gloam.back.text.wgsl.tables import BARRIERS, BUILTIN_EXTENSIONS, DIALECT, EXPANDED
from gloam.core import ops
from gloam.core.constants import Override
from gloam.core.layout import WGSL_UNIFORM
from gloam.core.ops import Op
from gloam.core.types import HANDLE, READ_WRITE, UNIFORM, VOID, Type, Value
from gloam.front.wgsl.program import analyse
from gloam.ir.module import COMPUTE, WRITTEN_AS_FOR, WRITTEN_AS_WHILE, EntryPoint, Function, Global, Instruction, Module
from gloam.passes.legalise import legalise
from gloam.passes.target import Target, obeys
from gloam.source.diagnostic import ShaderError


def write_wgsl(module: Module, binding_map: BindingMap | None = None, trusts_barriers: bool = True) -> Written:
    """Without `trusts_barriers`, the text is checked."""
    printer = WgslPrinter(legalise(module, wgsl_target(zeroes_memory=True)), binding_map or {})
    written = printer.write()
    if printer.barriers and not trusts_barriers:
        printer.require_uniform_barriers()
    return written


def wgsl_target(zeroes_memory: bool) -> Target:
    return Target(
        _lacks,
        _lays_out,
        True,
        False,
        has_aggregates=True,
        guards_operations=True,
        derives_overrides=True,
        spares_padding=True,
        infers_layouts=True,
        zeroes_memory=zeroes_memory,
    )


def _lacks(op: Op, operands: list[Value]) -> bool:
    return op is not ops.UNIFORM_LOAD and op is not ops.TEXTURE_SAMPLE_CLAMPED and DIALECT.lacks(op, operands)


def _lays_out(buffer: Global) -> bool:
    type = buffer.store_type
    return has_natural_strides(type) and (buffer.space is not UNIFORM or obeys(type, WGSL_UNIFORM, 0, set()))


class WgslPrinter(WgslOperations):
    def preamble(self) -> list[str]:
        return sorted(self.directives, reverse=True)

    def require_uniform_barriers(self) -> None:
        """Another language may trust its author on this, but WGSL must prove it, so its own front end is asked."""
        try:
            analyse(self.written.text, "", None)
        except ShaderError as error:
            for line in [each.line for each in error.diagnostics if each.code == "uniformity"]:
                earlier = sum([text.strip() in BARRIERS.values() for text in self.written.text.split("\n")[: line - 1]])
                self.span = self.barriers[min(earlier, len(self.barriers) - 1)]
                self.refuse("barrier in control flow that it cannot prove uniform")

    # Statements

    def declaration(self, type: Type, name: str, initial: Code | None, is_mutable: bool) -> str:
        if initial is None:
            return f"var {self.declarator(type, name)}"
        return f"{'var' if is_mutable else 'let'} {name} = {initial.text}"

    def evaluate(self, instruction: Instruction, effect: Code) -> None:
        super().evaluate(instruction, Code(f"_ = {effect.text}") if instruction.op is ops.UNIFORM_LOAD else effect)

    def heading(self, keyword: str, condition: str) -> str:
        return f"{keyword} {condition} {{"

    def case_labels(self, cases: list[str], is_default: bool) -> str:
        return f"case {', '.join(cases + ['default'] * is_default)} {{" if cases else "default {"

    def end_case(self) -> None:
        if self.lines[-1] == f"{self.indent}{INDENT}break;":
            self.lines.pop()
        self.line("}")

    def steps(self, loop: Loop) -> str:
        return super().steps(loop) if len(loop.continuing) == 1 else ""

    def loop_heading(self, loop: Loop, hint: str) -> str:
        """WGSL refuses a `loop` that nothing leaves, but takes `while true` on trust."""
        is_bare = not loop.construct.immediate & (WRITTEN_AS_FOR | WRITTEN_AS_WHILE) and not loop.is_endless
        return "loop {" if is_bare and not loop.condition else super().loop_heading(loop, hint)

    def write_continued_loop(self, loop: Loop, hint: str) -> None:
        if loop.is_endless or loop.breaks_with_values:
            super().write_continued_loop(loop, hint)
            return
        inner = self.indent + INDENT
        self.line("loop {")
        self.lines += self.break_lines(f"!({loop.condition})") if loop.condition else []
        self.lines += loop.body + [inner + "continuing {"] + [INDENT + line for line in loop.continuing]
        self.lines += [] if loop.exit is None else [f"{inner}{INDENT}break if {self.text(loop.exit)};"]
        self.lines.append(inner + "}")

    # Declarations

    def declare_resources(self, resources: list[Global]) -> None:
        for override in self.module.overrides:
            self.outer_value(override)
        self.assign_slots(
            [self.wish(each, "binding", each.group, each.binding) for each in resources if each.binding >= 0]
        )
        for variable in resources:
            self.span, slot = variable.span, self.written.slots.get(variable.name)
            place = "" if slot is None else f"@group({slot.group}) @binding({slot.index}) "
            access = ", read_write" if variable.access == READ_WRITE else ""
            space = "" if variable.space is HANDLE else f"<{variable.space.name}{access}>"
            self.globals.append(f"{place}var{space} {self.declarator(variable.store_type, self.text(variable))};")

    def declare_variable(self, variable: Global) -> None:
        initial = "" if variable.initializer is None else f" = {self.initial_value(variable)}"
        self.globals.append(
            f"var<{variable.space.name}> {self.declarator(variable.store_type, self.text(variable))}{initial};"
        )

    def check_derivable(self, override: Override, step: Instruction) -> None:
        if step.op is ops.FREXP or step.op in EXPANDED:  # These are not written as WGSL's own functions.
            message = f"`{override.name}` cannot stay open, since it is computed with `{step.op.name}`; freeze it"
            self.reporter.stop(override.span, "override", message)

    def open_override(self, override: Override, name: str, default: str) -> list[str]:
        if override.name:
            self.written.overrides[override.name] = override.constant_id if override.is_numbered else name
        number = f"@id({override.constant_id}) " if override.is_numbered else ""
        return [f"{number}override {self.declarator(override.type, name)}{' = ' if default else ''}{default};"]

    def derived_override(self, override: Override, name: str, value: str) -> list[str]:
        return self.open_override(override, name, value)

    def begin_function(self, function: Function, plan: Plan) -> None:
        super().begin_function(function, plan)
        self.hidden = {}

    def finished_body(self) -> list[str]:
        return [f"{INDENT}{self.hiding} {name} = {text};" for text, name in (self.hidden or {}).items()] + self.lines

    def signature(self, name: str, parameters: list[str], result: Type) -> str:
        return wrapped(f"fn {name}(", parameters, ")" if result is VOID else f") -> {self.type_name(result)}")

    def reference_parameter(self, type: Type, name: str) -> str:
        return f"{name}: ptr<function, {self.type_name(type)}>"

    def referenced(self, name: str) -> Code:
        return Code(f"(*{name})")

    def entry_heading(self, entry: EntryPoint, inputs: list[Global], outputs: list[Global]) -> str:
        parameters = self.input_parameters(entry, inputs)
        outputs, result = self.without_point_size(outputs), ""
        if len(outputs) == 1:
            self.only_output = outputs[0]
            result = f" -> {self._attributes(entry, outputs[0])} {self.type_name(outputs[0].store_type)}"
        elif outputs:
            struct = self.returned_struct(entry, outputs)
            result = f" -> {struct}"
            self.line(f"var {self.returned}: {struct};")
        for variable in entry.globals:
            if variable.binding >= 0 and variable not in self.plan.globals:
                self.line(f"_ = {'' if variable.space is HANDLE else '&'}{self.text(variable)};")
        return f"{self._stage(entry)}\n" + wrapped(
            f"fn {self.function_names[entry.function]}(", parameters, f"){result}"
        )

    def _stage(self, entry: EntryPoint) -> str:
        if entry.stage != COMPUTE:
            return f"@{entry.stage}"
        sizes = [str(size) for size in self.written.workgroup_sizes[entry.name]]
        while len(sizes) > 1 and sizes[-1] == "1":
            sizes.pop()
        stage = f"@compute @workgroup_size({', '.join(sizes)})"
        if entry.subgroup_size is None:
            return stage
        self.enable("subgroups")
        self.enable("subgroup_size_control")
        return f"{stage} @subgroup_size({self.text(entry.subgroup_size)})"

    def varying_declarator(self, entry: EntryPoint, variable: Global, name: str) -> str:
        return f"{self._attributes(entry, variable)} {self.declarator(variable.store_type, name)}"

    def store_output(self, variable: Global, value: Value) -> None:
        self.line(f"{self.text(variable)} = {self.text(value)};")

    def _attributes(self, entry: EntryPoint, variable: Global) -> str:
        varying = varying_of(variable)
        if varying.builtin:
            if varying.builtin in BUILTIN_EXTENSIONS:
                self.enable(BUILTIN_EXTENSIONS[varying.builtin])
            mode = f", {varying.depth_mode}" if varying.depth_mode else ""
            return f"@builtin({varying.builtin}{mode})" + " @invariant" * varying.is_invariant
        location = f"@location({varying.location})"
        if varying.blend_source >= 0:
            self.enable("dual_source_blending")
            return f"{location} @blend_src({varying.blend_source})"
        if not is_interpolated(entry, variable):
            return location
        if varying.sampling in (("either",) if varying.interpolation == "flat" else ("centroid", "sample")):
            return f"{location} @interpolate({varying.interpolation}, {varying.sampling})"
        return (
            location if varying.interpolation == "perspective" else f"{location} @interpolate({varying.interpolation})"
        )
