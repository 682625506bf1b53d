"""The `Name = value;` states of textures, samplers, storages and passes: the field that each sets, and its values."""

from typing import Final


class State:
    """`values` has the number and the meaning of each name that an enumerated state takes. Others take a `kind`."""

    def __init__(self, field: str, kind: str, values: dict[str, tuple[int, str]] | None = None) -> None:
        self.field = field
        self.kind = kind
        self.values = values or {}


def _enumeration(first: int, rows: str) -> dict[str, tuple[int, str]]:
    """From rows such as `WRAP/REPEAT=repeat`, numbered in order unless they end in `:number`."""
    values: dict[str, tuple[int, str]] = {}
    for number, row in enumerate(rows.split(), first):
        names, _, rest = row.partition("=")
        meaning, _, given = rest.partition(":")
        values.update(dict.fromkeys(names.split("/"), (int(given or number), meaning)))
    return values


# The numbers are ReShade's, since effects may give them instead of the names. Those of formats are DXGI's.
FORMATS: Final = _enumeration(
    0,
    "R8=r8unorm:61 R16=r16unorm:56 R16F=r16float:54 R32I=r32sint:43 R32U=r32uint:42 R32F=r32float:41 "
    "RG8/R8G8=rg8unorm:49 RG16/R16G16=rg16unorm:35 RG16F/R16G16F=rg16float:34 RG32F/R32G32F=rg32float:16 "
    "RGBA8/R8G8B8A8=rgba8unorm:28 RGBA16/R16G16B16A16=rgba16unorm:11 RGBA16F/R16G16B16A16F=rgba16float:10 "
    "RGBA32I/R32G32B32A32I=rgba32sint:4 RGBA32U/R32G32B32A32U=rgba32uint:3 RGBA32F/R32G32B32A32F=rgba32float:2 "
    "RGB10A2/R10G10B10A2=rgb10a2unorm:24 RG11B10F/R11G11B10F=rg11b10ufloat:26",
)
FILTERS: Final = _enumeration(0, "POINT/NONE=nearest LINEAR=linear ANISOTROPIC=anisotropic:85")
ADDRESS_MODES: Final = _enumeration(
    1, "WRAP/REPEAT=repeat MIRROR=mirror-repeat CLAMP=clamp-to-edge BORDER=clamp-to-border"
)
BLEND_FACTORS: Final = _enumeration(
    0,
    "ZERO/NONE=zero ONE=one SRCCOLOR=src INVSRCCOLOR=one-minus-src DESTCOLOR=dst INVDESTCOLOR=one-minus-dst "
    "SRCALPHA=src-alpha INVSRCALPHA=one-minus-src-alpha DESTALPHA=dst-alpha INVDESTALPHA=one-minus-dst-alpha",
)
BLEND_OPERATIONS: Final = _enumeration(1, "ADD=add SUBTRACT=subtract REVSUBTRACT=reverse-subtract MIN=min MAX=max")
STENCIL_OPERATIONS: Final = _enumeration(
    0,
    "ZERO/NONE=zero KEEP=keep REPLACE=replace INCRSAT=increment-clamp DECRSAT=decrement-clamp INVERT=invert "
    "INCR=increment-wrap DECR=decrement-wrap",
)
COMPARISONS: Final = _enumeration(
    0,
    "NEVER=never LESS=less EQUAL=equal LEQUAL/LESSEQUAL=less-equal GREATER=greater NEQUAL/NOTEQUAL=not-equal "
    "GEQUAL/GREATEREQUAL=greater-equal ALWAYS=always",
)
TOPOLOGIES: Final = _enumeration(
    1,
    "POINTLIST/POINTS=point-list LINELIST/LINES=line-list LINESTRIP=line-strip "
    "TRIANGLELIST/TRIANGLES=triangle-list TRIANGLESTRIP=triangle-strip",
)
# ReShade takes any of these names for any state, as its number.
NUMBERS: Final = {
    name: number
    for values in (FILTERS, ADDRESS_MODES, BLEND_FACTORS, BLEND_OPERATIONS, STENCIL_OPERATIONS, COMPARISONS)
    for name, (number, _) in values.items()
}

# The kinds of state.
NAMED: Final = "named"
FLAG: Final = "flag"
SIZE: Final = "size"  # An integer, of which less than 1 means 1.
COUNT: Final = "count"  # An integer, of which less than 0 means 0.
BYTE: Final = "byte"
REAL: Final = "real"
TEXTURE: Final = "texture"
SHADER: Final = "shader"

MAX_TARGETS: Final = 8


def _table(rows: dict[str, State]) -> dict[str, State]:
    return {name: state for names, state in rows.items() for name in names.split()}


TEXTURE_STATES: Final = {
    "Width": State("width", SIZE),
    "Height": State("height", SIZE),
    "Depth": State("depth", SIZE),
    "MipLevels": State("levels", SIZE),
    "Format": State("format", NAMED, FORMATS),
}
SAMPLER_STATES: Final = _table(
    {
        "Texture": State("texture", TEXTURE),
        "SRGBTexture SRGBReadEnable": State("srgb", FLAG),
        "AddressU": State("address_mode_u", NAMED, ADDRESS_MODES),
        "AddressV": State("address_mode_v", NAMED, ADDRESS_MODES),
        "AddressW": State("address_mode_w", NAMED, ADDRESS_MODES),
        "MinFilter": State("min_filter", NAMED, FILTERS),
        "MagFilter": State("mag_filter", NAMED, FILTERS),
        "MipFilter": State("mipmap_filter", NAMED, FILTERS),
        "MinLOD MaxMipLevel": State("lod_min_clamp", REAL),
        "MaxLOD": State("lod_max_clamp", REAL),
        "MipLODBias MipMapLodBias": State("lod_bias", REAL),
    }
)
STORAGE_STATES: Final = _table({"Texture": State("texture", TEXTURE), "MipLevel MipLOD": State("level", COUNT)})

# The field of a pass's state starts with the record that it belongs to, and a `.`. Targets are 0 to 7, or all.
_TARGET_STATES: Final = _table(
    {
        "BlendEnable": State("blend", FLAG),
        "SrcBlend": State("color_source", NAMED, BLEND_FACTORS),
        "DestBlend": State("color_destination", NAMED, BLEND_FACTORS),
        "BlendOp": State("color_operation", NAMED, BLEND_OPERATIONS),
        "SrcBlendAlpha": State("alpha_source", NAMED, BLEND_FACTORS),
        "DestBlendAlpha": State("alpha_destination", NAMED, BLEND_FACTORS),
        "BlendOpAlpha": State("alpha_operation", NAMED, BLEND_OPERATIONS),
        "RenderTargetWriteMask ColorWriteMask": State("write_mask", BYTE),
    }
)
PASS_STATES: Final = _table(
    {
        "VertexShader": State("shader.vertex", SHADER),
        "PixelShader": State("shader.fragment", SHADER),
        "ComputeShader": State("shader.compute", SHADER),
        "RenderTarget": State("0.texture", TEXTURE),
        **{f"RenderTarget{index}": State(f"{index}.texture", TEXTURE) for index in range(MAX_TARGETS)},
        **{
            name + index: State(f"{index or 'all'}.{state.field}", state.kind, state.values)
            for name, state in _TARGET_STATES.items()
            for index in ["", *map(str, range(MAX_TARGETS))]
        },
        "GenerateMipMaps GenerateMipmaps": State("pass.generate_mipmaps", FLAG),
        "ClearRenderTargets": State("pass.clear", FLAG),
        "SRGBWriteEnable": State("pass.srgb_write", FLAG),
        "PrimitiveTopology PrimitiveType": State("pass.topology", NAMED, TOPOLOGIES),
        "VertexCount": State("pass.vertex_count", COUNT),
        "DispatchSizeX": State("dispatch.x", COUNT),
        "DispatchSizeY": State("dispatch.y", COUNT),
        "DispatchSizeZ": State("dispatch.z", COUNT),
        "StencilEnable": State("stencil.enable", FLAG),
        "StencilFunc": State("stencil.compare", NAMED, COMPARISONS),
        "StencilRef": State("stencil.reference", BYTE),
        "StencilReadMask StencilMask": State("stencil.read_mask", BYTE),
        "StencilWriteMask": State("stencil.write_mask", BYTE),
        "StencilPassOp StencilPass": State("stencil.pass_op", NAMED, STENCIL_OPERATIONS),
        "StencilFailOp StencilFail": State("stencil.fail_op", NAMED, STENCIL_OPERATIONS),
        "StencilDepthFailOp StencilDepthFail StencilZFail": State("stencil.depth_fail_op", NAMED, STENCIL_OPERATIONS),
    }
)
