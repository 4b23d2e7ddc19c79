"""`watchfloor jump`: going to an agent's terminal, or telling the way there."""

import sys
from typing import TYPE_CHECKING

import click

from watchfloor.cli.output import say, warn
from watchfloor.cli.places import with_console
from watchfloor.model.clock import instant
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.values import one_line
from watchfloor.model.whereabouts import Whereabouts
from watchfloor.render.figures import duration

if TYPE_CHECKING:
    from watchfloor.cli.tmux import Pane
    from watchfloor.console import Console

_NAME_CHARACTERS = 60


@click.command()
@click.argument("id", required=False)
@click.option("--next", "to_next", is_flag=True, help="Go to the entry of Needs you after the one in this pane.")
@click.option("--print", "only_prints", is_flag=True, help="Say where it is, and switch nothing.")
@with_console
def jump(console: "Console", id: str | None, to_next: bool, only_prints: bool) -> None:
    """Switch tmux to the agent ID, or to the most urgent one that has waited longest. Elsewhere, say where it is."""
    from watchfloor.cli import tmux  # It needs psutil, which takes long to import.

    if id is not None and to_next:
        raise click.UsageError("give an ID or --next, not both")
    candidates = console.whereabouts(id)
    if not candidates:
        say("Nobody was found who needs you." if console._completeness.last_reason else "Nobody needs you.")
        return

    agent = candidates[0]
    pane = None
    switched = False
    try:
        if to_next:
            agent = _after_this_pane(candidates)
        pane = tmux.pane_of(agent.pid) if agent.pid else None
        if pane and not only_prints:
            switched = tmux.go_to(pane)
    except Unavailable as error:
        warn(explain(error))

    is_in_sight = switched and pane is not None and pane.socket == tmux.own_socket()
    # What a key binding prints would cover a pane until the user pressed q.
    if is_in_sight and not sys.stdout.isatty():
        return
    say(_headline(console, agent))
    if switched and pane:
        say(f"Switched tmux to {pane.place}.")
    if not is_in_sight:
        _print_way(agent, pane, tmux.terminal_of(agent.pid) if agent.pid else None)


def _after_this_pane(candidates: list[Whereabouts]) -> Whereabouts:
    """Going round those that are in tmux, each pane once, so that one key visits them all."""
    from watchfloor.cli import tmux

    by_pane: dict[tuple[str | None, str | None], Whereabouts] = {}
    for agent in candidates:
        if agent.pid and (pane := tmux.pane_of(agent.pid)):
            by_pane.setdefault((pane.socket, pane.id), agent)
    if not by_pane:
        return candidates[0]
    panes = list(by_pane)
    here = (tmux.own_socket(), tmux.own_pane_id())
    following = panes.index(here) + 1 if here in panes else 0
    return by_pane[panes[following % len(panes)]]


def _headline(console: "Console", agent: Whereabouts) -> str:
    name = one_line(agent.name, _NAME_CHARACTERS)
    since = instant(agent.attention_since)
    if not agent.attention or since is None:
        return name
    reason = f"probably {agent.attention}" if agent.inferred else agent.attention
    return f"{name}: {reason}, for {duration(console.clock.now - since)}"


def _print_way(agent: Whereabouts, pane: "Pane | None", terminal: str | None) -> None:
    facts = {
        "Machine": agent.machine,
        "Terminal": _terminal_in_words(agent, pane, terminal),
        "Attach": pane.attach_command() if pane else None,
        "Folder": agent.cwd,
        "Resume": agent.resume,
    }
    for label, value in facts.items():
        if value:
            # A folder's name may hold a newline, and must not pass for a further line.
            say(f"  {label + ':':<10}{' '.join(value.splitlines())}")


def _terminal_in_words(agent: Whereabouts, pane: "Pane | None", terminal: str | None) -> str | None:
    if agent.machine:
        return None
    if pane:
        return f"{pane.tty}, tmux pane {pane.place} (process {agent.pid})"
    if agent.pid:
        return f"{terminal or 'none'} (process {agent.pid})"
    if agent.attention == "crashed":
        return "none, its process has died"
    return "not known" if agent.has_card else "none, the session is not live"
