"""The command that lists the flagged claims of all sessions."""

from typing import TYPE_CHECKING, Any

import click

from watchfloor import reads
from watchfloor.cli.options import as_csv, as_json, options_of
from watchfloor.cli.output import name_sources, print_csv, print_json, say, warn_of
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.tables import print_flags
from watchfloor.model.evidence import FlaggedClaim

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@options_of(reads.FLAGS)
@as_json
@as_csv
@with_console
def flags(console: "Console", as_json: bool, as_csv: bool, **given: Any) -> None:
    """The claims that the record does not back, newest first.

    For --session, the start of an id is enough.
    """
    update_index(console)
    if given["session"] is not None:
        given["session"] = console.resolve(given["session"], given["source"])
    found = reads.FLAGS.ask(console, given)
    if as_json:
        print_json(found)
    elif as_csv:
        print_csv(FlaggedClaim, found.rows)
        warn_of(found.warnings)
    else:
        print_flags(found.rows)
        if found.next:
            say(f"{len(found.rows):,} of {found.total:,} shown.")
        name_sources(console._status())
