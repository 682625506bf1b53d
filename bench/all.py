"""Runs every benchmark of speed and memory. Use the compiled build, with the extra `test`, on an idle machine."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import gloam

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wgsl", type=Path, help="a folder of real WGSL")
    parser.add_argument("effects", type=Path, help="a folder of real effects, SweetFX among them")
    parser.add_argument("photograph")
    parser.add_argument("--reshade", metavar="PROGRAM", help="the peer that fx.py describes")
    arguments = parser.parse_args()
    sharpen = next(arguments.effects.rglob("LumaSharpen.fx"))
    with tempfile.TemporaryDirectory() as modules:
        for number, shader in enumerate(map(gloam.load, sorted(arguments.wgsl.rglob("*.wgsl")))):
            if shader.entry_points:
                Path(modules, f"{number}.spv").write_bytes(shader.to_spirv())
        runs = [
            *[[script, arguments.wgsl] for script in ("wgsl.py", "command_line.py", "scaling.py", "kernels.py")],
            ["fx.py", arguments.effects, *(["--peer", arguments.reshade] if arguments.reshade else [])],
            ["spirv.py", modules],
            ["text.py", "speed", arguments.wgsl],
            ["memory.py"],
            ["python.py"],
            ["run.py"],
            ["cpu.py", "element-wise"],
            *[["effects.py", what, sharpen, arguments.photograph] for what in ("sharpen", "video")],
        ]
        failures = 0
        for script, *rest in runs:
            print(f"\n== {script}", flush=True)
            failures += subprocess.run([sys.executable, HERE / script, *rest]).returncode != 0
    return failures


if __name__ == "__main__":
    raise SystemExit(main())
