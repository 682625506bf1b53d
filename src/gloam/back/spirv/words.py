"""Sections of a binary, as runs of little-endian words."""

from typing import Final

from librt.strings import BytesWriter, read_u32_le, write_u32_le

ABSENT: Final = -1
MAX_NAME: Final = 1000


def put(section: BytesWriter, opcode: int, a: int = ABSENT, b: int = ABSENT, c: int = ABSENT, d: int = ABSENT) -> None:
    """Most instructions are short, and making a list of their operands would cost more than writing them."""
    write_u32_le(section, (1 if a < 0 else 2 if b < 0 else 3 if c < 0 else 4 if d < 0 else 5) << 16 | opcode)
    put_words(section, a, b, c, d)


def put_words(section: BytesWriter, a: int, b: int, c: int, d: int) -> None:
    if a >= 0:
        write_u32_le(section, a)
    if b >= 0:
        write_u32_le(section, b)
    if c >= 0:
        write_u32_le(section, c)
    if d >= 0:
        write_u32_le(section, d)


def put_list(section: BytesWriter, opcode: int, operands: list[int]) -> None:
    write_u32_le(section, len(operands) + 1 << 16 | opcode)
    for operand in operands:
        write_u32_le(section, operand)


def patch(section: BytesWriter, position: int, word: int) -> None:
    for byte in range(4):
        section[position + byte] = word >> 8 * byte & 255


def string(text: str) -> list[int]:
    """A name past MAX_NAME characters is cut, so that it fits in an instruction."""
    data = text[:MAX_NAME].encode("utf-8", "replace") + b"\0\0\0\0"
    return [int(read_u32_le(data, at)) for at in range(0, len(data) - 3, 4)]
