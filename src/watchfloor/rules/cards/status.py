"""From what the sources know about each agent to its card: whether it has one, and what it says on what ground."""

import re
from collections.abc import Iterable
from hashlib import sha256

from msgspec import Struct

from watchfloor.model.cards import Activity, Basis, Card, Heartbeat, Need, Observation
from watchfloor.model.clock import DAY, HOUR, MINUTE, iso
from watchfloor.model.sessions import Pending, State, Summary
from watchfloor.model.values import one_line
from watchfloor.rules.session.summary import project, resting_state, title

FRESH = 5 * MINUTE
REMOTE_FRESH = 2 * MINUTE
REMOTE_GONE = 10 * MINUTE
_INSTANT = 5
"""Seconds after which an edit that has not returned is probably waiting for approval."""
_DIGITS = re.compile(r"(\d{1,18})")
_NOBODY = Summary("")


class AgentStatus(Struct):
    """An agent as things stand. It has a card's values even when it has no card."""

    card: Card
    observations: list[Observation]
    aliases: tuple[str, ...]
    ended: bool
    shown: bool
    checked: bool
    """A process was checked and is alive."""
    unconfirmed: bool
    state: State
    pending: Pending | None
    started_at: float | None


def agent_statuses(observations: Iterable[Observation], now: float) -> list[AgentStatus]:
    groups: dict[tuple[str | None, str], list[Observation]] = {}
    for observation in observations:
        machine = observation.heartbeat.machine if observation.heartbeat else None
        groups.setdefault((machine, observation.session), []).append(observation)
    found = [agent_status(group, now) for group in groups.values()]
    local = {standing.card.instance_id: standing for standing in found if not standing.card.machine}
    for standing in found:
        if standing.card.parent and not standing.card.machine:
            _follow_parent(standing, local.get(standing.card.parent))
        elif standing.card.machine and (twin := local.get(standing.card.instance_id)) and twin.shown:
            standing.shown = False
    return found


def order(card: Card) -> tuple[object, ...]:
    name = [int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(card.display_name.lower()))]
    return card.presence != "online", card.machine or "", name, card.instance_id


def agent_status(group: list[Observation], now: float) -> AgentStatus:
    declarer = next((s for s in group if s.heartbeat and s.heartbeat.declared), None)
    own = next((s for s in group if s is not declarer), group[0])
    summary, beat = own.summary or _NOBODY, own.heartbeat if own is not declarer else None
    ledger = declarer.heartbeat if declarer else None
    restarted_at = max(beat.started_at or 0 if beat else 0, (summary.last_at or 0) - 5 if own is not declarer else 0)
    aliases = ledger.aliases if ledger else ()
    if ledger and ledger.process == "gone" and restarted_at > (ledger.at or 0):
        ledger = None
    if ledger and own is declarer:
        summary = Summary("", cwd=summary.cwd, model=summary.model, context_used=summary.context_used)
    # A hook speaks for one life of the agent, and only until the records say something newer.
    hook = (
        own.hook
        if own.hook and (own.hook.at or 0) >= max(summary.active_at, beat.started_at or 0 if beat else 0)
        else None
    )
    signs = [sign for sign in (beat, hook, ledger) if sign]
    last = max([summary.last_at or 0, *(sign.at or 0 for sign in signs)])
    checked = beat is not None and beat.process == "alive"
    ended = summary.phase == "ended" or any(sign.process == "gone" for sign in signs)

    online, presence = _presence(beat if checked else None, ledger, signs, now - last, now)
    activity, need, basis = _activity(summary, beat, hook, ledger, online, now)
    declared = ledger.declared if ledger else None
    name = declared.name if declared else (beat and beat.name) or _name(summary, own.session)
    task = (declared and declared.task) or summary.task or (title(summary, summary.goal) or None)
    cwd = summary.cwd or next((sign.cwd for sign in signs if sign.cwd), None)
    asking = summary.pending.question if summary.pending and activity == "needs-input" else None
    recorded = Basis("observed", "declared in the ledger")
    card = Card(
        instance_id=own.session if len(own.session) <= 160 else sha256(own.session.encode()).hexdigest(),
        display_name=one_line(name, 160),
        machine=ledger.machine if ledger else None,
        task=task if task is None or len(task) <= 512 else task[:511] + "…",
        presence="online" if online else "unknown",
        activity=activity,
        lifecycle=(declared and declared.lifecycle) or "unknown",
        ledger_state=declared.ledger_state if declared else "live",
        updated_at=iso(last or (beat and beat.started_at) or 0) or "",
        source=own.source,
        cursor=",".join(f"{s.source}:{cursor}" for s in group if (cursor := _cursor(s)) is not None),
        agent=(ledger and ledger.agent) or summary.agent or own.source,
        project=project(Summary("", cwd=cwd, repository=summary.repository)),
        branch=summary.branch,
        cwd=cwd,
        tmux=beat.tmux if beat else None,
        model=summary.model,
        parent=summary.parent or (ledger and ledger.parent) or None,
        need=need,
        doing=one_line(asking or summary.doing or (ledger and ledger.doing) or "", 300) or None,
        doing_since=iso(summary.doing_since or last or None),
        blocked_reason=declared.reason if declared else None,
        context_used=summary.context_used,
        context_limit=summary.context_limit,
        last_check=summary.last_check,
        last_outcome=summary.last_outcome,
        debt=sum(observation.debt for observation in group),
        catching_up=any(observation.catching_up for observation in group),
        warning=ledger.warning if ledger else None,
        basis={
            "presence": presence,
            "activity": basis,
            "task": recorded if declared and declared.task else _task_basis(summary, task),
            "lifecycle": recorded if declared and declared.lifecycle else Basis("unknown", "none was declared"),
            "ledger_state": recorded if declared else Basis("inferred", "no end is known"),
        },
    )
    if activity == "idle":
        # The registry knows of background work. Without it, only agents that mark no turns wake by themselves.
        card.background = (
            beat.background if beat and beat.activity else bool(summary.background and not summary.marks_turns)
        )
        if summary.phase == "failed":
            card.need = "failed"
        elif summary.phase == "finished" and not card.background and not card.parent:
            card.need = "finished"
    shown = not ended and (checked or now - last < (DAY if activity == "needs-input" else HOUR))
    if ledger and ledger.published_at is not None:
        shown = now - ledger.published_at < REMOTE_GONE
    state = _state(card, summary, shown, held=checked or (online and bool(ledger or hook)))
    pending = summary.pending or Pending(need or "question", card.doing or "") if state == "waiting" else None
    unconfirmed = bool(ledger and ledger.unconfirmed)
    return AgentStatus(
        card, group, aliases, ended, shown, checked, unconfirmed, state, pending, beat.started_at if beat else None
    )


def _cursor(observation: Observation) -> int | None:
    if observation.heartbeat and observation.heartbeat.declared:
        return observation.heartbeat.cursor
    return observation.summary.locator if observation.summary else None


def _name(summary: Summary, session: str) -> str:
    return session if summary.recorded_state else one_line(title(summary, summary.goal), 60) or session[:8]


def _task_basis(summary: Summary, task: str | None) -> Basis:
    if summary.task:
        return Basis("observed", "its todo in progress")
    return Basis("inferred", "the session's title") if task else Basis("unknown", "none was declared")


def _presence(
    alive: Heartbeat | None, ledger: Heartbeat | None, signs: list[Heartbeat], age: float, now: float
) -> tuple[bool, Basis]:
    if alive:
        return True, Basis("inferred" if alive.inferred else "observed", alive.why)
    unchecked = next((sign.why for sign in signs if sign.process == "unchecked"), "there is no process to check")
    if ledger and ledger.published_at is not None and now - ledger.published_at > REMOTE_FRESH:
        return False, Basis("unknown", "its machine has been silent for over 2 minutes")
    if age < FRESH:
        return True, Basis("inferred", f"it gave a sign in the last 5 minutes; {unchecked}")
    return False, Basis("unknown", f"no sign for over 5 minutes; {unchecked}")


def _activity(
    summary: Summary, beat: Heartbeat | None, hook: Heartbeat | None, ledger: Heartbeat | None, online: bool, now: float
) -> tuple[Activity, Need | None, Basis]:
    checked = beat is not None and beat.process == "alive"
    if beat and beat.activity and (checked or not ledger) and (online or beat.activity != "working"):
        return beat.activity, beat.need, Basis("observed", "the agent's own status")
    if hook and hook.activity and (online or hook.activity != "working"):
        return hook.activity, hook.need, Basis("observed", hook.why)
    # A process that tells nothing of its activity cannot overrule a wait that the ledger has seen.
    if ledger and ledger.activity and (not checked or ledger.activity == "needs-input" or summary is _NOBODY):
        return ledger.activity, ledger.need, Basis("observed", "the ledger's latest events")
    silence = now - (summary.last_at or 0)
    if summary.phase == "waiting" and summary.pending:
        need: Need = "permission" if summary.pending.reason in ("permission", "signature") else "question"
        if summary.guessed:
            return (
                "needs-input",
                need,
                Basis("inferred", "an open call asks for more rights; approvals are not recorded"),
            )
        return "needs-input", need, Basis("observed", "an open question in the record")
    if summary.phase == "working":
        if summary.instant_call and silence > _INSTANT:
            return (
                "needs-input",
                "permission",
                Basis("inferred", "an edit has not returned; approvals are not recorded"),
            )
        if not online or (silence > FRESH and not summary.doing and not summary.marks_turns):
            return "unknown", None, Basis("unknown", "a turn is open, but nothing was written for over 5 minutes")
        if summary.marks_turns or summary.recorded_state:
            return "working", None, Basis("observed", "a turn is open")
        return "working", None, Basis("inferred", "a turn is open; a wait for approval would look the same")
    if summary is _NOBODY:
        return "unknown", None, Basis("unknown", "it has written no record yet")
    if summary.guessed:
        return "idle", None, Basis("inferred", "its last record is a reply, and no call is open")
    return "idle", None, Basis("observed", "no turn is open")


def _state(card: Card, summary: Summary, shown: bool, held: bool) -> State:
    if summary.recorded_state or not shown:
        return resting_state(summary)
    if card.activity == "needs-input":
        return "waiting"
    if card.presence == "online" and (
        card.activity == "working" or (card.activity == "unknown" and summary.phase == "working")
    ):
        return "running"
    return "idle" if held and summary.phase not in ("failed", "interrupted") else resting_state(summary)


def _follow_parent(child: AgentStatus, parent: AgentStatus | None) -> None:
    """A subagent runs inside its parent's process, and has a card only while it works."""
    card, summary = child.card, child.observations[0].summary or _NOBODY
    if any(s.heartbeat and s.heartbeat.declared for s in child.observations):
        return
    outlived = parent is not None and (parent.ended or (parent.started_at or 0) > (summary.last_at or 0) + 2)
    home = parent.observations[0].summary if parent else None
    abandoned = parent and parent.card.activity == "idle" and home and not home.background and not child.checked
    if summary.phase not in ("working", "waiting") or outlived or abandoned:
        child.ended, child.shown, child.state, child.pending = True, False, resting_state(summary), None
    elif parent and child.shown:
        if parent.checked and not child.checked:
            card.presence, card.basis["presence"] = "online", Basis("inferred", "its parent's process is running")
            if card.activity == "unknown":
                card.activity, card.basis["activity"] = "working", Basis("inferred", "a turn is open")
            child.state = "waiting" if card.activity == "needs-input" else "running"
        if parent.card.activity == "idle" and parent.card.need != "failed":
            parent.card.background, parent.card.need = True, None
