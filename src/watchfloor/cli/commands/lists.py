"""The commands that look across sessions: the lists, search and usage."""

from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct
from msgspec.structs import replace

from watchfloor import reads
from watchfloor.cli.options import as_csv, as_json, options_of
from watchfloor.cli.output import (
    local_time,
    name_sources,
    print_csv,
    print_json,
    say,
    warn,
    warn_of,
)
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.tables import print_debt, print_evidence, print_sessions, say_superseded
from watchfloor.cli.usage_tables import print_usage
from watchfloor.model.answers import DebtList, EvidenceList, Hits, SessionList, Usage, UsageRow
from watchfloor.model.errors import NotFound
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.sessions import SessionRow
from watchfloor.model.values import one_line, plural

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@options_of(reads.SESSIONS)
@as_json
@as_csv
@with_console
def sessions(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """List sessions, newest first."""
    update_index(console)
    found = reads.SESSIONS.ask(console, given)
    if as_json:
        print_json(found)
    elif as_csv:
        _print_as_csv(SessionRow, found)
    else:
        print_sessions(found.rows)
        _print_footer(console, found)


@click.command()
@options_of(reads.EVIDENCE)
@as_json
@as_csv
@with_console
def evidence(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """What was really run: tests, builds, lints, commits and pushes.

    For --session, the start of an id is enough.
    """
    update_index(console)
    found = reads.EVIDENCE.ask(console, _with_whole_id(console, given))
    if as_json:
        print_json(found)
    elif as_csv:
        _print_as_csv(Evidence, found)
    else:
        print_evidence(found.rows)
        _print_footer(console, found)


@click.command()
@options_of(reads.DEBT)
@as_json
@as_csv
@with_console
def debt(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """What sessions left owing.

    The table leaves out what a later session has superseded, unless it is asked for. JSON and CSV have both.

    For --session, the start of an id is enough.
    """
    update_index(console)
    folds = given["superseded"] is None and not (as_json or as_csv)
    if folds:
        given["superseded"] = False
    found = reads.DEBT.ask(console, _with_whole_id(console, given))
    if as_json:
        print_json(found)
    elif as_csv:
        _print_as_csv(Debt, found)
    else:
        print_debt(found.rows, "No superseded debt." if given["superseded"] else "No debt.")
        folded = found.superseded if folds else 0
        say_superseded(folded)
        _print_footer(console, replace(found, hidden=found.hidden - folded))


@click.command()
@click.argument("words", nargs=-1, required=True)
@options_of(reads.SEARCH, without=["q"])
@as_json
@with_console
def search(console: "Console", words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Find words in prompts, replies, thinking, commands and tool output.

    For --session, the start of an id is enough.
    """
    update_index(console, with_search=True)
    found = reads.SEARCH.ask(console, _with_whole_id(console, given) | {"q": " ".join(words)})
    if as_json:
        print_json(found)
    else:
        _print_hits(found)
        name_sources(console._status())


@click.command()
@options_of(reads.USAGE)
@as_json
@as_csv
@with_console
def usage(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """Tokens and estimated cost."""
    update_index(console)
    found = reads.USAGE.ask(console, given)
    if as_json:
        print_json(found)
    elif as_csv:
        _print_as_csv(UsageRow, found)
    else:
        print_usage(found)
        name_sources(console._status())


def _with_whole_id(console: "Console", given: dict[str, Any]) -> dict[str, Any]:
    """The same options, with the start of an id in --session made the whole id."""
    if not given["session"]:
        return given
    try:
        return given | {"session": console.resolve(given["session"], given["source"])}
    except NotFound:
        # A ledger's other streams, such as `order:1001`, are no sessions, but have debt and evidence.
        stream = {"session": given["session"], "source": given["source"]}
        if console.debt(**stream).total or console.evidence(**stream).total:
            return given
        raise


def _print_footer(console: "Console", found: SessionList | EvidenceList | DebtList) -> None:
    if found.next or found.hidden:
        say(f"{len(found.rows):,} of {found.total:,} shown; {found.hidden:,} hidden by filters.")
    status = console._status()
    name_sources(status)
    if found.error and found.error not in status.warnings:
        warn(found.error)


def _print_as_csv(row: type[Struct], found: SessionList | EvidenceList | DebtList | Usage) -> None:
    print_csv(row, found.rows)
    # CSV has no place for these.
    warn_of(found.warnings)
    if found.error:
        warn(found.error)


def _print_hits(found: Hits) -> None:
    if found.notice:
        say(found.notice)
    first_loose = next((hit for hit in found.hits if not hit.phrase), None)
    for hit in found.hits:
        if hit is first_loose:
            say("With the words apart:")
        say(f"{hit.session} #{hit.seq} · {local_time(hit.when)} · {hit.kind} · {one_line(hit.title, 50)}")
        say(f"  {hit.snippet}")
    total = plural(found.total, "hit")
    if not found.total_exact:
        total = f"up to {total}"
    if len(found.hits) == found.total:
        say(f"{total}.")
    else:
        say(f"{len(found.hits):,} of {total} shown.")
    if found.next:
        say(f"More: add --offset {found.next}")
    if not found.complete:
        say("There may be more: not every record could be read.")
