"""Time and size of compiling real effects to SPIR-V, beside ReShade's compiler in the same run.

    python bench/fx.py EFFECTS [--peer PROGRAM]

EFFECTS is the folder that `gather` filled from fx-real.jsonl. The peer is run as `PROGRAM REPEATS EFFECT INCLUDE...`;
it preprocesses, parses and assembles each entry point that many times, and prints its best CPU seconds and its bytes.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

import gloam

CORPUS = Path(__file__).parent.parent.parent / "shared" / "corpus" / "fx-real.jsonl"


def build(path, include, bounds):
    """The bytes of one module for each entry point."""
    shader = gloam.load(path, include=include)
    return sum(len(shader.to_spirv(entry.name, bounds=bounds)) for entry in shader.entry_points)


def best_time(repeats, work):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(row, arguments):
    def local(place, key):
        return str(arguments.effects / place["repo"].replace("/", "+") / place["commit"] / place[key])

    path, include = local(row, "path"), [local(each, "dir") for each in row["include"]]
    found = {
        "name": Path(path).name,
        "bytes": build(path, include, "unchecked"),
        "default bytes": build(path, include, "checked"),
        "peer bytes": row["peer_spirv_bytes"],
        "check": best_time(arguments.repeats, lambda: gloam.load(path, include=include)),
        "time": best_time(arguments.repeats, lambda: build(path, include, "checked")),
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
    arguments = parser.parse_args()
    results = [measure(json.loads(line), arguments) for line in CORPUS.read_text().splitlines()]
    print(f"{len(results)} effects, checked in {sum(each['check'] for each in results) * 1e3:.0f} ms")
    compare("size, bounds unchecked", results, "bytes", "peer bytes", 1e-6, "MB")
    compare("size, by default", results, "default bytes", "peer bytes", 1e-6, "MB")
    timed = [each for each in results if "peer time" in each]
    if timed:
        compare(f"file to SPIR-V, the {len(timed)} that the peer compiles here", timed, "time", "peer time", 1e3, "ms")
        for each in sorted(timed, key=lambda each: each["peer time"] / each["time"])[:5]:
            print(f"  {each['name']}: {each['time'] * 1e3:.2f} ms against {each['peer time'] * 1e3:.2f}")


if __name__ == "__main__":
    main()
