"""Private keys, whatever stands before each of their lines: a line number, a file's name, a diff's sign or a quote."""

import re
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets.spans import Span
from watchfloor.rules.text.secrets.values import has_random_run

_MARKER = lazy_pattern(
    r"""
      ---- [- ] (?: (?P<begin>BEGIN) | END ) [ ]
      (?: [A-Z0-9 ]{0,30} PRIVATE[ ]KEY [A-Z ]{0,10} | OpenVPN[ ]Static[ ]key[ ]V1 ) -{4,5}
    | (?P<putty> Private-Lines:[ ]\d{1,3} )
    """,
    re.VERBOSE,
)
_ENCODED_RUN = lazy_pattern(r"[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]{1,15}+(?=…)")
_LONE_WORD = lazy_pattern(r"\s++[A-Za-z0-9+/=]{6,}+\s++")
_FULL_LINE = 60
_LONGEST_KEY = 20_000
_LONGEST_GAP = 200
"""Between two lines of a key there may be a path from `grep`, headers such as `Proc-Type`, or a note of a cut."""


def private_keys(text: str) -> Iterator[Span]:
    """Each key with the lines that mark it. `head`, `tail` or a clip may have left only one of those."""
    if "---" not in text and "Private-Lines" not in text:
        return
    markers = list(_MARKER.finditer(text))
    for index, marker in enumerate(markers):
        before = markers[index - 1] if index else None
        after = markers[index + 1] if index + 1 < len(markers) else None
        if _opens(marker):
            yield from _key_after(text, marker, after)
        else:
            yield from _key_before(text, marker, before)


def _opens(marker: re.Match[str]) -> bool:
    return bool(marker["begin"] or marker["putty"])


def _key_after(text: str, opening: re.Match[str], following: re.Match[str] | None) -> Iterator[Span]:
    limit = following.start() if following else len(text)
    end = opening.end()
    for line in _key_lines(text, opening.end(), limit):
        if line.start - end > _LONGEST_GAP:
            break
        end = line.end

    # Code that handles keys names both markers too, and has no key between them.
    has_key = end > opening.end() or _LONE_WORD.fullmatch(text, opening.end(), limit)
    if not has_key:
        return
    if following and not _opens(following) and limit - end <= _LONGEST_GAP:
        end = following.end()
    yield Span(opening.start(), end)


def _key_before(text: str, closing: re.Match[str], previous: re.Match[str] | None) -> Iterator[Span]:
    limit = max(previous.end() if previous else 0, closing.start() - _LONGEST_KEY)
    start = closing.start()
    for line in reversed(list(_key_lines(text, limit, closing.start()))):
        if start - line.end > _LONGEST_GAP:
            break
        start = line.start
    if start < closing.start():
        yield Span(start, closing.end())


def _key_lines(text: str, start: int, end: int) -> Iterator[Span]:
    for run in _ENCODED_RUN.finditer(text, start, end):
        is_cut = text.startswith("…", run.end())
        is_full = len(run.group()) >= _FULL_LINE and run.group().strip("=") != ""
        if is_cut or is_full or has_random_run(run.group()):
            yield Span(*run.span())
