"""`gloam check`."""

import argparse
import os
import sys
from fnmatch import fnmatch
from functools import partial

from gloam.cli.options import add_source_options, source_keywords
from gloam.cli.parallel import findings_in
from gloam.cli.reporting import UsageError, print_diagnostics
from gloam.shader.files import read_input
from gloam.shader.languages import is_checked_unasked
from gloam.shader.shader import check
from gloam.source.diagnostic import ERROR, WARNING, Diagnostic, ShaderError, refusal
from gloam.source.render import render_github, render_record
from gloam.spirv.environment import ENVIRONMENTS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a file, a folder to search, or - for standard input")
    add_source_options(parser)
    parser.add_argument("--format", choices=["text", "json", "github"], default="text")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="PATTERN", help="skip paths or names that match"
    )
    parser.add_argument("--target-env", choices=ENVIRONMENTS, metavar="ENV", help="for SPIR-V; spv1.6 by default")
    parser.add_argument("--warnings-as-errors", action="store_true", help="fail on a warning too")
    parser.add_argument("--explain", metavar="CODE", help="describe the rule behind an error's code")


def run(arguments: argparse.Namespace) -> int:
    if arguments.explain is not None:
        from gloam.cli.explain import explanation

        print(explanation(arguments.explain))
        return 0
    if not arguments.paths:
        raise UsageError("name at least one file or folder")
    paths = list(dict.fromkeys(file for path in arguments.paths for file in _files(path, arguments.exclude)))
    found = findings_in(paths, partial(_check, arguments))
    if not paths:
        found = refusal(", ".join(arguments.paths), "file", "found no shader to check").diagnostics
    _show(found, arguments.format, len(paths))
    failing = (ERROR, WARNING) if arguments.warnings_as_errors else (ERROR,)
    return int(any(diagnostic.severity in failing for diagnostic in found))


def _check(arguments: argparse.Namespace, path: str) -> list[Diagnostic]:
    try:
        return check(read_input(path), target_env=arguments.target_env, **source_keywords(arguments, path))
    except ShaderError as error:
        return error.diagnostics


def _files(path: str, patterns: list[str]) -> list[str]:
    if not os.path.isdir(path):
        return [] if _is_excluded(path, patterns) else [path]
    files: list[str] = []
    # A folder that cannot be listed is taken for a file, so that it is reported as one that cannot be read.
    walk = os.walk(path, onerror=lambda error: files.append(os.path.normpath(error.filename)))
    for folder, inner, names in walk:
        folder = os.path.normpath(folder)
        prefix = "" if folder == os.curdir else os.path.join(folder, "")
        inner[:] = sorted(
            name for name in inner if not name.startswith(".") and not _is_excluded(prefix + name, patterns)
        )
        files += [prefix + name for name in sorted(names) if is_checked_unasked(name)]
    return [file for file in files if not _is_excluded(file, patterns)] if patterns else files


def _is_excluded(path: str, patterns: list[str]) -> bool:
    """A pattern may match the whole path, or any of its last parts."""
    return any(
        fnmatch(os.path.join(os.sep, os.path.normpath(path)), f"*{os.sep}{os.path.normpath(pattern).lstrip(os.sep)}")
        for pattern in patterns
    )


def _show(found: list[Diagnostic], format: str, file_count: int) -> None:
    if format == "json":
        import json

        print(json.dumps([render_record(diagnostic) for diagnostic in found], indent=2))
    elif format == "github":
        sys.stdout.writelines(render_github(diagnostic) + "\n" for diagnostic in found)
    else:
        print_diagnostics(found)
        if file_count > 1 or len(found) > 1:
            errors, warnings = (sum(each.severity == severity for each in found) for severity in (ERROR, WARNING))
            counts = [
                f"{count} {noun}{'s' * (count != 1)}"
                for count, noun in [(errors, "error"), (warnings, "warning"), (file_count, "file")]
            ]
            print(f"{counts[0]} and {counts[1]} in {counts[2]}", file=sys.stderr)
