"""Measures the text targets. Use the compiled build, with the tools that tests/back/text needs.

speed    times each target beside SPIR-V, from a checked shader to its output, by each file's best CPU time
accept   gives the translation of each file to an outside compiler
execute  runs wgsl-execution through each target
"""

import argparse
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from measuring import add_half_option, best_time, half_of

import gloam

sys.path.append(str(Path(__file__).parent.parent / "tests"))

TARGETS = ["wgsl", "glsl", "hlsl", "msl"]


def shaders(arguments, half=None):
    """Those that compile. An effect finds its includes beside it and in the `-I` folders."""
    paths = sorted(path for path in Path(arguments.folder).rglob("*") if path.suffix in (".wgsl", ".fx"))
    for path in [path for path in paths if half in (None, half_of(path))][:: arguments.every]:
        try:
            yield gloam.load(path, include=arguments.include)
        except gloam.ShaderError:
            print(f"does not compile: {path}")


def speed(arguments):
    totals = Counter()
    for shader in shaders(arguments, arguments.half):
        for entry in shader.entry_points:
            writers = {
                target: partial(getattr(shader, f"to_{target}"), entry.name) for target in ["spirv", *arguments.to]
            }
            try:
                totals.update({target: best_time(write, 3) for target, write in writers.items()}, entries=1)
            except gloam.ShaderError:
                totals["refused"] += 1
    print(f"{totals['entries']} entry points, and {totals['refused']} that some target refuses")
    for target in ["spirv", *arguments.to]:
        print(f"{target:6}{totals[target] * 1000:9.1f} ms{totals[target] / totals['spirv']:7.2f} x SPIR-V")


def accept(arguments):
    from back.text.targets import Rejected, check

    counts = {target: Counter() for target in arguments.to}
    for shader in shaders(arguments):
        for target, count in counts.items():
            try:
                check(shader, target)
                count["accepted"] += 1
            except (Rejected, gloam.ShaderError) as error:
                verdict = "rejected" if isinstance(error, Rejected) else "refused"
                count[verdict] += 1
                print(f"{target} {verdict} {shader.path}: {str(error).strip().splitlines()[0]}")
    for target, count in counts.items():
        print(target, dict(count))


def execute(arguments):
    from back.text.targets import execution_problems
    from outside import corpus

    cases = corpus("wgsl-execution.jsonl.xz")[:: arguments.every]
    for target in arguments.to:
        problems = execution_problems(target, cases)
        failed = {id: found for id, found in problems.items() if found}
        for id, found in failed.items():
            print(f"{target} {id}: {found[0].strip().splitlines()[0]}")
        print(f"{target}: {len(problems) - len(failed)} of {len(problems)} pass", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "accept", "execute"])
    parser.add_argument("folder", nargs="?", default="examples")
    parser.add_argument("-I", dest="include", action="append", default=[], metavar="DIR")
    parser.add_argument("--to", type=lambda text: text.split(","), default=TARGETS, help="accept also takes opengl,es")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one file or case in N")
    add_half_option(parser)
    arguments = parser.parse_args()
    {"speed": speed, "accept": accept, "execute": execute}[arguments.measure](arguments)


if __name__ == "__main__":
    main()
