"""Noting what a call changed: the files of an edit, and the files and the stash that a command line touched."""

from watchfloor.rules.commands.effects import Effect, StepEffect
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.commands.scopes import Scope
from watchfloor.rules.produced.edits import FileEdit, How
from watchfloor.rules.session.calls import Call
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.edits import Change
from watchfloor.rules.session.moments import StepMoment
from watchfloor.rules.session.paths import is_source, is_temporary, is_test_file, path_from, project_path
from watchfloor.rules.session.production import add_edit
from watchfloor.rules.session.runs import Context, folder_of_step
from watchfloor.rules.session.work import Work

_NOTHING_TO_STASH = "No local changes to save"
_KEPT_AS: dict[Effect, How] = {"write": "written", "change": "changed", "remove": "deleted", "restore": "restored"}


def note_edits(call: Call, work: Work, context: Context) -> None:
    """Note the edits of a call that has succeeded."""
    at = StepMoment(call.moment())
    for change in call.changes:
        _note_change(project_path(change.path, context.cwd), change, at, work, context)
    for edit in call.files:
        add_edit(edit, call, context)


def note_effects(call: Call, line: Plan, failed_steps: set[int], output: str, work: Work, context: Context) -> None:
    """Note what the steps of a command line did, other than to check. The line's checks must be in `work` already."""
    # A redirection fills its file before the step does anything else, such as the removal in `mv a.py b.py`.
    writes = [StepEffect(write.step, "write", write.path) for write in line.writes]
    for each in sorted([*writes, *line.effects], key=lambda effect: effect.step):
        # A script that fails has been tried all the same.
        if each.step in failed_steps and each.effect != "try":
            continue
        at = StepMoment(call.moment(), each.step)
        if each.path:
            path = path_from(folder_of_step(call, line, each.step, context.cwd), each.path, context.cwd)
            _note_effect_on_file(each, path, at, work, context)
            # Most of what commands write are logs, as in `pytest > /tmp/test.log`. A tool's file there may be removed.
            if each.effect == "remove" or (each.effect in _KEPT_AS and not is_temporary(path)):
                add_edit(FileEdit(path, _KEPT_AS[each.effect]), call, context, each.step)
        elif each.effect == "format":
            work.note_formatter(at)
            add_edit(FileEdit("", "formatted"), call, context, each.step)
        elif each.effect == "may_commit":
            work.last_possible_commit = at.moment
        elif each.effect == "unstash":
            work.unstash()
        elif each.effect == "stash" and _NOTHING_TO_STASH not in output:
            work.stashed = True


def _note_effect_on_file(each: StepEffect, path: str, at: StepMoment, work: Work, context: Context) -> None:
    match each.effect:
        case "write":
            _note_change(path, Change(path, "written"), at, work, context)
        case "change":
            _note_change(path, Change(path, "changed"), at, work, context)
        case "remove":
            _note_change(path, Change(path, "removed"), at, work, context)
        case "restore":
            _take_back(work.edits.restore(path), at, work)
        case "try":
            work.edits.note_tried(path)


def _note_change(path: str, change: Change, at: StepMoment, work: Work, context: Context) -> None:
    if change.how == "removed":
        for probe, written in work.edits.remove(path, at, context.branch).items():
            _forget_failures_of_probe(probe, written, work)
    elif change.how != "cosmetic" and is_source(path):
        # An agent that edits after `git stash` has started afresh, so the next failure is its own.
        work.leave_stash()
        _take_back(work.edits.note(path, change, at, context.branch), at, work)


def _take_back(made: StepMoment | None, undone: StepMoment, work: Work) -> None:
    """What failed between a change and its undoing was other code than there is now."""
    if made is not None:
        work.forget_failures(lambda check: made < check.started < undone)


def _forget_failures_of_probe(probe: str, written: StepMoment, work: Work) -> None:
    """A throwaway test is often written to fail, so that it shows a bug or prints a value."""

    def is_of_probe(check: Check) -> bool:
        if check.started < written:
            return False
        scope = Scope(check.scope)
        if scope.names and is_test_file(probe):
            return True
        places = [*scope.places, *(check.failure.places if check.failure else ())]
        return any(probe.endswith(place) or place.endswith(probe) for place in places)

    work.forget_failures(is_of_probe)
