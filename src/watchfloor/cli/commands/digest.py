"""The command that tells what got done in a period."""

from typing import TYPE_CHECKING, Any

import click

from watchfloor import reads
from watchfloor.cli.options import as_json, options_of
from watchfloor.cli.output import print_json, say, warn_of
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@options_of(reads.DIGEST)
@click.option("--full", is_flag=True, help="Give every branch, session, commit and debt, however long that gets.")
@as_json
@with_console
def digest(console: "Console", full: bool, as_json: bool, **given: Any) -> None:
    """What got done, by project and branch, as Markdown. Try --since monday."""
    from watchfloor.render.digest import as_markdown

    update_index(console)
    found = reads.DIGEST.ask(console, given)
    if as_json:
        print_json(found)
        return
    say(as_markdown(found, full).rstrip())
    warn_of(found.warnings)
    if found.error:
        warn_of([found.error])
