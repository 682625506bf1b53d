"""Compiles MSL as C++ against `include/metal_stdlib`, and runs kernels of one invocation."""

import atexit
import ctypes
import platform
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from back.text.compilers import Rejected
from outside import program

INCLUDE = Path(__file__).parent / "include"
FLAGS = ["-std=c++20", "-fdeclspec", "-fPIC", "-w", f"-I{INCLUDE}", *["-mf16c"] * (platform.machine() == "x86_64")]
# What C++ leaves undefined must not happen: it traps, and memory that is not set holds a pattern.
FLAGS += ["-ffp-contract=off", "-ftrivial-auto-var-init=pattern", "-fsanitize-trap=all"]
FLAGS += ["-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift-exponent,float-cast-overflow"]
BUILTINS = {"threadgroups_per_grid": "uint3(1)", "threads_per_simdgroup": "1", "simdgroups_per_threadgroup": "1"}


@cache
def _folder():
    """A temporary folder that has the header, precompiled."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    _clang("-xc++-header", INCLUDE / "metal_stdlib", "-fpch-instantiate-templates", "-o", f"{folder.name}/metal.pch")
    return folder


def _clang(*arguments, source=""):
    result = subprocess.run([program("clang++"), *FLAGS, *arguments], input=source, capture_output=True, text=True)
    if result.returncode:
        raise Rejected(result.stderr[:3000])


def compile_together(texts, *arguments):
    """Each text is in a namespace of its own, and errors give its position as the file's name."""
    source = "".join(
        f'namespace shader{position} {{\n#line 1 "shader{position}"\n{text}}}\n' for position, text in enumerate(texts)
    )
    source = re.sub(
        r"(\[\[function_constant\(\d+\)\]\]);", r"\1 = {};", source
    )  # C++ wants a constant to have a value.
    _clang("-include-pch", f"{_folder().name}/metal.pch", *arguments or ["-fsyntax-only"], "-xc++", "-", source=source)


def _launcher(text, entry, name):
    """A function that calls a kernel, given the buffer at each index."""
    heading = re.search(rf"kernel void {text.entry_names[entry]}\((.*?)\) {{", text, re.DOTALL)[1]
    arguments = []
    for type, sign, attribute, index in re.findall(r"\s*(.+?)([*&]?) \w+ \[\[(\w+)(?:\((\d+)\))?\]\],?", heading):
        is_buffer = attribute == "buffer"
        arguments.append(
            f"{'*' * (sign == '&')}({type}*)buffers[{index}]" if is_buffer else BUILTINS.get(attribute, "0")
        )
    return f'extern "C" void {name}(void** buffers) {{ {text.entry_names[entry]}({", ".join(arguments)}); }}\n'


def run_together(jobs):
    """A job is a translation, an entry point, and the buffers by name as arrays of bytes, which it changes."""
    with tempfile.TemporaryDirectory() as folder:
        texts = [text + _launcher(text, entry, f"launch{at}") for at, (text, entry, _) in enumerate(jobs)]
        compile_together(texts, "-shared", "-o", f"{folder}/kernels.so")
        library = ctypes.CDLL(f"{folder}/kernels.so")
    for at, (text, _, buffers) in enumerate(jobs):
        given = {**buffers, "@buffer_sizes": np.array([buffers[name].nbytes for name in text.sized_buffers], np.uint32)}
        pointers = (ctypes.c_void_p * 31)()
        for name, slot in text.slots.items():
            pointers[slot.index] = given[name].ctypes.data
        library[f"launch{at}"](pointers)
