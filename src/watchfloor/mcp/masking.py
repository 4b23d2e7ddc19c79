"""Taking the secrets out of an answer before a model sees it.

The console has shortened some texts already, and may have cut off what marks a secret as one. So a search's snippets
are cut anew from the masked rows, and elsewhere a word that a cut went through is left out.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from watchfloor.console import Console
from watchfloor.mcp.session_secrets import SessionSecrets
from watchfloor.mcp.tools import Json
from watchfloor.model.answers import Body, Hit, Hits
from watchfloor.model.errors import WatchfloorError
from watchfloor.rules.text.secrets.masker import MASK, Masker
from watchfloor.rules.text.words import Query

_CUT_WORD = re.compile(r"(?<![!-~])[!-~]++…|\A…[!-~]++")
"""`postgres://app:hunter2…` has lost the @ by which its password is known."""
_LEFT_OUT_MIDDLE = re.compile(r"\n… [\d,]{1,20} characters left out …\n")
"""The console puts this in place of the middle of a huge text."""
_LONGEST_CUT_LINE = 4000
_UNCHECKED = "[not shown: the text around the words could not be checked for secrets]"


def masked_answer(console: Console, sessions: SessionSecrets, answer: Any, asked: Json) -> Any:
    """A copy with no secret in any text. `asked` holds the parameters that it answers."""
    masker = Masker()
    if asked.get("session") is not None:
        masker = sessions.masker(asked["session"], asked.get("source"))
    if isinstance(answer, Body):
        return _masked_body(answer, masker)
    if isinstance(answer, Hits):
        answer = replace(answer, hits=_masked_hits(console, sessions, answer.hits, Query(asked["q"])))
    # One row may name a password that another uses with no name beside it.
    _with_each_text(answer, lambda text: _learnt(text, masker))
    return _with_each_text(masker.masked(answer), _without_cut_words, spare="patch")


def _masked_hits(console: Console, sessions: SessionSecrets, hits: list[Hit], query: Query) -> list[Hit]:
    masker_of = cache(sessions.masker)
    masked = []
    for hit in hits:
        masker = masker_of(hit.session, hit.source)
        snippet = _safe_snippet(console, hit, query, masker)
        # The marks would point into the old snippet.
        masked.append(masker.masked(replace(hit, snippet=snippet, marks=[])))
    return masked


def _masked_body(body: Body, masker: Masker) -> Body:
    """Like an export, it has no raw records. They repeat the rest, in forms in which a secret is harder to know."""
    shown = replace(body, records=[])
    if body.clipped:
        shown = _with_each_text(shown, _without_cut_lines)
    _with_each_text(shown, lambda text: _learnt(text, masker))
    masker.learn_answer(shown.input, shown.output)
    return masker.masked(shown)


def _safe_snippet(console: Console, hit: Hit, query: Query, masker: Masker) -> str:
    """A snippet may lie in the middle of a private key, which only the whole row shows to be one."""
    if hit.produced:
        return hit.snippet  # It was not cut from a longer text.
    if hit.kind == "title":
        return masker.mask(hit.title)
    try:
        body = console.event(hit.session, hit.position, hit.source)
    except WatchfloorError:
        return _UNCHECKED

    plain = _all_text(body)
    safe = _all_text(_masked_body(body, masker))
    if safe == plain and not body.clipped:
        return hit.snippet
    if snippet := query.snippet(safe):
        return snippet.text
    if query.snippet(plain):
        return MASK  # The words are part of a secret.
    return _UNCHECKED


def _all_text(body: Body) -> str:
    return "\n".join([body.output, body.text, body.input, body.diff])


def _learnt(text: str, masker: Masker) -> str:
    masker.learn(text)
    return text


def _without_cut_words(text: str) -> str:
    if "…" not in text:
        return text
    return _CUT_WORD.sub(_in_place_of_cut_word, text)


def _in_place_of_cut_word(word: re.Match[str]) -> str:
    if word.group().endswith(f"{MASK}…"):
        return word.group()
    return "…"


def _without_cut_lines(text: str) -> str:
    """Without the halves of lines on both sides of a middle that was left out."""
    pieces = []
    start = 0
    for middle in _LEFT_OUT_MIDDLE.finditer(text):
        last_line_start = text.rfind("\n", start, middle.start())
        end = max(start, last_line_start, middle.start() - _LONGEST_CUT_LINE)
        pieces += [text[start:end], middle.group()]
        cut_line, _, _ = text[middle.end() : middle.end() + _LONGEST_CUT_LINE].partition("\n")
        start = middle.end() + len(cut_line)
    return "".join([*pieces, text[start:]])


def _with_each_text(value: Any, change: Callable[[str], str], spare: str = "") -> Any:
    """`spare` names a field that is left as it is."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Struct):
        fields = {name: item for name, item in asdict(value).items() if name != spare}
        return replace(value, **_with_each_text(fields, change, spare))
    if isinstance(value, dict):
        return {name: _with_each_text(item, change, spare) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_each_text(item, change, spare) for item in value]
    return value
