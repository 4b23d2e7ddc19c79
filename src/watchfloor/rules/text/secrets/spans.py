"""Places in a text."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """The characters from `start` up to, and without, `end`."""

    start: int
    end: int


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            earlier = joined.pop()
            joined.append(Span(earlier.start, max(earlier.end, span.end)))
        else:
            joined.append(span)
    return joined
