"""The words that open a module."""

from typing import Final

MAGIC: Final = 0x07230203
LITTLE_MAGIC: Final = MAGIC.to_bytes(4, "little")
BIG_MAGIC: Final = MAGIC.to_bytes(4, "big")
GENERATOR: Final = 0  # Gloam has no number in Khronos's registry.
HEADER_WORDS: Final = 5


def header(version: int, bound: int) -> list[int]:
    return [MAGIC, version, GENERATOR, bound, 0]


def has_magic(data: bytes) -> bool:
    return data[:4] in (LITTLE_MAGIC, BIG_MAGIC)
