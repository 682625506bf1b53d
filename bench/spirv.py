"""Times the validator, assembler and disassembler beside SPIRV-Tools' library, in CPU time, in one process.

    python bench/spirv.py FOLDER_OF_SPV_FILES... [--half tune|report] [--library libSPIRV-Tools-shared.so]

One half of each folder is reported, by the size of its modules. Then come generated modules, at one size and at
ten times that.
"""

import argparse
import ctypes
import runpy
import shutil
from collections import deque
from pathlib import Path

from measuring import SIZES, add_half_option, best_time, best_times, half_of

from gloam import spirv

SHAPES = runpy.run_path(Path(__file__).parent.parent / "tests" / "spirv_scaled.py")["SHAPES"]
ENV, ENV_NUMBER = "vulkan1.3", 25  # SPV_ENV_VULKAN_1_3
INDENT_AND_FRIENDLY_NAMES = 1 << 3 | 1 << 6


class Words(ctypes.Structure):
    _fields_ = [("code", ctypes.c_char_p), ("count", ctypes.c_size_t)]


class Peer:
    """SPIRV-Tools, with friendly names off in its validator, which is its fastest setting."""

    def __init__(self, path):
        library = self.library = ctypes.CDLL(path)
        library.spvContextCreate.restype = library.spvValidatorOptionsCreate.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(library.spvContextCreate(ENV_NUMBER))
        self.options = ctypes.c_void_p(library.spvValidatorOptionsCreate())
        library.spvValidatorOptionsSetFriendlyNames(self.options, False)

    def validate(self, binary):
        words = Words(binary, len(binary) // 4)
        return self.library.spvValidateWithOptions(self.context, self.options, ctypes.byref(words), None) == 0

    def assemble(self, text):
        result, size = ctypes.c_void_p(), ctypes.c_size_t(len(text))
        assert self.library.spvTextToBinary(self.context, text, size, ctypes.byref(result), None) == 0
        self.library.spvBinaryDestroy(result)

    def disassemble(self, binary):
        result, size, options = ctypes.c_void_p(), ctypes.c_size_t(len(binary) // 4), INDENT_AND_FRIENDLY_NAMES
        assert self.library.spvBinaryToText(self.context, binary, size, options, ctypes.byref(result), None) == 0
        self.library.spvTextDestroy(result)


def on_each(work, inputs):
    return lambda: deque(map(work, inputs), 0)


def validate(binary):
    assert not [found for found in spirv.validate(binary, ENV) if found.severity == "error"]


def compare(peer, title, binaries, repeats):
    texts = [spirv.disassemble(binary).encode("utf-8", "surrogateescape") for binary in binaries]
    megabytes = sum(map(len, binaries)) / 1e6
    cells = []
    for ours, theirs, inputs in [
        (validate, peer.validate, binaries),
        (lambda text: spirv.assemble(text, ENV), peer.assemble, texts),
        (spirv.disassemble, peer.disassemble, binaries),
    ]:
        mine, other = best_times([on_each(ours, inputs), on_each(theirs, inputs)], repeats)
        cells.append(f"{other / mine:.1f}x ({megabytes / mine:.0f} against {megabytes / other:.0f} MB/s)")
    print(f"| {title} | {len(binaries)} | {' | '.join(cells)} |")


def growth(work, small, large, repeats):
    ten_small, one_large = (best_time(on_each(work, inputs), repeats) for inputs in ([small] * 10, [large]))
    return 10 * one_large / ten_small


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    beside_programs = Path(shutil.which("spirv-val") or ".").parent.parent / "lib" / "libSPIRV-Tools-shared.so"
    parser.add_argument("--library", default=str(beside_programs))
    add_half_option(parser)
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    peer = Peer(arguments.library)

    print("| Modules | Count | Validate | Assemble | Disassemble |\n| --- | --- | --- | --- | --- |")
    for folder in arguments.folders:
        paths = [path for path in sorted(folder.rglob("*.spv")) if half_of(path) == arguments.half]
        binaries = [binary for path in paths if peer.validate(binary := path.read_bytes())]
        for name, sizes in SIZES.items():
            if chosen := [binary for binary in binaries if len(binary) in sizes]:
                compare(peer, f"{folder.name}, {name}", chosen, arguments.repeats)

    print("\n| Ten times the | From | Gloam | SPIRV-Tools |\n| --- | --- | --- | --- |")
    for name, (make, size) in SHAPES.items():
        small, large = (spirv.assemble(make(count), ENV) for count in (size, 10 * size))
        ours = growth(validate, small, large, arguments.repeats)
        print(f"| {name} | {size} | {ours:.1f}x | {growth(peer.validate, small, large, 1):.1f}x |")


if __name__ == "__main__":
    main()
