"""A text as its reader understands it: without colours, and with escapes such as `\\n` and `&quot;` decoded."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.controls import CONTROL
from watchfloor.rules.text.secrets.spans import Span

# JSON inside JSON doubles each backslash. Escaped quotes stay, as their backslashes tell which quote ends a value.
_ENCODED = lazy_pattern(
    r"""
      \\{1,8}+ (?: (?:u001[bB]|x1[bB]|033|e) \[ [0-9;]{0,40} [mK]  # A colour in JSON or in source code
                 | (?P<letter> [nrt/_] )                           # Also Markdown's API\_KEY
                 | u (?P<code> [0-9a-fA-F]{4} ) )                  # Go writes & as \u0026
    | (?P<entity> & (?:quot|apos|amp|lt|gt|\#3[49]|\#x2[27]) ; )
    | % (?P<percent> 3[ADad] | 2[Ff] | 40 )                        # token%3Dabc, in an address inside an address
    | (?P<space> [\r\0\xa0] )                                      # NUL parts the variables in /proc/self/environ
    | [\u200b-\u200d\u2060\ufeff]                                  # Characters without width
    | """
    + CONTROL.pattern,
    re.VERBOSE,
)
_START_OF_CODE = lazy_pattern(r"[\\&%\x00-\x08\x0b-\x1f\x7f-\xa0\u200b-\u200d\u202a-\u202e\u2060-\u2069\ufeff]")
"""A search for one of some characters is many times quicker than one for `_ENCODED`."""
_LETTERS = {"n": "\n", "r": "\n", "t": "\t", "/": "/", "_": "_"}
_SPACES = {"\r": "\n", "\0": "\n", "\xa0": " "}


def legible(written: str) -> str:
    """The text in which secrets are looked for."""
    pieces = []
    position = 0
    for code in _codes(written):
        pieces += [written[position : code.start()], _decoded(code)]
        position = code.end()
    return "".join([*pieces, written[position:]])


def as_written(spans: list[Span], written: str) -> list[Span]:
    """Where spans of `legible(written)` lie in `written`. Colours at either end of one stay outside it."""
    # After each code: the offset in the legible text, and how many characters that text is shorter by then.
    offsets = [-1]
    dropped = [0]
    for code in _codes(written):
        dropped.append(dropped[-1] + len(code.group()) - len(_decoded(code)))
        offsets.append(code.end() - dropped[-1])

    def start_of(offset: int) -> int:
        return offset + dropped[bisect_right(offsets, offset) - 1]

    def end_of(offset: int) -> int:
        last = start_of(offset - 1)
        code = _ENCODED.match(written, last)
        return code.end() if code else last + 1

    return [Span(start_of(span.start), end_of(span.end)) for span in spans]


def _codes(written: str) -> Iterator[re.Match[str]]:
    position = 0
    while start := _START_OF_CODE.search(written, position):
        position = start.end()
        if code := _ENCODED.match(written, start.start()):
            position = code.end()
            yield code


def _decoded(code: re.Match[str]) -> str:
    match code.lastgroup:
        case "letter":
            return _LETTERS[code["letter"]]
        case "space":
            return _SPACES[code["space"]]
        case "entity":
            return html.unescape(code["entity"])
        case "code" | "percent":
            return chr(int(code[code.lastgroup], 16))
    return ""
