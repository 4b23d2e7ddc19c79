"""A whole session as Markdown, HTML or JSON, written piece by piece so that a long one is never held in memory."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from watchfloor.model.answers import Body, Row
from watchfloor.model.changes import Changes
from watchfloor.model.errors import BadInput
from watchfloor.model.evidence import Note
from watchfloor.render import changes as change_words
from watchfloor.render.changes import commit_in_words, file_in_words, name_in_words, totals_in_words
from watchfloor.render.chapters import Chapter, Heading, without_secrets
from watchfloor.render.figures import (
    NO_RESULTS_NOTE,
    dotted,
    in_words,
    json_text,
    plain,
    tokens,
    verdict_in_words,
    with_outcome,
)
from watchfloor.render.markdown import has_markup
from watchfloor.render.styles import style_sheet


class FileType(NamedTuple):
    """How a download in one format is named and announced."""

    suffix: str
    media_type: str


FORMATS = {
    "markdown": FileType("md", "text/markdown"),
    "html": FileType("html", "text/html"),
    "json": FileType("json", "application/json"),
}

_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*_\[\]<>!#|~&]")
_SHORTEST_FENCE = 3
_WORD = re.compile(r"[^\W\d_]{2,}")


class _Document(NamedTuple):
    """What is exported, in any format."""

    main: Chapter
    subagents: list[Chapter]
    masked: bool


def export(chapters: Sequence[Chapter], format: str, secrets: bool) -> Iterator[str]:
    """The pieces of an export of a session, whose chapter is the first. Secrets are masked unless `secrets` is set.

    An unknown format raises BadInput before any piece is asked for, so a caller can report it in place of a download.
    """
    if format == "md":
        format = "markdown"
    if format not in FORMATS:
        raise BadInput(f"format: {format!r} is not one of {', '.join(FORMATS)}")
    if not secrets:
        chapters = without_secrets(chapters)

    main, *subagents = chapters
    write = {"markdown": _as_markdown, "html": _as_html, "json": _as_json}[format]
    return write(_Document(main, subagents, masked=not secrets))


def _as_json(document: _Document) -> Iterator[str]:
    """One object, with each of its `events` on a line of its own. Each of its `subagents` has the same fields."""
    yield from _open_json_object(document.main, document.masked)
    yield ',"subagents":['
    for index, subagent in enumerate(document.subagents):
        yield ",\n" if index else "\n"
        yield from _open_json_object(subagent, document.masked)
        yield "}"
    yield "]}\n"


def _open_json_object(chapter: Chapter, masked: bool) -> Iterator[str]:
    """All but the closing brace."""
    head = json_text(msgspec.to_builtins(chapter.heading) | {"masked": masked})
    yield head.removesuffix("}") + ',"events":['

    separator = "\n"
    for row, body in chapter.events():
        parts = {"text": body.text, "input": body.input, "output": body.output, "diff": body.diff}
        event = msgspec.to_builtins(row) | {name: text for name, text in parts.items() if text}
        yield separator + json_text(event)
        separator = ",\n"
    yield "\n]"


def _as_html(document: _Document) -> Iterator[str]:
    # Jinja is slow to import, and the other formats do without it.
    from watchfloor.render.templates import environment

    template = environment().get_template("export.html")
    return template.generate(**document._asdict(), style=style_sheet(), loses_words=_loses_words, words=change_words)


def _loses_words(message: str, rendered: str) -> bool:
    """Markdown drops some text, such as a table's cells beyond its header's, or `[unused]: https://shop.test`."""
    written = Counter(_WORD.findall(plain(message)))
    return not written <= Counter(_WORD.findall(rendered))


def _as_markdown(document: _Document) -> Iterator[str]:
    secrets = "masked where recognised" if document.masked else "not masked"
    about_export = [f"- Secrets: {secrets}\n"]
    if document.subagents:
        about_export.append(f"- Subagents: {len(document.subagents):,}, each under its own heading at the end\n")

    yield from _markdown_chapter(document.main, about_export)
    for subagent in document.subagents:
        yield from _markdown_chapter(subagent, [])


def _markdown_chapter(chapter: Chapter, about_export: list[str]) -> Iterator[str]:
    yield "".join([*_markdown_facts(chapter.heading), *about_export, *_markdown_remarks(chapter.heading), "\n"])
    if changes := chapter.heading.changes:
        yield "".join(_markdown_changes(changes))
    for row, body in chapter.events():
        yield "".join(_markdown_event(row, body))


def _markdown_facts(heading: Heading) -> Iterator[str]:
    session = heading.session
    title = session.title if session else ""
    role = "Subagent: " if heading.depth else ""
    yield f"# {role}{_inline(title or heading.id)}\n\n"
    yield f"- Session: {_inline(heading.id)}\n"
    if not session:
        return

    facts = {
        "Started by": session.parent,
        "Agent": session.agent,
        "Folder": session.cwd,
        "Started": session.started_at,
        "State": session.state,
    }
    for name, value in facts.items():
        if value:
            yield f"- {name}: {_inline(value)}\n"
    yield f"- Tokens in / out: {tokens(session.tokens_in)} / {tokens(session.tokens_out)}\n"
    if session.lacks_results:
        yield f"- {NO_RESULTS_NOTE}\n"


def _markdown_remarks(heading: Heading) -> Iterator[str]:
    for warning in heading.warnings:
        yield f"- Warning: {_inline(warning)}\n"
    for debt in heading.debt:
        moot = f", superseded by {debt.superseded_by}" if debt.superseded_by else ""
        yield f"- Debt ({_inline(in_words(debt.kind).lower() + moot)}): {_inline(debt.detail)}\n"
    yield from map(_markdown_note, heading.notes)


def _markdown_changes(changes: Changes) -> Iterator[str]:
    if not (changes.files or changes.commits or changes.pull_requests):
        return
    yield f"**Changes:** {totals_in_words(changes)}\n\n"
    for file in changes.files:
        yield f"- {_inline(name_in_words(file))}: {_inline(file_in_words(file))}\n"
    for commit in changes.commits:
        yield f"- Commit: {_inline(commit_in_words(commit))}\n"
    for pull_request in changes.pull_requests:
        yield f"- Pull request: {_inline(pull_request.url)}\n"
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
