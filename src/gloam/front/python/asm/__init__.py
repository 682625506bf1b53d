"""`gl.asm`: inline SPIR-V.

`reading` parses the text. `control` turns its branches into constructs of the IR, and `lifting` turns each instruction
that the IR has into ordinary operations, so that these work on every target. What is left becomes `Raw`.
"""
