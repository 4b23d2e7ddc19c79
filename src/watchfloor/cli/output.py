"""Printing. Whatever came from a record is printed without control codes or markup."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from watchfloor.render.figures import json_text, plain

if TYPE_CHECKING:
    from rich.table import Table

    from watchfloor.console import Console
    from watchfloor.model.answers import IndexStatus, Status

_COLOURS = {
    "green": ("passed", "supported", "verified", "online"),
    "red": ("failed", "contradicted", "unsupported", "mismatch"),
    "yellow": (
        "waiting",
        "probably waiting",
        "needs permission",
        "has a question",
        "interrupted",
        "stale",
        "unverified",
    ),
    "cyan": ("running", "working", "probably working"),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}


def say(text: str = "") -> None:
    print(plain(text))


def warn(text: str) -> None:
    print(f"watchfloor: {plain(text)}", file=sys.stderr)


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(json_text(value).encode() + b"\n")


def print_csv(kind: type[Struct], rows: Sequence[Struct]) -> None:
    from watchfloor.render.tables import to_csv

    sys.stdout.buffer.write(to_csv(kind, rows).encode())


def local_time(text: str | None) -> str:
    try:
        return datetime.fromisoformat(text or "").astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError, OSError):
        return ""


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
    """A header that starts with `>` is aligned right, and one that starts with `*` takes the room that is left."""
    from rich.table import Table
    from rich.text import Text

    stretches = sys.stdout.isatty() and any(header.startswith("*") for header in headers)
    drawn = Table(
        box=None, pad_edge=False, header_style="bold", expand=stretches, padding=(0, 1, 0, 0), collapse_padding=False
    )
    for header in headers:
        wide = header.startswith("*")
        drawn.add_column(
            header.lstrip("*>"),
            justify="right" if header.startswith(">") else "left",
            no_wrap=True,
            ratio=int(wide) or None,
        )
    for row in rows:
        cells = (" ".join(plain("" if value is None else str(value)).split()) for value in row)
        drawn.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in cells))
    return drawn


def print_table(headers: Sequence[str], rows: Sequence[Sequence[Any]], empty: str = "") -> None:
    from rich.console import Console as Terminal

    if not rows:
        say(empty)
        return
    terminal = Terminal(width=None if sys.stdout.isatty() else 2000)
    with terminal.capture() as captured:
        terminal.print(table(headers, rows))
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def catch_up(console: "Console", **how: bool) -> "IndexStatus":
    """Bring the index up to date, with a progress bar if that takes a moment and someone is watching."""
    bars: list[Any] = []
    calls = 0

    def show(index: "IndexStatus") -> None:
        nonlocal calls
        if (calls := calls + 1) < 4 or (index.search_ready and not bars):
            return
        if not bars:
            from rich.console import Console as Terminal
            from rich.progress import BarColumn, DownloadColumn, Progress

            bar = Progress(
                "{task.description}", BarColumn(), DownloadColumn(), console=Terminal(stderr=True), transient=True
            )
            bars.extend((bar, bar.add_task("")))
            bar.start()
        stage = "Indexing for search" if index.sessions_ready else "Reading sessions"
        bars[0].update(bars[1], description=stage, completed=index.bytes_done, total=index.bytes_total)

    try:
        return console.index(progress=show if sys.stderr.isatty() else None, **{"with_search": False, **how})
    finally:
        if bars:
            bars[0].stop()


def name_sources(status: "Status") -> None:
    """Say what was read, and what went wrong, apart from the rows themselves."""
    read = ", ".join(f"{source.label} ({source.location})" for source in status.sources if source.present)
    sys.stdout.flush()
    print(
        plain(f"Read: {read}" if read else "Nothing to read. `watchfloor status` says where it looked."),
        file=sys.stderr,
    )
    for warning in (
        *status.warnings,
        *(f"{source.label}: {source.error}" for source in status.sources if source.error),
    ):
        warn(warning)
