"""The extensions of WGSL."""

from typing import Final

ENABLE_EXTENSIONS: Final[tuple[str, ...]] = (
    "clip_distances",
    "dual_source_blending",
    "f16",
    "primitive_index",
    "subgroup_size_control",
    "subgroups",
)
LANGUAGE_EXTENSIONS: Final[tuple[str, ...]] = (
    "buffer_view",
    "fragment_depth",
    "immediate_address_space",
    "linear_indexing",
    "packed_4x8_integer_dot_product",
    "pointer_composite_access",
    "readonly_and_readwrite_storage_textures",
    "subgroup_id",
    "subgroup_uniformity",
    "swizzle_assignment",  # Browsers have it ahead of the specification.
    "texture_and_sampler_let",
    "texture_formats_tier1",
    "uniform_buffer_standard_layout",
    "unrestricted_pointer_parameters",
)
ALL_FEATURES: Final = frozenset(ENABLE_EXTENSIONS + LANGUAGE_EXTENSIONS)
# The texel formats that do not need `texture_formats_tier1` start with one of these.
CORE_FORMATS: Final = ("rgba8", "bgra8", "rgba16uint", "rgba16sint", "rgba16float", "r32", "rg32", "rgba32")


def known_features(names: frozenset[str]) -> frozenset[str]:
    """WebGPU's names for the device features, such as `shader-f16`, count as the extensions that they allow."""
    features = frozenset([name.replace("-", "_").removeprefix("shader_") for name in names])
    for name in sorted(features - ALL_FEATURES):
        raise ValueError(f"unknown feature {name!r}: choose from {', '.join(sorted(ALL_FEATURES))}")
    return features
