"""Bringing the index up to date before a command answers, with a progress bar if that takes a moment."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from watchfloor.model.answers import IndexStatus

if TYPE_CHECKING:
    from rich.progress import Progress

    from watchfloor.console import Console

_REPORTS_BEFORE_SHOWING = 4
"""A report comes at least every tenth of a second. Most commands are done before a bar would be of use."""


def update_index(console: "Console", *, with_search: bool = False) -> None:
    """The command's reads then answer as of this moment."""
    with progress_bar() as progress:
        console._read_once(progress, with_search=with_search)


@contextmanager
def progress_bar() -> Iterator[Callable[[IndexStatus], None] | None]:
    """What to tell of the index's progress, if there is a terminal to show it on."""
    bar = _Bar()
    try:
        yield bar.show if sys.stderr.isatty() else None
    finally:
        bar.remove()


class _Bar:
    def __init__(self) -> None:
        self._reports = 0
        self._drawn: Progress | None = None

    def show(self, index: IndexStatus) -> None:
        self._reports += 1
        if self._drawn is None:
            if self._reports < _REPORTS_BEFORE_SHOWING or index.search_ready:
                return
            self._drawn = _start_bar()
        (task,) = self._drawn.task_ids
        stage = "Indexing for search" if index.sessions_ready else "Reading sessions"
        self._drawn.update(task, description=stage, completed=index.bytes_done, total=index.bytes_total)

    def remove(self) -> None:
        if self._drawn:
            self._drawn.stop()


def _start_bar() -> "Progress":
    from rich.console import Console as Terminal
    from rich.progress import BarColumn, DownloadColumn, Progress

    bar = Progress("{task.description}", BarColumn(), DownloadColumn(), console=Terminal(stderr=True), transient=True)
    bar.add_task("")
    bar.start()
    return bar
