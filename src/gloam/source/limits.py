"""The sizes past which input is refused. docs/limits.md lists them for users.

Compiled code that recurses too deeply crashes instead of raising, so whatever a later pass recurses over is limited
where it is first built.
"""

from typing import Final

MAX_SOURCE_BYTES: Final = 64 << 20
MAX_WGSL_BYTES: Final = 16 << 20
MAX_TOKENS: Final = 3_000_000  # These, not bytes, are what takes memory.
MAX_ERRORS: Final = 200
MAX_WARNINGS: Final = 1000  # Later ones are dropped.
MAX_VARIABLES: Final = 8192  # At module scope. Each function keeps sets of them, as bits.
MAX_ENTRY_POINTS: Final = 1024
MAX_EXPRESSION_DEPTH: Final = 512
MAX_STATEMENT_DEPTH: Final = 255
MAX_TYPE_DEPTH: Final = 255
MAX_TYPE_BYTES: Final = 0xFFFFFFFF
MAX_ARRAY_COUNT: Final = 65535  # Outside storage buffers.
MAX_MEMBERS: Final = 16383  # These three are SPIR-V's.
MAX_CASES: Final = 16383
MAX_PARAMETERS: Final = 255
MAX_INSTRUCTIONS: Final = 2_000_000  # In one module, once functions are specialised and copies are spelled out.
MAX_PASSED_VALUES: Final = 8_000_000  # Along the jumps of one function.
MAX_FOLDED_COMPONENTS: Final = 3_000_000  # Of the vectors and matrices that constant expressions give.
MAX_CONSTRUCTED: Final = 65000  # Arguments of a constructor, which must fit in one SPIR-V instruction.

# SPIR-V that is read.
MAX_SPIRV_BYTES: Final = 128 << 20
MAX_SPIRV_INSTRUCTIONS: Final = 5_000_000

# ReShade FX.
MAX_FX_COMPONENTS: Final = 1 << 20  # Scalars in one value.
MAX_FX_MADE_COMPONENTS: Final = 1 << 22  # Of all the arrays and structs that expressions make.
MAX_FX_NAMESAKES: Final = 2048  # Global declarations with one name, in all namespaces.
MAX_FX_SPECIALISATIONS: Final = 50_000  # Copies of functions for different samplers, in one module.
MAX_MACRO_TOKENS: Final = 2_000_000
MAX_MACRO_DEPTH: Final = 200
MAX_INCLUDES: Final = 10_000
MAX_FX_VERTICES: Final = 1 << 28  # In one pass.
MAX_FX_TEXTURE_BYTES: Final = 16 << 30  # Of a whole chain.
MAX_ANIMATION_BYTES: Final = 2 << 30  # The frames of an animated picture, which are held all at once.
MAX_LOOP_PASSES: Final = 1 << 24  # On the cpu device: of one loop and the loops within it, taken together.
MAX_DEBUGGED_LOOP_PASSES: Final = 100_000

# Python.
MAX_PYTHON_DEPTH: Final = 512  # Of expressions and blocks, through all the calls that lead to them.
MAX_PYTHON_CALL_DEPTH: Final = 64
MAX_PYTHON_SPECIALISATIONS: Final = 10_000  # Copies of functions for different arguments, in one entry point.
MAX_PYTHON_STEPS: Final = 1_000_000  # Expressions translated and items written out, for one entry point.
MAX_PYTHON_BITS: Final = 1 << 16  # Of an integer that is computed at compile time.
MAX_PRINTED_WORDS: Final = 1024  # In one printed value.
MAX_LOG_WORDS: Final = 1 << 20  # Printed by one launch.
