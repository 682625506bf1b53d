"""The printer's last layer: functions, the variables of the module, and the text as a whole."""

from __future__ import annotations

from typing import Final

from gloam.back.text.code import INDENT, UNSET, Code
from gloam.back.text.dialect import Dialect
from gloam.back.text.loops import Loops
from gloam.back.text.names import MACRO_PREFIX
from gloam.back.text.plan import Plan
from gloam.back.text.slots import EVERY_ENTRY, BindingMap, Resource, Slot, assign_slots
from gloam.back.text.structs import Packing
from gloam.core import ops
from gloam.core.constants import Constant, Override, zero
from gloam.core.types import HANDLE, INPUT, OUTPUT, PRIVATE, WORKGROUP, Array, Pointer, Type, Value
from gloam.ir.module import FRAGMENT, VERTEX, Call, EntryPoint, Function, Global, Instruction, Module, Varying

# What every target can compute while it compiles, of integers.
CONSTANT_OPS: Final = (
    ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.REMAINDER, ops.NEGATE, ops.NOT,
    ops.AND, ops.OR, ops.XOR, ops.SHIFT_LEFT, ops.SHIFT_RIGHT, ops.CONVERT,
)  # fmt: skip


class Written:
    """The text, and what a host needs in order to use it. `shader.translation` describes the attributes."""

    def __init__(self) -> None:
        self.text = ""
        self.version = ""
        self.entry_names: dict[str, str] = {}
        self.workgroup_sizes: dict[str, tuple[int | str, ...]] = {}
        self.slots: dict[str, Slot] = {}
        self.overrides: dict[str, int | str] = {}
        self.sized_buffers: list[str] = []


class Printer(Loops):
    """`module` must have been legalised for this target."""

    def __init__(self, module: Module, dialect: Dialect, packing: Packing | None, binding_map: BindingMap) -> None:
        super().__init__(module, dialect, packing)
        self.binding_map = binding_map
        self.written = Written()
        self.version_noun = ""  # What the target calls a version, if one was chosen.
        self.plans: dict[Function, Plan] = {}
        self.order = {override: position for position, override in enumerate(module.overrides)}
        self.prelude: list[Instruction | None] = [None] * module.prelude.value_count  # All of it is nested.
        for instruction in module.prelude.body.instructions:
            self.prelude[instruction.id] = instruction
        self.function_names: dict[Function, str] = {}
        self.constants: list[str] = []  # The sections for overrides, and for variables.
        self.globals: list[str] = []
        self.cleared_on_entry: list[Global] = []
        self.returned = ""  # In an entry point, the variable that holds its outputs.
        self.only_output: Global | None = None  # An output that is returned by itself.

    def write(self) -> Written:
        module, written = self.module, self.written
        for function in module.functions:
            self.plans[function] = Plan(function, self.plans, self.dialect.has_struct_literals, self.is_precise)
        entries = {entry.function: entry for entry in module.entry_points}
        for entry in module.entry_points:
            written.entry_names[entry.name] = self.function_names[entry.function] = self.entry_name(entry)
        self._declare_globals()
        self.can_call = True
        functions: list[str] = []
        for function in module.functions:
            if function not in entries:
                self.function_names[function] = self.names.claim(function.name)
        for function in module.functions:
            self.begin_function(function, self.plans[function])
            heading = self._entry_heading(entries[function]) if function in entries else self._heading(function)
            self.statements(self.plan.statements[function.body])
            functions.append("\n".join([heading + " {", *self.finished_body(), "}"]))
            self.names.end_function()
        paragraphs = ["\n".join(self.preamble()), "\n".join(self.constants), *self.structs, *_grouped(self.tables)]
        paragraphs += _grouped(self.globals) + self.helpers + functions
        written.text = "\n\n".join([paragraph for paragraph in paragraphs if paragraph]) + "\n"
        return written

    def choose_version(self, chosen: str | None, oldest: str, noun: str) -> None:
        self.written.version = chosen or oldest
        self.version_noun = noun if chosen else ""

    def require_version(self, version: str, what: str) -> None:
        """Raises the version, unless the caller chose it."""
        if version > self.written.version:
            if self.version_noun:
                self.refuse(f"{what} before {self.version_noun} {version}")
            self.written.version = version

    def entry_name(self, entry: EntryPoint) -> str:
        return self.names.claim(entry.name)

    def preamble(self) -> list[str]:
        raise NotImplementedError

    def finished_body(self) -> list[str]:
        return self.lines

    # The variables of the module

    def _declare_globals(self) -> None:
        used: set[Global] = set()
        for plan in self.plans.values():
            used.update(plan.globals)
        for entry in self.module.entry_points:
            used.update(entry.globals)
        variables = [each for each in self.module.globals if each in used]
        resources = [each for each in variables if each.space.is_buffer or each.space is HANDLE]
        resources.sort(key=lambda each: (each.group, each.binding))
        others = [each for each in variables if each.space is PRIVATE or each.space is WORKGROUP]
        for variable in resources + others:
            self.outer[variable] = Code(self.names.claim(variable.name or "derived"))
        for override in self.module.overrides:
            if override not in self.module.derived:
                self.outer_value(override)
        self.declare_resources(resources)
        for variable in others:
            self.span = variable.span
            self.declare_variable(variable)

    def declare_resources(self, resources: list[Global]) -> None:
        raise NotImplementedError

    def declare_variable(self, variable: Global) -> None:
        """One that is private or in workgroup memory."""
        raise NotImplementedError

    def initial_value(self, variable: Global) -> str:
        return self.initial(variable.initializer or zero(variable.store_type)).text

    def initializer(self, variable: Global) -> str:
        """What follows a private variable's declarator. Many zeros are left to the entry points."""
        is_zero = not isinstance(variable.initializer, Constant) or not variable.initializer.parts
        if is_zero and self.module.entry_points and self.has_many_zeros(variable.store_type):
            self.cleared_on_entry.append(variable)
            return ""
        return f" = {self.initial_value(variable)}"

    def wish(self, variable: Global, kind: str, group: int, index: int) -> Resource:
        users = 0
        for position, entry in enumerate(self.module.entry_points):
            users |= (variable in self.plans[entry.function].globals) << position
        return Resource(variable.name, self.text(variable), kind, group, index, users, variable.span)

    def extra_wish(self, name: str, kind: str, index: int) -> Resource:
        """For what the host must bind although the source does not declare it."""
        return Resource(f"@{name}", self.names.claim(name), kind, 0, index, EVERY_ENTRY, self.span)

    def assign_slots(self, wishes: list[Resource], limits: dict[str, int] | None = None) -> None:
        self.written.slots = assign_slots(wishes, self.binding_map, limits or {}, self.reporter)

    # Overrides

    def outer_value(self, value: Value) -> Code:
        known = self.outer.get(value)
        if known is None:
            assert isinstance(value, Override)
            for override in self._needed_by(value):
                self._declare_override(override)
            known = self.outer[value]
        return known

    def _needed_by(self, override: Override) -> list[Override]:
        """The overrides that it is computed from and that are yet to be declared, in order, and itself."""
        if override not in self.module.derived:
            return [override]
        found: set[Value] = set()
        pending: list[Value] = [override]
        while pending:
            value = pending.pop()
            if value not in found and value not in self.outer:
                found.add(value)
                if isinstance(value, Instruction):
                    self.check_derivable(override, value)
                    pending += value.operands
                elif isinstance(value, Override) and value in self.module.derived:
                    pending.append(self.module.derived[value])
        return sorted([each for each in found if isinstance(each, Override)], key=lambda each: self.order[each])

    def check_derivable(self, override: Override, step: Instruction) -> None:
        if step.op not in CONSTANT_OPS or not all(each.type.is_integer for each in step.operands):
            self.refuse_open_size(override.span)

    def refuse_open_size(self, span: int) -> None:
        message = f"{self.dialect.name} cannot leave this size open; freeze its overrides"
        self.reporter.stop(span, "override", message)

    def _declare_override(self, override: Override) -> None:
        source = self.module.derived.get(override)
        name = self.names.claim(override.name or "size")
        if source is None:
            default = "" if override.default is None else self.text(override.default)
            self.constants += self.open_override(override, name, default)
        else:
            in_function, self.nested = self.nested, self.prelude
            self.constants += self.derived_override(override, name, self.text(source))
            self.nested = in_function
        self.outer[override] = Code(name)

    def open_override(self, override: Override, name: str, default: str) -> list[str]:
        """As a macro that the host may define. With no default, it must."""
        macro = self.written.overrides[override.name] = MACRO_PREFIX + name
        fallback = f"#define {macro} {default}" if default else f"#error {macro} needs a value"
        value = f"{self.type_name(override.type)}({macro})"
        return [f"#ifndef {macro}", fallback, "#endif", self.constant_declaration(override.type, name, value)]

    def derived_override(self, override: Override, name: str, value: str) -> list[str]:
        return [self.constant_declaration(override.type, name, value)]

    # Functions

    def _heading(self, function: Function) -> str:
        parameters: list[str] = []
        for parameter in function.body.parameters:
            name, type = self.names.local(parameter.name), parameter.type
            is_pointer = isinstance(type, Pointer)
            parameters.append(
                self.reference_parameter(type.element, name) if is_pointer else self.parameter(type, name)
            )
            self.codes[parameter.id] = self.referenced(name) if is_pointer else Code(name)
        self.returned, self.only_output = "", None
        return self.signature(
            self.function_names[function], parameters + self.passed_parameters(function), function.result
        )

    def reference_parameter(self, type: Type, name: str) -> str:
        return f"inout {self.declarator(type, name)}"

    def referenced(self, name: str) -> Code:
        return Code(name)

    def passed_parameters(self, function: Function) -> list[str]:
        """For the variables of the module, where a function cannot see them."""
        return []

    def call_function(self, call: Call) -> Code:
        return self.call(self.function_names[call.callee], self.texts(call.operands))

    # Entry points

    def _entry_heading(self, entry: EntryPoint) -> str:
        self.returned, self.only_output = "", None
        if entry.workgroup_size:
            sizes = [size.integer if isinstance(size, Constant) else self.text(size) for size in entry.workgroup_size]
            self.written.workgroup_sizes[entry.name] = tuple(sizes)
        inputs = [each for each in entry.globals if each.space is INPUT]
        outputs = [each for each in entry.globals if each.space is OUTPUT]
        heading = self.entry_heading(entry, inputs, outputs)
        for variable in self.cleared_on_entry:
            if variable in self.plan.globals:
                self.store(variable, zero(variable.store_type))
        return heading

    def entry_heading(self, entry: EntryPoint, inputs: list[Global], outputs: list[Global]) -> str:
        """It must put in `outer` how each input and output is reached, or UNSET for an output that has no effect."""
        raise NotImplementedError

    def _interface_struct(self, entry: EntryPoint, role: str, variables: list[Global], holder: str) -> str:
        """Declares a struct of inputs or outputs, which a variable called `holder` has, and gives its name."""
        names, members = self.member_names(), []
        for variable in variables:
            name = names.claim(variable.name)
            self.outer[variable] = Code(f"{holder}.{name}")
            members.append(self.varying_declarator(entry, variable, name))
        name = self.names.claim(f"{entry.name}_{role}")
        self.add_struct(name, members)
        return name

    def varying_declarator(self, entry: EntryPoint, variable: Global, name: str) -> str:
        raise NotImplementedError

    def input_parameters(self, entry: EntryPoint, inputs: list[Global]) -> list[str]:
        for variable in inputs:
            self.outer[variable] = Code(self.names.local(variable.name))
        return [self.varying_declarator(entry, variable, self.text(variable)) for variable in inputs]

    def input_struct(self, entry: EntryPoint, inputs: list[Global]) -> str:
        """Gives the parameter that holds them."""
        holder = self.names.local("input")
        return f"{self._interface_struct(entry, 'input', inputs, holder)} {holder}"

    def returned_struct(self, entry: EntryPoint, outputs: list[Global]) -> str:
        """Gives the name of its type."""
        self.returned = self.names.local("output")
        return self._interface_struct(entry, "output", outputs, self.returned)

    def without_point_size(self, outputs: list[Global]) -> list[Global]:
        """For a target whose points are always one pixel."""
        for variable in outputs:
            self.outer[variable] = UNSET
        return [variable for variable in outputs if varying_of(variable).builtin != "point_size"]

    def store(self, pointer: Value, value: Value) -> None:
        if pointer is self.only_output:
            self.line(f"return {self.text(value)};")
        elif not isinstance(pointer, Global) or pointer.space is not OUTPUT:
            super().store(pointer, value)
        elif self.outer[pointer] is not UNSET:
            self.store_output(pointer, value)

    def store_output(self, variable: Global, value: Value) -> None:
        """The clip distances are an array, which is set an element at a time."""
        place = self.outer[variable].text
        if isinstance(value.type, Array):
            source = self.named(value)
            for index in range(value.type.count):
                self.line(f"{self.clip_distance(place, index)} = {source}[{index}];")
        else:
            self.line(f"{place} = {self.text(value)};")

    def clip_distance(self, place: str, index: int) -> str:
        return f"{place}[{index}]"

    def return_(self, value: str) -> None:
        if self.only_output is None:
            super().return_(value or self.returned)

    def return_unreachably(self) -> None:
        if self.only_output is None:
            super().return_unreachably()
        else:
            self.store(self.only_output, zero(self.only_output.store_type))


def varying_of(variable: Global) -> Varying:
    assert variable.varying is not None
    return variable.varying


def is_interpolated(entry: EntryPoint, variable: Global) -> bool:
    """Whether an input or an output passes from a vertex stage to a fragment stage."""
    return entry.stage == (FRAGMENT if variable.space is INPUT else VERTEX)


def _grouped(declarations: list[str]) -> list[str]:
    """As paragraphs: one for each declaration of several lines, and one for each run of the others."""
    paragraphs: list[list[str]] = [[]]
    for declaration in declarations:
        if "\n" + INDENT in declaration:
            paragraphs += [[declaration], []]
        else:
            paragraphs[-1].append(declaration)
    return ["\n".join(paragraph) for paragraph in paragraphs]
