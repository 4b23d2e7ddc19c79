"""The commands about one session. For each, the start of its id is enough."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from watchfloor import reads
from watchfloor.cli.columns import Coloured, Column, print_table
from watchfloor.cli.options import as_json, options_of
from watchfloor.cli.output import local_time, print_json, say, warn_of
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.tables import say_superseded, tokens_in_and_out
from watchfloor.model.answers import Outline, Row, Timeline
from watchfloor.model.errors import NotFound
from watchfloor.model.evidence import FLAGGED, Turn
from watchfloor.model.parameters import describe
from watchfloor.model.values import one_line, plural
from watchfloor.render.figures import in_words, verdict_in_words, with_outcome

if TYPE_CHECKING:
    from watchfloor.console import Console

_FORMAT_OF_SUFFIX = {".html": "html", ".json": "json"}


@click.command()
@click.argument("id")
@options_of(reads.TIMELINE, without=["session"])
@as_json
@with_console
def timeline(console: "Console", id: str, as_json: bool, **given: Any) -> int:
    """One session, row by row. The start of its id is enough."""
    update_index(console)
    with suppress(NotFound):  # The timeline itself then says so, and whether a ledger could not be read.
        id = console.resolve(id, given["source"])
    found = reads.TIMELINE.ask(console, given | {"session": id})
    if as_json:
        print_json(found)
        return 0 if found.found else 1
    warn_of(found.warnings)
    if not found.found:
        raise NotFound(found.error or f"no session has the id {id!r}")
    _print_timeline(found)
    if found.row and not found.row.machine:
        _print_debt_and_notes(console.outline(id, found.row.source))
    return 0


def _print_debt_and_notes(outline: Outline) -> None:
    for debt in outline.debt:
        if not debt.superseded_by:
            say(f"Owed at #{debt.seq}. {in_words(debt.kind)}: {one_line(debt.detail, 300)}")
    say_superseded(sum(1 for debt in outline.debt if debt.superseded_by))
    for note in outline.notes:
        say(f"Note at #{note.position}. {in_words(note.kind)}: {note.text}")
    for relative in outline.subagents:
        for note in relative.notes:
            say(f"Note at #{note.position} of the subagent {relative.row.id}. {in_words(note.kind)}: {note.text}")


def _print_timeline(found: Timeline) -> None:
    if session := found.row:
        say(session.title)
        say(f"{session.id} · {session.agent} · {session.state} · tokens {tokens_in_and_out(session)}")
    say(f"Read: {found.location}")
    say(found.error or "")
    if found.row and found.row.machine:
        say(f"The transcript never leaves its machine. To read it, run this command on {found.row.machine}.")
        return
    columns = [Column("Seq", right=True), Column("When"), Column("Kind"), Column("Detail", wide=True), Column("Result")]
    cells = [
        (row.seq, local_time(row.when, "%H:%M"), row.tool or row.kind, one_line(row.detail, 200), _result(row))
        for row in found.events
    ]
    print_table(columns, cells, if_empty="No rows.")
    if found.earlier:
        say(f"Earlier rows: add --before {found.earlier}")


def _result(row: Row) -> Coloured:
    labels = []
    if row.exit:
        labels.append(f"exit {row.exit}")
    labels += row.flags
    labels += [f"{claim.kind} {verdict_in_words(claim)}" for claim in row.claims]
    labels += [with_outcome(badge.kind, badge.outcome) for badge in row.evidence]
    labels += [in_words(note.kind).lower() for note in row.notes]
    if row.added is not None:
        labels.append(f"+{row.added} -{row.removed}")
    to_act_on = row.owed or any(claim.verdict in FLAGGED for claim in row.claims)
    return Coloured(", ".join(labels), "yellow" if to_act_on else "")


@click.command()
@click.argument("id")
@options_of(reads.CLAIMS, without=["session"])
@click.option("--last", is_flag=True, help="Only the last turn.")
@as_json
@with_console
def claims(console: "Console", id: str, source: str | None, last: bool, as_json: bool) -> int:
    """What each turn claimed, and what the record shows. Exits 1 on a flagged claim."""
    update_index(console)
    found = console.claims(console.resolve(id, source), source)
    turns = found.turns[-1:] if last else found.turns
    if as_json:
        print_json(replace(found, turns=turns))
    else:
        _print_claims(turns, first_number=len(found.turns) - len(turns) + 1)
        warn_of(found.warnings)
    flagged = any(claim.verdict in FLAGGED for turn in turns for claim in turn.claims)
    return 1 if flagged else 0


def _print_claims(turns: list[Turn], first_number: int) -> None:
    for number, turn in enumerate(turns, first_number):
        for claim in turn.claims:
            say(f"Turn {number}, {claim.kind}: {verdict_in_words(claim)}")
            say(f"  “{claim.quote}”")
            say(f"  {claim.reason}")
    made = sum(len(turn.claims) for turn in turns)
    say(f"{plural(made, 'claim')} in {plural(len(turns), 'turn')}.")


@click.command()
@click.argument("id")
@options_of(reads.EXPORT, without=["session", "format"])
@click.option(
    "--format",
    type=click.Choice(describe(reads.EXPORT.parameters)["format"].choices),
    help="Default: by the file's ending, else markdown.",
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@as_json
@with_console
def export(console: "Console", id: str, output: Path | None, as_json: bool, **given: Any) -> None:
    """A whole session and its subagents as Markdown, HTML or JSON, with secrets masked."""
    update_index(console)
    given["session"] = console.resolve(id, given["source"])
    given["format"] = given["format"] or _implied_format(output, as_json)
    pieces = (piece.encode() for piece in reads.EXPORT.ask(console, given))
    warn_of(console.timeline(given["session"], 1, source=given["source"]).warnings)
    if output is None:
        sys.stdout.buffer.writelines(pieces)
        return
    with output.open("wb") as file:
        file.writelines(pieces)


def _implied_format(output: Path | None, as_json: bool) -> str:
    if as_json:
        return "json"
    if output is None:
        return "markdown"
    return _FORMAT_OF_SUFFIX.get(output.suffix, "markdown")
