"""The uniforms, textures, samplers and storages of an effect: their rules, their layout and their descriptions."""

from typing import Any, Final

from gloam.core.constants import Constant, zero
from gloam.core.layout import round_up
from gloam.core.textures import TEXEL_FORMATS
from gloam.core.types import BOOL, F32, I32, U32, Scalar, Type
from gloam.front.fx.effect import Annotations, Number, Sampler, Storage, Texture, Uniform
from gloam.front.fx.origins import Origins
from gloam.front.fx.tree import Variable
from gloam.front.fx.types import ArrayType, Handle, Numeric

ROW_BYTES: Final = 16
SCALAR_NAMES: Final[dict[Type, str]] = {BOOL: "bool", I32: "int", U32: "uint", F32: "float"}
FILTER_FIELDS: Final = ("min_filter", "mag_filter", "mipmap_filter")

States = dict[str, Any]


class Resources:
    """Each table is in the order of declaration. With `specialises`, settings are specialisation constants."""

    def __init__(self, origins: Origins, specialises: bool) -> None:
        self.origins = origins
        self.specialises = specialises
        self.uniforms: dict[Variable, Uniform] = {}
        self.textures: dict[Variable, Texture] = {}
        self.samplers: dict[Variable, Sampler] = {}
        self.storages: dict[Variable, Storage] = {}
        self.block_end = 0
        self.components = 0
        self.constant_count = 0

    def add_uniform(self, variable: Variable, annotations: Annotations) -> None:
        type = variable.type
        element = type.element if isinstance(type, ArrayType) else type
        if not isinstance(element, Numeric):
            found = self.origins.error(variable.span, "type-mismatch", f"a uniform cannot be a `{type.name}`")
            found.help("a global that is not `static` is a uniform")
            return
        self.components += type.components
        source = annotations.get("source")
        source = source if isinstance(source, str) else ""
        offset = size = 0
        offsets: tuple[int, ...] = ()
        constant_ids: tuple[int, ...] = ()
        if self.specialises and not source:
            constant_ids = tuple(range(self.constant_count, self.constant_count + type.components))
            self.constant_count += type.components
        else:
            # Every row of a matrix, and every element of an array, starts on 16 bytes.
            width = element.columns if element.is_matrix else element.rows
            rows = type.components // width
            is_padded = element is not type or element.is_matrix
            offset = round_up(self.block_end, ROW_BYTES if is_padded else type.ir.alignment)
            size = rows * ROW_BYTES if is_padded else 4 * width
            offsets = tuple([offset + row * ROW_BYTES + 4 * column for row in range(rows) for column in range(width)])
            self.block_end = offset + size
        default = tuple(numbers(variable.value or zero(type.ir)))
        scalar = SCALAR_NAMES[type.ir.scalar]
        self.uniforms[variable] = Uniform(
            variable.name, type.name, scalar, default, annotations, source, offset, size, offsets, constant_ids
        )

    def add_texture(self, variable: Variable, type: Handle, annotations: Annotations, states: States) -> None:
        for field in ("height", "depth")[type.dimensions - 1 :]:
            if states.pop(field, 1) != 1:
                message = f"a `{type.name}` has no {field}, so the one given is ignored"
                self.origins.warn(variable.span, "state", message)
        if "levels" in states:
            largest = max([states.get(field, 1) for field in ("width", "height", "depth")])
            states["levels"] = min(states["levels"], largest.bit_length())
        self.textures[variable] = Texture(variable.name, type.dimensions, variable.semantic, annotations, **states)

    def add_sampler(self, variable: Variable, type: Handle, annotations: Annotations, states: States) -> None:
        texture = self._texture_of(variable, type, states)
        if texture is None:
            return
        if states.get("srgb") and texture.format != "rgba8unorm":
            self.origins.error(variable.span, "state", f"only RGBA8 can be read as sRGB, and `{texture.name}` is not")
        for field in FILTER_FIELDS:
            if states.get(field) == "anisotropic":
                states.update(dict.fromkeys(FILTER_FIELDS, "linear"), anisotropic=True)
            elif not type.texel.is_float:
                states[field] = "nearest"
        self.samplers[variable] = Sampler(variable.name, texture, annotations, **states)

    def add_storage(self, variable: Variable, type: Handle, states: States) -> None:
        texture = self._texture_of(variable, type, states)
        if texture is not None:
            if texture.semantic:
                self.origins.error(variable.span, "state", f"`{texture.name}` is the host's, and cannot be written")
            self.storages[variable] = Storage(variable.name, texture, min(states.get("level", 0), texture.levels - 1))

    def _texture_of(self, variable: Variable, type: Handle, states: States) -> Texture | None:
        if "texture" not in states:
            self.origins.error(variable.span, "state", f"a {type.kind} needs a texture", "add `{ Texture = ...; }`")
        texture: Texture | None = states.pop("texture", None)
        if texture is None:
            return None
        channel = TEXEL_FORMATS[texture.format]
        if texture.dimensions != type.dimensions:
            message = f"`{texture.name}` is a texture{texture.dimensions}D, which a `{type.name}` cannot use"
            self.origins.error(variable.span, "type-mismatch", message)
        elif channel is not type.texel.ir.scalar and not texture.semantic:
            wanted = SCALAR_NAMES[channel] + ("" if texture.format.startswith("r32") else "4")
            label = f"declare it as `{type.kind}{type.dimensions}D<{wanted}>`"
            message = f"`{texture.name}` is {texture.format}, which a `{type.name}` cannot use"
            self.origins.error(variable.span, "type-mismatch", message, label)
        return texture


def numbers(value: Constant) -> list[Number]:
    """The components of a constant, row by row."""
    if isinstance(value.type, Scalar):
        return [value.integer != 0 if value.type.is_bool else value.number]
    return [number for part in value.components() for number in numbers(part)]
