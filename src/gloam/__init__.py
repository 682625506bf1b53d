"""Gloam, a shader compiler."""

from gloam.source.diagnostic import Diagnostic, ShaderError

__version__ = "0.1.0"
__all__ = ["Diagnostic", "ShaderError"]
