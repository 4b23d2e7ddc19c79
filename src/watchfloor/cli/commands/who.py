"""The command that finds the session behind a file, a commit or a pull request."""

from typing import TYPE_CHECKING, Any

import click

from watchfloor import reads
from watchfloor.cli.options import as_json, options_of
from watchfloor.cli.output import name_sources, print_json, say
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.tables import print_sessions
from watchfloor.model.answers import SessionList
from watchfloor.model.errors import BadInput
from watchfloor.model.lookups import Kind, kinds_of
from watchfloor.model.values import clip, plural

if TYPE_CHECKING:
    from watchfloor.console import Console

_DEEDS: dict[Kind, str] = {"file": "edited", "commit": "made the commit", "pr": "worked on the pull request"}
_QUOTED_CHARACTERS = 200


@click.command()
@click.argument("thing", metavar="PATH|HASH|PR")
@options_of(reads.SESSIONS, without=list(_DEEDS))
@as_json
@with_console
def who(console: "Console", thing: str, as_json: bool, **given: Any) -> None:
    """Find the sessions that edited a file, made a commit or worked on a pull request.

    Give a path or its end, 7 or more digits of a hash, or a pull request's URL or number.
    """
    kinds = kinds_of(thing)
    if not kinds:
        raise BadInput(f"{clip(thing, _QUOTED_CHARACTERS)!r} is not the path of a file, a hash or a pull request")
    update_index(console)
    kind, found = _first_answer(console, thing, kinds, given)
    if as_json:
        print_json(found)
        return

    if found.total:
        say(f"{plural(found.total, 'session')} {_DEEDS[kind]} {thing}:")
        print_sessions(found.rows)
    else:
        say(f"No record shows that a session {_DEEDS[kind]} {thing}. `watchfloor search` finds those that mention it.")
    if found.next:
        say(f"More: add --offset {found.next}")
    name_sources(console._status())


def _first_answer(console: "Console", thing: str, kinds: list[Kind], given: dict[str, Any]) -> tuple[Kind, SessionList]:
    """The first reading of the text that finds a session, or else the likeliest."""
    answers = []
    for kind in kinds:
        found = reads.SESSIONS.ask(console, given | {kind: thing})
        if found.total:
            return kind, found
        answers.append((kind, found))
    return answers[0]
