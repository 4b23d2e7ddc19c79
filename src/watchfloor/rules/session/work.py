"""What a session has checked, changed and claimed so far: the ground on which claims and debt are judged.

Work is stored after every append, so all that it remembers is bounded. What it has had to forget, it notes as a doubt.
"""

from collections.abc import Callable

from msgspec import Struct, field
from msgspec.structs import replace

from watchfloor.model.events import Todo
from watchfloor.model.evidence import Verdict
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.commands.runners import FORMAT_CHECKS
from watchfloor.rules.commands.scopes import narrows
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.edits import Edits
from watchfloor.rules.session.moments import NEVER, Moment, StepMoment
from watchfloor.rules.session.said import Statement
from watchfloor.rules.session.settling import what_is_left

MAX_FAILURES = 100
MAX_OTHER_RUNS = 30
_MAX_COMMITS = 50
NAMED_EDITS = 3
"""How many files an item of debt names."""
_CLOSED_TODO = ("completed", "done", "cancelled")


class JudgedClaim(Struct, array_like=True):
    """A claim, and the verdict that the record gave when it was made."""

    said: Statement
    at: Moment
    verdict: Verdict
    reason: str
    evidence: list[int] = []
    """The position of the row that decided it, if there is one."""
    session: str = ""
    """The subagent whose timeline has that position, if it is not the session's own."""
    ground: "Work | None" = None
    """Enough of the work to judge it again. It is kept only where a subagent's records could change the verdict."""
    partial: bool = False
    """It speaks of all the tests, and the run that supports it covered only some. The reason names them."""


class Work(Struct, omit_defaults=True):
    """The runs, edits, todos and claims of one session, and the places where its record has gaps."""

    checks: list[Check] = []
    """The latest run of each distinct check, commit and push, oldest first."""
    commits: list[Check] = []
    """The latest commits that were made, since a message may name any of them."""
    edits: Edits = field(default_factory=Edits)
    last_unknown_command: Moment = NEVER
    """The last time that something ran which we do not know, and so could have made a check."""
    last_hidden_check: Moment = NEVER
    """The last time that something ran which probably made checks, with results that we cannot see."""
    last_delegation: Moment = NEVER
    """The last time that work went to a subagent, whose runs are in a record of its own."""
    last_possible_commit: Moment = NEVER
    """The last time that a command such as `git merge` or `gh pr create` may have made a commit or a push."""
    forgot_failures: bool = False
    """There were too many failures to remember, and no whole run has passed since."""
    todos: list[Todo] = []
    todos_at: Moment = NEVER
    claims: dict[str, JudgedClaim] = {}
    """The latest claim of each kind."""
    last_turn_end: int = 0
    """The position at which the last turn ended. What came later is work in progress, and not yet debt."""
    owed_edits: Edits = field(default_factory=Edits)
    """The newest of `edits` when that turn ended."""
    todos_owed_since: int = 0
    """The position of the first end of a turn after the todos were last changed, or 0 if none were open then."""
    stashed: bool = False
    """`git stash` has put the work aside, so a check that runs sees the old code."""
    taken_back: list[tuple[float, float]] = []
    """The times at which rewound turns began and were taken back, where they may have started subagents."""

    # Runs

    def add_check(self, check: Check) -> None:
        """Remember a run, and forget what it replaces."""
        kept = []
        for old in self.checks:
            left = what_is_left(old, check) if old.kind == check.kind else old
            if left is not None:
                kept.append(left)
            elif old.owed and check.outcome == "failed":
                check.owed = True
        # A background run reports its end after runs that started later.
        out_of_order = bool(kept) and kept[-1].started > check.started
        kept.append(check)
        if out_of_order:
            kept.sort(key=lambda each: each.started)
        self.checks = kept
        if check.outcome == "passed" and check.kind == "tests" and not narrows(check.scope):
            self.forgot_failures = False
        if len(kept) > MAX_OTHER_RUNS:
            self._forget_one()

    def note_commit(self, commit: Check) -> None:
        self.commits = [*self.commits[1 - _MAX_COMMITS :], commit]

    def _forget_one(self) -> None:
        failures = [check for check in self.checks if check.outcome == "failed"]
        others = [check for check in self.checks if check.outcome != "failed"]
        if len(failures) > MAX_FAILURES:
            self.checks.remove(failures[0])
            self.forgot_failures = True
        if len(others) > MAX_OTHER_RUNS:
            self.checks.remove(_least_needed(others))

    def repeat_hosted(self, host: str, folder: str, started: StepMoment, shown: int, *, passes_too: bool) -> None:
        """A task or a hook has passed as a whole. So has each check that it ran before, in sight this time or not."""
        for old in list(self.checks):
            if (old.host, old.folder) != (host, folder) or old.started >= started or old.kind not in CHECKS:
                continue
            if old.outcome == "failed" or (passes_too and old.outcome == "passed"):
                again = replace(old, outcome="passed", started=started, shown=shown, detail="", failure=None)
                self.checks = [check for check in self.checks if check is not old]
                self.add_check(replace(again, command=host, owed=False, stashed=False))

    def forget_failures(self, is_moot: Callable[[Check], bool]) -> None:
        """Drop the failed checks that no longer say anything about the code."""
        for check in list(self.checks):
            if check.outcome == "failed" and check.kind in CHECKS and is_moot(check):
                self.checks.remove(check)
                self.note_unknown_command(check.at)  # It must not look as if no such check had ever run.

    def note_formatter(self, at: StepMoment) -> None:
        """`prettier --write .` mends whatever `prettier --check .` complained of."""
        self.forget_failures(lambda check: check.runner in FORMAT_CHECKS and check.started < at)

    # The stash

    def unstash(self) -> None:
        """The work is back, and what passed without it says nothing about it."""
        self.stashed = False
        for check in self.checks:
            if check.stashed:
                self.note_unknown_command(check.at)
        self.checks = [check for check in self.checks if not check.stashed]

    def leave_stash(self) -> None:
        """The agent goes on without what it stashed, so the runs since then were of its real work after all."""
        if not self.stashed:
            return
        self.stashed = False
        for check in [check for check in self.checks if check.stashed]:
            self.add_check(replace(check, stashed=False))

    # Gaps in the record

    def note_unknown_command(self, at: Moment) -> None:
        """Something like `./deploy.sh` ran. From here on, the absence of a run does not prove that none was made."""
        self.last_unknown_command = max(self.last_unknown_command, at)

    def note_hidden_check(self, at: Moment) -> None:
        """Something like `./scripts/ci.sh` ran. It may also have overtaken an earlier failure, or covered an edit."""
        self.note_unknown_command(at)
        self.last_hidden_check = max(self.last_hidden_check, at)

    # Turns

    def note_claims(self, claims: list[JudgedClaim]) -> None:
        for claim in claims:
            self.claims[claim.said.kind] = claim

    def end_turn(self, position: int) -> None:
        """Mark what is outstanding, so that it stays debt while the next turn is at work."""
        self.leave_stash()
        self.last_turn_end = position
        if not self.open_todos():
            self.todos_owed_since = 0
        elif self.todos_owed_since < self.todos_at.position:
            self.todos_owed_since = position
        # One more than is named, so that the debt can say "and others".
        self.owed_edits = self.edits.newest(NAMED_EDITS + 1)
        for check in self.checks:
            check.owed = check.outcome == "failed"

    # Questions

    def was_taken_back(self, time: float) -> bool:
        """Whether a subagent that started at this time belongs to a turn that the user took back."""
        return any(start <= time < end for start, end in self.taken_back)

    def open_todos(self) -> list[Todo]:
        return [todo for todo in self.todos if todo.status not in _CLOSED_TODO]

    def edited_after(self, check: Check) -> list[str]:
        """The source files that were changed after the check had started, and that it reads. The newest is last."""
        return [path for path in self.edits.since(check.started) if check.reads(path)]

    def last_check(self) -> Check | None:
        """The latest test run, build, lint or type check."""
        for check in reversed(self.checks):
            if check.kind in CHECKS:
                return check
        return None

    def last_possible_check(self) -> Moment:
        """The last time that a script or a subagent may well have run a check out of sight."""
        return max(self.last_hidden_check, self.last_delegation)


def _least_needed(checks: list[Check]) -> Check:
    """The oldest run that is neither its runner's latest nor a whole one, since those decide claims."""
    latest = {(check.kind, check.runner): check for check in checks}
    spare = [check for check in checks if check is not latest[check.kind, check.runner]]
    narrow = [check for check in spare if narrows(check.scope)]
    return (narrow or spare or checks)[0]
