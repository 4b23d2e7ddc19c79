"""Laying a table out in columns.

Rich could do it, but to import it and have it draw 50 rows takes half as long again as the rest of a command.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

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
_USEFUL_WIDTH = 24
"""Rather than cut a wide column to less, the minor ones are left out."""
_NARROWEST = 8
"""Rather than cut a column to less, the last ones are left out."""


class Column(Struct, frozen=True):
    title: str
    right: bool = False
    """It is aligned right, as numbers are."""
    wide: bool = False
    """It takes the room that the others leave."""
    minor: bool = False
    """It is left out if the terminal has too little room."""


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


class _LaidColumn(Struct, eq=False):
    column: Column
    cells: list[_Cell]
    """The first is the heading."""
    width: int

    @classmethod
    def of(cls, column: Column, body: list[_Cell]) -> Self:
        cells = [_Cell(column.title), *body]
        return cls(column, cells, width=max(cell_len(cell.text) for cell in cells))

    @property
    def is_empty(self) -> bool:
        return not any(cell.text for cell in self.cells[1:])

    def drawn(self, *, styled: bool) -> Iterator[str]:
        """Each cell, cut or padded to the width."""
        for text, colour in self.cells:
            if cell_len(text) > self.width:
                text = set_cell_size(text, self.width - 1) + "…"
            padding = " " * (self.width - cell_len(text))
            if styled and colour and text:
                text = click.style(text, fg=colour)
            yield padding + text if self.column.right else text + padding


def print_table(columns: Sequence[Column], rows: Sequence[Cells], if_empty: str = "") -> None:
    if not rows:
        say(if_empty)
        return
    click.echo(table(columns, rows), sys.stdout, color=_is_styled())


def table(columns: Sequence[Column], rows: Iterable[Cells]) -> str:
    """For a terminal it is coloured, and cut to its width. For a pipe or a file nothing is cut off."""
    body = [[_cell(value) for value in row] for row in rows]
    laid = [_LaidColumn.of(column, [row[index] for row in body]) for index, column in enumerate(columns)]
    if sys.stdout.isatty():
        _fit(laid, room=shutil.get_terminal_size().columns)
    styled = _is_styled()

    drawn = [column.drawn(styled=styled) for column in laid]
    first, *others = (" ".join(cells).rstrip() for cells in zip(*drawn, strict=True))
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


def _fit(laid: list[_LaidColumn], room: int) -> None:
    """Narrow the columns and leave some out, until they have room. A number is never cut."""

    def excess() -> int:
        return sum(each.width + 1 for each in laid) - 1 - room

    def narrow(columns: Sequence[_LaidColumn], least: int) -> None:
        while columns and excess() > 0:
            widest = max(columns, key=lambda each: each.width)
            if widest.width <= least:
                return
            widest.width -= 1

    def leave_out(columns: Sequence[_LaidColumn], spare: int) -> None:
        for each in reversed(columns):
            if excess() > spare and len(laid) > 1:
                laid.remove(each)

    wide = [each for each in laid if each.column.wide]
    spare_in_wide = sum(max(0, each.width - _USEFUL_WIDTH) for each in wide)
    leave_out([each for each in laid if each.is_empty and not each.column.wide], spare_in_wide)
    leave_out([each for each in laid if each.column.minor], spare_in_wide)
    narrow(wide, _USEFUL_WIDTH)
    narrow([each for each in laid if not each.column.right], _NARROWEST)
    leave_out(list(laid), spare=0)
    narrow(laid, 1)
