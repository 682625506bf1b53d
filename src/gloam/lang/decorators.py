"""The decorators that make shaders of Python functions and structs of classes."""

from __future__ import annotations

import dataclasses
import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, update_wrapper
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast, dataclass_transform, get_origin, overload

from gloam.back.spirv.writer import VulkanTarget, write_spirv
from gloam.devices.extras import needing_extra
from gloam.front.program import Request
from gloam.front.python.faults import Fault
from gloam.front.python.markers import RECORD_ATTRIBUTE, Marked, Record, Tuple, annotation_of, evaluated
from gloam.front.python.program import PythonProgram
from gloam.front.python.unit import Variant
from gloam.ir.module import COMPUTE, FRAGMENT, VERTEX
from gloam.shader.shader import Shader
from gloam.source.pause import compiling

if TYPE_CHECKING:
    from gloam.devices.cpu.settings import Debug

Class = TypeVar("Class", bound=type)
PLAIN = Variant()


def compile_shader(functions: Mapping[str, Marked], variant: Variant = PLAIN) -> Shader:
    with compiling:
        program = PythonProgram(dict(functions), variant)
        for name in program.stages:
            unit = program.roots[name].unit
            if unit.has_raw or unit.preamble:  # Writing it validates it.
                write_spirv(program.lower(Request([name])), VulkanTarget())
        return Shader(program)


class Compiled:
    """A decorated function. It is compiled on first use, and again whenever a value that it read has changed."""

    __name__: str

    def __init__(self, function: Callable[..., Any], stage: str, workgroup_size: Sequence[int] = ()) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"a shader is made of a Python function, not of {function!r}")
        update_wrapper(cast(Any, self), function)
        scope = _defining_scope(function.__annotations__.values())
        self.__gloam_marked__ = Marked(function, stage, list(workgroup_size), scope)
        self._shaders: dict[tuple[bool, ...], Shader] = {}

    @property
    def shader(self) -> Shader:
        """An ordinary `Shader`, made from the values that the function's globals and closures have now."""
        return self.compiled(False, False, False)

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.__gloam_marked__.function)

    def compiled(self, *variant: bool) -> Shader:
        shader = self._shaders.get(variant)
        if shader is None or not program_of(shader).is_current():
            name = self.__name__.strip("<>")
            shader = self._shaders[variant] = compile_shader({name: self.__gloam_marked__}, Variant(*variant))
            for each in shader.program.warnings:
                warnings.warn_explicit(str(each), UserWarning, each.path, each.line)
        return shader

    def __repr__(self) -> str:
        return f"<gl.{self.__gloam_marked__.stage or 'function'} {self.__name__}>"


def program_of(shader: Shader) -> PythonProgram:
    assert isinstance(shader.program, PythonProgram)
    return shader.program


def _defining_scope(annotations: Iterable[object]) -> dict[str, object]:
    """Annotations that are left as strings can name the locals around a definition, which no closure keeps."""
    if not any(isinstance(each, str) for each in annotations):
        return {}
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_globals is globals():
        frame = frame.f_back
    return {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)


class Function(Compiled):
    """A function that shaders can call."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """From the host, it runs on the cpu device as `Shader.call` does. Without types, it runs as Python."""
        function = self.__gloam_marked__.function
        if not self.is_typed():
            return function(*arguments, **keywords)
        with needing_extra("run"):
            from gloam.lang.launching import host_value

        bound = self.signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        shader = self.shader
        result = shader.call(shader.program.function_names[0], *map(host_value, bound.arguments.values()))
        is_tuple = isinstance(program_of(shader).roots[shader.program.function_names[0]].function.result, Tuple)
        return tuple(result[name] for name in result.dtype.names) if is_tuple else result

    def is_typed(self) -> bool:
        """Whether each parameter has the type of a value, so that it can be compiled without a caller."""
        marked = self.__gloam_marked__
        written = marked.function.__annotations__
        try:
            found = [
                annotation_of(evaluated(written.get(name), marked.function.__globals__, marked.scope))
                for name in self.signature.parameters
            ]
        except NameError:
            return False
        return all(each is not None and not each.rank and each.type.is_constructible for each in found)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self.__gloam_marked__.function, instance)


class Kernel(Compiled):
    """A compute shader."""

    def launch(
        self,
        /,
        *arguments: Any,
        threads: int | Sequence[int] | None = None,
        workgroups: int | Sequence[int] | None = None,
        device: object = None,
        debug: bool | Debug = False,
        **keywords: Any,
    ) -> None:
        """Runs exactly `threads` invocations, or else whole `workgroups`. Results are written into the arrays given.

        `device` and `debug` are as for `Shader.run`.
        """
        with needing_extra("run"):
            from gloam.lang.launching import launch

        launch(self, arguments, keywords, threads, workgroups, device, debug)

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError(f"a kernel is launched, not called: write `{self.__name__}.launch(..., threads=n)`")


@overload
def compute(function: Callable[..., Any], /) -> Kernel: ...
@overload
def compute(
    *, workgroup_size: int | Sequence[int] = 64, check_barriers: bool = True
) -> Callable[[Callable[..., Any]], Kernel]: ...
def compute(function: Any = None, /, *, workgroup_size: int | Sequence[int] = 64, check_barriers: bool = True) -> Any:
    """Makes a kernel. `workgroup_size` is a number, or a shape of up to three.

    Without `check_barriers`, it is taken on trust that all of a workgroup reach each barrier, or none of it.
    """
    sizes: list[Any] = list(workgroup_size) if isinstance(workgroup_size, Iterable) else [workgroup_size]
    if not 1 <= len(sizes) <= 3 or not all(hasattr(size, "__index__") and 0 < size < 1 << 16 for size in sizes):
        raise ValueError(f"`workgroup_size` takes one to three whole numbers above 0, not {workgroup_size!r}")

    def decorate(function: Callable[..., Any]) -> Kernel:
        kernel = Kernel(function, COMPUTE, (*map(int, sizes), 1, 1)[:3])
        kernel.__gloam_marked__.checks_barriers = bool(check_barriers)
        return kernel

    return decorate if function is None else decorate(function)


def vertex(function: Callable[..., Any]) -> Compiled:
    """Makes a vertex shader. Plain parameters are attributes, and it returns a position or a struct that has one."""
    return Compiled(function, VERTEX)


def fragment(function: Callable[..., Any]) -> Compiled:
    """Makes a fragment shader. Plain parameters are what the vertex shader gave, and it returns colours."""
    return Compiled(function, FRAGMENT)


def function(function: Callable[..., Any]) -> Function:
    """Makes a function for shaders to call. It is specialised for each use of a parameter that has no type."""
    return Function(function, "")


def shader(*functions: Compiled) -> Shader:
    """One `Shader` with all these entry points, such as a vertex and a fragment shader."""
    by_name = {each.__name__: each.__gloam_marked__ for each in functions if isinstance(each, Compiled)}
    if not by_name or len(by_name) < len(functions):
        raise TypeError("gl.shader takes decorated functions, each with a name of its own")
    return compile_shader(by_name)


class _DType:
    """The numpy dtype of a struct, made when it is asked for so that numpy is imported only then."""

    def __get__(self, instance: object, owner: type) -> Any:
        with needing_extra("run"):
            from gloam.shader.reflection.dtypes import dtype_of

        return dtype_of(getattr(owner, RECORD_ATTRIBUTE))


@dataclass_transform()
def struct(cls: Class) -> Class:
    """Makes a struct of a class with annotated members. It is a dataclass too, and has a numpy `dtype`."""
    names = sys._getframe(1).f_globals
    written = {name: each for base in cls.__mro__[::-1] for name, each in inspect.get_annotations(base).items()}
    scope = _defining_scope(written.values())
    members = {}
    for name, each in written.items():
        hint = evaluated(each, names, scope)
        if hint is ClassVar or get_origin(hint) is ClassVar:
            continue
        annotation = annotation_of(hint)
        if annotation is None:
            raise TypeError(f"the member `{name}` of `{cls.__name__}` needs a type of shaders, not {each!r}")
        members[name] = annotation
    if not members:
        raise TypeError(f"`{cls.__name__}` needs at least one member, such as `mass: gl.f32`")
    try:
        record = Record(cls, members)
    except Fault as fault:
        raise TypeError(f"in `{cls.__name__}`, {fault.message}: {fault.help}") from None
    if "__dataclass_fields__" not in vars(cls):
        dataclasses.dataclass(cls)
    for method in ("__getattribute__", "__setattr__"):
        if getattr(cls, method) is not getattr(object, method) and not record.generates(method):
            raise TypeError(f"`{cls.__name__}` cannot have `{method}`, since shaders would not call it")
    setattr(cls, RECORD_ATTRIBUTE, record)
    if "dtype" not in members:
        setattr(cls, "dtype", _DType())  # noqa: B010
    return cls
