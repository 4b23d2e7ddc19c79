"""How a Milpa event reads as a timeline row: first the projector's events, then the audit's."""

from collections.abc import Callable
from typing import Any

from watchfloor.model.values import dig, mapping, string

Payload = dict[str, Any]
Painted = tuple[str, str, tuple[str, ...]]
"""A row's kind, detail and flags."""
Painter = Callable[[Payload], Painted]
BLANKS = " \t\n\r\0\v"


def integer(value: object) -> int | None:
    return value if type(value) is int and -(2**63) <= value < 2**63 else None


def text(value: object) -> str:
    return value if isinstance(value, str) else "" if integer(value) is None else str(value)


def entries(value: object) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    return [entry for entry in entries(value) if isinstance(entry, str)]


def _clip(value: object) -> str:
    whole = string(value)
    return whole if len(whole) < 160 else whole[:159] + "…"


def _dots(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _led(lead: str, value: str, end: str = "") -> str:
    return lead + value + end if value else ""


def _flag(name: str, applies: object) -> tuple[str, ...]:
    return (name,) if applies else ()


def _tool(p: Payload) -> Painted:
    failed = p.get("ok") is not True and p.get("ok") is not None
    return "tool", string(p.get("tool")), _flag("mutating", p.get("mutating") is True) + _flag("failed", failed)


def _message(p: Payload) -> Painted:
    sender = p["from"] if isinstance(p.get("from"), str) else "(unknown)"
    return "message", f"{sender}: {_clip(p.get('content'))}", ()


def _plan(p: Payload) -> Painted:
    version = integer(p.get("version"))
    return "plan", f"v{1 if version is None else version}: {_clip(p.get('plan'))}", ()


def _card(p: Payload) -> Painted:
    name = f"{string(p.get('id'))}: {_clip(p.get('text'))}".strip(": ")
    move = _led("", string(p.get("from")), " → ") + string(p.get("status"))
    return "card", f"{name} [{move}]", _flag("unverified", p.get("evidenced") is False)


def _evidence(p: Payload) -> Painted:
    detail = f"{string(p.get('kind'))} {string(p.get('reference'))}{_led(' · todo ', string(p.get('todo')))}"
    return "evidence", detail.strip(BLANKS), ()


def _debt(p: Payload) -> Painted:
    context = p.get("context")
    named = context.items() if isinstance(context, dict) else enumerate(entries(context))
    pairs = ", ".join(f"{name}={value}" for name, value in named if isinstance(value, str))
    return "debt", text(p.get("signal")) + _led(" — ", _clip(pairs)), ()


def _party(who: Payload, origin: str) -> str:
    return (text(who.get("principal")) or "—") + _led("@", text(who.get(origin)))


def _operation(p: Payload) -> Painted:
    executor, authoriser = mapping(p.get("executed_by")), mapping(p.get("authorized_by"))
    parties = f"{_party(executor, 'source')}/{_party(authoriser, 'provenance')}"
    detail = _dots(text(p.get("operation")), parties, text(p.get("arguments_digest")))
    return "operation", detail, _flag("verified", executor.get("verified") is True)


def _paused(p: Payload) -> Painted:
    step = "" if integer(p.get("nextIndex")) is None else f"{p['nextIndex']}/{len(entries(p.get('steps')))}"
    return "sequence-paused", _dots(text(p.get("sequenceId")), step), ()


PROJECTOR: dict[str, Painter] = {
    "session.turn": lambda p: ("ready" if p.get("role") == "assistant" else "thinking", "", ()),
    "session.tool_called": _tool,
    "session.message_sent": _message,
    "session.plan_set": _plan,
    "session.todo_changed": _card,
    "session.evidence_recorded": _evidence,
    "session.question_asked": lambda p: ("waiting", string(p.get("question")), ()),
    "session.question_answered": lambda p: (
        "answered",
        string(p.get("answer")) + _led(" — ", text(dig(p, "by", "id"))),
        (),
    ),
    "session.goal_changed": lambda p: ("goal-changed", string(p.get("goal")), ()),
    "session.prerequisite_set": lambda p: ("prerequisite-set", ", ".join(strings(p.get("tools"))), ()),
    "session.option_removed": lambda p: (
        "option-removed",
        string(p.get("option")) + _led(" (", string(dig(p, "reason", "code")), ")"),
        (),
    ),
    "session.todos_transferred": lambda p: (
        "transferred",
        f"→ {string(p.get('to'))} ({len(entries(p.get('todos')))})",
        (),
    ),
    "session.ended_with_open_work": lambda p: ("open-work", str(len(entries(p.get("todos")))), ()),
    "session.ended": lambda p: ("ended", string(p.get("because")), ()),
}

# The only events painted beyond the projector. Any other type stays out of the timeline.
AUDIT_EVENTS: dict[str, Painter] = {
    "session.started": lambda p: ("opened", text(p.get("goal")), _flag(text(p.get("mode")), text(p.get("mode")))),
    "session.debt_signaled": _debt,
    "session.closure_derived": lambda p: (
        "closure",
        "; ".join(strings(p.get("reasons"))),
        ("verified" if p.get("verified") is True else "unverified",),
    ),
    "session.trial_run_recorded": lambda p: (
        "trial",
        _dots(text(p.get("operation")), _led("exit ", text(p.get("exit"))), text(p.get("workspace"))),
        (),
    ),
    "session.trial_promoted": lambda p: (
        "trial-promoted",
        _dots(text(p.get("workspace")), ", ".join(strings(p.get("paths")))),
        (),
    ),
    "session.trial_discarded": lambda p: ("trial-discarded", text(p.get("workspace")), ()),
    "session.operation_executed": _operation,
    "session.sequence_paused": _paused,
    "session.sequence_resumed": lambda p: ("sequence-resumed", text(p.get("sequenceId")), ()),
}
PAINTERS = AUDIT_EVENTS | PROJECTOR
