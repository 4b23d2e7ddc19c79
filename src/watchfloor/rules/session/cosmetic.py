"""Telling an edit that changes the code from one that changes only its comments or its layout.

An edit shows a fragment of its file, so this cannot parse. It compares the words and signs of the two sides.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest

from watchfloor.rules.session.languages import LANGUAGES

_MAX_CHARACTERS = 20_000
"""A longer edit is taken to change the code."""
_EITHER_QUOTE = ("python", "javascript")
"""In these, a string means the same between single quotes and double."""

# Pieces that are passed over.
_LINE_COMMENTS = {
    "#": r"(?<!\S)#[^\n]*+",  # After a word it is code, as in the shell's `${#items}`.
    "//": r"(?<!:)//[^\n]*+",  # After a colon it is part of an address.
    "--": r"--[^\n]*+",
}
_BLOCK_COMMENT = r"/\*(?:[^*]|\*(?!/))*+(?:\*/)?"
_INSIDE_BLOCK_COMMENT = r"(?<![^\n])[ \t]*+\*(?:/| [^\n]*+|(?=\n))"  # " * Adds up.", where the start is not shown.
_LONG_STRING = r'"""(?:[^"]|"(?!""))*+(?:""")?'
_DOCSTRING = rf"(?:\A|(?<=:)\r?\n)[ \t]*+r?{_LONG_STRING}"
# A formatter adds and drops this comma as it wraps a list. On one line it can matter, as in Python's `(a,)`.
_COMMA_OF_WRAPPED_LIST = r",(?=[ \t\r]*+\n\s{0,200}+[)\]}])"

# Pieces that are compared.
_DIRECTIVE = r"(?://go:(?:build|embed)|#!)[^\n]*+"  # `//go:build linux` and `#!/bin/sh` only look like comments.
_STRING = r"""(?:"(?:[^"\\\n]|\\.){0,500}+"|'(?:[^'\\\n]|\\.){0,500}+')"""
_INDENT = r"(?<![^\n])[ \t]*+(?=[^\s#])"


def is_cosmetic(old: str, new: str, language: str) -> bool:
    """Whether the two fragments differ only in comments, white space, or the commas and quotes that formatters set."""
    if len(old) + len(new) > _MAX_CHARACTERS:
        return False
    # Most edits differ early, and the rest of them is then never read.
    return all(before == after for before, after in zip_longest(_code(old, language), _code(new, language)))


def _code(text: str, language: str) -> Iterator[str]:
    """The pieces of the text that a compiler would see."""
    open_brackets = 0
    for match in _pieces(language).finditer(text):
        piece = match.group()
        match match.lastgroup:
            case "string" if language in _EITHER_QUOTE:
                yield f'"{piece[1:-1]}"'
            case "indent" if open_brackets == 0:
                yield piece
            case "sign":
                open_brackets += (piece in "([{") - (piece in ")]}")
                yield piece
            case "directive" | "long_string" | "string" | "word":
                yield piece


@cache
def _pieces(language: str) -> re.Pattern[str]:
    """A pattern for each piece of the language. The first alternative that fits wins."""
    comment = LANGUAGES[language].comment
    pieces = [f"(?P<directive>{_DIRECTIVE})", _COMMA_OF_WRAPPED_LIST]
    if comment:
        pieces.append(_LINE_COMMENTS[comment])
    if comment != "#":
        pieces += [_BLOCK_COMMENT, _INSIDE_BLOCK_COMMENT]
    if language == "javascript":
        pieces.append(";")
    if language == "python":
        pieces += [_DOCSTRING, f"(?P<long_string>{_LONG_STRING})", f"(?P<indent>{_INDENT})"]
    pieces += [f"(?P<string>{_STRING})", r"(?P<word>\w++)", r"(?P<sign>\S)"]
    return re.compile("|".join(pieces))
