"""Which code can be coloured in good time."""

import re

from watchfloor.model.patterns import lazy_pattern

# Some of Pygments' patterns go back over a long run again and again: 10 kB of spaces take 12 s as C.
_SLOW_TO_COLOUR = lazy_pattern(r"(?<!\s)\s{100}|(?<![\w*])[\w*]{200}|^.{1001}", re.MULTILINE)


def is_quick_to_colour(code: str) -> bool:
    """False for minified code too."""
    return _SLOW_TO_COLOUR.search(code) is None
