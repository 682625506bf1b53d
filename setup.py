"""Compiles the package with mypyc where a C compiler works, and installs the plain source elsewhere.

GLOAM_COMPILE=0 skips compiling and GLOAM_COMPILE=1 insists on it. Editable installs are never compiled.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

# The rest of the package spends its time in numpy, drivers and argparse, where compiling gains nothing.
COMPILED_PACKAGES = ["source", "core", "spirv", "ir", "passes", "front", "back"]
# mypyc copies these constants into the code that uses them, so compiling the modules themselves only costs time.
CONSTANTS = [f"src/gloam/spirv/{name}.py" for name in ("op", "glsl", "enums")]
MODE = os.environ.get("GLOAM_COMPILE")


class BuildExtensions(build_ext):
    def build_extensions(self):
        self.compiler.compile = in_parallel(self.compiler.compile)
        self.parallel = os.cpu_count()  # Each module also has a stub extension of its own.
        if MODE == "1" or self.compiler_works():
            super().build_extensions()
        else:
            print("no working C compiler: Gloam will run uncompiled", file=sys.stderr)
            self.extensions = []

    def compiler_works(self):
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text("#include <Python.h>\n")
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (CCompilerError, ExecError, PlatformError):
            return False
        return True


def in_parallel(compile_sources):
    """setuptools compiles the files of one extension in turn, and the whole package is one extension."""

    def compile_each(sources, **options):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return [
                name for names in pool.map(lambda one: compile_sources([one], **options), sources) for name in names
            ]

    return compile_each


def extensions():
    if MODE == "0" or "editable_wheel" in sys.argv:
        return []
    from mypyc.build import mypycify

    paths = sorted(
        path.as_posix()
        for package in COMPILED_PACKAGES
        for path in Path("src/gloam", package).rglob("*.py")
        if path.name != "__init__.py" and path.as_posix() not in CONSTANTS
    )
    # The optional dependencies are absent from the build environment, and only uncompiled modules use them.
    options = ["--follow-imports=silent", "--ignore-missing-imports"]
    level = os.environ.get("GLOAM_OPT_LEVEL", "2")
    found = mypycify(options + paths, opt_level=level, debug_level="0", multi_file=True, group_name="gloam")
    if sys.platform != "win32":
        for extension in found:
            # With the warning on, gcc takes five times as long; fused arithmetic would change how constants round.
            extension.extra_compile_args = [
                *extension.extra_compile_args,
                "-Wno-misleading-indentation",
                "-ffp-contract=off",
                *(["-fno-plt"] if sys.platform == "linux" else []),  # Most calls are into libpython.
            ]
    return found


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildExtensions})
