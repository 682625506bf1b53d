"""Alignments and strides under each set of layout rules.

The rules speak of numbers alone, so that Gloam's types and the SPIR-V validator's can both be measured by them. A
matrix is laid out as an array of its major vectors, but for the exception that `matrix_alignment` names.
"""

from typing import Final


def round_up(value: int, alignment: int) -> int:
    return (value + alignment - 1) // alignment * alignment


class Rules:
    """`aggregate_floor` is the least alignment of an array or a struct, and `matrix_floor` that of a matrix."""

    def __init__(self, name: str, *, scalar: bool = False, aggregate_floor: int = 1, matrix_floor: int = 1) -> None:
        self.name = name
        self.scalar = scalar
        self.aggregate_floor = aggregate_floor
        self.matrix_floor = matrix_floor

    def vector_alignment(self, component_size: int, count: int) -> int:
        return component_size if self.scalar or count == 1 else component_size * (2 if count == 2 else 4)

    def matrix_alignment(self, component_size: int, vector_count: int) -> int:
        """For a matrix whose major vectors have `vector_count` components."""
        return round_up(self.vector_alignment(component_size, vector_count), self.matrix_floor)

    def matrix_stride(self, component_size: int, vector_count: int) -> int:
        return round_up(component_size * vector_count, self.matrix_alignment(component_size, vector_count))

    def aggregate_alignment(self, widest_part: int) -> int:
        """For an array or a struct, given the greatest alignment among its parts."""
        return round_up(widest_part, self.aggregate_floor)

    def array_stride(self, element_size: int, element_alignment: int) -> int:
        return round_up(element_size, self.aggregate_alignment(element_alignment))


STD430: Final = Rules("std430")  # Vulkan's base alignment, and WGSL's natural layout.
STD140: Final = Rules("std140", aggregate_floor=16, matrix_floor=16)  # Vulkan's extended alignment.
SCALAR: Final = Rules("scalar", scalar=True)
WGSL_UNIFORM: Final = Rules("uniform", aggregate_floor=16)  # Without `uniform_buffer_standard_layout`.
