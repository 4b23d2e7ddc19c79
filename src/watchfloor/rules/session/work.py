"""What a session has checked, changed and claimed so far: the ground on which claims and debt are judged.

Work is stored after every append, so all that it remembers is bounded.
"""

from msgspec import Struct

from watchfloor.model.events import Todo
from watchfloor.model.evidence import Verdict
from watchfloor.rules.commands.effects import Effect
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.commands.runners import FORMAT_CHECKS
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import NEVER, Moment, StepMoment
from watchfloor.rules.session.paths import is_source, project_path
from watchfloor.rules.session.said import Statement

_MAX_CHECKS = 30
_MAX_EDITS = 20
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
    """The position of the call that decided it, if there is one."""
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
    edits: dict[str, StepMoment] = {}
    """The source files changed last, each with its latest change, in the order that those were noted."""
    last_unknown_command: Moment = NEVER
    """The last time that something ran which we do not know, and so could have made a check."""
    last_hidden_check: Moment = NEVER
    """The last time that something ran which probably made checks, with results that we cannot see."""
    last_delegation: Moment = NEVER
    """The last time that work went to a subagent, whose runs are in a record of its own."""
    todos: list[Todo] = []
    todos_at: Moment = NEVER
    claims: dict[str, JudgedClaim] = {}
    """The latest claim of each kind."""
    last_turn_end: int = 0
    """The position at which the last turn ended. What came later is work in progress, and not yet debt."""
    owed_edits: dict[str, StepMoment] = {}
    """The newest of `edits` when that turn ended."""
    owed_todos: bool = False
    """That turn ended with todos open."""
    stashed: bool = False
    """`git stash` has put the work aside, so a check that runs sees the old code."""
    may_have_committed: bool = False
    """A command such as `git merge` or `gh pr create` may have made a commit or a push."""

    def add_check(self, check: Check) -> None:
        """Remember a run, and forget those that it replaces."""
        kept = []
        for old in self.checks:
            if old.kind != check.kind or not check.replaces(old):
                kept.append(old)
            elif old.owed and check.outcome == "failed":
                check.owed = True
        # A background run reports its end after runs that started later.
        out_of_order = bool(kept) and kept[-1].started > check.started
        kept.append(check)
        if out_of_order:
            kept.sort(key=lambda each: each.started)
        if len(kept) > _MAX_CHECKS:
            del kept[_least_needed(kept)]
        self.checks = kept

    def note_edit(self, path: str, cwd: str, at: StepMoment) -> None:
        """Remember a change to a file, if the file is source."""
        if not is_source(path, cwd):
            return
        # An agent that edits after `git stash` has started afresh, so the next failure is its own.
        self.stashed = False
        name = project_path(path, cwd)
        self.edits.pop(name, None)  # This moves a file that was edited before to the end.
        self.edits[name] = at
        if len(self.edits) > _MAX_EDITS:
            oldest = next(iter(self.edits))
            del self.edits[oldest]

    def note_unknown_command(self, at: Moment) -> None:
        """Something like `./deploy.sh` ran. From here on, the absence of a run does not prove that none was made."""
        self.last_unknown_command = max(self.last_unknown_command, at)

    def note_hidden_check(self, at: Moment) -> None:
        """Something like `./scripts/ci.sh` ran. It may also have overtaken an earlier failure, or covered an edit."""
        self.note_unknown_command(at)
        self.last_hidden_check = max(self.last_hidden_check, at)

    def note_claims(self, claims: list[JudgedClaim]) -> None:
        for claim in claims:
            self.claims[claim.said.kind] = claim

    def apply_effect(self, effect: Effect, path: str, cwd: str) -> None:
        """Take account of a step that is neither a check nor an edit. Only `remove` has a path."""
        if effect == "format":
            # `prettier --write .` mends whatever `prettier --check .` complained of.
            self.checks = [check for check in self.checks if not _is_failed_format_check(check)]
        elif effect == "remove":
            # A script that is written, tried and then deleted with `rm try.py` leaves nothing to check.
            self.edits.pop(project_path(path, cwd), None)
        elif effect == "may_commit":
            self.may_have_committed = True
        else:
            self.stashed = effect == "stash"

    def end_turn(self, position: int) -> None:
        """Mark what is outstanding, so that it stays debt while the next turn is at work."""
        self.last_turn_end = position
        self.owed_todos = bool(self.open_todos())
        # One more than is named, so that the debt can say "and others".
        self.owed_edits = self.newest_edits(NAMED_EDITS + 1)
        self.stashed = False
        for check in self.checks:
            check.owed = check.outcome == "failed"

    def open_todos(self) -> list[str]:
        return [todo.text for todo in self.todos if todo.status not in _CLOSED_TODO]

    def newest_edits(self, count: int) -> dict[str, StepMoment]:
        return dict(list(self.edits.items())[-count:])

    def edited_after(self, check: Check) -> list[str]:
        """The source files that were changed after the check had started, the newest last."""
        return [path for path, edited in self.edits.items() if edited > check.started]

    def last_check(self) -> Check | None:
        """The latest test run, build, lint or type check."""
        for check in reversed(self.checks):
            if check.kind in CHECKS:
                return check
        return None

    def last_possible_check(self) -> Moment:
        """The last time that a script or a subagent may well have run a check out of sight."""
        return max(self.last_hidden_check, self.last_delegation)


def _is_failed_format_check(check: Check) -> bool:
    return check.outcome == "failed" and check.runner in FORMAT_CHECKS


def _least_needed(checks: list[Check]) -> int:
    """The index of the run to forget. The latest of each kind decides claims and a failure is debt, so those stay."""
    latest_of_kind = {check.kind: index for index, check in enumerate(checks)}
    spare = [index for index, check in enumerate(checks) if index != latest_of_kind[check.kind]]
    for index in spare:
        if checks[index].outcome != "failed":
            return index
    return spare[0]
