"""How a tool call ended. One part of the type `tool` holds both the call and its result."""

from typing import Any

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Status
from watchfloor.model.values import dig, exit_code, mapping, string
from watchfloor.sources.agents.opencode.calls import call_event

_REASON_WITHIN_CHARACTERS = 80


def call_and_result(part: dict[str, Any]) -> list[Event]:
    """The event of the call, and that of its result if it has ended."""
    state = mapping(part.get("state"))
    call = call_event(
        name=string(part.get("tool")),
        arguments=mapping(state.get("input")),
        key=string(part.get("callID")),
        at=from_millis(dig(state, "time", "start")),
    )
    if state.get("status") not in ("completed", "error"):
        return [call]
    return [call, _result(state, call)]


def _result(state: dict[str, Any], call: Event) -> Event:
    text = string(state.get("output") or state.get("error"))
    event = Event("result", from_millis(dig(state, "time", "end")), text, key=call.key, status="ok")
    if state["status"] == "error":
        event.status = _status_after_error(call, text)
    elif call.action == "shell":
        # A command is `completed` even if it failed. `metadata.exit` tells, and is null if it was aborted.
        event.exit = exit_code(dig(state, "metadata", "exit"))
        if event.exit is None:
            event.status = "stopped"
        elif event.exit != 0:
            event.status = "failed"
    return event


def _status_after_error(call: Event, error: str) -> Status:
    # A command that ran to its end is `completed`, so one with an error did not.
    if call.action == "shell":
        return "stopped"
    # Only the error's words tell a call that was aborted, or refused permission, from one that failed.
    reason = error[:_REASON_WITHIN_CHARACTERS]
    if "abort" in reason or "rejected" in reason:
        return "stopped"
    return "failed"
