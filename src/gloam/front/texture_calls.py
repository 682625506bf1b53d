"""The forms of the texture functions. Parameter types follow from the texture, so a row lists only roles."""

from typing import Final

from gloam.core import ops, textures
from gloam.core.textures import DEPTH, STORED, Texture
from gloam.core.types import F32, I32, READ, U32, VOID, WRITE, Scalar, Type, Vector, vector
from gloam.front.builtins import Builtin, Resolution, scalar_converts

_FILTERED: Final = "2d 2d_array 3d cube cube_array"
_FACES: Final = "2d 2d_array cube cube_array"
_ALL: Final = "1d 2d 2d_array 3d cube cube_array multisampled_2d"
_TEXELS: Final = "1d 2d 2d_array 3d"

# For each function, the kinds and shapes of texture that it takes, and what it takes with them. "float" is a sampled
# texture of f32. An arrayed texture's layer follows `coords`. `offset` is optional, and only for flat 2D and 3D shapes.
FORMS: Final = {
    "textureDimensions": [
        ("sampled depth storage external", _ALL, "t"),
        ("sampled depth", f"1d {_FILTERED}", "t level"),
    ],
    "textureGather": [
        ("sampled", _FACES, "component t sampler coords offset"),
        ("depth", _FACES, "t sampler coords offset"),
    ],
    "textureGatherCompare": [("depth", _FACES, "t comparison coords depth_ref offset")],
    "textureLoad": [
        ("sampled depth", _TEXELS, "t coords level"),
        ("sampled depth", "multisampled_2d", "t coords sample_index"),
        ("readable external", _TEXELS, "t coords"),
    ],
    "textureNumLayers": [("sampled depth storage", "2d_array cube_array", "t")],
    "textureNumLevels": [("sampled depth", f"1d {_FILTERED}", "t")],
    "textureNumSamples": [("sampled depth", "multisampled_2d", "t")],
    "textureSample": [("float depth", f"1d {_FILTERED}", "t sampler coords offset")],
    "textureSampleBaseClampToEdge": [("float external", "2d", "t sampler coords")],
    "textureSampleBias": [("float", _FILTERED, "t sampler coords bias offset")],
    "textureSampleCompare": [("depth", _FACES, "t comparison coords depth_ref offset")],
    "textureSampleCompareLevel": [("depth", _FACES, "t comparison coords depth_ref offset")],
    "textureSampleGrad": [("float", _FILTERED, "t sampler coords ddx ddy offset")],
    "textureSampleLevel": [("float depth", f"1d {_FILTERED}", "t sampler coords level offset")],
    "textureStore": [("writable", _TEXELS, "t coords value")],
}
ROLES: Final = {
    "t": 0,
    "sampler": textures.WITH_SAMPLER,
    "comparison": textures.WITH_SAMPLER,
    "coords": textures.WITH_COORDS,
    "array_index": textures.WITH_LAYER,
    "depth_ref": textures.WITH_REFERENCE,
    "bias": textures.WITH_BIAS,
    "level": textures.WITH_LEVEL,
    "ddx": textures.WITH_DDX,
    "ddy": textures.WITH_DDY,
    "sample_index": textures.WITH_SAMPLE,
    "offset": textures.WITH_OFFSET,
    "component": textures.WITH_COMPONENT,
    "value": textures.WITH_TEXEL,
}


def match_texture_call(builtin: Builtin, types: list[Type]) -> Resolution | None:
    texture = _texture_among(types)
    if texture is None:
        return None
    for roles in _role_lists(builtin, texture):
        choices = [_choices(role, roles, texture) for role in roles]
        if len(roles) != len(types):
            continue
        feasible = [
            [each for each in allowed if _converts(type, each)] for type, allowed in zip(types, choices, strict=True)
        ]
        if all(feasible):
            immediate = sum([ROLES[role] for role in roles])
            return Resolution(builtin, [each[0] for each in feasible], _result(builtin.op, texture), immediate)
    return None


def texture_forms(builtin: Builtin, types: list[Type]) -> list[str]:
    """The overloads for the texture among `types`, or if it has none, the textures that the function takes."""
    texture = _texture_among(types)
    forms = []
    if texture is not None:
        for roles in _role_lists(builtin, texture):
            choices = [" or ".join([each.name for each in _choices(role, roles, texture)]) for role in roles]
            forms.append(f"({', '.join([f'{role}: {text}' for role, text in zip(roles, choices, strict=True)])})")
    return forms or [
        f"({roles.replace(' offset', '').replace(' ', ', ')}) "
        f"for a {kinds.replace(' ', ' or ')} texture: {shapes.replace(' ', ', ')}"
        for kinds, shapes, roles in FORMS[builtin.name]
    ]


def _converts(source: Type, target: Type) -> bool:
    if not isinstance(source, (Scalar, Vector)) or not isinstance(target, (Scalar, Vector)):
        return source is target
    return source.count == target.count and scalar_converts(source.scalar, target.scalar)


def _texture_among(types: list[Type]) -> Texture | None:
    for type in types[:2]:
        if isinstance(type, Texture):
            return type
    return None


def _role_lists(builtin: Builtin, texture: Texture) -> list[list[str]]:
    traits = {texture.kind}
    if texture.kind == STORED:
        traits.update(["readable"] * (texture.access & READ) + ["writable"] * (texture.access & WRITE))
    elif texture.kind == textures.SAMPLED and texture.element is F32:
        traits.add("float")
    lists = []
    for kinds, shapes, text in FORMS[builtin.name]:
        if traits.isdisjoint(kinds.split()) or texture.shape not in shapes.split():
            continue
        roles = (text.replace("coords", "coords array_index") if texture.is_arrayed else text).split()
        lists.append([role for role in roles if role != "offset"])
        if "offset" in roles and texture.dimensions > 1 and not texture.is_cube:
            lists.append(roles)
    return lists


def _choices(role: str, roles: list[str], texture: Texture) -> list[Type]:
    filtered = "sampler" in roles or "comparison" in roles
    count = texture.coordinates if role in ("coords", "ddx", "ddy", "offset") else 1
    fixed = {
        "t": texture,
        "sampler": textures.SAMPLER,
        "comparison": textures.COMPARISON_SAMPLER,
        "offset": vector(I32, count),
        "value": texture.texel,
    }.get(role)
    if fixed is not None:
        return [fixed]
    is_float = filtered and role not in ("array_index", "component") and (role != "level" or texture.kind != DEPTH)
    return [vector(F32, count)] if is_float else [vector(I32, count), vector(U32, count)]


def _result(op: ops.Op, texture: Texture) -> Type:
    if op.effect == ops.PURE:
        return vector(U32, texture.dimensions if op is ops.TEXTURE_SIZE else 1)
    if op is ops.TEXTURE_STORE:
        return VOID
    return vector(texture.element, 4) if op is ops.TEXTURE_GATHER else texture.texel
