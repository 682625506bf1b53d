"""WGSL's syntax and declarations. It means by each operation what the IR does, so it needs no guards."""

from __future__ import annotations

from gloam.back.text.code import OPERATORS, SUM, Binary, Code
from gloam.back.text.expressions import INDENT, UNSET, wrapped
from gloam.back.text.plan import Plan
from gloam.back.text.printer import Printer, Written, varying_of
from gloam.back.text.slots import BindingMap
from gloam.back.text.statements import Loop
from gloam.back.text.structs import Record, has_natural_strides
from gloam.back.text.wgsl.strictness import IS_CHECKED, refused_operand
from gloam.back.text.wgsl.tables import (
    BARRIERS,
    BUILTIN_EXTENSIONS,
    COLLECTIVES,
    DIALECT,
    EXPANDED,
    NAMES,
    SAMPLE_SUFFIXES,
    SHORT_SCALARS,
)
from gloam.core import ops, textures
from gloam.core.constants import Override
from gloam.core.layout import WGSL_UNIFORM, round_up
from gloam.core.ops import Op
from gloam.core.textures import DEPTH, TextureOperands, is_handle
from gloam.core.types import (
    F16,
    HANDLE,
    I32,
    INPUT,
    READ_WRITE,
    UNIFORM,
    VOID,
    Array,
    Atomic,
    Matrix,
    Pointer,
    Struct,
    Type,
    Value,
    Vector,
)
from gloam.front.builtins import DIFFERENTIATES, SUBGROUP_WIDE
from gloam.front.wgsl.program import analyse
from gloam.ir.module import (
    COMPUTE,
    FRAGMENT,
    VERTEX,
    WRITTEN_AS_FOR,
    WRITTEN_AS_WHILE,
    Call,
    EntryPoint,
    Function,
    Global,
    Instruction,
    Module,
)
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


class WgslPrinter(Printer):
    def __init__(self, module: Module, binding_map: BindingMap) -> None:
        super().__init__(module, DIALECT, None, binding_map, allows_unicode=True)
        self.directives: set[str] = set()
        self.barriers: list[int] = []  # Their spans, in the order of the text.
        self.hidden: list[str] | None = None  # The lines that open the function, if one is being written.

    def enable(self, extension: str) -> None:
        self.directives.add(f"enable {extension};")

    def preamble(self) -> list[str]:
        return sorted(self.directives, reverse=True)

    def require_uniform_barriers(self) -> None:
        """Another language may trust its author on this, but WGSL must prove it, so its own front end is asked."""
        try:
            analyse(self.written.text, "", None)
        except ShaderError as error:
            for line in [each.line for each in error.diagnostics if each.code == "uniformity"]:
                earlier = sum(["Barrier();" in text for text in self.written.text.split("\n")[: line - 1]])
                self.span = self.barriers[min(earlier, len(self.barriers) - 1)]
                self.refuse("barrier in control flow that it cannot prove uniform")

    # Types

    def spell_type(self, type: Type) -> str:
        if is_handle(type) or isinstance(type, Atomic):
            return type.name
        if isinstance(type, Array):
            return f"array<{', '.join([self.type_name(type.element), self.array_length(type)]).rstrip(', ')}>"
        if isinstance(type, (Vector, Matrix)):
            scalar = self.type_name(type.scalar)
            return type.name.partition("<")[0] + SHORT_SCALARS.get(type.scalar, f"<{scalar}>")
        if type is F16:
            self.enable("f16")
        return super().spell_type(type)

    def declarator(self, type: Type, name: str) -> str:
        return f"{name}: {self.type_name(type)}"

    def declare_struct(self, type: Struct, record: Record) -> None:
        members = self.field_declarators(record.fields)
        if type in self.shared_structs:
            for index, member in enumerate(type.members):
                following = type.members[index + 1] if index + 1 < type.count else None
                end = following.offset if following else type.size
                alignment = self.implied_alignment(following.type if following else type)
                if member.type.is_sized and round_up(member.offset + member.type.size, alignment) != end:
                    members[index] = f"@size({end - member.offset}) {members[index]}"
            if type.alignment > max([member.type.alignment for member in type.members]):
                members[0] = f"@align({type.alignment}) {members[0]}"
        self.add_struct(record.name, members)

    def implied_alignment(self, type: Type) -> int:
        """What the reader of the text can be left to pad a value of this type to."""
        return type.alignment

    def add_struct(self, name: str, members: list[str]) -> None:
        self.structs.append(f"struct {name} {{\n" + "".join([f"{INDENT}{member},\n" for member in members]) + "}")

    # Values

    def texts(self, values: list[Value]) -> list[str]:
        """`f(a < b, c > d)` would be read as a template."""
        last = len(values) - 1
        return [self.value(each).at(SUM if each.type.is_bool and at < last else 0) for at, each in enumerate(values)]

    def zero(self, type: Type) -> Code:
        return self.call(self.type_name(type), [])

    def constant_declaration(self, type: Type, name: str, initializer: str) -> str:
        return f"const {name} = {initializer};"

    def from_bits(self, bits: int) -> str:
        if self.hidden is None:
            self.refuse("infinity or NaN outside a function")
        return f"bitcast<f32>({self._hide(f'{bits:#x}u')})"

    def _hide(self, constant: str) -> str:
        """A `let`, whose value WGSL may not find fault with."""
        assert self.hidden is not None
        name = self.names.claim("unchecked")
        self.hidden.append(f"{INDENT}let {name} = {constant};")
        return name

    def operation(self, instruction: Instruction) -> Code:
        op, operands = instruction.op, instruction.operands
        if (operands and operands[-1].id < 0) or IS_CHECKED[op.index]:
            position = refused_operand(instruction) if self.hidden is not None else -1
            if position >= 0:
                operands[position] = Value(operands[position].type, -1, self._hide(self.text(operands[position])))
                self.outer[operands[position]] = Code(operands[position].name)
        if op is ops.NEGATE and not instruction.type.is_signed and instruction.type.is_integer:
            return Binary(Code("0u"), OPERATORS[ops.SUBTRACT], self.value(operands[0]))
        return super().operation(instruction)

    def spell(self, instruction: Instruction, form: str) -> Code:
        collective = COLLECTIVES[instruction.op]
        if collective == DIFFERENTIATES:
            self._allow_divergence("derivative")
        elif collective >= SUBGROUP_WIDE:
            self.enable("subgroups")
            self._allow_divergence("subgroup")
        return super().spell(instruction, form)

    def _allow_divergence(self, kind: str) -> None:
        """The source has been checked by the rules of its own language."""
        self.directives.add(f"diagnostic(off, {kind}_uniformity);")

    def select(self, instruction: Instruction) -> Code:
        return self.select_lanes(instruction)

    def bitcast(self, type: Type, source: Type, text: str) -> str:
        return f"bitcast<{self.type_name(type)}>({text})"

    def _pointer(self, place: Value) -> str:
        text = self.text(place)
        return text[2:-1] if text.startswith("(*") and text.endswith(")") else f"&{text}"

    def length_of(self, pointer: Value) -> Code:
        return self.call("arrayLength", [self._pointer(pointer)])

    def call_function(self, call: Call) -> Code:
        arguments = self.texts(call.operands)
        for position, operand in enumerate(call.operands):
            if isinstance(operand.type, Pointer):
                arguments[position] = self._pointer(operand)
        return self.call(self.function_names[call.callee], arguments)

    def texture_operation(self, instruction: Instruction, found: TextureOperands) -> Code:
        op, arguments = instruction.op, self.texts(instruction.operands)
        if op is ops.TEXEL_POINTER:
            self.refuse("atomic operations on textures")
        if op is not ops.TEXTURE_SAMPLE and op is not ops.TEXTURE_GATHER:
            return self.call(NAMES[op, 0], arguments)
        name = "textureSample" if op is ops.TEXTURE_SAMPLE else "textureGather"
        name += "".join([suffix for role, suffix in SAMPLE_SUFFIXES.items() if found.has(role)])
        if found.has(textures.WITH_COMPONENT):
            arguments.insert(0, arguments.pop())
        elif found.has(textures.WITH_LEVEL) and found.type.kind == DEPTH:
            level = found.position(textures.WITH_LEVEL)
            whole = [] if found.has(textures.WITH_REFERENCE) else [self.cast(found.operands[level], I32)]
            arguments[level : level + 1] = whole
        elif op is ops.TEXTURE_SAMPLE and not found.has(textures.WITH_LEVEL | textures.WITH_DDX):
            self._allow_divergence("derivative")
        if found.type.dimensions == 1 and found.has(textures.WITH_OFFSET | textures.WITH_DDX):
            self.refuse("offsets or gradients for a 1D texture")
        return self.call(name, arguments)

    def special(self, instruction: Instruction) -> Code:
        op, operands = instruction.op, instruction.operands
        if op is ops.DISCARD:
            return Code("discard")
        if op is ops.BARRIER:
            if not instruction.immediate & ops.WITHOUT_WAITING:  # WGSL cannot order memory without waiting.
                for memory in [each for each in BARRIERS if instruction.immediate & each] or [ops.WORKGROUP_MEMORY]:
                    self.line(f"{NAMES[op, memory]}();")
                    self.barriers.append(instruction.span)
            return UNSET
        if op.name.startswith("atomic") and not isinstance(operands[0].type.element, Atomic):
            self.refuse("atomic operations on a part of a vector or of a plain struct")
        if op is ops.ATOMIC_COMPARE_EXCHANGE:
            return self._compare_exchange(instruction)
        if (op, 0) in NAMES:
            return self.call(NAMES[op, 0], [self._pointer(operands[0]), *self.texts(operands[1:])])
        return super().special(instruction)

    def _compare_exchange(self, instruction: Instruction) -> Code:
        """WGSL's may fail for no reason, so it is tried again."""
        pointer = self.temporary(VOID, Code(self._pointer(instruction.operands[0])), "target").text
        expected, new = [self.named(each) for each in instruction.operands[1:]]
        old, attempt = self.result_place(instruction, instruction.type), self.names.local("attempt")
        self.line("loop {")
        self.line(f"{INDENT}let {attempt} = atomicCompareExchangeWeak({pointer}, {expected}, {new});")
        self.line(f"{INDENT}{old.text} = {attempt}.old_value;")
        self.lines += self.break_lines(f"{attempt}.exchanged || {old.text} != {expected}")
        self.line("}")
        return old if self.plan.is_used(instruction) else UNSET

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

    def has_do(self) -> bool:
        return False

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
        self.hidden = []

    def finished_body(self) -> list[str]:
        return (self.hidden or []) + self.lines

    def signature(self, name: str, parameters: list[str], result: Type) -> str:
        return wrapped(f"fn {name}(", parameters, ")" if result is VOID else f") -> {self.type_name(result)}")

    def reference_parameter(self, type: Type, name: str) -> str:
        return f"{name}: ptr<function, {self.type_name(type)}>"

    def referenced(self, name: str) -> Code:
        return Code(f"(*{name})")

    def entry_heading(self, entry: EntryPoint, inputs: list[Global], outputs: list[Global]) -> str:
        for variable in inputs:
            self.outer[variable] = Code(self.names.local(variable.name))
        parameters = [self.varying_declarator(entry, each, self.text(each)) for each in inputs]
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
        if entry.stage != (FRAGMENT if variable.space is INPUT else VERTEX):
            return location
        if varying.sampling in (("either",) if varying.interpolation == "flat" else ("centroid", "sample")):
            return f"{location} @interpolate({varying.interpolation}, {varying.sampling})"
        return (
            location if varying.interpolation == "perspective" else f"{location} @interpolate({varying.interpolation})"
        )
