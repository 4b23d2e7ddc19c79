"""Printing. Whatever came from a record is printed without control codes or markup."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from watchfloor.model.answers import Status
from watchfloor.model.errors import NotFound
from watchfloor.model.values import plural
from watchfloor.render.figures import json_text, plain

if TYPE_CHECKING:
    from rich.console import JustifyMethod
    from rich.table import Table

_COLOURED_WORDS = {
    "green": ("passed", "supported", "verified", "online"),
    "red": ("failed", "contradicted", "unsupported", "mismatch"),
    "yellow": ("waiting", "probably waiting", "needs permission", "has a question", "stale"),
    "cyan": ("running", "working", "probably working"),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURED_WORDS.items() for word in words}
_INCOMPLETE = 3
_WARNINGS_SAID = "watchfloor.warnings_said"
_PIPE_WIDTH = 2000
"""Columns for a table that goes to a pipe or a file, where nothing should be cut off."""


class Column(Struct, frozen=True):
    title: str
    right: bool = False
    """It is aligned right, as numbers are."""
    wide: bool = False
    """It takes the room that the others leave."""


class Coloured(Struct, frozen=True):
    """A cell whose colour does not follow from its word."""

    value: object
    colour: str
    """Empty for none."""


Cells = Sequence[object]
"""One row of a table. None is shown as nothing."""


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


def table(columns: Sequence[Column], rows: Iterable[Cells]) -> "Table":
    from rich.table import Table
    from rich.text import Text

    fills_terminal = sys.stdout.isatty() and any(column.wide for column in columns)
    drawn = Table(box=None, pad_edge=False, header_style="bold", expand=fills_terminal, padding=(0, 1, 0, 0))
    for column in columns:
        justify: JustifyMethod = "right" if column.right else "left"
        drawn.add_column(column.title, justify=justify, no_wrap=True, ratio=1 if column.wide else None)
    for cells in rows:
        # As `Text`, a title such as "Fix [red] alerts" is not taken for markup.
        drawn.add_row(*(Text(*_text_and_colour(cell)) for cell in cells))
    return drawn


def _text_and_colour(cell: object) -> tuple[str, str]:
    if isinstance(cell, Coloured):
        return _cell_text(cell.value), cell.colour
    text = _cell_text(cell)
    return text, _COLOUR_OF.get(text, "")


def _cell_text(cell: object) -> str:
    if cell is None:
        return ""
    return " ".join(plain(str(cell)).split())


def print_table(columns: Sequence[Column], rows: Sequence[Cells], if_empty: str = "") -> None:
    from rich.console import Console as Terminal

    if not rows:
        say(if_empty)
        return
    terminal = Terminal(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    with terminal.capture() as captured:
        terminal.print(table(columns, rows))
    for line in captured.get().splitlines():
        print(line.rstrip())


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
