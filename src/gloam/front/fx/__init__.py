"""The ReShade FX front end.

FX declares before it uses, so one walk preprocesses, parses and checks. Each layer of that walk extends the one before:
`lexer`, `macros`, `preprocessor`, `cursor`, `expressions`, `statements`, `declarations`, `techniques`. The parser
hands operands to `checker`, which builds the typed `tree` and folds constants. `program` joins the result to `lower`.
"""

import os

HEADERS = os.path.join(os.path.dirname(__file__), "headers")
