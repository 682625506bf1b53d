"""Writes WGSL, GLSL, HLSL and MSL.

The legaliser runs first. Then, for each function, `plan` chooses what is nested in expressions and `variables` takes
the rest out of SSA form. `expressions`, `statements` and `printer` are one printer in three layers. Each target is a
`dialect` of tables, and a subclass of the printer for its declarations.
"""
