"""What an item of debt asks for, so that a run in another session can be held against it."""

from msgspec import Struct

from watchfloor.rules.commands.scopes import narrows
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
        if run.stashed:
            return False
        if self.failure:
            # Within a session, a task whose runner is not seen is trusted to be a rerun. Here it must be the same one.
            is_same_tool = run.runner == self.failure.runner or (bool(run.host) and run.host == self.failure.host)
            return is_same_tool and run.covers(self.failure) and _lies_within(self.failure.folder, run.folder)
        if narrows(run.scope):
            return False
        return all(run.reads(path) and _lies_within(path, run.folder) for path in self.paths)


def _lies_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")
