"""Following each call to its end, through background jobs and polls, and noting what it checked or changed."""

import re
from collections.abc import Iterable

from msgspec import Struct, field

from watchfloor.model.events import Event, Flag
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.output import tidy
from watchfloor.rules.commands.plans import Plan, plan
from watchfloor.rules.commands.programs import MAY_CHECK
from watchfloor.rules.commands.progress import failed_steps
from watchfloor.rules.produced.edits import file_edits
from watchfloor.rules.produced.pull_requests import opened_by_tool
from watchfloor.rules.session.calls import Call, Run
from watchfloor.rules.session.changes import note_edits, note_effects
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import Moment
from watchfloor.rules.session.production import Production, may_produce
from watchfloor.rules.session.runs import Context, note_checks
from watchfloor.rules.session.work import Work

_MAX_RUNS = 8
_KEPT_OUTPUT_CHARACTERS = 6000
_ANY_SCRIPT = "./script"
"""A command that may run anything, so that its checks are known by their output alone."""
_USER_RAN = lazy_pattern(r"\b[1-9]\d{0,8} passed\b|\b[Ii](?: have|'ve| just)? (?:re-?)?r[au]n\b.{0,60}\b(?:pass|green)")
_USER_RAN_CHARACTERS = 500
_IN_PASTED_OUTPUT = (" pass", " fail", "FAIL", "PASS", "\nok ", "\nOK", " issues", "SUCCESS", " error")
# A tool that reads files puts "    12→" before a line.
_LINE_NUMBER = lazy_pattern(r"^ {0,6}\d{1,7}[→\t]", re.MULTILINE)


class Tracker(Struct, omit_defaults=True):
    """A session's work, and the runs that may still add to it. The fold tells it how each call ends."""

    work: Work = field(default_factory=Work)
    runs: list[Run] = []
    """Oldest first."""
    production: Production = field(default_factory=Production)

    def count_running(self) -> int:
        return sum(run.running for run in self.runs)

    def undecided_checks(self) -> list[Check]:
        return [check for run in self.runs for check in run.undecided]

    def follows(self, event: Event) -> bool:
        """Whether the event is about a run that is still followed."""
        return self._run_reported_by(event) is not None

    def call_returned(self, call: Call, result: Event, context: Context) -> None:
        """The call's own result has come."""
        if call.changes and result.status == "ok":
            if result.kind == "result" and result.edits:
                call.files = file_edits(result.edits)
            note_edits(call, self.work, context)
        if call.action == "poll":
            self._poll_returned(call, result, context)
            self._poll_may_have_produced(call, result, context)
        elif call.action == "shell":
            self._shell_returned(call, result, context)
            if self.production.latest:
                self.production.look_for_hashes(call.command, result.text, context)
        elif call.action == "delegate" and result.status != "stopped":
            self._delegation_returned(call, result, context)
        elif call.action == "other" and result.status != "stopped":
            self._unknown_tool_returned(call, result, context)

    def call_attempted(self, call: Call, context: Context) -> None:
        """The record shows the call and never its result. Its edits probably took place, and its checks are unknown."""
        if call.changes:
            note_edits(call, self.work, context)
        if call.action == "shell":
            self._shell_attempted(call, context)
        elif call.action == "delegate":
            self.work.last_delegation = call.moment()
        elif call.action == "other":
            self._note_unknown_tool(call)

    def _shell_attempted(self, call: Call, context: Context) -> None:
        line = context.plan(call.command)
        if line.matters:
            # It is read as a run that has not ended. Otherwise the silence of `tsc` would count as its pass.
            run = Run(call, running=True)
            note_checks(run, line, self.work, context)
            for check in run.undecided:
                context.add_evidence(check)
        note_effects(call, line, set(), "", self.work, context)

    def call_abandoned(self, call: Call) -> None:
        """The turn ended without the call's result, so what it did is not known."""
        if call.action not in ("shell", "delegate", "other"):
            return
        # An interrupted `cat notes.md` cannot have checked anything.
        if call.command and not plan(call.command).matters:
            return
        self.work.note_hidden_check(call.moment())

    def user_said(self, text: str, at: Moment) -> None:
        """People run the tests themselves and tell of it or paste the output, which the agent then speaks of."""
        if _USER_RAN.search(text, 0, _USER_RAN_CHARACTERS):
            self.work.note_hidden_check(at)
        # Most prompts of several lines are prose, in which no runner has left a sign.
        if "\n" not in text or not any(word in text for word in _IN_PASTED_OUTPUT):
            return
        if any(found.kind in CHECKS for found in outcomes(plan(_ANY_SCRIPT), text, exit=None, ended=True)):
            self.work.note_hidden_check(at)

    def job_reported(self, event: Event, context: Context) -> int | None:
        """Take news of a run that comes outside any call, as Claude Code's `<task-notification>` does.

        Returns the position of the call that started the run, or None if the event is not about a run that is followed.
        """
        run = self._run_reported_by(event)
        if run is None:
            return None
        if event.kind == "run" and not run.running:
            return None
        if event.status != "running":
            run.running = False
            run.exit = event.exit
            if event.exit is None and event.status == "ok":
                run.exit = 0
            # A `run` event holds all the output. A notification only says that the job has ended.
            if event.kind == "run":
                run.output = event.text
            run.unread = event.kind != "run" and run.call.action == "shell"
            self._read_again(run, context)
        return run.call.position

    def whole_run_recorded(self, call: Call, event: Event, open_calls: Iterable[Call], context: Context) -> int | None:
        """Take a record that holds a whole command or edit with its result.

        In Codex's code mode a call is a script, and each command or patch that it runs gets such a record. That is
        judged in the script's place. If it was all that the script asked for, the script's position is returned, so
        that the two are shown as one row.
        """
        running_calls = [run.call for run in self.runs if run.running]
        link = None
        for script in (*open_calls, *running_calls):
            # What this script does is evidently recorded, so it hides nothing even if we could not read it.
            if script.action == "other":
                script.action = "inert"
            if _asked_for(script, call):
                link = _take_from_script(script, call)
                break
        # A script whose commands have all been taken from it has nothing left to tell.
        self.runs = [run for run in self.runs if run.call.command or run.call.action != "shell"]
        self.call_returned(call, event, context)
        return link

    def _delegation_returned(self, call: Call, result: Event, context: Context) -> None:
        self.work.last_delegation = call.moment()
        if result.status == "running":
            self._follow(Run(call, names=[result.job], running=True), context)

    def _unknown_tool_returned(self, call: Call, result: Event, context: Context) -> None:
        if result.status == "ok":
            for url in opened_by_tool(call.tool(), result.text):
                self.production.add_pull_request(url, call.position, call.time or None, context)
        self._note_unknown_tool(call)

    def _note_unknown_tool(self, call: Call) -> None:
        # Only its name can tell: `mcp__ci__run_tests` probably ran a check, and `mcp__wiki__search` only might have.
        if MAY_CHECK.search(call.tool()):
            self.work.note_hidden_check(call.moment())
        else:
            self.work.note_unknown_command(call.moment())

    def _shell_returned(self, call: Call, result: Event, context: Context) -> None:
        line = context.plan(call.command)
        must_be_judged = line.matters or result.status == "running"
        # Most commands only look at something, as `cat` and `rg` do, and leave here at once.
        if not (must_be_judged or line.writes or line.effects or self.runs):
            return
        # A call that was refused did not run. One that was interrupted counts only if it had given its verdict.
        if result.status == "stopped" and not _has_verdict(line, result.text):
            return
        run = _start_run(call, result, line)
        found = None
        if must_be_judged:
            found = note_checks(run, line, self.work, context, _recorded_commit(result))
        self.production.command_printed(run, line, found or [], context, _recorded_commit(result))
        # `tail test.log; git commit` reads a log too, but a line that checks may have filled the log anew.
        if not any(each.kind in CHECKS and not each.announced for each in found or ()):
            self._log_was_read(call, result, context)
        if line.writes or line.effects:
            failed = failed_steps(line, run.output, run.exit, found)
            note_effects(call, line, failed, run.output, self.work, context)
        if must_be_judged:
            self._follow_or_forget(run, context)

    def _log_was_read(self, call: Call, result: Event, context: Context) -> None:
        """After `pytest > test.log`, what `tail test.log` prints is pytest's output."""
        for run in reversed(self.runs):  # The log may have been filled again.
            if run.is_read_by(call.command):
                _add_output(run, call, result.text)
                self._read_again(run, context)
                return

    def _poll_returned(self, call: Call, result: Event, context: Context) -> None:
        run = self._run_polled_by(call)
        if run is None:
            return
        # `sleep 600; cat b1.output` may become a job itself, whose end says nothing of the run that it waits for.
        if call.command and result.status == "running":
            return
        _add_output(run, call, result.text)
        if result.status == "running":
            run.running = True
            if result.job not in run.names:
                run.names.append(result.job)
        elif Flag.JOB_ENDED in result.flags:
            run.running = False
            run.exit = result.exit
        self._read_again(run, context)

    def _poll_may_have_produced(self, call: Call, result: Event, context: Context) -> None:
        """A line such as `tail b1.output && git commit` is taken for a poll, but does more."""
        if not may_produce(call.command):
            return
        line = context.plan(call.command)
        run = _start_run(call, result, line)
        found = outcomes(line, run.output, run.exit, ended=not run.running)
        self.production.command_printed(run, line, found, context, _recorded_commit(result))

    def _run_reported_by(self, event: Event) -> Run | None:
        for run in self.runs:
            if event.key == run.call.key or event.job in run.names:
                return run
        return None

    def _run_polled_by(self, call: Call) -> Run | None:
        for run in reversed(self.runs):
            if call.job in run.names or run.is_read_by(call.job):
                return run
        if not call.job.removeprefix("cell ").isdigit():
            return None
        # A Codex script need not print the id of the job that it leaves running. When `write_stdin` then names an id
        # that we never saw, the newest run without an end is the best guess.
        for run in reversed(self.runs):
            if run.undecided and run.exit is None:
                return run
        return None

    def _read_again(self, run: Run, context: Context) -> None:
        line = context.plan(run.call.command)
        found = note_checks(run, line, self.work, context)
        self.production.command_printed(run, line, found, context, recorded_sha="")
        self._follow_or_forget(run, context)

    def _follow_or_forget(self, run: Run, context: Context) -> None:
        if run.running or run.undecided:
            run.output = tidy(run.output)[-_KEPT_OUTPUT_CHARACTERS:]  # Summaries stand at the end.
            self._follow(run, context)
        else:
            self.runs = [other for other in self.runs if other is not run]

    def _follow(self, run: Run, context: Context) -> None:
        """Keep the run for later news. If that makes too many, one is given up and its checks stay unknown."""
        if all(other is not run for other in self.runs):
            self.runs.append(run)
        if len(self.runs) <= _MAX_RUNS:
            return
        ended = [index for index, other in enumerate(self.runs) if not other.running]
        given_up = self.runs.pop(ended[0] if ended else 0)
        for check in given_up.undecided:
            context.add_evidence(check)


def _start_run(call: Call, result: Event, line: Plan) -> Run:
    running = result.status == "running"
    names = [result.job] if running else []
    for write in line.writes:
        if write.path != "/dev/null":
            names.append(write.path)
    exit_status = result.exit
    if exit_status is None and result.status == "failed":
        exit_status = 1
    return Run(call, names, output=result.text, exit=exit_status, running=running)


def _add_output(run: Run, poll: Call, text: str) -> None:
    if not text.strip():
        return
    if _LINE_NUMBER.match(text):
        text = _LINE_NUMBER.sub("", text)
    run.output += "\n" + text
    run.shown = poll.position
    run.unread = False


def _has_verdict(line: Plan, output: str) -> bool:
    return any(found.outcome != "unknown" for found in outcomes(line, output, exit=None, ended=False))


def _recorded_commit(result: Event) -> str:
    """The hash of the commit that the reader says the command made, if any."""
    if isinstance(result.input, dict):  # A plug-in may use either.
        return result.commit or result.input.get("commit") or ""
    return result.commit


def _asked_for(script: Call, recorded: Call) -> bool:
    if recorded.command and recorded.command in script.command:
        return True
    return bool(recorded.changes and script.changes)


def _take_from_script(script: Call, recorded: Call) -> int | None:
    """Strike the recorded work from the script, so that it counts once. Returns its position if that was all."""
    link = None
    if script.command == recorded.command:
        link = script.position
        recorded.position = script.position
    # The record is written when the command ends, but a run is dated by its start.
    recorded.time = script.time
    script.command = script.command.replace(recorded.command, "", 1).strip()
    recorded.cwd = recorded.cwd or script.cwd
    if recorded.changes:
        script.changes = []
        script.files = []
    return link
