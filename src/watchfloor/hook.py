"""The optional hook: it notes an agent's state in one small file, and keeps nothing that was typed or run.

An agent waits for it at every step, so it imports little besides `json`: not msgspec, `typing` or `pathlib`.
It knows no agent. What an agent's events mean is told to it by a `HookDialect`.
"""

import json
import os
import time
from binascii import crc32
from collections.abc import Callable, Iterable, Mapping

FOLDER = "heartbeats"
"""In the cache folder. It holds `SESSION.json` for each session that the hook has heard of."""
_WAITS = ("permission", "question")
_STATES = ("working", "idle", "ended", *_WAITS)
_NOTIFICATION_EVENT = "Notification"
_MAX_ID_LENGTH = 128


class HookDialect:
    """What an agent's hook events mean. Keep it in a module that imports nothing else: the agent waits for that.

    At each event the agent passes a JSON object with `session_id` and `hook_event_name`. It may add
    `transcript_path`, `tool_name`, `notification_type`, and `agent_id` for a subagent. A state is "working", "idle",
    "permission", "question" or "ended"; any other raises ValueError.

    - `settings_file`: where the user is told to paste the settings, such as "~/.codex/hooks.json".
    - `events`: the events that those settings subscribe to.
    - `states`: the state that each event shows. An event without one changes nothing.
    - `notifications`: the state that each `notification_type` of the event "Notification" shows.
    - `question_tools`: the tools for which a request for permission is really a question.
    - `ignored`: sets of fields and values. A payload that has all of one set changes nothing.
    - `session_field`: the payload's name for `session_id`.
    - `settings`: makes the settings from the events and the command line, if their form is not Claude Code's.
    """

    def __init__(
        self,
        *,
        settings_file: str,
        events: Iterable[str],
        states: Mapping[str, str],
        notifications: Mapping[str, str] | None = None,
        question_tools: Iterable[str] = (),
        ignored: Iterable[Mapping[str, str]] = (),
        session_field: str = "session_id",
        settings: Callable[[Iterable[str], str], object] | None = None,
    ) -> None:
        self.settings_file = settings_file
        self.events = tuple(events)
        self.states = dict(states)
        self.notifications = dict(notifications or {})
        self.question_tools = tuple(question_tools)
        self.ignored = tuple(ignored)
        self.session_field = session_field
        self.settings = settings or _nested_settings
        for state in (*self.states.values(), *self.notifications.values()):
            if state not in _STATES:
                raise ValueError(f"{state!r} is not a hook state; use one of {', '.join(_STATES)}")


def _nested_settings(events: Iterable[str], command: str) -> object:
    handlers = [{"hooks": [{"type": "command", "command": command}]}]
    return {"hooks": dict.fromkeys(events, handlers)}


def record(data: bytes, cache: str, dialect: HookDialect) -> None:
    """Note the state that one payload shows, if it shows any. It may raise anything, and then has noted nothing."""
    payload = json.loads(data)
    session = payload[dialect.session_field]
    state = _state_of(payload, dialect)
    if state is None or not _is_safe_file_name(session):
        return

    folder = os.path.join(cache, FOLDER)
    path = os.path.join(folder, f"{session}.json")
    last = _last_note(path)
    note = {
        "session": session,
        "agent": str(payload.get("agent_id") or "")[:_MAX_ID_LENGTH],
        "state": state,
        "call": _call_mark(payload),
        "at": time.time(),
        "inode": generation(payload.get("transcript_path")),
    }
    if _is_beside(note, last):
        return
    # Some seconds after its request, Claude Code sends a notification, which calls even a question a permission.
    if state in _WAITS and note["call"] is None and _waits_at_call(last):
        note = last | {"at": note["at"], "inode": note["inode"]}

    # Only the last folder of a call gets the mode.
    os.makedirs(cache, mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    _replace(path, json.dumps(note))


def generation(transcript: object) -> int | None:
    """The inode of the transcript at this path, which changes when it is replaced. None if there is no such file."""
    if not isinstance(transcript, str):
        return None
    try:
        return os.stat(transcript).st_ino
    except (OSError, ValueError):
        return None


def _state_of(payload: Mapping[str, str], dialect: HookDialect) -> str | None:
    for fields in dialect.ignored:
        if all(payload.get(name) == value for name, value in fields.items()):
            return None
    event = payload["hook_event_name"]
    if event == _NOTIFICATION_EVENT:
        state = dialect.notifications.get(payload.get("notification_type", ""))
    else:
        state = dialect.states.get(event)
    if state == "permission" and payload.get("tool_name") in dialect.question_tools:
        return "question"
    return state


def _is_safe_file_name(session: str) -> bool:
    """The id becomes a file's name, so one such as `../../x` must be refused."""
    return len(session) <= _MAX_ID_LENGTH and session.replace("-", "").replace("_", "").isalnum()


def _call_mark(payload: Mapping[str, object]) -> int | None:
    """A checksum that tells a call from those beside it, since a request for permission has no call's id."""
    tool = payload.get("tool_name")
    given = payload.get("tool_input")
    if not tool or not isinstance(given, dict):
        return None
    # Not all of the input: Codex adds a description to its request, and a question gains its answers.
    named = [tool, given.get("command"), given.get("file_path"), given.get("url")]
    return crc32(json.dumps(named).encode())


def _is_beside(note: Mapping[str, object], last: Mapping[str, object]) -> bool:
    """Whether the note tells of progress that is no answer to what the last one waits for."""
    if note["state"] in _WAITS:
        return False
    # A subagent's hooks carry its parent's session id.
    if note["agent"]:
        return note["agent"] != last.get("agent")
    return _waits_at_call(last) and note["call"] not in (None, last["call"])


def _waits_at_call(note: Mapping[str, object]) -> bool:
    return note.get("state") in _WAITS and note.get("call") is not None


def _last_note(path: str) -> dict[str, object]:
    """Empty if there is none, or it is damaged."""
    try:
        with open(path, "rb") as file:
            return dict(json.load(file))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _replace(path: str, text: str) -> None:
    """Put a private file in place at one stroke, since the server may read it at any time."""
    temporary = f"{path}.{os.getpid()}"
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w") as file:
        file.write(text)
    os.replace(temporary, path)
