"""How a tool call ended. One item of a message's content holds both the call and its result."""

from typing import Any

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Flag
from watchfloor.model.values import dig, exit_code, mapping, mappings, string
from watchfloor.sources.agents.opencode.calls import call_event


def call_and_result(part: dict[str, Any]) -> list[Event]:
    """The event of the call, and that of its result if it has ended."""
    state = mapping(part.get("state"))
    if state.get("status") == "streaming":
        return []  # The model is still writing its arguments.
    call = call_event(
        name=string(part.get("name")),
        arguments=mapping(state.get("input")),
        key=string(part.get("id")),
        at=from_millis(dig(part, "time", "ran") or dig(part, "time", "created")),
    )
    result = Event("result", from_millis(dig(part, "time", "completed")), key=call.key)
    match state.get("status"):
        case "completed":
            _describe_completed(result, state, call)
        case "error":
            _describe_error(result, mapping(state.get("error")), call)
        case _:
            return [call]
    return [call, result]


def output_of(state: dict[str, Any]) -> str:
    return "\n".join(string(item.get("text")) for item in mappings(state.get("content")))


def _describe_completed(result: Event, state: dict[str, Any], call: Event) -> None:
    metadata = mapping(state.get("metadata"))
    result.text = output_of(state)
    result.status = "ok"
    if metadata.get("status") == "running":
        result.status = "running"
        result.job = string(metadata.get("shellID") or metadata.get("sessionID"))
    elif call.action == "shell":
        _describe_exit(result, metadata)
    elif call.action == "delegate":
        result.job = string(metadata.get("sessionID"))


def _describe_exit(result: Event, metadata: dict[str, Any]) -> None:
    """A command is `completed` even if it failed. `exit` tells, and is absent if it was stopped or timed out."""
    result.exit = exit_code(metadata.get("exit"))
    if result.exit is None:
        result.status = "stopped"
    else:
        result.status = "failed" if result.exit else "ok"


def _describe_error(result: Event, error: dict[str, Any], call: Event) -> None:
    result.text = string(error.get("message"))
    error_type = string(error.get("type"))
    if error_type == "aborted" or error_type.startswith("permission"):
        result.status = "stopped"
        return
    result.status = "failed"
    # A command that ran to its end is `completed`, so one with an error did not.
    if call.action == "shell":
        result.flags = (Flag.NOT_RUN,)


def job_report(message: dict[str, Any], at: float | None) -> Event | None:
    """The end of a background command or subagent, if this `synthetic` message tells of one."""
    metadata = mapping(message.get("metadata"))
    job = string(metadata.get("shellID") or metadata.get("childID"))
    if not job:
        return None
    # The text is the job's output between two lines of tags: `<shell id="sh_1" …>` and `</shell>`.
    _, _, text = string(message.get("text")).partition('">\n')
    text = text.removesuffix("</shell>").removesuffix("</subagent>")
    if metadata.get("source") == "shell":
        # It holds all of the output, so it stands for the whole run.
        report = Event("run", at, text, job=job, label="shell", command=string(message.get("description")))
        _describe_exit(report, metadata)
        return report
    return Event("result", at, text, job=job, status="ok" if metadata.get("state") == "completed" else "stopped")
