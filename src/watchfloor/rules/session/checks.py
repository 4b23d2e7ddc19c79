"""One run of a check: how it came out, what it read, and what it covered."""

from msgspec import Struct

from watchfloor.model.evidence import Outcome
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import one_line
from watchfloor.rules.commands.failures import Failure
from watchfloor.rules.commands.findings import DID_NOT_RUN, NOT_FOUND
from watchfloor.rules.commands.scopes import Scope
from watchfloor.rules.session.languages import is_read_by
from watchfloor.rules.session.moments import Moment, StepMoment
from watchfloor.rules.session.paths import is_outside, is_test_file

_GIT_WITH_HOOKS = lazy_pattern(r"git (?:-[Cc] \S+ )*(?P<step>commit|push)\b")
_LABEL_CHARACTERS = 120


class Check(Struct, array_like=True):
    """One test run, build, lint or type check, and how it came out. Commits and pushes are kept in this form too."""

    kind: str
    outcome: Outcome
    started: StepMoment
    """A run is dated by its start, because an edit made while it ran came too late for it."""
    command: str
    """Its own command, without the rest of its line."""
    runner: str = ""
    """Empty if only the name of a task is known, as for a `make test` that printed no summary."""
    scope: tuple[str, ...] = ()
    """What it was limited to, in the words of `rules.commands.scopes`."""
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
    host: str = ""
    """The task, script or git command that ran it, such as `npm run verify`. Empty if it was run directly."""
    shown: int = 0
    """The position of the row that holds its result, if that is a later poll and not the call that started it."""
    failure: Failure | None = None
    subject: str = ""
    """The first line of a commit's message."""
    stashed: bool = False
    """It ran while `git stash` had put the work aside."""

    @property
    def at(self) -> Moment:
        """The moment of the call that started it, which all the steps of one command line share."""
        return self.started.moment

    @property
    def row(self) -> int:
        """The position of the row to open for its result."""
        return self.shown or self.at.position

    @property
    def checked_nothing(self) -> bool:
        """The command itself was at fault, as with a mistyped option."""
        return self.detail in (DID_NOT_RUN, NOT_FOUND)

    def account(self) -> str:
        """How it came out, such as `2 failed in 0.4s: test_total, test_rate` or `main 4f2a9c1: Fix the cart`."""
        more = self.failure.why if self.failure else self.subject
        if not more or not self.detail:
            return more or self.detail
        # Words such as "FAIL", "exit 1" and "error TS2322" add nothing to the error itself.
        if self.failure and not self._detail_tells_more():
            return more
        return f"{self.detail.rstrip(':.')}: {more}"

    def _detail_tells_more(self) -> bool:
        if self.checked_nothing:
            return True
        # In "2 failed" a word follows the number, and in "exit 1" none does.
        return self.kind == "tests" and any(word.isdigit() for word in self.detail.split()[:-1])

    def label(self) -> str:
        """One line for a card, such as `pytest: 3 passed in 0.05s`."""
        text = self.runner or self.command
        if not self.runner and (git := _GIT_WITH_HOOKS.match(self.command)):
            text = f"{self.kind} in git's {git['step']} hook"
        if account := self.account():
            text = f"{text}: {account}"
        return one_line(text, _LABEL_CHARACTERS)

    def reads(self, path: str) -> bool:
        """Whether a change to this source file could alter its result."""
        if is_outside(path) != is_outside(self.folder):
            return False  # One of the two is in another checkout.
        if self.kind == "build" and is_test_file(path):
            return False
        program, _, _ = self.host.partition(" ")
        return is_read_by(path, self.kind, self.runner, program.removeprefix("./"))

    def covers(self, other: "Check") -> bool:
        """Whether it ran at least what the other did, as `pytest api/` does for `pytest api/test_tax.py`."""
        if not self.is_same_tool(other):
            return False
        if self.scope == other.scope:
            return True
        mine = Scope(self.scope)
        theirs = Scope(other.scope)
        # Without `-tags integration`, `go test` leaves those tests out. A task may pass the option on unseen.
        if not self.host and not theirs.extras <= mine.extras:
            return False
        return mine.takes_in(theirs)

    def is_same_tool(self, other: "Check") -> bool:
        """Whether, for all that is known, the two ran one program on one part of the project."""
        if self.runner and other.runner and self.runner != other.runner:
            return False
        # A run from the project's own folder may be the first try of the same thing, in the wrong place.
        if not self.folder or not other.folder:
            return True
        return f"{other.folder}/".startswith(f"{self.folder}/") or bool(self.scope and other.scope)
