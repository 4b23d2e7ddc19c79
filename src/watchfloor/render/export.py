"""A whole session as Markdown, HTML or JSON."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from watchfloor.model.answers import Body, Row, Timeline
from watchfloor.model.errors import BadInput
from watchfloor.model.sessions import SessionRow
from watchfloor.render.figures import json_text, plain, tokens
from watchfloor.render.markdown import has_markup
from watchfloor.rules.text.secrets import mask_all

FORMATS = {"markdown": ("md", "text/markdown"), "html": ("html", "text/html"), "json": ("json", "application/json")}
Pages = Callable[[int], tuple[Timeline, list[Body]]]
Items = Iterator[tuple[Row, Body]]
_MARKS = re.compile(r"([\\`*_\[\]<>!#|~&])")


def export(page: Pages, format: str, secrets: bool) -> Iterator[str]:
    """`page` gives the rows after a position. A wrong format is refused before anything is produced."""
    format = "markdown" if format == "md" else format
    if format not in FORMATS:
        raise BadInput(f"format: {format!r} is not one of {', '.join(FORMATS)}")

    def safe(value: Any) -> Any:
        return value if secrets or value is None else msgspec.convert(mask_all(msgspec.to_builtins(value)), type(value))

    def items(timeline: Timeline, bodies: list[Body]) -> Items:
        while True:
            yield from ((safe(row), safe(body)) for row, body in zip(timeline.events, bodies, strict=True))
            if timeline.later is None:
                return
            timeline, bodies = page(timeline.later)

    first, bodies = page(0)
    write = {"markdown": _markdown, "html": _html, "json": _json}[format]
    return write(first.id, safe(first.row), items(first, bodies), not secrets)


def _json(id: str, session: SessionRow | None, items: Items, masked: bool) -> Iterator[str]:
    yield json_text({"id": id, "masked": masked, "session": session})[:-1] + ',"events":['
    for index, (row, body) in enumerate(items):
        whole = {name: text for name in ("text", "input", "output", "diff") if (text := getattr(body, name))}
        yield ",\n"[not index :] + json_text(msgspec.to_builtins(row) | whole)
    yield "\n]}\n"


def _html(id: str, session: SessionRow | None, items: Items, masked: bool) -> Iterator[str]:
    from watchfloor.render.templates import STATIC, environment

    style = (STATIC / "style.css").read_text("utf-8")
    return (
        environment().get_template("export.html").generate(id=id, row=session, items=items, masked=masked, style=style)
    )


def _inline(text: str) -> str:
    return _MARKS.sub(r"\\\1", " ".join(plain(text).split()))


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{plain(text).rstrip()}\n{fence}\n\n" if text.strip() else ""


def _markdown(id: str, session: SessionRow | None, items: Items, masked: bool) -> Iterator[str]:
    yield f"# {_inline(session.title if session and session.title else id)}\n\n- Session: {_inline(id)}\n"
    if session:
        facts = {"Agent": session.agent, "Folder": session.cwd, "Started": session.started_at, "State": session.state}
        yield "".join(f"- {name}: {_inline(value)}\n" for name, value in facts.items() if value)
        yield f"- Tokens in / out: {tokens(session.tokens_in)} / {tokens(session.tokens_out)}\n"
    yield f"- Secrets: {'masked where recognised' if masked else 'not masked'}\n\n"
    for row, body in items:
        results = (
            [f"exit {row.exit}"] * (row.exit is not None) + row.flags + [f"{e.kind} {e.outcome}" for e in row.evidence]
        )
        yield f"## {_inline(' · '.join(filter(None, (row.tool or row.kind, *results, row.when))))}\n\n"
        if text := plain(body.text).strip():
            # A quotation ends any block that the text leaves open.
            yield _fenced(text) if has_markup(text) else "> " + text.replace("\n", "\n> ") + "\n\n"
        yield _fenced(body.input) + _fenced(body.diff, "diff") + _fenced(body.output)
        yield "".join(f"- Claim ({claim.kind}), {claim.verdict}: {_inline(claim.reason)}\n\n" for claim in row.claims)
