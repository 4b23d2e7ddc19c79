"""One run of a check, and when a later run takes an earlier one's place."""

from msgspec import Struct

from watchfloor.model.evidence import Outcome
from watchfloor.model.values import one_line
from watchfloor.rules.session.moments import Moment, StepMoment

_LABEL_CHARACTERS = 120


class Check(Struct, array_like=True):
    """One test run, build, lint or type check, and how it came out. Commits and pushes are kept in this form too."""

    kind: str
    outcome: Outcome
    started: StepMoment
    """A run is dated by its start, because an edit made while it ran came too late for it."""
    command: str
    runner: str = ""
    """Empty if only the name of a task is known, as for a `make test` that printed no summary."""
    scope: tuple[str, ...] = ()
    """The paths and the filters that narrow it. A filter starts with a dash."""
    folder: str = ""
    """Where it ran, if that was not the project's own folder."""
    detail: str = ""
    """The words that gave the outcome, such as `3 passed in 0.05s`."""
    subagent: str = ""
    """The id of the subagent that ran it, once that subagent's work has been joined to its parent's."""
    owed: bool = False
    """It, or an earlier run of the same check, had failed when a turn ended."""
    branch: str = ""
    """The branch that the session was on, if its record says."""

    @property
    def at(self) -> Moment:
        """The moment of the call that started it, which all the steps of one command line share."""
        return self.started.moment

    def label(self) -> str:
        """One line for a card, such as `pytest: 3 passed in 0.05s`."""
        text = self.runner or self.command
        if self.detail:
            text = f"{text}: {self.detail}"
        return one_line(text, _LABEL_CHARACTERS)

    def replaces(self, old: "Check") -> bool:
        """Whether `old`, which is of the same kind, can be forgotten once this run is known."""
        if old.started > self.started:
            return False
        if old.started == self.started:
            # Later news of the same step: a background `make test` has no runner until its output shows pytest's.
            return old.runner in ("", self.runner)
        if self.outcome == "unknown":
            # A run whose result is hidden, as by `pytest | grep -c x`, does not erase one that was seen.
            return old.outcome == "unknown"
        if (old.runner, old.scope, old.folder) == (self.runner, self.scope, self.folder):
            return True
        return self.outcome == "passed" and self.covers(old)

    def covers(self, other: "Check") -> bool:
        """Whether it ran at least what the other did, as `pytest api/` does for `pytest api/test_tax.py`."""
        if self.runner and other.runner and self.runner != other.runner:
            return False
        if self.folder and other.folder and self.folder != other.folder:
            return False
        # Each filter leaves something out, so a run with a filter that the other lacks is the narrower one.
        if not self._filters() <= other._filters():
            return False
        paths = self._paths()
        if not paths:
            return True
        other_paths = other._paths()
        return bool(other_paths) and all(_lies_in(path, paths) for path in other_paths)

    def _filters(self) -> set[str]:
        return {word for word in self.scope if word.startswith("-")}

    def _paths(self) -> list[str]:
        return [word for word in self.scope if not word.startswith("-")]


def _lies_in(path: str, places: list[str]) -> bool:
    # `api/test_tax.py::test_rate` lies in `api/test_tax.py`, and that lies in `api`.
    return any(path == place or path.startswith((f"{place}/", f"{place}::")) for place in places)
