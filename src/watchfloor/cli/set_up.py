"""The end of `watchfloor status`: which optional parts are set up, and what to run for the others.

An agent's settings may hold its logins, so they are not opened. A part counts as working once it has been heard from.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from watchfloor.cli.output import say
from watchfloor.cli.places import config_folder
from watchfloor.config import FILE_NAME, Notify
from watchfloor.model.answers import SourceStatus
from watchfloor.sources import dialects
from watchfloor.sources.agents.claude import statusline
from watchfloor.sources.hooks import Hooks
from watchfloor.sources.io import last_run

if TYPE_CHECKING:
    from watchfloor.console import Console

_LATEST_SESSIONS = 100


class _Part(NamedTuple):
    name: str
    state: str
    next_step: str = ""


def print_set_up(console: "Console", sources: list[SourceStatus], cache: Path, notify: Notify) -> None:
    """Only the agents that have sessions are spoken of."""
    labels = {source.kind: source.label for source in sources if source.sessions}
    parts = list(_hooks(console, labels, cache))
    if statusline.KIND in labels:
        parts.append(_status_line(cache))
    parts.append(_notifications(notify))
    say()
    say("Set-up, all of it optional:")
    for part in parts:
        say(f"  {part.name}: {part.state}.")
        if part.next_step:
            say(f"    {part.next_step}")
    say("  To let an agent search past sessions, see `watchfloor mcp --help`.")


def _hooks(console: "Console", labels: dict[str, str], cache: Path) -> Iterator[_Part]:
    heard_of = Hooks(cache).sessions()
    for kind in dialects.references():
        if kind not in labels:
            continue
        name = f"Hook for {labels[kind]}"
        latest = console.sessions(source=kind, limit=_LATEST_SESSIONS).rows if heard_of else []
        if any(row.id in heard_of for row in latest):
            yield _Part(name, "working")
        elif kind == statusline.KIND:
            yield _Part(name, "not needed, since its current versions record their waits")
        else:
            yield _Part(
                name, "not heard from", f"To let it report what it is doing, run `watchfloor hook --print {kind}`."
            )


def _status_line(cache: Path) -> _Part:
    name = "Status line for Claude Code"
    if last_run.was_lately(str(cache), statusline.RUN_NAME):
        return _Part(name, "working")
    return _Part(name, "not heard from", "To see your plan's limits, run `watchfloor statusline --print`.")


def _notifications(notify: Notify) -> _Part:
    name = "Notifications"
    if notify.has_notifiers():
        return _Part(name, "configured", "`watchfloor serve` sends them. `watchfloor notify --test` sends one now.")
    next_step = f"Add [notify] to {config_folder() / FILE_NAME}, and try it with `watchfloor notify --test`."
    return _Part(name, "not set up", next_step)
