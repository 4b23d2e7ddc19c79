"""Following each call to its end, through background jobs and polls, and noting what it checked or changed."""

from msgspec import Struct, field
from msgspec.structs import replace

from watchfloor.model.events import Action, Event, Flag
from watchfloor.model.values import clip
from watchfloor.rules.commands.outcomes import (
    CHECKS,
    Found,
    Plan,
    hooks_were_cut,
    is_cut,
    outcomes,
    own_checks,
    plan,
    tidy,
)
from watchfloor.rules.commands.programs import MAY_CHECK
from watchfloor.rules.commands.runners import COMPILES, MAY_INCLUDE_CHECKS, UserChecks
from watchfloor.rules.commands.shell import MAX_COMMAND
from watchfloor.rules.session.rows import EvidenceRow
from watchfloor.rules.session.work import Check, Work, resolved

_MAX_RUNS = 8
_KEPT_OUTPUT = 6000
_COMMAND_LENGTH = 200


class Context(Struct, gc=False):
    position: int
    cwd: str
    checks: UserChecks
    evidence: list[EvidenceRow]


class Call(Struct, array_like=True):
    position: int
    at: float
    action: Action
    label: str
    key: str
    command: str
    paths: list[str]
    job: str
    escalated: bool

    @classmethod
    def of(cls, event: Event, position: int, clock: float) -> "Call":
        label = f"{event.label}: {event.text[:400]}" if event.text else event.label
        paths = [edit.path for edit in event.edits] if event.edits else []
        command = event.command[: MAX_COMMAND + 1]
        return cls(
            position, clock, event.action, label, event.key, command, paths, event.job, Flag.ESCALATED in event.flags
        )


class Run(Struct, array_like=True):
    """A call that is still going, or whose result a later read of its output may yet tell."""

    call: Call
    names: list[str] = []
    """The job ids and log files by which later calls refer to it."""
    output: str = ""
    exit: int | None = None
    running: bool = False
    undecided: list[Check] = []
    told: list[str] = []
    """The checks already put out as evidence."""


class Tracker(Struct, omit_defaults=True):
    work: Work = field(default_factory=Work)
    runs: list[Run] = []

    def running(self) -> int:
        return sum(run.running for run in self.runs)

    def undecided(self) -> list[Check]:
        return [check for run in self.runs for check in run.undecided]

    def returned(self, call: Call, result: Event, context: Context) -> None:
        """The call's own result has come."""
        moment, done = (call.at, call.position), result.status == "ok"
        for path in call.paths if done else ():
            self.work.edited(path, context.cwd, moment)
        if call.action == "poll":
            self._polled(call, result, context)
        elif call.action == "shell":
            self._shell(call, result, context)
        elif call.action == "delegate" and result.status != "stopped":
            self.work.delegated = moment
            if result.status == "running":
                self._keep(Run(call, [result.job], running=True), context)
        elif call.action == "other" and result.status != "stopped":
            self.work.lost_sight(moment, likely=bool(MAY_CHECK.search(call.label.partition(":")[0])))

    def abandoned(self, call: Call) -> None:
        """The turn ended without its result, so what it did is not known."""
        if call.action in ("shell", "delegate", "other") and (not call.command or plan(call.command).matters):
            self.work.lost_sight((call.at, call.position), likely=True)

    def reported(self, event: Event, context: Context) -> int | None:
        """News of a run from outside any call. Gives the position of the call that started it."""
        run = next((r for r in self.runs if event.key == r.call.key or event.job in r.names), None)
        if run is None or (event.kind == "run" and not run.running):
            return None
        if event.status != "running":
            run.running = False
            run.exit = event.exit if event.exit is not None else 0 if event.status == "ok" else None
            if event.kind == "run":
                run.output = event.text
            self._judge(run, context)
        return run.call.position

    def ran(self, call: Call, event: Event, open_calls: dict[str, Call], context: Context) -> int | None:
        """A record holds a whole command or edit that a script asked for, and is judged in the script's place.

        Gives the script's position if that was all it asked for, so that the two are shown as one row.
        """
        link = None
        for asker in (*open_calls.values(), *(run.call for run in self.runs if run.running)):
            if asker.action == "other":
                asker.action = "inert"
            if (call.command and call.command in asker.command) or (call.paths and asker.paths):
                if asker.command == call.command:
                    link = call.position = asker.position
                call.at, asker.command = asker.at, asker.command.replace(call.command, "", 1).strip()
                asker.paths = [] if call.paths else asker.paths
                break
        self.runs = [run for run in self.runs if run.call.command or run.call.action != "shell"]
        self.returned(call, event, context)
        return link

    def _shell(self, call: Call, result: Event, context: Context) -> None:
        line = self._plan(call, context)
        if not (line.matters or line.writes or line.effects or self.runs or result.status == "running"):
            return
        # A call that was refused did not run, and one that was stopped counts only if it had given its verdict.
        if result.status == "stopped" and all(f.outcome == "unknown" for f in outcomes(line, result.text, None, False)):
            return
        for step, path in line.writes:
            self.work.edited(path, context.cwd, (call.at, call.position), step)
        running = result.status == "running"
        if line.matters or running:
            names = [result.job] * running + [path for _, path in line.writes if path != "/dev/null"]
            run = Run(call, names, result.text, result.exit, running)
            if result.status == "failed" and result.exit is None:
                run.exit = 1
            self._judge(run, context, line, result.input)
        elif reader := next(
            (run for run in self.runs if any(name in call.command for name in run.names if "/" in name or "." in name)),
            None,
        ):
            reader.output += result.text
            self._judge(reader, context)
        for _, effect, path in line.effects:
            self.work.apply_effect(effect, path, context.cwd)

    def _polled(self, call: Call, result: Event, context: Context) -> None:
        run = next((run for run in self.runs if call.job in run.names), None)
        # A script need not print the id of the job that it leaves running.
        run = run or next((run for run in reversed(self.runs) if run.undecided and run.exit is None), None)
        if run is None:
            return
        run.output += "\n" + result.text
        if result.status == "running":
            run.names += [result.job] * (result.job not in run.names)
            run.running = True
        elif Flag.JOB_ENDED in result.flags:
            run.running, run.exit = False, result.exit
        self._judge(run, context)

    def _plan(self, call: Call, context: Context) -> Plan:
        return plan(call.command, own_checks(context.checks, context.cwd) if context.checks else ())

    def _judge(self, run: Run, context: Context, line: Plan | None = None, extra: object = None) -> None:
        call, line = run.call, line or self._plan(run.call, context)
        run.undecided, checked = [], outcomes(line, run.output, run.exit, not run.running)
        only_git = checked and all(found.kind not in CHECKS or found.announced for found in checked)
        cut_hooks = bool(only_git) and not line.opaque and hooks_were_cut(run.output)
        if line.opaque or cut_hooks:
            legible = any(found.kind in CHECKS for found in checked) and not is_cut(run.output)
            self.work.lost_sight((call.at, call.position), likely=(line.may_check or cut_hooks) and not legible)
        for found in checked:
            if found.kind == "commit" and isinstance(extra, dict) and extra.get("commit"):
                found.outcome, found.detail = "passed", found.detail or extra["commit"]
            self._note(run, found, line, context)
        if run.running or run.undecided:
            run.output = tidy(run.output)[-_KEPT_OUTPUT:]
            self._keep(run, context)
        else:
            self.runs = [other for other in self.runs if other is not run]

    def _note(self, run: Run, found: Found, line: Plan, context: Context) -> None:
        call, name = run.call, f"{found.step} {found.kind} {found.runner}"
        if name in run.told:
            return
        # A pass in mid-run is only the first of its summaries.
        outcome = (
            "unknown"
            if run.running and run.exit is None and found.outcome == "passed" and not _whole(found)
            else found.outcome
        )
        command, (scope, folder) = clip(call.command, _COMMAND_LENGTH), resolved(found.scope, line.folder, context.cwd)
        at = (call.at, call.position)
        check = Check(found.kind, outcome, at, command, found.runner, scope, folder, found.detail, found.step)
        stashes = [effect for step, effect, _ in line.effects if step < found.step and effect.endswith("stash")]
        # With the work stashed, a failure is the old code's: that is how a new test is shown to bite.
        set_aside = outcome == "failed" and (stashes[-1] == "stash" if stashes else self.work.stashed)
        if set_aside or found.runner in MAY_INCLUDE_CHECKS:
            self.work.lost_sight(at, likely=False)
        if outcome == "passed" and found.runner in COMPILES:
            self.work.add(replace(check, kind="build", runner=COMPILES[found.runner], scope=()))
        if not set_aside and not _repeats(check, self.work):
            self.work.add(check)
        if outcome == "unknown":
            run.undecided.append(check)
        else:
            run.told.append(name)
            context.evidence.append(evidence_row(check, context.position))

    def _keep(self, run: Run, context: Context) -> None:
        if all(other is not run for other in self.runs):
            self.runs.append(run)
        if len(self.runs) > _MAX_RUNS:
            oldest = min(range(len(self.runs)), key=lambda index: self.runs[index].running)
            context.evidence += [evidence_row(check, context.position) for check in self.runs.pop(oldest).undecided]


def _whole(found: Found) -> bool:
    return found.kind not in CHECKS or found.runner not in ("go test", "cargo test")


def _repeats(check: Check, work: Work) -> bool:
    """Committing again with nothing left to commit does not undo the commit that was made."""
    if check.kind != "commit" or not check.detail.startswith(("nothing", "no changes")):
        return False
    made = next((old for old in reversed(work.checks) if old.kind == "commit" and old.outcome == "passed"), None)
    return made is not None and made.at[1] > work.owing_until


def evidence_row(check: Check, position: int) -> EvidenceRow:
    return EvidenceRow(
        position, check.at[1], check.at[0] or None, check.kind, check.command, check.outcome, check.detail or None
    )
