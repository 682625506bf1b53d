"""Times checking and compiling the WGSL files of a folder, beside naga and Tint. Use the compiled build.

Each file counts with its best CPU time, and only if naga accepts it.
"""

import argparse
from collections import Counter

from measuring import SIZES, add_half_option, best_time, half_of, shaders_in
from wgsl_peers import Peer

import gloam


def compile_text(text):
    shader = gloam.parse(text)
    return shader.entry_points and shader.to_spirv()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--repeats", type=int, default=5)
    add_half_option(parser)
    arguments = parser.parse_args()
    repeats = arguments.repeats
    naga, tint = Peer("naga"), Peer("Tint")
    totals = {name: Counter() for name in ["all", *SIZES]}
    for path, text in shaders_in(arguments.folder).items():
        if half_of(path) != arguments.half:
            continue
        error, naga_time = naga.check(text, repeats)
        if error != "":
            continue
        size = len(text.encode())
        row = {
            "files": 1,
            "bytes": size,
            "naga": naga_time,
            "Tint": tint.check(text, repeats)[1],
            "check": best_time(lambda text=text: gloam.check(text), repeats),
            "SPIR-V": best_time(lambda text=text: compile_text(text), repeats),
        }
        for name in ["all", *[name for name, sizes in SIZES.items() if size in sizes]]:
            totals[name].update(row)
    print(
        f"{'MB/s':12}{'files':>6}{'naga':>7}{'Tint':>7}{'check':>7}{'SPIR-V':>8}{'check/naga':>12}{'SPIR-V/naga':>13}"
    )
    for name, total in totals.items():
        if total:
            naga, tint, check, spirv = (
                total["bytes"] / total[each] / 1e6 for each in ("naga", "Tint", "check", "SPIR-V")
            )
            speeds = f"{naga:7.1f}{tint:7.1f}{check:7.1f}{spirv:8.1f}"
            print(f"{name:12}{total['files']:6}{speeds}{check / naga:12.2f}{spirv / naga:13.2f}")


if __name__ == "__main__":
    main()
