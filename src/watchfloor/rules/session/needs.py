"""What an item of debt asks for, so that a run in another session can be held against it."""

from msgspec import Struct

from watchfloor.rules.session.checks import Check


class Need(Struct, frozen=True, array_like=True):
    """The pass that would settle an item of debt."""

    branch: str
    """The branch that the session was on. Empty if its record does not say."""
    kinds: tuple[str, ...]
    """The kinds of check that can settle it."""
    failure: Check | None = None
    """For a failing check, the run that failed."""
    paths: tuple[str, ...] = ()
    """For unchecked edits, the files."""

    def is_met_by(self, run: Check) -> bool:
        """Whether this run is wide enough. The caller sees to it that it came later, in the same project and branch."""
        if run.outcome != "passed" or run.kind not in self.kinds:
            return False
        if self.failure:
            return run.covers(self.failure)
        return not run.scope
