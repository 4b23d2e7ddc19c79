"""How a Milpa event reads as a timeline row, word for word as in Milpa's own console.

A painter turns the payload of one type of event into its row. `PAINTERS` has them all, by type.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from watchfloor.model.values import dig, mapping, string
from watchfloor.sources.agents.milpa.payloads import BLANKS, Payload, entries, integer, strings, text

_CLIP_CHARACTERS = 160


# A Struct, because one is made for most lines of a ledger and a named tuple costs several times as much.
class Row(Struct, gc=False):
    """What the timeline shows of one event."""

    kind: str
    detail: str = ""
    flags: tuple[str, ...] = ()
    """Words that are shown as badges beside the kind."""


Painter = Callable[[Payload], Row]


def _clipped(value: object) -> str:
    # Unlike `model.values.clip`, Milpa also cuts a text of exactly the limit.
    whole = string(value)
    if len(whole) < _CLIP_CHARACTERS:
        return whole
    return whole[: _CLIP_CHARACTERS - 1] + "…"


def _dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _turn(payload: Payload) -> Row:
    return Row("ready" if payload.get("role") == "assistant" else "thinking")


def _tool_called(payload: Payload) -> Row:
    row = Row("tool", string(payload.get("tool")))
    if payload.get("mutating") is True:
        row.flags += ("mutating",)
    # A call without `ok` has not failed, but one with `"ok": 1` has: only `true` is success.
    ok = payload.get("ok")
    if ok is not True and ok is not None:
        row.flags += ("failed",)
    return row


def _message_sent(payload: Payload) -> Row:
    sender = payload.get("from")
    if not isinstance(sender, str):
        sender = "(unknown)"
    return Row("message", f"{sender}: {_clipped(payload.get('content'))}")


def _plan_set(payload: Payload) -> Row:
    version = integer(payload.get("version"))
    if version is None:
        version = 1
    return Row("plan", f"v{version}: {_clipped(payload.get('plan'))}")


def _todo_changed(payload: Payload) -> Row:
    """For example `t1: Add the route [pending → in_progress]`."""
    name = f"{string(payload.get('id'))}: {_clipped(payload.get('text'))}".strip(": ")
    move = string(payload.get("status"))
    if before := string(payload.get("from")):
        move = f"{before} → {move}"
    # `"evidenced": null` says nothing either way, and earns no badge.
    flags = ("unverified",) if payload.get("evidenced") is False else ()
    return Row("card", f"{name} [{move}]", flags)


def _evidence_recorded(payload: Payload) -> Row:
    """For example `test_passed tests/CartTest.php · todo t1`."""
    detail = f"{string(payload.get('kind'))} {string(payload.get('reference'))}"
    if todo := string(payload.get("todo")):
        detail += f" · todo {todo}"
    return Row("evidence", detail.strip(BLANKS))


def _question_asked(payload: Payload) -> Row:
    return Row("waiting", string(payload.get("question")))


def _question_answered(payload: Payload) -> Row:
    detail = string(payload.get("answer"))
    if person := text(dig(payload, "by", "id")):
        detail += f" — {person}"
    return Row("answered", detail)


def _goal_changed(payload: Payload) -> Row:
    return Row("goal-changed", string(payload.get("goal")))


def _prerequisite_set(payload: Payload) -> Row:
    return Row("prerequisite-set", ", ".join(strings(payload.get("tools"))))


def _option_removed(payload: Payload) -> Row:
    detail = string(payload.get("option"))
    if code := string(dig(payload, "reason", "code")):
        detail += f" ({code})"
    return Row("option-removed", detail)


def _todos_transferred(payload: Payload) -> Row:
    todos = entries(payload.get("todos"))
    return Row("transferred", f"→ {string(payload.get('to'))} ({len(todos)})")


def _ended_with_open_work(payload: Payload) -> Row:
    todos = entries(payload.get("todos"))
    return Row("open-work", str(len(todos)))


def _ended(payload: Payload) -> Row:
    return Row("ended", string(payload.get("because")))


PROJECTOR: dict[str, Painter] = {
    "session.turn": _turn,
    "session.tool_called": _tool_called,
    "session.message_sent": _message_sent,
    "session.plan_set": _plan_set,
    "session.todo_changed": _todo_changed,
    "session.evidence_recorded": _evidence_recorded,
    "session.question_asked": _question_asked,
    "session.question_answered": _question_answered,
    "session.goal_changed": _goal_changed,
    "session.prerequisite_set": _prerequisite_set,
    "session.option_removed": _option_removed,
    "session.todos_transferred": _todos_transferred,
    "session.ended_with_open_work": _ended_with_open_work,
    "session.ended": _ended,
}
"""The events that Milpa's agent package paints, in the part that it calls the projector."""


def _started(payload: Payload) -> Row:
    mode = text(payload.get("mode"))
    return Row("opened", text(payload.get("goal")), (mode,) if mode else ())


def _debt_signaled(payload: Payload) -> Row:
    """For example `scope_fragility — operation=db_migrate`."""
    context = payload.get("context")
    # In an array the position stands for the name: `["a", "b"]` reads `0=a, 1=b`.
    fields: Iterable[tuple[object, object]]
    fields = context.items() if isinstance(context, dict) else enumerate(entries(context))
    pairs = ", ".join(f"{name}={value}" for name, value in fields if isinstance(value, str))
    detail = text(payload.get("signal"))
    if pairs:
        detail += f" — {_clipped(pairs)}"
    return Row("debt", detail)


def _closure_derived(payload: Payload) -> Row:
    verdict = "verified" if payload.get("verified") is True else "unverified"
    return Row("closure", "; ".join(strings(payload.get("reasons"))), (verdict,))


def _trial_run_recorded(payload: Payload) -> Row:
    """For example `db_migrate · exit 1 · trial-4`. A trial is an operation that ran on a throwaway copy."""
    code = text(payload.get("exit"))
    outcome = f"exit {code}" if code else ""
    return Row("trial", _dotted(text(payload.get("operation")), outcome, text(payload.get("workspace"))))


def _trial_promoted(payload: Payload) -> Row:
    paths = ", ".join(strings(payload.get("paths")))
    return Row("trial-promoted", _dotted(text(payload.get("workspace")), paths))


def _trial_discarded(payload: Payload) -> Row:
    return Row("trial-discarded", text(payload.get("workspace")))


def _party(party: Payload, origin_field: str) -> str:
    principal = text(party.get("principal")) or "—"
    origin = text(party.get(origin_field))
    return f"{principal}@{origin}" if origin else principal


def _operation_executed(payload: Payload) -> Row:
    """For example `db_migrate · ana@cli/ana@session-grant · sha256:9f…`: who ran it, then who allowed it."""
    executor = mapping(payload.get("executed_by"))
    authoriser = mapping(payload.get("authorized_by"))
    parties = f"{_party(executor, 'source')}/{_party(authoriser, 'provenance')}"
    detail = _dotted(text(payload.get("operation")), parties, text(payload.get("arguments_digest")))
    flags = ("verified",) if executor.get("verified") is True else ()
    return Row("operation", detail, flags)


def _sequence_paused(payload: Payload) -> Row:
    """For example `seq-2 · 1/3`."""
    next_index = integer(payload.get("nextIndex"))
    steps = entries(payload.get("steps"))
    progress = "" if next_index is None else f"{next_index}/{len(steps)}"
    return Row("sequence-paused", _dotted(text(payload.get("sequenceId")), progress))


def _sequence_resumed(payload: Payload) -> Row:
    return Row("sequence-resumed", text(payload.get("sequenceId")))


AUDIT_EVENTS: dict[str, Painter] = {
    "session.started": _started,
    "session.debt_signaled": _debt_signaled,
    "session.closure_derived": _closure_derived,
    "session.trial_run_recorded": _trial_run_recorded,
    "session.trial_promoted": _trial_promoted,
    "session.trial_discarded": _trial_discarded,
    "session.operation_executed": _operation_executed,
    "session.sequence_paused": _sequence_paused,
    "session.sequence_resumed": _sequence_resumed,
}
"""The only events that Milpa's console paints beyond the projector. Any other type stays out of the timeline."""

PAINTERS = AUDIT_EVENTS | PROJECTOR
