"""HLSL for Direct3D 12."""
