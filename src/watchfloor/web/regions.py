"""The parts of a page, other than its cards, that the stream keeps current.

A region is a file in `templates/regions/`. It is given `scene`, `status` and `base`, and draws one element whose
`data-region` is the file's name. A page includes the file, and `static/lib/regions.js` does the rest.
"""

import threading
import time
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from watchfloor.console import Console
from watchfloor.model.answers import Status
from watchfloor.model.cards import Scene
from watchfloor.model.errors import WatchfloorError
from watchfloor.render.templates import environment


class _Rest(NamedTuple):
    """How long a status is kept: so many seconds, and so many times the CPU time that it took to ask for it.

    A status counts all sessions. With the factor, an open page costs no more beside a long history than a short one.
    """

    seconds: float
    factor: int


_REST_WHILE_QUIET = _Rest(seconds=4, factor=1000)
_REST_AFTER_CHANGE = _Rest(seconds=0.5, factor=100)


class Regions:
    """Draws the regions once for all streams."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._status: Status | None = None
        self._asked_at = 0.0
        self._cost = 0.0
        self._is_outdated = False
        """The scene has changed since the status was asked for."""
        self._scene: Scene | None = None
        self._drawn: dict[str, dict[str, str]] = {}
        """By the prefix of the app, which may be mounted at several."""
        self._lock = threading.Lock()

    @property
    def is_settled(self) -> bool:
        """Whether they are likely to stay as they are until the scene changes."""
        return self._status is not None and self._status.index.sessions_ready and not self._is_outdated

    def draw(self, scene: Scene, base: str) -> dict[str, str]:
        """The HTML of each region, by its name."""
        with self._lock:
            if not is_same_scene(scene, self._scene):
                self._scene = scene
                self._is_outdated = True
                self._drawn = {}
            if self._status_is_due():
                self._ask_for_status()
            if self._status is None:
                return {}
            if base not in self._drawn:
                values = {"scene": scene, "status": self._status, "base": base}
                templates = {name: environment().get_template(path) for name, path in _templates().items()}
                self._drawn[base] = {name: template.render(values) for name, template in templates.items()}
            return self._drawn[base]

    def forget_status(self) -> None:
        """A page that has just been loaded has a new status, which its stream must not replace with an older one."""
        with self._lock:
            self._asked_at = float("-inf")

    def _status_is_due(self) -> bool:
        rest = _REST_WHILE_QUIET if self.is_settled else _REST_AFTER_CHANGE
        return time.monotonic() - self._asked_at >= max(rest.seconds, rest.factor * self._cost)

    def _ask_for_status(self) -> None:
        self._asked_at = time.monotonic()
        started = time.thread_time()
        try:
            status = self._console.status()
        except WatchfloorError:
            return  # The cards go on while the index cannot be read.
        self._cost = time.thread_time() - started
        self._is_outdated = False
        if status != self._status:
            self._status = status
            self._drawn = {}


def is_same_scene(scene: Scene, other: Scene | None) -> bool:
    """Whether two scenes differ in nothing but their time."""
    return other is not None and scene == replace(other, generated_at=scene.generated_at)


@cache
def _templates() -> dict[str, str]:
    """The path of each region's template, by the region's name."""
    paths = environment().list_templates(filter_func=lambda path: path.startswith("regions/"))
    return {PurePosixPath(path).stem: path for path in paths}
