"""Search terms: how text is spelt for the search index, and how a query is matched.

The index records only which rows hold which words, so it only narrows the field. Each match is then confirmed in the
record's own text, which also gives the snippet.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import astuple

from watchfloor.model.events import Event
from watchfloor.model.patterns import lazy_pattern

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
# Ranges this large take milliseconds to compile, which a query in ASCII is spared where it can be.
_UNSPACED_CHARACTER = lazy_pattern(f"[{_UNSPACED}]")
_LETTER = rf"[^\W_{_UNSPACED}]"
"""A letter or digit of any other script. The underscore is none, so `total` is found in `cart_total`."""
_WORD = lazy_pattern(rf"[{_UNSPACED}]|{_LETTER}+")
_ASCII_WORD = lazy_pattern(r"[a-z0-9]+")
_GAP_CHARACTERS = 20
"""So many marks and spaces may stand between the words of a phrase, or more if more were typed."""
_GAP = lazy_pattern(r"[\W_]+")
# What may stand between two words in a raw record, where text is usually JSON.
_RAW_GAP = rb"""(?x:
    [^a-z0-9]
    | \\[nrt]
    | \\u[0-9a-f]{4} (?: \[[0-9;]{0,40}m )?  # A colour starts with \u001b.
){0,200}"""
_ELLIPSIS = "…"
"""A title that is too long for a list ends in an ellipsis, often in mid-word, and may be pasted so."""
_TERM = lazy_pattern(r'"(?P<phrase>[^"]*)"|(?P<bare>\S+)')  # "empty cart", or src/cart.py

_NAME_WITH_MARKS = lazy_pattern(r"\w(?:\+\+|#)(?!\w)")

_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]+")
_ASCII_BYTES = bytes(range(128))
_WITHOUT_STROKES = str.maketrans("łøđħı", "lodhi")
"""Marks that Unicode does not separate from their letters. With this, `lodz` finds Łódź."""
_COLOUR = lazy_pattern(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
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
    if text.isascii():
        return text.lower()
    changing = [character for character in _not_ascii(text) if _normalise_character(character) != character]
    if len(changing) > _MAX_REPLACEMENTS:
        return _NOT_ASCII.sub(lambda run: "".join(map(_normalise_character, run.group())), text).lower()
    for character in changing:
        text = text.replace(character, _normalise_character(character))
    return text.lower()


def _not_ascii(text: str) -> set[str]:
    """The other characters in a text.

    Most texts have only a few kinds, such as ✓ and →. Finding those and replacing each is many times faster than a
    pattern.
    """
    others = text.encode(errors="surrogatepass").translate(None, delete=_ASCII_BYTES)
    return set(others.decode(errors="surrogatepass"))


def _is_unspaced(text: str) -> bool:
    return not text.isascii() and _UNSPACED_CHARACTER.match(text) is not None


@cache
def _normalise_character(character: str) -> str:
    if _is_unspaced(character):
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
    others = _not_ascii(text)
    if len(others) > _MAX_REPLACEMENTS or any(map(unicodedata.combining, others)):
        return _NOT_ASCII.sub(lambda run: "".join(map(_character_for_index, run.group())), _composed(text))
    for character in others:
        text = text.replace(character, _character_for_index(_composed(character)[0]))
    return text


@cache
def _character_for_index(character: str) -> str:
    plain = _normalise_character(character)
    if _is_unspaced(plain):
        return f" {plain} "
    if plain.isalnum():
        return plain
    return " "  # The index splits only at ASCII marks, and would take `cart→total` for one word.


class Snippet(NamedTuple):
    text: str
    """One line from around the match."""
    marks: list[Span]
    """The terms in that line, in order and without overlaps."""
    is_phrase: bool
    """All the words stand together there, and in the order in which they were typed."""


class Query:
    """Words that must all occur. Quotes make a phrase, as do the marks inside a path; `word*` is a prefix.

    Any text is a valid query. Case and accents do not count.
    """

    def __init__(self, typed: str) -> None:
        typed = _within_limit(typed)
        terms = _terms(typed)
        self.match = " ".join(term.index_query() for term in terms)
        """The query in SQLite's full-text syntax. It is empty if no word was typed, and nothing can match then."""
        self.has_several_terms = len(terms) > 1
        """A text can then match without holding the whole query as a phrase."""
        self.loses_marks = bool(typed.strip() and not terms) or _NAME_WITH_MARKS.search(typed) is not None
        """Marks that mean something were typed, as in `!=` and `C++`. They are not searched for."""
        self.words = [word.text for term in terms for word in term.words]
        """As `normalise` spells them."""

        gap = _GAP_CHARACTERS + max(map(len, _GAP.findall(typed)), default=0)
        whole = _Term([word for term in terms for word in term.words])
        self._patterns = [term.pattern(gap) for term in terms]
        self._phrase = whole.pattern(gap) if terms else None
        self._raw_phrase = whole.raw_pattern() if self.has_several_terms and _is_plain(typed) else None

    def snippet(self, text: str) -> Snippet | None:
        """The text around the whole query as a phrase, or else around its longest term. None if a term is missing."""
        text = _composed(text)
        normalised = normalise(text)
        if self._phrase and (found := self._phrase.search(normalised)):
            excerpt = _excerpt(text, around=found.span())
            return Snippet(excerpt, self._terms_in_phrases(normalise(excerpt)), is_phrase=True)

        matches = []
        for pattern in self._patterns:
            found = pattern.search(normalised)
            if found is None:
                return None
            matches.append(found)
        # The longest is likely to be the rarest. The first `a` or `not` of a long output says nothing.
        longest = max(matches, key=lambda found: len(found.group()))
        excerpt = _excerpt(text, around=longest.span())
        return Snippet(excerpt, self._terms_in(normalise(excerpt)), is_phrase=False)

    def marks(self, text: str) -> list[Span]:
        """What to mark in a text, in order: each whole phrase or, if it holds none, each term."""
        normalised = normalise(text)
        return self._phrases_in(normalised) or self._terms_in(normalised)

    def may_be_phrase_in(self, record: bytes) -> bool:
        """Whether a raw record looks as if it held the whole query as a phrase.

        It is several times quicker than decoding the record, and misses only words whose accents were not typed.
        """
        if self._raw_phrase is None:
            return True
        return self._raw_phrase.search(record.lower()) is not None

    def _phrases_in(self, normalised: str) -> list[Span]:
        if self._phrase is None:
            return []
        return [found.span() for found in self._phrase.finditer(normalised)]

    def _terms_in_phrases(self, normalised: str) -> list[Span]:
        marks = []
        for offset, phrase_end in self._phrases_in(normalised):
            marks += [(offset + start, offset + end) for start, end in self._terms_in(normalised[offset:phrase_end])]
        return marks

    def _terms_in(self, normalised: str) -> list[Span]:
        spans = [found.span() for pattern in self._patterns for found in pattern.finditer(normalised)]
        marks = []
        marked_until = 0
        for start, end in sorted(spans):
            if start >= marked_until:  # Both terms of `cart cart*` match the same word.
                marks.append((start, end))
                marked_until = end
        return marks


class _Word(NamedTuple):
    text: str
    is_prefix: bool = False
    """It may go on."""


class _Term(NamedTuple):
    """Words that must stand together and in order."""

    words: list[_Word]

    def index_query(self) -> str:
        # In quotes, a word is never taken for an operator.
        return " ".join(f'"{word.text}"*' if word.is_prefix else f'"{word.text}"' for word in self.words)

    def pattern(self, gap: int) -> re.Pattern[str]:
        """Finds the term in normalised text, with up to `gap` marks and spaces between its words."""
        first, last = self.words[0], self.words[-1]
        pattern = re.escape(first.text)
        if not _is_unspaced(first.text):
            # No letter may come before it. That is tested after the word, as `re` is quick to find a leading literal.
            pattern += f"(?<!{_LETTER}{re.escape(first.text)})"
        for before, word in pairwise(self.words):
            if before.is_prefix:
                pattern += f"{_LETTER}*+"
            pattern += rf"[\W_]{{0,{gap}}}+{re.escape(word.text)}"
        if not last.is_prefix and not _is_unspaced(last.text):
            pattern += f"(?!{_LETTER})"
        return re.compile(pattern)

    def raw_pattern(self) -> re.Pattern[bytes]:
        """Finds the term in a raw record in lower case, and a little more."""
        words = [word.text.encode() + (b"[a-z0-9]{0,100}+" if word.is_prefix else b"") for word in self.words]
        return re.compile(_RAW_GAP.join(words))


def _is_plain(typed: str) -> bool:
    """Whether all its words are in ASCII. A pasted error may well hold other marks, such as ✗ or curly quotes."""
    return _GAP.sub("", typed).isascii()


def _within_limit(typed: str) -> str:
    if len(typed) <= _MAX_QUERY_CHARACTERS:
        return typed
    return typed[:_MAX_QUERY_CHARACTERS] + _ELLIPSIS  # The cut may go through a word.


def _terms(typed: str) -> list[_Term]:
    word = _ASCII_WORD if typed.isascii() else _WORD
    terms = []
    for phrase, bare in _TERM.findall(normalise(_composed(typed)))[:_MAX_TERMS]:
        words = [_Word(text) for text in word.findall(phrase or bare)[:_MAX_WORDS_IN_TERM]]
        if words and bare.endswith(("*", _ELLIPSIS)):
            last = words.pop()
            if len(last.text) > 1:
                words.append(_Word(last.text, is_prefix=True))
            elif bare.endswith("*"):
                words.append(last)  # As a prefix, `a*` would match nearly every row.
        if words:
            terms.append(_Term(words))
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
