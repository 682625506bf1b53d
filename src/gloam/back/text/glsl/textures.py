"""GLSL's textures. OpenGL has no separate samplers, so there a texture is declared once for each of its own."""

from __future__ import annotations

from typing import Final

from gloam.back.text.code import Code
from gloam.back.text.glsl import tables
from gloam.back.text.glsl.tables import ES, OPENGL, VULKAN
from gloam.back.text.printer import Printer
from gloam.back.text.slots import BindingMap
from gloam.back.text.structs import Packing
from gloam.core import ops, textures
from gloam.core.constants import zero
from gloam.core.textures import COMPARISON_SAMPLER, DEPTH, STORED, Texture, TextureOperands
from gloam.core.types import F32, I32, READ, READ_WRITE, U32, WRITE, Value, vector
from gloam.ir.module import Global, Instruction, Module

ACCESS_QUALIFIERS: Final = {READ: "readonly ", WRITE: "writeonly ", READ_WRITE: ""}


class GlslTextures(Printer):
    def __init__(self, module: Module, profile: str, binding_map: BindingMap) -> None:
        super().__init__(module, tables.DIALECTS[profile], Packing(module.types), binding_map)
        self.profile = profile
        self.extensions: set[str] = set()
        # For a texture, the name of each combination, by its sampler or by None.
        self.combined: dict[Value, dict[Value | None, str]] = {}

    def require(self, extension: str, profile: str = "") -> None:
        """With a `profile`, only that one needs it."""
        if not profile or profile == self.profile:
            self.extensions.add(extension)

    def texture_type(self, type: Texture, kind: str, sampler: Value | None = None) -> str:
        """`kind` is texture, sampler or image."""
        if type.dimensions == 1 and self.profile == ES:
            self.refuse("1D textures")
        if type.shape == "cube_array":
            self.require("GL_EXT_texture_cube_map_array", ES)
        shadow = "Shadow" if sampler is not None and sampler.type is COMPARISON_SAMPLER else ""
        return f"{tables.PREFIXES[type.element]}{kind}{tables.SHAPES[type.shape]}{shadow}"

    def image_format(self, type: Texture) -> str:
        """The format as a layout qualifier, or nothing if GLSL has no name for it and needs none."""
        format = tables.IMAGE_FORMATS.get(type.format, "")
        if self.profile == ES:
            if format not in tables.ES_FORMATS or (type.access == READ_WRITE and not format.startswith("r32")):
                self.refuse(f"image like {type.name}")
        elif not format and type.access != WRITE:
            self.require("GL_EXT_shader_image_load_formatted")
        return format

    def texture_operation(self, instruction: Instruction, found: TextureOperands) -> Code:
        op, texture = instruction.op, found.type
        if op is ops.TEXTURE_SAMPLE or op is ops.TEXTURE_GATHER:
            sampled = self._sample(found) if op is ops.TEXTURE_SAMPLE else self._gather(found)
            return (
                Code(sampled.text + ".x")
                if instruction.type is F32 and not found.has(textures.WITH_REFERENCE)
                else sampled
            )
        name = self._unsampled(found.operands[0])
        if not found.has(textures.WITH_COORDS):
            return self._query(instruction, found, name)
        arguments = [name, self.coordinates(found, I32)]
        if op is ops.TEXEL_POINTER:
            self.require("GL_OES_shader_image_atomic", ES)
            return Code(", ".join(arguments))
        if op is ops.TEXTURE_STORE:
            return self.call("imageStore", [*arguments, self.text(found.get(textures.WITH_TEXEL))])
        if texture.kind == STORED:
            return self.call("imageLoad", arguments)
        texel = self.call("texelFetch", [*arguments, self.level_or_sample(found, I32)])
        return Code(texel.text + ".x") if texture.kind == DEPTH else texel

    def _unsampled(self, texture: Value) -> str:
        combinations = self.combined.get(texture)
        if combinations is not None:
            return combinations.get(None) or next(iter(combinations.values()))
        if isinstance(texture.type, Texture) and texture.type.kind != STORED:
            self.require("GL_EXT_samplerless_texture_functions")
        return self.text(texture)

    def _sampled(self, found: TextureOperands) -> str:
        texture, sampler = found.operands[0], found.get(textures.WITH_SAMPLER)
        if texture in self.combined:
            return self.combined[texture][sampler]
        return f"{self.texture_type(found.type, 'sampler', sampler)}({self.text(texture)}, {self.text(sampler)})"

    def _sample(self, found: TextureOperands) -> Code:
        texture, name = found.type, "texture"
        arguments = [self._sampled(found), self.coordinates(found, F32)]
        has_level = found.has(textures.WITH_LEVEL)
        if found.has(textures.WITH_REFERENCE):
            reference, count = self.text(found.get(textures.WITH_REFERENCE)), texture.coordinates + texture.is_arrayed
            arguments[1:] = (
                [arguments[1], reference] if count == 4 else [f"vec{count + 1}({arguments[1]}, {reference})"]
            )
            if has_level and count == 3:  # The level is 0, and these have no `textureLod`.
                name, has_level = "textureGrad", False
                arguments += [self.text(zero(vector(F32, texture.coordinates)))] * 2
            elif has_level and count == 4:
                if self.profile == ES:
                    self.refuse("choice of level when comparing in a cube array")
                self.require("GL_EXT_texture_shadow_lod")
            elif texture.is_arrayed and found.has(textures.WITH_OFFSET):
                self.require("GL_EXT_texture_shadow_lod", ES)
        if has_level or found.has(textures.WITH_DDX):
            name = "textureLod" if has_level else "textureGrad"
            arguments += self.given(found, [textures.WITH_LEVEL, textures.WITH_DDX, textures.WITH_DDY])
        name += "Offset" * found.has(textures.WITH_OFFSET)
        return self.call(name, arguments + self.given(found, [textures.WITH_OFFSET, textures.WITH_BIAS]))

    def _gather(self, found: TextureOperands) -> Code:
        arguments = [self._sampled(found), self.coordinates(found, F32)]
        arguments += self.given(found, [textures.WITH_REFERENCE, textures.WITH_OFFSET])
        if found.has(textures.WITH_COMPONENT):
            arguments.append(self.cast(found.get(textures.WITH_COMPONENT), I32))
        return self.call("textureGather" + "Offset" * found.has(textures.WITH_OFFSET), arguments)

    def _query(self, instruction: Instruction, found: TextureOperands, name: str) -> Code:
        op, texture = instruction.op, found.type
        if op is ops.TEXTURE_LEVELS or op is ops.TEXTURE_SAMPLES:
            if self.profile == ES:
                self.refuse("way to count a texture's levels or samples")
            if op is ops.TEXTURE_SAMPLES:
                self.require("GL_ARB_shader_texture_image_samples", OPENGL)
            return Code(f"uint({'textureQueryLevels' if op is ops.TEXTURE_LEVELS else 'textureSamples'}({name}))")
        level = [self.level_or_sample(found, I32)] if texture.has_levels else []
        size = self.call("imageSize" if texture.kind == STORED else "textureSize", [name, *level]).text
        lanes = ".z" if op is ops.TEXTURE_LAYERS else ".xy" if texture.is_arrayed else ""
        return self.call(self.type_name(vector(U32, max(instruction.type.count, 1))), [size + lanes])

    def combines(self, texture: Global) -> bool:
        return self.profile != VULKAN or texture.sampler is not None
