"""The commands that write, and only to our own places: the index, the archive and the team database."""

import signal
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from watchfloor.cli.options import as_json, option
from watchfloor.cli.output import name_sources, print_json, say, warn
from watchfloor.cli.places import user_config, with_console
from watchfloor.cli.progress import progress_bar, update_index
from watchfloor.model.errors import BadInput
from watchfloor.model.values import plural

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
@as_json
@with_console
def index(console: "Console", rebuild: bool, as_json: bool) -> None:
    """Bring the index up to date, search included."""
    with progress_bar() as progress:
        done = console.index(rebuild=rebuild, progress=progress)
    status = console.status()
    if as_json:
        print_json(status)
        return
    sessions = plural(sum(source.sessions for source in status.sources), "session")
    place = f"at {done.location}" if done.location else "in memory"
    say(f"{sessions} from {done.bytes_total / 1e6:,.1f} MB of records, indexed {place}.")
    name_sources(status)


@click.command()
@as_json
@with_console
def archive(console: "Console", as_json: bool) -> int:
    """Keep compressed copies of transcripts, which outlast their agents' clean-ups."""
    report = console.archive()
    update_index(console)  # Only reading shows that an agent has changed its format, which every command must say.
    if as_json:
        print_json(report)
    else:
        say(f"{report.copied} copied and {report.unchanged} unchanged, in {report.location}")
        for path in report.kept:
            warn(f"{path} is shorter than its copy, or damaged; the copy stays")
        for error in report.errors:
            warn(error)
    return 1 if report.errors else 0


@click.command()
@option("--to", metavar="URL", help="The team's PostgreSQL database. Default: `team` in the config.")
@option("--machine", metavar="NAME", help="This machine's name in the team.")
@click.option("--follow", is_flag=True, help="Keep publishing until Ctrl+C.")
@as_json
@with_console
def push(console: "Console", to: str | None, machine: str | None, follow: bool, as_json: bool) -> None:
    """Publish this machine's cards, sessions, evidence, debt and usage. No transcript leaves it."""
    config = user_config()
    url = to or config.team
    machine = machine or config.machine
    if not url or not machine:
        raise BadInput("push needs --to URL and --machine NAME")
    # A service manager stops it with SIGTERM, which should unwind as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if follow:
        with suppress(KeyboardInterrupt):
            console.push(url, machine, follow=True, report=warn)
        return
    sent = console.push(url, machine, report=warn)
    if as_json:
        print_json({"machine": machine, "sessions": sent})
    else:
        say(f"Published {plural(sent, 'new or changed session')} and the current cards as {machine}.")
