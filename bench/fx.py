"""Time and size of compiling real effects to SPIR-V, beside ReShade's compiler in the same run.

    python bench/fx.py EFFECTS [--peer PROGRAM]

EFFECTS is the folder that `gather` filled from fx-real.jsonl. The peer is run as `PROGRAM REPEATS EFFECT INCLUDE...`;
it preprocesses, parses and assembles each entry point that many times, and prints its best CPU seconds and its bytes.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

from measuring import SIZES, add_half_option, best_time, half_of

import gloam

CORPUS = Path(__file__).parent.parent.parent / "shared" / "corpus" / "fx-real.jsonl"


def build(path, include, bounds):
    """The bytes of one module for each entry point."""
    shader = gloam.load(path, include=include)
    return sum(len(shader.to_spirv(entry.name, bounds=bounds)) for entry in shader.entry_points)


def measure(row, arguments):
    def local(place, key):
        return str(arguments.effects / place["repo"].replace("/", "+") / place["commit"] / place[key])

    path, include = local(row, "path"), [local(each, "dir") for each in row["include"]]
    found = {
        "name": Path(path).name,
        "half": half_of(path),
        "source bytes": sum(Path(each).stat().st_size for each in gloam.load(path, include=include).program.paths),
        "own bytes": Path(path).stat().st_size,
        "bytes": build(path, include, "unchecked"),
        "default bytes": build(path, include, "checked"),
        "peer bytes": row["peer_spirv_bytes"],
        "check": best_time(lambda: gloam.load(path, include=include), arguments.repeats),
        "time": best_time(lambda: build(path, include, "checked"), arguments.repeats),
    }
    if arguments.peer:
        done = subprocess.run([arguments.peer, str(arguments.repeats), path, *include], capture_output=True, text=True)
        if done.returncode == 0:
            found["peer time"] = float(done.stdout.split()[0])
    return found


def compare(title, results, ours, theirs, scale, unit):
    ratios = [each[theirs] / each[ours] for each in results if each[ours]]
    mine, peer = (sum(each[key] for each in results) for key in (ours, theirs))
    print(
        f"{title}: {mine * scale:.2f} {unit} against {peer * scale:.2f}, {peer / mine:.2f} times better in total, "
        f"{statistics.median(ratios):.2f} for the median effect, {min(ratios):.2f} for the worst"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("effects", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--repeats", type=int, default=5)
    add_half_option(parser)
    arguments = parser.parse_args()
    results = [measure(json.loads(line), arguments) for line in CORPUS.read_text().splitlines()]
    print(f"{len(results)} effects, checked in {sum(each['check'] for each in results) * 1e3:.0f} ms")
    compare("size, bounds unchecked", results, "bytes", "peer bytes", 1e-6, "MB")
    compare("size, by default", results, "default bytes", "peer bytes", 1e-6, "MB")
    timed = [each for each in results if "peer time" in each and each["half"] == arguments.half]
    # Nearly every effect includes 14 KB of ReShade's headers, so a small one is small by its own file.
    large = [each for each in timed if each["source bytes"] in SIZES["over 100 KB"]]
    small = [each for each in timed if each["own bytes"] in SIZES["under 4 KB"] and each not in large]
    for name, chosen in {"all": timed, "under 4 KB": small, "over 100 KB with includes": large}.items():
        if chosen:
            compare(f"file to SPIR-V, {name} ({len(chosen)})", chosen, "time", "peer time", 1e3, "ms")


if __name__ == "__main__":
    main()
