"""The codes in a text that a reader does not see."""

import re

from watchfloor.model.patterns import lazy_pattern

CONTROL = lazy_pattern(
    r"""
      \x1b \[ [0-9;:?]{0,40} [ -/]? [@-~]               # A colour or a move of the cursor: ESC[1;31m
    | \x1b \] [^\x07\x1b\n]{0,300} (?: \x07 | \x1b\\ )  # A window's title or a link: ESC]0;title BEL
    | \x1b \( B                                         # The plain character set, which `tput sgr0` selects
    | [\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]  # Other controls, and turns of the writing direction
    """,
    re.VERBOSE,
)
