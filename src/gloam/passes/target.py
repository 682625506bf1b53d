"""What the legaliser must know about a target."""

from collections.abc import Callable

from gloam.core.layout import Rules, round_up
from gloam.core.ops import Op
from gloam.core.types import Array, Matrix, Struct, Type, Value, required_alignment
from gloam.ir.module import Global


class Target:
    """`lacks(op, operands)` says which operations to expand, and `lays_out(buffer)` which buffers keep their types.

    The other buffers are read as plain words, or if they are storage and the target `addresses_bytes`, through a
    BUFFER_VIEW of each scalar or vector. With `checks_bounds` off, indices are trusted. A target that
    - `demotes` has a discard that keeps the invocation running as a helper;
    - `has_aggregates` can load a whole array or struct from a buffer, and index an array that is a value;
    - `regroups_bits` has a BITCAST between components of different widths;
    - `counts_levels` can ask a texture for its levels and samples;
    - `guards_operations` divides, shifts, converts and loads texels as safely as WGSL does;
    - `derives_overrides` computes overrides from others by itself;
    - `spares_padding` can store a whole array or struct in a buffer without touching its padding;
    - `infers_layouts` binds whatever an entry point mentions, so no mention may be dropped;
    - `zeroes_memory` starts workgroup memory as zero by itself;
    - `takes_raw` is SPIR-V, and so can have inline instructions;
    - `is_llvmpipe` will run on that driver, which needs its tests for zero disguised.
    """

    def __init__(
        self,
        lacks: Callable[[Op, list[Value]], bool],
        lays_out: Callable[[Global], bool],
        demotes: bool,
        checks_bounds: bool,
        *,
        addresses_bytes: bool = False,
        has_aggregates: bool = False,
        regroups_bits: bool = True,
        counts_levels: bool = True,
        takes_raw: bool = False,
        guards_operations: bool = False,
        derives_overrides: bool = False,
        spares_padding: bool = False,
        infers_layouts: bool = False,
        zeroes_memory: bool = False,
        is_llvmpipe: bool = False,
    ) -> None:
        self.lacks = lacks
        self.lays_out = lays_out
        self.demotes = demotes
        self.checks_bounds = checks_bounds
        self.addresses_bytes = addresses_bytes
        self.has_aggregates = has_aggregates
        self.regroups_bits = regroups_bits
        self.counts_levels = counts_levels
        self.takes_raw = takes_raw
        self.guards_operations = guards_operations
        self.derives_overrides = derives_overrides
        self.spares_padding = spares_padding
        self.infers_layouts = infers_layouts
        self.zeroes_memory = zeroes_memory
        self.is_llvmpipe = is_llvmpipe


def obeys(type: Type, rules: Rules, matrix_stride: int, passed: set[Type]) -> bool:
    """Whether a type's offsets and strides are allowed by `rules`. `passed` has the structs known to be."""
    if isinstance(type, Matrix):
        return (matrix_stride or type.stride) % required_alignment(type, rules) == 0
    if isinstance(type, Array):
        return type.stride % required_alignment(type, rules) == 0 and obeys(type.element, rules, matrix_stride, passed)
    if not isinstance(type, Struct) or type in passed:
        return True
    free = 0
    for member in type.members:
        alignment = required_alignment(member.type, rules)
        if (
            member.offset < free
            or member.offset % alignment
            or not obeys(member.type, rules, member.matrix_stride, passed)
        ):
            return False
        free = member.offset + member.type.size
        if isinstance(member.type, (Array, Struct)):
            free = round_up(free, alignment)
    passed.add(type)
    return True
