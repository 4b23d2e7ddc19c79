"""What an export holds, in any format: one chapter for the session, and one for each of its subagents."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from watchfloor.model.answers import Body, Row
from watchfloor.model.changes import Changes
from watchfloor.model.evidence import Debt, Note
from watchfloor.model.sessions import SessionRow
from watchfloor.rules.text.secrets.masker import Masker

_KEPT_CHARACTERS = 4 << 20
"""So much of what is read to learn the secrets is kept, and need not be read again to be written."""
_ROW_CHARACTERS = 500
"""The room that a row takes beside its texts."""


class Heading(Struct, kw_only=True):
    """What is said of one session before its events."""

    id: str
    session: SessionRow | None
    debt: list[Debt]
    notes: list[Note]
    depth: int
    """0 for the session that was asked for, 1 for a subagent that it started, and so on."""
    warnings: list[str]
    """What the export lacks, such as lines that could not be read."""
    incomplete: str | None = None
    """As in any answer. Only the session that was asked for has it."""
    changes: Changes | None = None
    """Without patches. Only the session that was asked for has them, and they include those of its subagents."""


class Chapter(NamedTuple):
    """One session. Its events are read anew at each call, so that a long one is never held in memory."""

    heading: Heading
    events: Callable[[], Iterator[tuple[Row, Body]]]


def without_secrets(chapters: Sequence[Chapter]) -> list[Chapter]:
    """It reads all the chapters once, since a prompt may hold a password that only a later command names as one."""
    masker = Masker()
    room = _KEPT_CHARACTERS
    learnt = []
    for chapter in chapters:
        kept = []
        for row, body in learning(chapter, masker):
            room -= _ROW_CHARACTERS + sum(map(len, _texts(body)))
            if room > 0:
                kept.append((row, body))
        learnt.append(Chapter(chapter.heading, kept.__iter__) if room > 0 else chapter)
    return [_masked(chapter, masker) for chapter in learnt]


def learning(chapter: Chapter, masker: Masker) -> Iterator[tuple[Row, Body]]:
    """The chapter's events, each after the masker has learnt from it."""
    last_reply = ""
    for row, body in chapter.events():
        for text in _texts(body):
            masker.learn(text)
        masker.learn_answer(row.detail, body.output)
        if row.kind == "prompt":
            masker.learn_answer(last_reply, body.text)
        elif row.kind == "reply":
            last_reply = body.text
        yield row, body


def _texts(body: Body) -> tuple[str, ...]:
    return body.text, body.input, body.diff, body.output


def _masked(chapter: Chapter, masker: Masker) -> Chapter:
    return Chapter(masker.masked(chapter.heading), lambda: map(masker.masked, chapter.events()))
