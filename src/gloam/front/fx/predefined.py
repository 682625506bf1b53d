"""The macros that every effect starts with. They stand in a file of their own, so that errors can point into it."""

import os
import zlib
from collections.abc import Callable
from typing import Final

from gloam.front.fx.literals import quote

DEFAULT_SIZE: Final = {"BUFFER_WIDTH": "1920", "BUFFER_HEIGHT": "1080"}


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _hash(text: str) -> str:
    return str(zlib.crc32(text.encode("utf-8", "replace")))


# The text of each macro that depends on where it is used, given the path and the line there.
DYNAMIC: Final[dict[str, Callable[[str, int], str]]] = {
    "__LINE__": lambda path, line: str(line),
    "__FILE__": lambda path, line: quote(path),
    "__FILE_NAME__": lambda path, line: quote(os.path.basename(path)),
    "__FILE_STEM__": lambda path, line: quote(_stem(path)),
    "__FILE_NAME_HASH__": lambda path, line: _hash(os.path.basename(path)),
    "__FILE_STEM_HASH__": lambda path, line: _hash(_stem(path)),
}
MACROS: Final = {
    "__RESHADE__": "60703",
    "__RESHADE_PERMUTATION__": "0",
    "__RESHADE_PERFORMANCE_MODE__": "0",
    "__VENDOR__": "0",
    "__DEVICE__": "0",
    "__APPLICATION__": "0",
    "__RENDERER__": "0x21100",  # Vulkan 1.1.
    **DEFAULT_SIZE,
    "BUFFER_RCP_WIDTH": "(1.0 / BUFFER_WIDTH)",
    "BUFFER_RCP_HEIGHT": "(1.0 / BUFFER_HEIGHT)",
    "BUFFER_COLOR_SPACE": "1",
    "BUFFER_COLOR_FORMAT": "28",
    "BUFFER_COLOR_BIT_DEPTH": "8",
    "_Pragma(text)": "",
    # What older effects call.
    "tex2Doffset": "tex2D",
    "tex2Dlodoffset": "tex2Dlod",
    "tex2Dgather(source, at, channel)": "tex2Dgather##channel(source, at)",
    "tex2Dgatheroffset(source, at, offset, channel)": "tex2Dgather##channel(source, at, offset)",
    **{f"tex2Dgather{index}": f"tex2Dgather{channel}" for index, channel in enumerate("RGBA")},
    **dict.fromkeys(DYNAMIC, ""),
}
TEXT: Final = "".join([f"#define {head} {body}\n" for head, body in MACROS.items()]).encode()
# Where the name of each ends in TEXT.
NAME_ENDS: Final = {
    head.partition("(")[0]: TEXT.index(f"#define {head} ".encode()) + len("#define " + head.partition("(")[0])
    for head in MACROS
}
