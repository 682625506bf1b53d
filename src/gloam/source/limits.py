"""The sizes past which input is refused. docs/limits.md lists them for users.

Compiled code that recurses too deeply crashes instead of raising, so whatever a later pass recurses over is limited
where it is first built.
"""

from typing import Final

MAX_SOURCE_BYTES: Final = 64 << 20
MAX_ERRORS: Final = 200
MAX_EXPRESSION_DEPTH: Final = 512
MAX_STATEMENT_DEPTH: Final = 127
MAX_TYPE_DEPTH: Final = 255
