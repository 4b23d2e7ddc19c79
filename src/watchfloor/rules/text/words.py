"""Search terms. The index only narrows the field; a match is always confirmed in the record's own text."""

import re
import unicodedata
from functools import cache

from watchfloor.model.events import Event

MAX_TERMS = 24
_SNIPPET_BEFORE, _SNIPPET_AFTER = 60, 160
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
"""Scripts written without spaces. Each of their characters is indexed as a word."""
_CHARACTER = re.compile(f"[{_UNSPACED}]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ASCII = bytes(range(128))
_STROKED = str.maketrans("łøđħı", "lodhi")
"""Marks that Unicode does not separate from their letters."""
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_TERM = re.compile(r'"([^"]*)"|(\S+)')
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_LETTER = rf"[^\W_{_UNSPACED}]"


def _strings(value: object, depth: int = 0) -> list[str]:
    if isinstance(value, str):
        return [value]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [text for item in inner for text in _strings(item, depth + 1)] if depth < 8 else []


def searchable(event: Event) -> str:
    given = _strings(event.input) if event.input else []
    texts = given if event.kind == "call" and event.text in given else [event.text, *given]
    if event.kind == "run":
        texts += [event.command, *(edit.path for edit in event.edits)]
    text = "\n".join(texts)
    return _COLOUR.sub("", text) if "\x1b" in text else text


@cache
def _plain(character: str) -> str:
    if _CHARACTER.match(character):
        return character
    base = unicodedata.normalize("NFKD", character)[0] if character.isalpha() else character
    return base.lower()[0].translate(_STROKED)


def normalise(text: str) -> str:
    """Lower case without accents, one character for one, so that places in it are places in `text`."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: "".join(map(_plain, run[0])), text)
    return text.lower()


def composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def for_index(text: str) -> str:
    """The text with every word as the query will spell it. The index itself splits at ASCII punctuation."""
    if text.isascii():
        return text
    # Most texts have only a few kinds of other character, and this finds them many times faster than a pattern.
    others = set(text.encode().translate(None, _ASCII).decode())
    if len(others) > 20 or any(map(unicodedata.combining, others)):
        return _NOT_ASCII.sub(lambda run: "".join(map(_indexed, run[0])), composed(text))
    for character in others:
        text = text.replace(character, _indexed(composed(character)[0]))
    return text


@cache
def _indexed(character: str) -> str:
    plain = _plain(character)
    return f" {plain} " if _CHARACTER.match(plain) else plain if plain.isalnum() else " "


class Query:
    """Words that must all occur. Quotes make a phrase, as do the marks inside a path; `word*` is a prefix."""

    def __init__(self, typed: str) -> None:
        self.patterns: list[re.Pattern[str]] = []
        clauses = []
        for phrase, word in _TERM.findall(normalise(composed(typed[:1000])))[:MAX_TERMS]:
            if not (tokens := _TOKEN.findall(phrase or word)[:MAX_TERMS]):
                continue
            prefix = word.endswith("*") and len(tokens[-1]) > 1
            clauses.append(" ".join(f'"{token}"' for token in tokens) + "*" * prefix)
            first = re.escape(tokens[0])
            start = first if _CHARACTER.match(tokens[0]) else f"{first}(?<!{_LETTER}{first})"
            rest = "".join(rf"[\W_]{{0,20}}{re.escape(token)}" for token in tokens[1:])
            end = "" if prefix or _CHARACTER.match(tokens[-1]) else f"(?!{_LETTER})"
            self.patterns.append(re.compile(start + rest + end))
        self.match = " ".join(clauses)

    def snippet(self, text: str) -> tuple[str, list[tuple[int, int]]] | None:
        """The text around the first match and the places of the matches in it, or None if a term is missing."""
        text = composed(text)
        folded = normalise(text)
        spans = [found.span() for pattern in self.patterns if (found := pattern.search(folded))]
        if len(spans) < len(self.patterns):
            return None
        first, last = min(spans)
        start, end = max(0, first - _SNIPPET_BEFORE), last + _SNIPPET_AFTER
        snippet = "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))
        marks: list[tuple[int, int]] = []
        for span in sorted(found.span() for pattern in self.patterns for found in pattern.finditer(normalise(snippet))):
            if not marks or span[0] >= marks[-1][1]:
                marks.append(span)
        return snippet, marks
