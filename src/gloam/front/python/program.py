"""Compiles decorated functions into a `Program`."""

from __future__ import annotations

from typing import Final

from gloam.core.types import Array
from gloam.front.program import Program, Request
from gloam.front.python.body import Body, Hints
from gloam.front.python.conversions import unpacked
from gloam.front.python.entry_points import Interface
from gloam.front.python.faults import Fault, RetryKernel
from gloam.front.python.markers import Marked, Record, annotation_of
from gloam.front.python.meanings import Closure
from gloam.front.python.specialisation import bind_parameter, closure_of, translated
from gloam.front.python.statements import Translator
from gloam.front.python.unit import Compilation, KernelHints, Unit, Variant
from gloam.ir.module import EntryPoint, Function, Global, Module
from gloam.ir.reach import functions_reached
from gloam.ir.uniformity import BARRIER, DERIVATIVE, SUBGROUP, divergent_collectives
from gloam.source.diagnostic import ERROR, WARNING, Diagnostic, Place, ShaderError, has_errors, refusal
from gloam.source.limits import MAX_ERRORS

# Only a barrier can hang. The others give a value wherever they stand, though perhaps not the one that was meant.
DIVERGENT: Final = {
    BARRIER: (
        ERROR,
        "move it out of the branch or loop, and test the id around the work instead of returning early; "
        "if a whole workgroup always goes the same way, write `@gl.compute(check_barriers=False)`",
    ),
    DERIVATIVE: (WARNING, "move it before the branch, or give the level, as `gl.texture_sample_level` does"),
    SUBGROUP: (WARNING, "only those that reach it take part; to have all, move it out of the branch or loop"),
}


class Root:
    """An entry point with its interface, or a function that the host can call."""

    def __init__(self, unit: Unit, function: Function, entry: EntryPoint | None, interface: Interface | None) -> None:
        self.unit = unit
        self.function = function
        self.entry = entry
        self.interface = interface


class PythonProgram(Program):
    """The functions as they were when it was made. It raises ShaderError if they have errors.

    A `gl.function` among them must have a type for each parameter.
    """

    def __init__(self, functions: dict[str, Marked], variant: Variant, debug: bool = False) -> None:
        self.functions = functions
        self.variant = variant
        self.compilation = Compilation(debug)
        self.roots: dict[str, Root] = {}
        found: dict[tuple[str, int, int, str], Diagnostic] = {}
        for name, marked in functions.items():
            for each in self._compile(name, marked):
                found.setdefault((each.path, each.line, each.column, each.message), each)
        diagnostics = [found[key] for key in sorted(found)]
        if has_errors(diagnostics):
            raise ShaderError(diagnostics)
        self._tell_resources_apart()
        paths = list(dict.fromkeys([file.path for file in self.compilation.module.sources.files]))
        stages = {name: marked.stage for name, marked in functions.items() if marked.stage}
        super().__init__(paths, diagnostics, stages, list(functions))

    def is_current(self) -> bool:
        """Whether the globals and closures that it read still have the same values."""
        return self.compilation.captures.are_current()

    def _tell_resources_apart(self) -> None:
        """Hosts know a resource by its name, so one that an earlier entry point has taken gains a prefix."""
        owners: dict[str, Global] = {}
        for name, root in self.roots.items():
            for variable in [each for each in root.unit.globals.values() if each.space.is_buffer or each.binding >= 0]:
                while owners.setdefault(variable.name, variable) is not variable:
                    variable.name = f"{name}_{variable.name}"

    def _compile(self, name: str, marked: Marked) -> list[Diagnostic]:
        hints = KernelHints()
        while True:
            unit = Unit(self.compilation, marked.stage, self.variant, hints)
            unit.workgroup_size = marked.workgroup_size or [1, 1, 1]
            try:
                self._attempt(name, marked, unit)
            except RetryKernel:
                continue
            except Fault as fault:
                code = marked.source.code
                unit.report(fault, fault.span, Place(code.co_filename, code.co_firstlineno, 1))
            return unit.diagnostics

    def _attempt(self, name: str, marked: Marked, unit: Unit) -> None:
        closure = closure_of(self.compilation, marked.function, marked)
        if not marked.stage:
            function = translated(lambda hints: _start_function(unit, closure, hints)).function
            function.name = name
            self.roots[name] = Root(unit, function, None, None)
            return
        interface = Interface(unit, closure)
        entry = interface.entry_point(name)
        if entry is not None:
            self.roots[name] = Root(unit, entry.function, entry, interface)
            _check_uniformity(unit, entry, marked.checks_barriers)

    def lower(self, request: Request) -> Module:
        if request.constants:
            message = f"there is no override `{next(iter(request.constants))}`"
            raise refusal(self.paths[0], "override", message, "a Python shader's constants are its globals")
        if request.debug and not self.compilation.debug and self.is_current():
            return PythonProgram(self.functions, self.variant, True).lower(request)
        roots = [self.roots[name] for name in (self.stages if request.roots is None else request.roots)]
        module = Module(self.compilation.module.sources, self.compilation.module.types)
        module.is_precise = self.compilation.module.is_precise
        module.entry_points = [root.entry for root in roots if root.entry is not None]
        module.functions = functions_reached([root.function for root in roots])
        declaring = list(self.roots.values()) if request.declarations else roots
        module.globals = list({variable: None for root in declaring for variable in root.unit.globals.values()})
        held = [each.element if isinstance(each, Array) else each for each in [it.store_type for it in module.globals]]
        module.structs = list({type: None for type in held if isinstance(type, Record)})
        return module


def _check_uniformity(unit: Unit, entry: EntryPoint, checks_barriers: bool) -> None:
    found = divergent_collectives(entry, unit.added_returns)
    for each in [each for each in found if checks_barriers or each.kind != BARRIER][:MAX_ERRORS]:
        severity, instead = DIVERGENT[each.kind]
        message = f"only some of the invocations may reach this {each.kind}"
        diagnostic = Diagnostic(severity, "uniformity", message, unit.place(each.span))
        diagnostic.note("this can differ between them", unit.place(each.branch))
        unit.diagnostics.append(diagnostic.help(instead))


def _start_function(unit: Unit, closure: Closure, hints: Hints) -> Body:
    body = Translator(unit, closure, hints)
    for parameter in closure.definition.parameters:
        name, annotation = parameter.arg, annotation_of(closure.annotations.get(parameter.arg))
        if annotation is None or annotation.rank:
            message = (
                f"`{name}` needs the type of a value, or `{closure.definition.name}` can only be called by a shader"
            )
            raise Fault("interface", message, "", closure.definition.span(parameter))
        bind_parameter(body, name, unpacked(body, body.builder.add_parameter(annotation.type, name)), False)
    return body
