"""What an agent is doing, and what it needs from the user.

The first of these that has an answer decides: the agent's own status, its hook, a coordination ledger, its records.
"""

from msgspec import Struct

from watchfloor.model.cards import Activity, Attention, Basis, Need
from watchfloor.model.sessions import Pending, Summary
from watchfloor.rules.cards.presence import FRESH, has_crashed
from watchfloor.rules.cards.signs import Signs

_EDIT_SECONDS = 5
"""After this long, an edit that has not returned is probably waiting for approval."""


class JudgedActivity(Struct):
    activity: Activity
    basis: Basis
    need: Need | None = None
    background: bool = False
    """The turn is over, but a task of its own will wake it."""
    retrying: bool = False
    halted: Attention | None = None
    """`crashed` or `suspended`, if its process has stopped with work left to do."""
    need_since: float | None = None
    """When the need arose, if a heartbeat tells."""


def judge_activity(signs: Signs, *, online: bool, now: float) -> JudgedActivity:
    """The agent's activity. `online` is its presence: without that, a turn that is open may have died unseen."""
    if has_crashed(signs):
        return JudgedActivity("idle", _crash_basis(signs), halted="crashed")
    judged = _while_running(signs, online, now)
    # Ctrl+Z at the prompt holds nothing up.
    is_at_rest = judged.activity == "idle" and not judged.background
    if signs.process_suspended and not is_at_rest:
        return JudgedActivity("idle", Basis("observed", "its process is stopped, as by Ctrl+Z"), halted="suspended")
    return judged


def _crash_basis(signs: Signs) -> Basis:
    if signs.heartbeat and signs.heartbeat.crashed:
        return signs.heartbeat.activity_basis or Basis("observed", "its process died in mid-turn")
    return Basis("inferred", "its process ended in mid-turn; closing it may look the same")


def _while_running(signs: Signs, online: bool, now: float) -> JudgedActivity:
    """What it does, as long as its process runs."""
    judged = (
        _by_own_status(signs, online) or _by_hook(signs, online) or _by_ledger(signs) or _by_records(signs, online, now)
    )
    if judged.activity == "working":
        judged.retrying = signs.summary.retrying or any(heartbeat.retrying for heartbeat in signs.heartbeats)
    if judged.activity == "idle" and _may_ask_about_plan(signs):
        why = "its turn ended on a proposed plan; closing that dialog is not recorded"
        return JudgedActivity("needs-input", Basis("inferred", why), "question")
    if judged.activity == "idle":
        judged.background = _wakes_by_itself(signs)
        judged.need = _need_after_turn(signs, judged)
    if judged.background:
        judged.basis = Basis("inferred", "its turn is over, and a task that it has started since the last prompt runs")
    return judged


def _may_ask_about_plan(signs: Signs) -> bool:
    """Codex ends its turn on a proposed plan, and then asks whether to carry it out. It does not after a resume."""
    summary = signs.summary
    if summary.phase != "finished" or summary.pending is None:
        return False
    return (signs.process_started_at or 0) <= summary.active_at


def _is_believable(activity: Activity, online: bool) -> bool:
    # Nothing is written on SIGKILL. Claude Code's registry entry stays `busy` and no hook fires, so "working" holds
    # only while the agent is there. A wait or a rest is silent by nature, and stays true.
    return online or activity != "working"


def _by_own_status(signs: Signs, online: bool) -> JudgedActivity | None:
    """What the agent publishes itself, as Claude Code does with `status` in `sessions/<pid>.json`."""
    heartbeat = signs.heartbeat
    if heartbeat is None or heartbeat.activity is None:
        return None
    # An entry whose process cannot be checked, as in a container, may be left over. The ledger knows better.
    if signs.ledger and not signs.process_alive:
        return None
    if not _is_believable(heartbeat.activity, online):
        return None
    if heartbeat.activity_basis and _has_told_since(signs, online, heartbeat.at or 0):
        return None
    basis = heartbeat.activity_basis or Basis("observed", "the agent's own status")
    return JudgedActivity(heartbeat.activity, basis, heartbeat.need, need_since=heartbeat.need_since)


def _has_told_since(signs: Signs, online: bool, at: float) -> bool:
    """Whether its hook or a ledger has something newer than what a source worked out from a sign at this time.

    Codex reports a request for approval, but not the answer. Only a command that started later shows that.
    """
    if signs.hook and _by_hook(signs, online) and (signs.hook.at or 0) >= at:
        return True
    ledger = signs.ledger
    return ledger is not None and ledger.activity == "needs-input" and (ledger.at or 0) >= at


def _by_hook(signs: Signs, online: bool) -> JudgedActivity | None:
    """What the hook last heard. For Codex, its `PermissionRequest` is the only sure sign of an approval prompt."""
    hook = signs.hook
    if hook is None or hook.activity is None:
        return None
    if not _is_believable(hook.activity, online):
        return None
    return JudgedActivity(hook.activity, Basis("observed", hook.why), hook.need)


def _by_ledger(signs: Signs) -> JudgedActivity | None:
    ledger = signs.ledger
    if ledger is None or ledger.activity is None:
        return None
    # A running agent's own records come before the ledger, unless the ledger has seen a wait. Codex's rollout shows
    # an approval prompt as an open call, the same as work, while Harnery records `wait.started`.
    records_know_better = signs.process_alive and signs.has_record and ledger.activity != "needs-input"
    if records_know_better:
        return None
    basis = Basis("observed", "the ledger's latest events")
    return JudgedActivity(ledger.activity, basis, ledger.need, need_since=ledger.need_since)


def _by_records(signs: Signs, online: bool, now: float) -> JudgedActivity:
    summary = signs.summary
    if not signs.has_record:
        return JudgedActivity("unknown", Basis("unknown", "it has written no record yet"))
    if summary.phase == "waiting" and summary.pending:
        return _recorded_wait(summary.pending, guessed=summary.guessed)
    if summary.phase == "working":
        return _open_turn(signs, online, silence=now - (summary.last_at or 0))
    # Gemini CLI writes nothing to say that a turn is over.
    if summary.guessed:
        return JudgedActivity("idle", Basis("inferred", "its last record is a reply, and no call is open"))
    return JudgedActivity("idle", Basis("observed", "no turn is open"))


def _recorded_wait(pending: Pending, *, guessed: bool) -> JudgedActivity:
    need: Need = "permission" if pending.reason in ("permission", "signature") else "question"
    # Codex calls `exec_command` with `sandbox_permissions="require_escalated"`. That looks the same before and after
    # the user approves it.
    if guessed:
        why = "an open call asks for more rights; approvals are not recorded"
        return JudgedActivity("needs-input", Basis("inferred", why), need)
    return JudgedActivity("needs-input", Basis("observed", "an open question in the record"), need)


def _open_turn(signs: Signs, online: bool, silence: float) -> JudgedActivity:
    """`silence` is the seconds since the last record."""
    summary = signs.summary
    # OpenCode shows a permission prompt as a tool that is `running`. A command may take that long, but no edit does.
    if summary.instant_call and silence > _EDIT_SECONDS:
        why = "an edit has not returned; approvals are not recorded"
        return JudgedActivity("needs-input", Basis("inferred", why), "permission")

    # A running process is no proof of work. An open `make test` explains a long silence, and Codex would have written
    # `task_complete` at the end of its turn. With neither, the turn may have ended without a record.
    silence_unexplained = silence > FRESH and not summary.doing and not summary.marks_turns
    if not online or silence_unexplained:
        why = "a turn is open, but nothing was written for over 5 minutes"
        return JudgedActivity("unknown", Basis("unknown", why))

    # A pi that is killed leaves a turn that looks just like this.
    if summary.shows_waits and not signs.process_alive:
        return JudgedActivity("working", Basis("inferred", "a turn is open, but no process was found"))
    if summary.marks_turns or summary.recorded_state or summary.shows_waits:
        return JudgedActivity("working", Basis("observed", "a turn is open"))
    return JudgedActivity("working", Basis("inferred", "a turn is open; a wait for approval would look the same"))


def _wakes_by_itself(signs: Signs) -> bool:
    """Whether an idle agent will go on without the user."""
    summary = signs.summary
    if summary.ends_on_question:
        return False
    # Claude Code's status is `shell` while any background command is alive, a dev server too. The records say which.
    if signs.heartbeat and signs.heartbeat.activity:
        return signs.heartbeat.background and _awaits_its_task(summary)
    # Claude Code starts a new turn when its background task reports back. An agent that marks its turns, as Codex
    # does, is taken to wait for the user even if it has left a command running.
    return summary.awaited_jobs > 0 and not summary.marks_turns


def _awaits_its_task(summary: Summary) -> bool:
    if summary.background:
        return summary.awaited_jobs > 0
    # Its records do not name the task, as when a subagent started it. Only in the first turn is it sure to be new.
    return not summary.has_later_prompt


def _need_after_turn(signs: Signs, judged: JudgedActivity) -> Need | None:
    """`judged.need` is how the turn ended by a coordination ledger, if that has decided the activity."""
    phase = signs.summary.phase
    if "failed" in (phase, judged.need):
        return "failed"
    # A subagent reports to its parent, and an agent that wakes by itself has not finished yet.
    if "finished" in (phase, judged.need) and not judged.background and not signs.is_subagent:
        return "finished"
    return None


def waiting_since(signs: Signs, judged: JudgedActivity) -> float | None:
    """When the agent came to need the user. Marks and notifications know a wait by this, so it must hold still."""
    summary = signs.summary
    if judged.halted:
        return summary.active_at or signs.last_at
    if judged.need_since:
        return judged.need_since
    if summary.in_mid_turn:
        return summary.asked_since or summary.doing_since
    return summary.turn_ended_at
