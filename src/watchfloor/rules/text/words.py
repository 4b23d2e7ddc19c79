"""Search terms: how text is spelt for the search index, and how a query is matched.

The index records only which rows hold which words, so it only narrows the field. Each match is then confirmed in the
record's own text, which also gives the snippet.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from msgspec.structs import astuple

from watchfloor.model.events import Event

_MAX_QUERY_CHARACTERS = 1000
_MAX_TERMS = 24
_MAX_WORDS_IN_TERM = 24
_SNIPPET_CHARACTERS_BEFORE = 60
_SNIPPET_CHARACTERS_AFTER = 160
_MAX_INPUT_DEPTH = 8
"""Levels of a tool's arguments that are searched."""
_MAX_REPLACEMENTS = 20
"""With more kinds of character to replace than this, one pass with a pattern is used in place of a pass for each."""

# Scripts in which words cannot be told by spaces. Each character is indexed as a word, so 購物 is found in 購物車.
_UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u3040-\u30ff"  # Hiragana and Katakana
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"  # Chinese characters
    "\uac00-\ud7af"  # Hangul, which joins particles to its words
)
# Ranges this large take milliseconds to compile, so these patterns stay text until a search needs them.
_UNSPACED_CHARACTER = f"[{_UNSPACED}]"
_LETTER = rf"[^\W_{_UNSPACED}]"
"""A letter or digit of any other script. The underscore is none, so `total` is found in `cart_total`."""
_WORD = rf"[{_UNSPACED}]|{_LETTER}+"
_BETWEEN_WORDS = r"[\W_]{0,20}"
_TERM = re.compile(r'"(?P<phrase>[^"]*)"|(?P<bare>\S+)')  # "empty cart", or src/cart.py

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ASCII_BYTES = bytes(range(128))
_WITHOUT_STROKES = str.maketrans("łøđħı", "lodhi")
"""Marks that Unicode does not separate from their letters. With this, `lodz` finds Łódź."""
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
"""Left in, the code before a red `error` would make the word `31merror`."""

Span = tuple[int, int]
"""The start and end of a match."""


def searchable(event: Event) -> str:
    """All of an event's text that search covers, without colours."""
    texts = _strings_in(event.input) if event.input else []
    # A call's text is often one of its arguments, such as the command, and would show twice in a snippet.
    if event.kind != "call" or event.text not in texts:
        texts.insert(0, event.text)
    if event.commit:
        texts.append(event.commit)
    if event.evidence:
        texts += _strings_in(astuple(event.evidence))
    if event.kind == "run":
        texts.append(event.command)
        texts += [edit.path for edit in event.edits]
    text = "\n".join(texts)
    if "\x1b" in text:
        return _COLOUR.sub("", text)
    return text


def _strings_in(value: object, depth: int = 0) -> list[str]:
    """The strings in a JSON value, apart from its keys."""
    if isinstance(value, str):
        return [value]
    if depth >= _MAX_INPUT_DEPTH:
        return []
    if isinstance(value, dict):
        value = list(value.values())
    strings = []
    if isinstance(value, list | tuple):
        for item in value:
            strings += _strings_in(item, depth + 1)
    return strings


def normalise(text: str) -> str:
    """Lower case without accents, one character for one, so that places in it are places in `text`."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: "".join(map(_normalise_character, run.group())), text)
    return text.lower()


@cache
def _normalise_character(character: str) -> str:
    if re.match(_UNSPACED_CHARACTER, character):
        return character  # Taken apart, が would become か, and 한 its first consonant.
    if character.isalpha():
        character = unicodedata.normalize("NFKD", character)[0]  # é is e and an accent.
    return character.lower()[0].translate(_WITHOUT_STROKES)


def _composed(text: str) -> str:
    """The text with each accent joined to its letter. An é may be written as one character or as two."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text)


def for_index(text: str) -> str:
    """The text with every word as a query will spell it. The index itself deals with the case and marks of ASCII."""
    if text.isascii():
        return text
    # All text is indexed through here, and most has only a few kinds of other character, such as ✓ and →.
    # Finding those and replacing each is many times faster than a pattern.
    others = set(text.encode().translate(None, delete=_ASCII_BYTES).decode())
    if len(others) > _MAX_REPLACEMENTS or any(map(unicodedata.combining, others)):
        return _NOT_ASCII.sub(lambda run: "".join(map(_character_for_index, run.group())), _composed(text))
    for character in others:
        text = text.replace(character, _character_for_index(_composed(character)[0]))
    return text


@cache
def _character_for_index(character: str) -> str:
    plain = _normalise_character(character)
    if re.match(_UNSPACED_CHARACTER, plain):
        return f" {plain} "
    if plain.isalnum():
        return plain
    return " "  # The index splits only at ASCII marks, and would take `cart→total` for one word.


class Snippet(NamedTuple):
    text: str
    """One line from around the first match."""
    marks: list[Span]
    """The matches in that line, in order and without overlaps."""


class Query:
    """Words that must all occur. Quotes make a phrase, as do the marks inside a path; `word*` is a prefix.

    Any text is a valid query. Case and accents do not count.
    """

    def __init__(self, typed: str) -> None:
        terms = _terms(typed)
        self.match = " ".join(term.index_query() for term in terms)
        """The query in SQLite's full-text syntax. It is empty if no word was typed, and nothing can match then."""
        self._patterns = [term.pattern() for term in terms]

    def snippet(self, text: str) -> Snippet | None:
        """The text around the first match, or None if one of the terms is missing from the text."""
        text = _composed(text)
        normalised = normalise(text)
        spans = []
        for pattern in self._patterns:
            found = pattern.search(normalised)
            if found is None:
                return None
            spans.append(found.span())
        excerpt = _excerpt(text, around=min(spans))
        return Snippet(excerpt, self._marks(excerpt))

    def _marks(self, excerpt: str) -> list[Span]:
        normalised = normalise(excerpt)
        spans = [found.span() for pattern in self._patterns for found in pattern.finditer(normalised)]
        marks = []
        marked_until = 0
        for start, end in sorted(spans):
            if start >= marked_until:  # Both terms of `cart cart*` match the same word.
                marks.append((start, end))
                marked_until = end
        return marks


class _Term(NamedTuple):
    """Words that must stand together and in order."""

    words: list[str]
    is_prefix: bool
    """The last word may go on."""

    def index_query(self) -> str:
        # In quotes, a word is never taken for an operator.
        quoted = " ".join(f'"{word}"' for word in self.words)
        return f"{quoted}*" if self.is_prefix else quoted

    def pattern(self) -> re.Pattern[str]:
        """Finds the term in normalised text."""
        first, *others = map(re.escape, self.words)
        pattern = first
        if not re.match(_UNSPACED_CHARACTER, self.words[0]):
            # No letter may come before it. That is tested after the word, as `re` is quick to find a leading literal.
            pattern += f"(?<!{_LETTER}{first})"
        for word in others:
            pattern += _BETWEEN_WORDS + word
        if not self.is_prefix and not re.match(_UNSPACED_CHARACTER, self.words[-1]):
            pattern += f"(?!{_LETTER})"
        return re.compile(pattern)


def _terms(typed: str) -> list[_Term]:
    normalised = normalise(_composed(typed[:_MAX_QUERY_CHARACTERS]))
    terms = []
    for phrase, bare in _TERM.findall(normalised)[:_MAX_TERMS]:
        words = re.findall(_WORD, phrase or bare)[:_MAX_WORDS_IN_TERM]
        if words:
            is_prefix = bare.endswith("*") and len(words[-1]) > 1  # As a prefix, `a*` would match nearly every row.
            terms.append(_Term(words, is_prefix))
    return terms


def _excerpt(text: str, around: Span) -> str:
    """The match and some text on each side, on one line, with an ellipsis where the text goes on."""
    match_start, match_end = around
    start = max(0, match_start - _SNIPPET_CHARACTERS_BEFORE)
    end = match_end + _SNIPPET_CHARACTERS_AFTER
    excerpt = " ".join(text[start:end].split())
    if start > 0:
        excerpt = f"…{excerpt}"
    if end < len(text):
        excerpt = f"{excerpt}…"
    return excerpt
