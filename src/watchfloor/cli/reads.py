"""The commands that read history."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from watchfloor.cli.options import as_csv, as_json, narrowing, of_source, paging, with_console
from watchfloor.cli.output import catch_up, local_time, name_sources, print_csv, print_json, print_table, say
from watchfloor.model import answers
from watchfloor.model.errors import NotFound
from watchfloor.model.evidence import FLAGGED, Debt, Evidence
from watchfloor.model.sessions import SessionRow
from watchfloor.model.values import one_line, plural
from watchfloor.render.figures import dollars, duration, tokens

if TYPE_CHECKING:
    from watchfloor.console import Console


def _short(ids: Sequence[str]) -> dict[str, str]:
    """Each id, cut to the least length from 13 on that keeps these apart. A time-ordered id needs that many."""
    length = next((n for n in range(13, 64) if len({id[:n] for id in ids}) == len(set(ids))), None)
    return {id: id[:length] if len(id) > 24 else id for id in ids}


def _spent(row: SessionRow) -> str:
    return "not reported" if row.tokens_in is None else f"{tokens(row.tokens_in)}/{tokens(row.tokens_out)}"


def _print_sessions(rows: Sequence[SessionRow]) -> None:
    ids = _short([row.id for row in rows])
    cells = [
        (
            *(
                ids[row.id],
                local_time(row.last_at),
                row.agent + f"@{row.machine}" * bool(row.machine),
                row.project,
                row.state,
            ),
            *(
                row.closure and ("verified" if row.closure.verified else "unverified"),
                row.debt or "",
                _spent(row),
                one_line(row.title, 80),
            ),
        )
        for row in rows
    ]
    print_table(
        ("Id", "Last active", "Agent", "Project", "State", "Closure", ">Debt", ">Tokens", "*Title"),
        cells,
        "No sessions.",
    )


def _print_evidence(rows: Sequence[Evidence]) -> None:
    ids = _short([row.session for row in rows])
    cells = [
        (local_time(r.when), ids[r.session], r.kind, r.outcome or r.origin, one_line(r.reference, 80), r.detail)
        for r in rows
    ]
    print_table(("When", "Session", "Kind", "Outcome", "*Reference", "*Detail"), cells, "No evidence.")


def _print_log(log: answers.Log) -> None:
    if not log.declared or log.error:
        say(
            f"{log.path}: {log.error}"
            if log.error
            else "No log is declared. Use --log, or admin.log in watchfloor.toml."
        )
        return
    say(f"{log.path}: {'the last ' * log.truncated}{plural(len(log.lines), 'line')}")
    say("\n".join(log.lines))


def _print_rest(console: "Console", found: answers.SessionList | answers.EvidenceList | answers.DebtList) -> None:
    if found.next or found.hidden:
        say(f"{len(found.rows):,} of {found.total:,} shown; {found.hidden:,} hidden by filters.")
    name_sources(console.status())


@click.command()
@click.option("--unreadable", is_flag=True, help="List the lines that could not be read.")
@as_json
@with_console
def status(console: "Console", unreadable: bool, as_json: bool) -> None:
    """What is being read, and what could not be."""
    catch_up(console)
    found = console.status()
    if as_json:
        print_json(console.unreadable() if unreadable else found)
    elif unreadable:
        cells = [
            (row.file, row.position, row.reason + " (repaired)" * row.repaired) for row in console.unreadable().rows
        ]
        print_table(("File", ">Position", "Reason"), cells, "Every line could be read.")
    else:
        if not found.available:
            say(f"Not available: {found.why}. Name a place with --home or --root, or try `watchfloor demo`.")
        rows = [
            (s.label, "found" if s.present else "absent", s.sessions, s.skipped, s.unreadable, s.unknown, s.location)
            for s in found.sources
        ]
        print_table(("Source", "", ">Sessions", ">Skipped", ">Unreadable", ">Unknown", "*Location"), rows)
        say(f"Index: {found.index.location or 'in memory'}")
        for source in found.sources:
            if source.error:
                say(f"{source.label}: {source.error}")
            if source.expiring:
                say(
                    f"{source.label} deletes old transcripts: {source.expiring} may go within a week. `watchfloor "
                    "archive` keeps copies."
                )
        for line in (*found.warnings, *(f"Machine {machine.name}: {machine.health}" for machine in found.machines)):
            say(line)


@click.command()
@of_source
@as_json
@with_console
def snapshot(console: "Console", source: str | None, as_json: bool) -> None:
    """Sessions, debt, evidence and the log at once."""
    catch_up(console)
    found = console.snapshot(source)
    if as_json:
        print_json(found)
        return
    if not found.available:
        say(f"Not available: {found.why}.\n")
    say(f"Sessions ({found.sessions.error or found.sessions.total})")
    _print_sessions(found.sessions.rows)
    say(f"\nDebt ({found.debt.error or found.debt.total})")
    print_table(
        ("Kind", ">Count", ">Sessions", "Origin"),
        [(k.kind, k.count, len(k.sessions), k.origin) for k in found.debt.kinds],
        "No debt.",
    )
    say(f"\nEvidence ({found.evidence.error or 'the latest'})")
    _print_evidence(found.evidence.items[:20])
    say("\nLog")
    _print_log(found.log)
    name_sources(console.status())


@click.command()
@as_json
@with_console
def log(console: "Console", as_json: bool) -> None:
    """The tail of the declared log."""
    found = console.log()
    (print_json if as_json else _print_log)(found)


@click.command()
@narrowing
@click.option("--state", help="running, waiting, idle, done, interrupted or failed.")
@click.option("--debt/--no-debt", default=None, help="Only sessions with debt, or without.")
@click.option("--subagents", is_flag=True, help="List subagents too.")
@click.option("--sort", help="recent, oldest, tokens, calls or debt.")
@paging
@as_json
@as_csv
@with_console
def sessions(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """List sessions, newest first."""
    catch_up(console)
    found = console.sessions(**given)
    if as_json or as_csv:
        print_json(found) if as_json else print_csv(SessionRow, found.rows)
    else:
        _print_sessions(found.rows)
        _print_rest(console, found)


@click.command()
@click.argument("id")
@of_source
@click.option("--limit", type=int, default=200, help="How many rows, from the end.")
@click.option("--before", type=int, help="Only rows before this position.")
@click.option("--show", help="conversation, tools, failures or all.")
@as_json
@with_console
def timeline(console: "Console", id: str, as_json: bool, **given: Any) -> int:
    """One session, row by row. The start of its id is enough."""
    catch_up(console)
    with suppress(NotFound):  # It may be another machine's.
        id = console.resolve(id, given["source"])
    found = console.timeline(id, **given)
    if as_json:
        print_json(found)
        return int(not found.found)
    if not found.found:
        raise NotFound(found.error or f"no session has the id {id!r}")
    if row := found.row:
        say(f"{row.title}\n{row.id} · {row.agent} · {row.state} · tokens {_spent(row)}")
    say(f"Read: {found.location}\n{found.error or ''}")
    cells = []
    for event in found.events:
        notes = (
            [f"exit {event.exit}"] * bool(event.exit) + event.flags + [f"{c.kind} {c.verdict}" for c in event.claims]
        )
        notes += [f"{e.kind} {e.outcome}" for e in event.evidence] + [f"+{event.added} -{event.removed}"] * (
            event.added is not None
        )
        cells.append(
            (
                event.seq,
                local_time(event.when)[11:],
                event.tool or event.kind,
                one_line(event.detail, 200),
                ", ".join(notes),
            )
        )
    print_table((">Seq", "When", "Kind", "*Detail", "Result"), cells, "No rows.")
    if found.earlier:
        say(f"Earlier rows: add --before {found.earlier}")
    return 0


@click.command()
@narrowing
@click.option("--session", help="Only this session. The start of its id is enough.")
@click.option("--kind", help="Only this kind, such as tests or commit.")
@click.option("--outcome", help="passed, failed or unknown.")
@paging
@as_json
@as_csv
@with_console
def evidence(console: "Console", session: str | None, as_json: bool, as_csv: bool, **given: Any) -> None:
    """What was really run: tests, builds, lints, commits and pushes."""
    catch_up(console)
    found = console.evidence(session=session and console.resolve(session, given["source"]), **given)
    if as_json or as_csv:
        print_json(found) if as_json else print_csv(Evidence, found.rows)
    else:
        _print_evidence(found.rows)
        _print_rest(console, found)


@click.command()
@narrowing
@click.option("--session", help="Only this session. The start of its id is enough.")
@click.option("--kind", help="Only this kind, such as failing_check.")
@paging
@as_json
@as_csv
@with_console
def debt(console: "Console", session: str | None, as_json: bool, as_csv: bool, **given: Any) -> None:
    """What sessions left owing."""
    catch_up(console)
    found = console.debt(session=session and console.resolve(session, given["source"]), **given)
    if as_json or as_csv:
        print_json(found) if as_json else print_csv(Debt, found.rows)
    else:
        ids = _short([row.session for row in found.rows])
        cells = [(local_time(row.when), ids[row.session], row.kind, row.origin, row.detail) for row in found.rows]
        print_table(("When", "Session", "Kind", "Origin", "*Detail"), cells, "No debt.")
        _print_rest(console, found)


@click.command()
@click.argument("id")
@of_source
@click.option("--last", is_flag=True, help="Only the last turn.")
@as_json
@with_console
def claims(console: "Console", id: str, source: str | None, last: bool, as_json: bool) -> int:
    """What each turn claimed, and what the record shows. Exits 1 on a flagged claim."""
    catch_up(console)
    found = console.claims(console.resolve(id, source), source)
    numbered = list(enumerate(found.turns, 1))[-1 if last else 0 :]
    made = [(number, claim) for number, turn in numbered for claim in turn.claims]
    if as_json:
        print_json(answers.Claims(found.session, [turn for _, turn in numbered]))
    else:
        for number, claim in made:
            say(f"Turn {number}, {claim.kind}: {claim.verdict}\n  “{claim.quote}”\n  {claim.reason}")
        say(f"{plural(len(made), 'claim')} in {plural(len(numbered), 'turn')}.")
    return int(any(claim.verdict in FLAGGED for _, claim in made))


@click.command()
@click.argument("words", nargs=-1, required=True)
@narrowing
@click.option("--session", help="Only this session. The start of its id is enough.")
@paging
@as_json
@with_console
def search(console: "Console", words: tuple[str, ...], session: str | None, as_json: bool, **given: Any) -> None:
    """Find words in prompts, replies, thinking, commands and tool output."""
    catch_up(console, with_search=True)
    found = console.search(" ".join(words), session=session and console.resolve(session, given["source"]), **given)
    if as_json:
        print_json(found)
        return
    for hit in found.hits:
        say(
            f"{hit.session} #{hit.seq} · {local_time(hit.when)} · {hit.kind} · {one_line(hit.title, 50)}\n  "
            f"{hit.snippet}"
        )
    say(f"More: add --offset {found.next}" if found.next else f"{plural(len(found.hits), 'hit')}.")
    if not found.complete:
        say("There may be more: not every record could be read.")
    name_sources(console.status())


@click.command()
@click.option("--by", help="day, month, project, branch, model, agent or machine.")
@narrowing
@as_json
@as_csv
@with_console
def usage(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """Tokens and estimated cost."""
    catch_up(console)
    found = console.usage(**given)
    if as_json or as_csv:
        print_json(found) if as_json else print_csv(answers.UsageRow, found.rows)
        return
    cells = [
        (
            row.key,
            *(f"{n:,}" for n in (row.tokens_in, row.tokens_cache_read, row.tokens_cache_write, row.tokens_out)),
            dollars(row.cost) + "+" * bool(row.cost is not None and row.unpriced_tokens),
        )
        for row in (*found.rows, found.total)
    ]
    print_table(
        (found.by.title(), ">In", ">Cache read", ">Cache write", ">Out", ">Est. cost"),
        cells if found.rows else [],
        "No usage.",
    )
    if found.unpriced_models:
        say(f"Unpriced, and not in the cost: {', '.join(found.unpriced_models)}")
    for plan in found.plans:
        windows = ", ".join(
            f"{limit.used_percent:g}% of {duration(limit.window_minutes * 60)}" for limit in plan.limits
        )
        say(f"{plan.agent} plan, as of {local_time(plan.seen_at)}: {windows}")
    name_sources(console.status())


@click.command()
@click.argument("id")
@of_source
@click.option(
    "--format",
    "format_",
    type=click.Choice(["markdown", "md", "html", "json"]),
    help="Default: by the file's ending, else markdown.",
)
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option("--secrets", is_flag=True, help="Do not mask secrets.")
@as_json
@with_console
def export(
    console: "Console",
    id: str,
    source: str | None,
    format_: str | None,
    output: Path | None,
    secrets: bool,
    as_json: bool,
) -> None:
    """A whole session as Markdown, HTML or JSON, with secrets masked."""
    catch_up(console)
    implied = "json" if as_json else output.suffix[1:] if output and output.suffix in (".html", ".json") else "markdown"
    pieces = console.export(console.resolve(id, source), format_ or implied, secrets=secrets, source=source)
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as out:
        out.writelines(piece.encode() for piece in pieces)
