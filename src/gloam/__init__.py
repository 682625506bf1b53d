"""Gloam, a shader compiler."""

from gloam.shader.shader import Shader, check, load, parse
from gloam.source.diagnostic import Diagnostic, ShaderError

__version__ = "0.1.0"
__all__ = ["Diagnostic", "Shader", "ShaderError", "check", "load", "parse"]
