"""Laying a table out in columns.

Rich could do it, but to import it and have it draw 50 rows takes half as long again as the rest of a command.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import click
from msgspec import Struct
from rich.cells import cell_len, set_cell_size

from watchfloor.cli.output import say
from watchfloor.render.figures import plain

_COLOURED_WORDS = {
    "green": ("passed", "supported", "verified", "online"),
    "red": ("failed", "contradicted", "unsupported", "mismatch"),
    "yellow": ("waiting", "probably waiting", "needs permission", "has a question", "stale"),
    "cyan": ("running", "working", "probably working"),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURED_WORDS.items() for word in words}
_NARROWEST = 4
"""No column is cut to less, unless the terminal has no room even for that."""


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


class _Cell(NamedTuple):
    text: str
    colour: str = ""


def print_table(columns: Sequence[Column], rows: Sequence[Cells], if_empty: str = "") -> None:
    if not rows:
        say(if_empty)
        return
    click.echo(table(columns, rows), sys.stdout, color=_is_styled())


def table(columns: Sequence[Column], rows: Iterable[Cells]) -> str:
    """For a terminal it is coloured, and cut to its width. For a pipe or a file nothing is cut off."""
    heading = [_Cell(column.title) for column in columns]
    body = [[_cell(value) for value in row] for row in rows]
    widths = [max(cell_len(cell.text) for cell in cells) for cells in zip(heading, *body, strict=True)]
    if sys.stdout.isatty():
        widths = _fitted(columns, widths, room=shutil.get_terminal_size().columns)
    styled = _is_styled()

    first, *others = (_line(columns, widths, cells, styled=styled) for cells in (heading, *body))
    if styled:
        first = click.style(first, bold=True)
    return "\n".join([first, *others])


def _is_styled() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True  # As for `watch --color`.
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def _cell(value: object) -> _Cell:
    if isinstance(value, Coloured):
        return _Cell(_text(value.value), value.colour)
    text = _text(value)
    return _Cell(text, _COLOUR_OF.get(text, ""))


def _text(value: object) -> str:
    if value is None:
        return ""
    return " ".join(plain(str(value)).split())


def _fitted(columns: Sequence[Column], wanted: Sequence[int], room: int) -> list[int]:
    """The wide columns give way first, and of several it is always the widest."""
    widths = list(wanted)
    gaps = len(columns) - 1
    everything = range(len(columns))
    wide = [index for index in everything if columns[index].wide]
    for giving_way, least in ((wide, _NARROWEST), (everything, _NARROWEST), (everything, 1)):
        while giving_way and sum(widths) + gaps > room:
            widest = max(giving_way, key=widths.__getitem__)
            if widths[widest] <= least:
                break
            widths[widest] -= 1
    return widths


def _line(columns: Sequence[Column], widths: Sequence[int], cells: Sequence[_Cell], *, styled: bool) -> str:
    parts = []
    for column, width, (text, colour) in zip(columns, widths, cells, strict=True):
        if cell_len(text) > width:
            text = set_cell_size(text, width - 1) + "…"
        padding = " " * (width - cell_len(text))
        if styled and colour and text:
            text = click.style(text, fg=colour)
        parts.append(padding + text if column.right else text + padding)
    return " ".join(parts).rstrip()
