"""Plays the demo's scripts side by side, over and over."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from watchfloor.console import Console
from watchfloor.demo import holdups
from watchfloor.demo.history import write_history
from watchfloor.demo.scripts import APP_LOG, Scripts
from watchfloor.demo.stage import Script, Stage

BANNER = "This is a demo. The agents are simulated, and none of your own records is read."
_SECONDS_BETWEEN_RUNS = 4
_SECONDS_BETWEEN_STEPS = 0.25


class _Player:
    """Plays one script, and starts it again when it ends."""

    def __init__(self, start: Callable[[], Script], pace: float) -> None:
        self._start = start
        self._pace = pace
        self._script = start()
        self._due = 0.0

    def step(self, now: float) -> None:
        if now < self._due:
            return
        rest = next(self._script, None)
        if rest is None:
            self._script = self._start()
            rest = _SECONDS_BETWEEN_RUNS
        self._due = now + rest / self._pace


class Team:
    """The simulated agents, in a home folder and an app root below `folder`. At a `pace` of 2 they are twice as fast.

    A new team has already written its history, and the first step of each script. It goes on only when it is stepped.
    """

    def __init__(self, folder: Path, pace: float = 1) -> None:
        self.home = folder / "home"
        self.root = folder / "app"
        stage = Stage(self.home)
        write_history(stage)
        starts = Scripts(stage, self.root).all()
        starts += [partial(script, stage) for script in holdups.SCRIPTS]
        self._players = [_Player(start, pace) for start in starts]
        self.step(0)

    def step(self, now: float) -> None:
        """Let each agent that has rested long enough take one step. `now` is in seconds since the team was made."""
        for player in self._players:
            player.step(now)


@contextmanager
def running_demo(pace: float = 1) -> Iterator[Console]:
    """A console on a team that plays in the background. All that the team wrote is removed at the end."""
    with tempfile.TemporaryDirectory(prefix="watchfloor-demo-") as folder:
        team = Team(Path(folder), pace)
        began = time.monotonic()
        stop = threading.Event()

        def play() -> None:
            while not stop.wait(_SECONDS_BETWEEN_STEPS / pace):
                team.step(time.monotonic() - began)

        thread = threading.Thread(target=play, daemon=True)
        thread.start()
        try:
            with Console(team.home, team.root, APP_LOG, _processes=holdups.DemoProcesses()) as console:
                yield console
        finally:
            stop.set()
            thread.join()
