"""Writes WGSL, GLSL, HLSL and MSL.

The legaliser runs first. Then, for each function, `plan` chooses what is nested in expressions and `variables` takes
the rest out of SSA form. `declarations`, `values`, `expressions`, `statements`, `loops` and `printer` are one printer
in layers, whose defaults are those of the C-like targets. Each target is a `dialect` of tables, and a subclass of the
printer for what tables cannot say.
"""
