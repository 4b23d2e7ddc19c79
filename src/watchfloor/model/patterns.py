"""Regular expressions that are compiled when they are first used.

The rules have some hundreds of them. Compiling them all takes longer than the rest of a command, which needs few.
"""

import re
from functools import cached_property
from typing import Any, AnyStr, cast


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it in place of `re.compile` for a constant. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], LazyPattern(pattern, flags))


class LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    @cached_property
    def compiled(self) -> re.Pattern[Any]:
        return re.compile(self.pattern, self._flags)

    def __getattr__(self, name: str) -> object:
        # Once it is set, a method is found without this call.
        method = getattr(self.compiled, name)
        setattr(self, name, method)
        return method
