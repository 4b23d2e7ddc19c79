"""A whole session as Markdown, HTML or JSON, written piece by piece so that a long one is never held in memory."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from watchfloor.model.answers import Body, Outline, Row, Timeline
from watchfloor.model.errors import BadInput
from watchfloor.model.evidence import Debt, Note
from watchfloor.model.sessions import SessionRow
from watchfloor.render.figures import dotted, in_words, json_text, plain, tokens, verdict_in_words, with_outcome
from watchfloor.render.markdown import has_markup
from watchfloor.render.styles import style_sheet
from watchfloor.rules.text.secrets import masked


class FileType(NamedTuple):
    """How a download in one format is named and announced."""

    suffix: str
    media_type: str


FORMATS = {
    "markdown": FileType("md", "text/markdown"),
    "html": FileType("html", "text/html"),
    "json": FileType("json", "application/json"),
}

ReadPage = Callable[[int], tuple[Timeline, list[Body]]]
"""Reads some of the rows that follow a position, and the body of each."""

_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*_\[\]<>!#|~&]")
_SHORTEST_FENCE = 3


class _Document(NamedTuple):
    """What is exported, in any format."""

    id: str
    session: SessionRow | None
    debt: list[Debt]
    notes: list[Note]
    events: Iterator[tuple[Row, Body]]
    masked: bool


def export(read_page: ReadPage, outline: Outline, format: str, secrets: bool) -> Iterator[str]:
    """The pieces of a session's export. Secrets are masked unless `secrets` is set.

    An unknown format raises BadInput, and the first page is read, before any piece is asked for. So a caller can
    still report such a failure in place of a download.
    """
    if format == "md":
        format = "markdown"
    if format not in FORMATS:
        raise BadInput(f"format: {format!r} is not one of {', '.join(FORMATS)}")

    timeline, bodies = read_page(0)
    session = timeline.row
    debt = outline.debt
    notes = outline.notes
    events = _all_events(timeline, bodies, read_page)
    if not secrets:
        session = masked(session) if session else None
        debt = list(map(masked, debt))
        notes = list(map(masked, notes))
        events = ((masked(row), masked(body)) for row, body in events)

    write = {"markdown": _as_markdown, "html": _as_html, "json": _as_json}[format]
    return write(_Document(timeline.id, session, debt, notes, events, masked=not secrets))


def _all_events(timeline: Timeline, bodies: list[Body], read_page: ReadPage) -> Iterator[tuple[Row, Body]]:
    """The events of the page that is given, and then those of every later page."""
    while True:
        yield from zip(timeline.events, bodies, strict=True)
        if timeline.later is None:
            return
        timeline, bodies = read_page(timeline.later)


def _as_json(document: _Document) -> Iterator[str]:
    """One object, with each of its `events` on a line of its own."""
    head = json_text({name: value for name, value in document._asdict().items() if name != "events"})
    yield head.removesuffix("}") + ',"events":['

    separator = "\n"
    for row, body in document.events:
        parts = {"text": body.text, "input": body.input, "output": body.output, "diff": body.diff}
        event = msgspec.to_builtins(row) | {name: text for name, text in parts.items() if text}
        yield separator + json_text(event)
        separator = ",\n"
    yield "\n]}\n"


def _as_html(document: _Document) -> Iterator[str]:
    # Jinja is slow to import, and the other formats do without it.
    from watchfloor.render.templates import environment

    template = environment().get_template("export.html")
    return template.generate(**document._asdict(), style=style_sheet())


def _as_markdown(document: _Document) -> Iterator[str]:
    yield "".join(_markdown_head(document))
    for row, body in document.events:
        yield "".join(_markdown_event(row, body))


def _markdown_head(document: _Document) -> Iterator[str]:
    session = document.session
    title = session.title if session else ""
    yield f"# {_inline(title or document.id)}\n\n"
    yield f"- Session: {_inline(document.id)}\n"

    if session:
        facts = {"Agent": session.agent, "Folder": session.cwd, "Started": session.started_at, "State": session.state}
        for name, value in facts.items():
            if value:
                yield f"- {name}: {_inline(value)}\n"
        yield f"- Tokens in / out: {tokens(session.tokens_in)} / {tokens(session.tokens_out)}\n"

    secrets = "masked where recognised" if document.masked else "not masked"
    yield f"- Secrets: {secrets}\n"

    for debt in document.debt:
        moot = f", superseded by {debt.superseded_by}" if debt.superseded_by else ""
        yield f"- Debt ({_inline(in_words(debt.kind).lower() + moot)}): {_inline(debt.detail)}\n"
    yield from map(_markdown_note, document.notes)
    yield "\n"


def _markdown_note(note: Note) -> str:
    return f"- Note ({_inline(in_words(note.kind).lower())}): {_inline(note.text)}\n"


def _markdown_event(row: Row, body: Body) -> Iterator[str]:
    yield f"## {_inline(_event_heading(row))}\n\n"
    yield _quoted(body.text)
    yield _fenced(body.input)
    yield _fenced(body.diff, language="diff")
    yield _fenced(body.output)
    for claim in row.claims:
        yield f"- Claim ({claim.kind}), {verdict_in_words(claim)}: {_inline(claim.reason)}\n\n"
    for note in row.notes:
        yield _markdown_note(note) + "\n"


def _event_heading(row: Row) -> str:
    """For example `Bash · exit 1 · failed · tests failed · 2026-12-25T11:51:07Z`."""
    exit_code = None if row.exit is None else f"exit {row.exit}"
    evidence = [with_outcome(badge.kind, badge.outcome) for badge in row.evidence]
    return dotted(row.tool or row.kind, exit_code, *row.flags, *evidence, row.when)


def _inline(text: str) -> str:
    """The text on one line, with all that Markdown would interpret escaped."""
    line = " ".join(plain(text).split())
    return _MARKDOWN_PUNCTUATION.sub(r"\\\g<0>", line)


def _quoted(text: str) -> str:
    """A prompt or a reply, which keeps its own Markdown unless a viewer might run or fetch some of it."""
    text = plain(text).strip()
    if not text:
        return ""
    if has_markup(text):
        return _fenced(text)
    # A message may open a fence and never close it. The end of a quotation closes it, and spares the next rows.
    return "> " + text.replace("\n", "\n> ") + "\n\n"


def _fenced(text: str, language: str = "") -> str:
    """A block of code, in a fence that is longer than any run of backticks which could end it from inside."""
    if not text.strip():
        return ""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(_SHORTEST_FENCE, longest_run + 1)
    return f"{fence}{language}\n{plain(text).rstrip()}\n{fence}\n\n"
