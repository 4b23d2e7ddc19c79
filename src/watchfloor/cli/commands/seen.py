"""The command that takes waits out of Needs you."""

from typing import TYPE_CHECKING

import click

from watchfloor.cli.options import as_json
from watchfloor.cli.output import print_json, say
from watchfloor.cli.places import with_console
from watchfloor.model.cards import Scene
from watchfloor.model.errors import Ambiguous, BadInput, Unavailable

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@click.argument("id", required=False)
@click.option("--undo", is_flag=True, help="Bring it back. Without ID, what was marked last.")
@click.option("--machine", metavar="NAME", help="Only this machine's agents: a name, or `local`.")
@as_json
@with_console
def seen(console: "Console", id: str | None, undo: bool, machine: str | None, as_json: bool) -> None:
    """Take a finished, failed or crashed agent out of Needs you. Without ID, all of them."""
    whole_id = None if id is None else _whole_id(console.scene(), id)
    answer = console.seen(whole_id, machine=machine, undo=undo)
    if answer.error:
        raise Unavailable(answer.error)
    if as_json:
        print_json(answer)
        return
    heading = "Needs you again" if undo else "Seen"
    for wait in answer.changed:
        say(f"{heading}: {wait.display_name} ({wait.attention})")
    if not answer.changed:
        say("Nothing to undo." if undo else "Nothing to mark as seen.")


def _whole_id(scene: Scene, start: str) -> str:
    """The id of the only live agent whose id starts so. If none does, `start` itself."""
    if not start:
        raise BadInput("the id is empty; leave it out to mean all agents")
    # A crash that was seen has no card.
    ids = {card.instance_id for card in scene.cards} | {wait.instance_id for wait in scene.seen}
    matches = sorted(id for id in ids if id.startswith(start))
    if start in ids or not matches:
        return start
    if len(matches) > 1:
        raise Ambiguous(f"{start!r} is the start of several agents' ids: {', '.join(matches)}")
    return matches[0]
