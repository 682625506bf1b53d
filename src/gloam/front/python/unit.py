"""The state of a compile, and of one entry point within it."""

from __future__ import annotations

from types import FunctionType
from typing import Final

from gloam.core.types import READ, READ_WRITE, STORAGE, AddressSpace, Type, Value
from gloam.front.program import Program
from gloam.front.python.captures import Captures
from gloam.front.python.definitions import Definition, Source, define
from gloam.front.python.faults import Fault
from gloam.front.python.interning import PythonTypes
from gloam.front.python.meanings import Closure
from gloam.front.python.sharing import Sharing
from gloam.ir.module import Form, Function, Global, Instruction, Module
from gloam.passes.link import Linker
from gloam.source.diagnostic import ERROR, Diagnostic, Place, ShaderError
from gloam.source.files import SourceFile, SourceMap
from gloam.source.limits import MAX_ERRORS, MAX_PYTHON_STEPS
from gloam.source.report import place_of

HIDDEN: Final = "gloam_"  # It starts the names of the variables that only `launch` knows of.


class Variant:
    """What a launch adds to a kernel. The plain variant is an ordinary shader, which ignores `print` and `assert`.

    One that `is_guarded` stops the invocations past a number of threads. One that `is_folded` has its workgroups along
    x spread over x and y, because there are more than a device takes on one axis.
    """

    def __init__(self, is_guarded: bool = False, is_folded: bool = False, has_messages: bool = False) -> None:
        self.is_guarded = is_guarded
        self.is_folded = is_folded
        self.has_messages = has_messages


class Compilation:
    def __init__(self, debug: bool) -> None:
        self.debug = debug
        self.module = Module(SourceMap(), PythonTypes())
        self.captures = Captures()
        self.closures: dict[FunctionType, Closure] = {}
        self.linkers: dict[Program, Linker] = {}
        self._files: dict[int, tuple[list[str], SourceFile]] = {}

    def file_of(self, source: Source) -> SourceFile:
        if id(source.lines) not in self._files:
            self._files[id(source.lines)] = source.lines, self.module.sources.add(source.path, "".join(source.lines))
        return self._files[id(source.lines)][1]

    def source_of(self, function: FunctionType) -> Source:
        """A function that is not decorated has the lines that were taken for one beside it, if there is one."""
        known = [lines for lines, file in self._files.values() if file.path == function.__code__.co_filename]
        return Source(function, known[0] if known else None)

    def define(self, source: Source) -> Definition:
        return define(source, self.file_of(source))


class Specialised:
    """A function for one kind of arguments. After them it takes the built-in values that `inputs` names.

    One that does nothing but give a compile-time value has that in `constant`, and need not be called.
    """

    def __init__(self, function: Function) -> None:
        self.function = function
        self.inputs: list[str] = []
        self.constant: list[object] = []
        self.sharing = Sharing(function)
        self.gives_literals = False  # Its result has a float literal that was rounded for want of another type.
        self.may_stop = False  # An assertion in it can stop the invocation.
        self.has_errors = False


class Message:
    """A `print`, or a failure with its `code`. Each piece is text, or a type with the format of its value."""

    def __init__(self, code: str, span: int, pieces: list[str | tuple[Type, str]]) -> None:
        self.code = code
        self.span = span
        self.pieces = pieces


class KernelHints:
    """What earlier attempts at an entry point have learnt: the arrays that atomics work on, by their spans."""

    def __init__(self) -> None:
        self.atomic: set[int] = set()
        self.synchronises = False
        self.steps = 0


class Unit:
    """One attempt at an entry point. `stage` is empty for a function that is compiled to be called from the host."""

    def __init__(self, compilation: Compilation, stage: str, variant: Variant, hints: KernelHints) -> None:
        self.compilation = compilation
        self.captures = compilation.captures
        self.stage = stage
        self.variant = variant
        self.hints = hints
        self.workgroup_size: list[int] = []
        self.diagnostics: list[Diagnostic] = []
        self.globals: dict[object, Global] = {}
        self.written: set[Value] = set()
        self.specialised: dict[object, Specialised] = {}
        self.kept_alive: list[object] = []  # Whatever is known by its id in a key of `specialised`.
        self.active: list[object] = []
        self.depth = 0
        self.messages: list[Message] = []
        self.breakpoints: list[int] = []
        self.stops_early = False
        self.added_returns: set[Instruction] = set()  # Those that stop a spare invocation, or one that has failed.
        self.preamble: list[Form] = []
        self.has_raw = False
        self.foreign_types: dict[object, Type] = {}

    def place(self, span: int) -> Place:
        return place_of(self.compilation.module.sources, span)

    def spend(self, steps: int, span: int) -> None:
        """Calls, comprehensions and tuples can each multiply the work, so it is counted as a whole."""
        self.hints.steps += steps
        if self.hints.steps > MAX_PYTHON_STEPS:
            message = f"an entry point can have at most {MAX_PYTHON_STEPS} expressions and items when it is written out"
            instead = "write `for` loops, pass large tables as a `gl.Array`, and annotate parameters that take numbers"
            raise ShaderError([*self.diagnostics, Diagnostic(ERROR, "limit", message, self.place(span)).help(instead)])

    def report(self, fault: Fault, span: int, otherwise: Place | None) -> None:
        if len(self.diagnostics) < MAX_ERRORS:
            place = self.place(span) if span or otherwise is None else otherwise
            diagnostic = Diagnostic(ERROR, fault.code, fault.message, place)
            self.diagnostics.append(diagnostic.help(fault.help) if fault.help else diagnostic)

    def variable(self, key: object, name: str, space: AddressSpace, type: Type, span: int) -> Global:
        """The variable of the module that `key` stands for. A storage buffer is writable until `settle`."""
        if key not in self.globals:
            access = READ_WRITE if space is STORAGE else space.access
            self.globals[key] = Global(self.compilation.module.types, name, space, type, access, span)
        return self.globals[key]

    def hidden(self, name: str, space: AddressSpace, type: Type, span: int) -> Global:
        return self.variable(HIDDEN + name, HIDDEN + name, space, type, span)

    def settle(self) -> None:
        """Makes the buffers that nothing writes read-only, so that a launch need not bring them back."""
        for variable in self.globals.values():
            if variable.space is STORAGE and variable not in self.written and not variable.store_type.has_atomic:
                variable.access = READ
                variable.type = self.compilation.module.types.pointer(STORAGE, variable.store_type, READ)
