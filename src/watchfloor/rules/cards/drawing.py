"""Filling in a card: its name, its task and its other plain values, each from the sign that knows best."""

from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import asdict

from watchfloor.model.cards import MAX_NAME_LENGTH, MAX_TASK_LENGTH, Basis, Card, Need, Observation, Results
from watchfloor.model.clock import iso
from watchfloor.model.sessions import Summary
from watchfloor.model.values import clip, one_line
from watchfloor.rules.cards.activity import JudgedActivity
from watchfloor.rules.cards.cursors import write_cursors
from watchfloor.rules.cards.presence import JudgedPresence
from watchfloor.rules.cards.signs import Signs
from watchfloor.rules.session.projects import project
from watchfloor.rules.session.titles import title
from watchfloor.rules.text.prose import plain_line

_TITLE_AS_NAME_LENGTH = 60
_ID_AS_NAME_LENGTH = 8
_DOING_LENGTH = 300
_REQUEST_LENGTH = 2000
_DECLARED = Basis("observed", "declared in the ledger")
_NOT_DECLARED = Basis("unknown", "none was declared")


class _Grounded(NamedTuple):
    """One of a card's values, and the ground for it."""

    value: str | None
    basis: Basis


def draw_card(observations: list[Observation], signs: Signs, presence: JudgedPresence, judged: JudgedActivity) -> Card:
    """The card of the agent that these observations are of. Its tone and urgency are set later, for the scene."""
    summary = signs.summary
    task = _task(signs)
    lifecycle = _lifecycle(signs)
    ledger_state = _ledger_state(signs)
    folder = _folder(signs)
    last_at = signs.last_at
    card = Card(
        instance_id=_instance_id(signs.session),
        display_name=one_line(_name(signs), MAX_NAME_LENGTH),
        task=_shorten_task(task.value),
        presence="online" if presence.online else "unknown",
        activity=judged.activity,
        lifecycle=lifecycle.value or "unknown",
        ledger_state=ledger_state.value,
        updated_at=iso(last_at or signs.process_started_at or 0) or "",
        source=signs.source,
        cursor=write_cursors(observations),
        agent=_agent(signs),
        project=_project(observations, folder, summary),
        branch=summary.branch,
        cwd=folder,
        model=summary.model,
        parent=signs.parent,
        need=judged.need,
        background=judged.background,
        doing=_doing(signs, judged) or None,
        doing_since=iso(summary.doing_since or last_at or None),
        context_used=summary.context_used,
        context_limit=summary.context_limit,
        last_check=summary.last_check,
        last_outcome=summary.last_outcome,
        debt=sum(observation.debt for observation in observations),
        catching_up=any(observation.catching_up for observation in observations),
        basis={
            "presence": presence.basis,
            "activity": judged.basis,
            "task": task.basis,
            "lifecycle": lifecycle.basis,
            "ledger_state": ledger_state.basis,
        },
        **asdict(_results(observations, signs)),
    )
    if signs.heartbeat:
        card.tmux = signs.heartbeat.tmux
    if signs.ledger:
        card.machine = signs.ledger.machine
        card.warning = signs.ledger.warning
    if signs.declared:
        card.blocked_reason = signs.declared.reason
    if summary.lacks_tokens and card.cost is not None:
        card.cost_lower_bound = True
    return card


def _results(observations: list[Observation], signs: Signs) -> Results:
    """Those of the records that the rest of the card is drawn from. Two accounts' folders may hold one session."""
    of_source = [each for each in observations if each.source == signs.source]
    drawn_from = [each for each in of_source if each.summary is signs.summary]
    for observation in drawn_from or of_source:
        # Figures from the part that the index has reached would pass for the whole.
        if observation.results and not observation.catching_up:
            return observation.results
    return Results()


def _project(observations: list[Observation], folder: str | None, summary: Summary) -> str | None:
    for observation in observations:
        if observation.project:
            return observation.project
    return project(Summary("", cwd=folder, repository=summary.repository))


def _instance_id(session: str) -> str:
    # The audit refuses a capture with a longer id, and a ledger may use any text as one.
    if len(session) > MAX_NAME_LENGTH:
        return sha256(session.encode()).hexdigest()
    return session


def _name(signs: Signs) -> str:
    if signs.declared:
        return signs.declared.name
    if signs.heartbeat and signs.heartbeat.name:
        return signs.heartbeat.name
    summary = signs.summary
    # The id of a Milpa session is chosen by the app, so it is shown whole. A coding agent's is a random one.
    if summary.recorded_state:
        return signs.session
    return one_line(title(summary, summary.goal), _TITLE_AS_NAME_LENGTH) or signs.session[:_ID_AS_NAME_LENGTH]


def _task(signs: Signs) -> _Grounded:
    if signs.declared and signs.declared.task:
        return _Grounded(signs.declared.task, _DECLARED)
    summary = signs.summary
    if summary.task:
        return _Grounded(summary.task, Basis("observed", "its todo in progress"))
    if session_title := title(summary, summary.goal):
        return _Grounded(session_title, Basis("inferred", "the session's title"))
    return _Grounded(None, _NOT_DECLARED)


def _shorten_task(task: str | None) -> str | None:
    if task is None or len(task) <= MAX_TASK_LENGTH:
        return task
    return task[: MAX_TASK_LENGTH - 1] + "…"


def _lifecycle(signs: Signs) -> _Grounded:
    if signs.declared and signs.declared.lifecycle:
        return _Grounded(signs.declared.lifecycle, _DECLARED)
    return _Grounded(None, _NOT_DECLARED)


def _ledger_state(signs: Signs) -> _Grounded:
    if signs.declared:
        return _Grounded(signs.declared.ledger_state, _DECLARED)
    return _Grounded("live", Basis("inferred", "no end is known"))


def _agent(signs: Signs) -> str:
    """The program that runs, such as `codex`."""
    if signs.ledger and signs.ledger.agent:
        return signs.ledger.agent
    return signs.summary.agent or signs.source


def _folder(signs: Signs) -> str | None:
    if signs.summary.cwd:
        return signs.summary.cwd
    # Before its first prompt, only Claude Code's registry entry tells where it was started.
    for heartbeat in signs.heartbeats:
        if heartbeat.cwd:
            return heartbeat.cwd
    return None


def _doing(signs: Signs, judged: JudgedActivity) -> str:
    """What it asks, else its open call or its last words, else what the ledger has seen it do."""
    summary = signs.summary
    if judged.activity == "needs-input":
        if summary.pending and summary.pending.question and not is_behind_prompt(summary, judged.need):
            if judged.need == "permission":
                return _as_line(summary.pending.question)
            return plain_line(summary.pending.question, _DOING_LENGTH)
        if judged.need == "permission" and summary.asked:
            return summary.asked
    # During /compact or `!make`, Claude Code is busy while its records still end on the last reply.
    is_outdated = judged.activity == "working" and summary.phase in ("finished", "failed", "interrupted")
    if summary.doing and not is_outdated:
        return summary.doing
    if signs.ledger and signs.ledger.doing:
        return one_line(signs.ledger.doing, _DOING_LENGTH)
    if judged.halted:
        return "It was waiting for the model."
    return ""


def is_behind_prompt(summary: Summary, need: Need | None) -> bool:
    """Whether the question in its records has to wait, because an earlier call of that reply needs permission."""
    has_question = summary.pending is not None and summary.pending.reason == "question"
    return has_question and need == "permission" and summary.asked is not None


def _as_line(request: str) -> str:
    """A request for approval stays exactly as it is, unless a ledger has given it in several lines or at length."""
    return clip(" ".join(request.splitlines()), _REQUEST_LENGTH)
