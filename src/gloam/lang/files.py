"""Reads a Python file for `gloam check` and `gloam build`, by running it as an import would."""

from __future__ import annotations

import io
import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from gloam.front.program import Program
from gloam.front.python.markers import Marked
from gloam.lang.decorators import Compiled, Function, compile_shader
from gloam.source.diagnostic import ERROR, WARNING, Diagnostic, Place, ShaderError
from gloam.source.pause import compiling

MODULE_NAME = "__gloam_shaders__"  # Not `__main__`, so that a script does not start its own work.


def analyse(text: str | bytes, path: str) -> Program:
    """The entry points of the file, and its functions that need no caller. It is called within `compiling`."""
    functions: dict[str, Marked] = {}
    for name, value in vars(_run(text, path)).items():
        if isinstance(value, Compiled) and value.__gloam_marked__ not in functions.values():
            marked = value.__gloam_marked__
            if not isinstance(value, Function) or (marked.source.path == path and value.is_typed()):
                functions[name] = marked
    if not functions:
        warning = Diagnostic(WARNING, "entry-point", "this file defines no shader that can be compiled", Place(path))
        return Program([path], [warning.help("decorate a function with `@gl.compute`")], {}, [])
    program = compile_shader(functions).program
    program.paths = list(dict.fromkeys([path, *program.paths]))
    return program


def _run(text: str | bytes, path: str) -> ModuleType:
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = path
    folder, module.__package__ = _home_of(path)
    sys.path.insert(0, folder)
    try:
        source = decode_source(text) if isinstance(text, bytes) else text.removeprefix("\ufeff")
        linecache.cache[path] = len(source), None, io.StringIO(source, None).readlines(), path
        with _unpaused(), redirect_stdout(sys.stderr):  # Standard output may be the compiled shader.
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except ShaderError:
        raise
    except (Exception, SystemExit) as error:
        raise ShaderError([_failure(error, path)]) from None
    finally:
        sys.path.remove(folder)
        linecache.cache.pop(path, None)
    return module


@contextmanager
def _unpaused() -> Iterator[None]:
    """The file gets the interpreter as the user set it. Python's own compiler can crash under a compile's limits."""
    compiling.__exit__(None, None, None)
    try:
        yield
    finally:
        compiling.__enter__()


def _home_of(path: str) -> tuple[str, str]:
    """The folder from which the file can be imported, and its package there, which relative imports start from."""
    folder, packages = Path(path).absolute().parent, list[str]()
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder, packages = folder.parent, [folder.name, *packages]
    return str(folder), ".".join(packages)


def _failure(error: BaseException, path: str) -> Diagnostic:
    if isinstance(error, SyntaxError) and error.filename in (path, None):
        excerpt, column = (error.text or "").rstrip("\n"), error.offset or 1
        return Diagnostic(
            ERROR, "syntax", error.msg, Place(path, error.lineno or 0, column, excerpt, column - 1, column)
        )
    if isinstance(error, RecursionError) and "compil" in str(error):
        return Diagnostic(ERROR, "limit", "an expression is nested too deeply for Python to compile", Place(path))
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    excerpt = linecache.getline(path, lines[-1]).rstrip() if lines else ""
    start = len(excerpt) - len(excerpt.lstrip())
    place = Place(path, lines[-1], start + 1, excerpt, start, len(excerpt)) if lines else Place(path)
    return Diagnostic(ERROR, "import", f"importing this file raised {type(error).__name__}: {error}", place)
