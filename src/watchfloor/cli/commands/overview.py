"""The commands that show the whole at a glance: the sources, the snapshot and the log."""

from typing import TYPE_CHECKING, Any

import click

from watchfloor import reads
from watchfloor.cli.columns import Column, print_table
from watchfloor.cli.options import as_json, options_of
from watchfloor.cli.output import name_sources, print_json, say, warn_of
from watchfloor.cli.places import cache_folder, user_config, with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.tables import print_evidence, print_sessions, say_superseded
from watchfloor.model.answers import (
    DebtBlock,
    FaultyFile,
    Log,
    Snapshot,
    SourceStatus,
    Status,
    Unreadable,
    UnreadableList,
)
from watchfloor.model.values import plural

if TYPE_CHECKING:
    from watchfloor.console import Console

_LATEST_EVIDENCE = 20


@click.command()
@click.option("--unreadable", is_flag=True, help="List the files and lines that could not be read.")
@as_json
@with_console
def status(console: "Console", unreadable: bool, as_json: bool) -> None:
    """What is being read, what could not be, and what is left to set up."""
    update_index(console)
    found = console.unreadable() if unreadable else console.status()
    if as_json:
        print_json(found)
    elif isinstance(found, UnreadableList):
        _print_unreadable(found)
    else:
        from watchfloor.cli.set_up import print_set_up

        _print_status(found)
        config = user_config()
        cache = cache_folder(click.get_current_context().params["cache"], config)
        print_set_up(console, found.sources, cache.expanduser(), config.notify)


def _print_unreadable(found: UnreadableList) -> None:
    if found.all_read:
        say("Every line could be read.")
        return
    for error in found.errors:
        say(error)
    if found.files:
        columns = [Column("File"), Column("Problem"), Column("Lines"), Column("Reason")]
        print_table(columns, [(file.file, file.problem, _line_list(file), file.reason) for file in found.files])
    if found.rows:
        say()
        columns = [Column("File"), Column("Line", right=True), Column("Position", right=True), Column("Reason")]
        print_table(columns, [(row.file, row.line, row.position, _reason(row)) for row in found.rows])
        say(f"{len(found.rows):,} of {plural(found.total, 'line')}.")


def _line_list(file: FaultyFile) -> str:
    numbers = ", ".join(map(str, file.lines))
    return f"{numbers} and more" if file.more_lines else numbers


def _reason(row: Unreadable) -> str:
    return f"{row.reason} (repaired)" if row.repaired else row.reason


def _print_status(found: Status) -> None:
    if not found.available:
        say(f"Not available: {found.why}. Name a place with --home or --root, or try `watchfloor demo`.")
    _print_sources(found.sources)
    say(f"Index: {found.index.location or 'in memory'}")
    for source in found.sources:
        if source.error:
            say(f"{source.label}: {source.error}")
        elif source.notice:
            say(f"{source.label}: {source.notice}")
        if source.expiring:
            say(
                f"{source.label} deletes old transcripts: {source.expiring} may go within a week."
                " `watchfloor archive` keeps copies."
            )
    warn_of((*found.notices, *found.warnings), show=say)
    if any(source.unreadable or source.cut_off or source.skipped for source in found.sources):
        say("`watchfloor status --unreadable` lists the files that are damaged, cut off or empty.")
    for machine in found.machines:
        say(f"Machine {machine.name}: {machine.health}")


def _print_sources(sources: list[SourceStatus]) -> None:
    counts = [Column(title, right=True) for title in ("Sessions", "Skipped", "Unreadable", "Unknown")]
    cells = [
        (
            source.label,
            source.state.replace("not found", "absent"),
            source.sessions,
            source.skipped,
            source.unreadable,
            source.unknown,
            source.location,
        )
        for source in sources
    ]
    print_table([Column("Source"), Column(""), *counts, Column("Location", wide=True)], cells)


@click.command()
@options_of(reads.SNAPSHOT)
@as_json
@with_console
def snapshot(console: "Console", as_json: bool, **given: Any) -> None:
    """Sessions, debt, evidence and the log at once."""
    update_index(console)
    found = reads.SNAPSHOT.ask(console, given)
    if as_json:
        print_json(found)
    else:
        _print_snapshot(found)
        name_sources(console._status())


def _print_snapshot(found: Snapshot) -> None:
    if not found.available:
        say(f"Not available: {found.why}.\n")
    for notice in found.notices:
        say(f"{notice}\n")

    say(f"Sessions ({found.sessions.error or found.sessions.total})")
    print_sessions(found.sessions.rows)

    _print_open_debt(found.debt)

    say(f"\nEvidence ({found.evidence.error or 'the latest'})")
    print_evidence(found.evidence.items[:_LATEST_EVIDENCE])

    if found.source or found.log.declared:  # A log belongs to an app.
        say("\nLog")
        _print_log(found.log)


def _print_open_debt(debt: DebtBlock) -> None:
    say(f"\nDebt ({debt.error or debt.total - debt.superseded})")
    columns = [Column("Kind"), Column("Count", right=True), Column("Sessions", right=True), Column("Origin")]
    cells = [(kind.kind, kind.count - kind.superseded, len(kind.open_sessions), kind.origin) for kind in debt.kinds]
    print_table(columns, cells, if_empty="No debt.")
    say_superseded(debt.superseded)


@click.command()
@as_json
@with_console
def log(console: "Console", as_json: bool) -> None:
    """The last lines of an app's log, which --log or its watchfloor.toml names."""
    found = console.log()
    if as_json:
        print_json(found)
    else:
        _print_log(found)


def _print_log(found: Log) -> None:
    if found.error:
        say(f"{found.path}: {found.error}")
        return
    if not found.declared:
        say("No log is declared. Use --log, or admin.log in watchfloor.toml.")
        return
    length = plural(len(found.lines), "line")
    say(f"{found.path}: the last {length}" if found.truncated else f"{found.path}: {length}")
    say("\n".join(found.lines))
