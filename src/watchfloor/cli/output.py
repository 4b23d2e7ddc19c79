"""Printing. Whatever came from a record is printed without control codes or markup."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

import click
from msgspec import Struct

from watchfloor.model.answers import Status
from watchfloor.model.errors import NotFound
from watchfloor.model.values import plural
from watchfloor.render.figures import json_text, plain

_INCOMPLETE = 3
_WARNINGS_SAID = "watchfloor.warnings_said"


def say(text: str = "") -> None:
    print(plain(text))


def warn(text: str) -> None:
    print(f"watchfloor: {plain(text)}", file=sys.stderr)


def warn_of(warnings: Iterable[str], show: Callable[[str], None] = warn) -> None:
    """Show those that this command has not shown yet."""
    said = click.get_current_context().meta.setdefault(_WARNINGS_SAID, set())
    for warning in warnings:
        if warning not in said:
            said.add(warning)
            show(warning)


class Incomplete(NotFound):
    """What was not found may be in records that could not be read."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def warn_of_incomplete(reason: str) -> int:
    """Gives the exit status that says the same."""
    sys.stdout.flush()
    warn(f"this answer is incomplete. {reason}")
    return _INCOMPLETE


def print_json(value: object) -> None:
    # JSON is UTF-8 whatever the terminal's encoding, so it goes past the text layer, after what that still holds.
    sys.stdout.flush()
    sys.stdout.buffer.write(json_text(value).encode() + b"\n")
    warn_of(getattr(value, "warnings", ()))  # Whoever pipes it into another program still sees these.


def print_csv(kind: type[Struct], rows: Sequence[Struct]) -> None:
    from watchfloor.render.tables import to_csv

    sys.stdout.buffer.write(to_csv(kind, rows).encode())


def local_time(when: str | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """An answer's time in this machine's zone. Empty if there is none, or the system cannot show it."""
    try:
        return datetime.fromisoformat(when or "").astimezone().strftime(pattern)
    except (ValueError, OverflowError, OSError):
        return ""


def agent_at_machine(agent: str, machine: str | None) -> str:
    return f"{agent}@{machine}" if machine else agent


def name_sources(status: Status) -> None:
    """Say what was read and what went wrong. It goes to standard error, so that a pipe gets the rows alone."""
    sys.stdout.flush()
    read = [f"{source.label} ({source.location})" for source in status.sources if source.present]
    if status.machines:
        read.append(f"the team database ({plural(len(status.machines), 'machine')})")
    if read:
        print(plain(f"Read: {', '.join(read)}"), file=sys.stderr)
    else:
        print("Nothing to read. `watchfloor status` says where it looked.", file=sys.stderr)
    warn_of(status.warnings)
    for source in status.sources:
        if source.error:
            warn(f"{source.label}: {source.error}")
