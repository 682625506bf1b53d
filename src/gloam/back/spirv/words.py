"""Sections of a binary, as runs of little-endian words."""

from librt.strings import BytesWriter, read_u32_le, write_u32_le


def put(section: BytesWriter, opcode: int, operands: list[int]) -> None:
    write_u32_le(section, len(operands) + 1 << 16 | opcode)
    for operand in operands:
        write_u32_le(section, operand)


def patch(section: BytesWriter, position: int, word: int) -> None:
    for byte in range(4):
        section[position + byte] = word >> 8 * byte & 255


def string(text: str) -> list[int]:
    """A name past 1,000 characters is cut, so that it fits in an instruction."""
    data = text[:1000].encode("utf-8", "replace") + b"\0\0\0\0"
    return [int(read_u32_le(data, at)) for at in range(0, len(data) - 3, 4)]
