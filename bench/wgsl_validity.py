"""Checks and compiles every WGSL file of a folder, and gives each module to spirv-val."""

import argparse
import subprocess
from collections import Counter

from measuring import shaders_in

import gloam


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--target-env", default="vulkan1.1")
    parser.add_argument("-g", dest="debug", action="store_true")
    arguments = parser.parse_args()
    counts = Counter()
    for path, text in shaders_in(arguments.folder).items():
        counts["files"] += 1
        try:
            shader = gloam.parse(text, path=str(path))
            counts["check"] += 1
            if not shader.entry_points:
                continue
            counts["have entry points"] += 1
            binary = shader.to_spirv(target_env=arguments.target_env, debug=arguments.debug)
        except gloam.ShaderError as error:
            print(error)
            continue
        done = subprocess.run(["spirv-val", "--target-env", arguments.target_env, "-"], input=binary)
        counts["give valid SPIR-V"] += done.returncode == 0
        if done.returncode:
            print("in", path)
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    return counts["check"] < counts["files"] or counts["give valid SPIR-V"] < counts["have entry points"]


if __name__ == "__main__":
    raise SystemExit(main())
