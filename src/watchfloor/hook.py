"""The optional hook: it notes an agent's state in one small file, and keeps nothing that was typed or run.

An agent waits for it at every step, so it imports only what Python has loaded anyway, or nearly.
"""

import json
import os
import time

FOLDER = "heartbeats"
MAX_PAYLOAD = 64 << 20
_STATES = {
    "SessionStart": "idle",
    "UserPromptSubmit": "working",
    "BeforeAgent": "working",
    "PreToolUse": "working",
    "BeforeTool": "working",
    "PostToolUse": "working",
    "PostToolUseFailure": "working",
    "AfterTool": "working",
    "PermissionRequest": "permission",
    "Stop": "idle",
    "StopFailure": "idle",
    "Interrupt": "idle",
    "AfterAgent": "idle",
    "SessionEnd": "ended",
}
_NOTIFICATIONS = {"permission_prompt": "permission", "ToolPermission": "permission", "idle_prompt": "idle"}
EVENTS = {
    "claude-code": (
        "SessionStart UserPromptSubmit PermissionRequest Notification PostToolUse PostToolUseFailure Stop SessionEnd"
    ),
    "codex": "SessionStart UserPromptSubmit PermissionRequest PostToolUse Stop Interrupt SessionEnd",
    "gemini-cli": "SessionStart BeforeAgent Notification BeforeTool AfterTool AfterAgent SessionEnd",
}


def generation(transcript: object) -> int | None:
    try:
        return os.stat(transcript).st_ino if isinstance(transcript, str) else None
    except (OSError, ValueError):
        return None


def record(data: bytes, cache: str) -> None:
    payload = json.loads(data)
    session, event = payload["session_id"], payload["hook_event_name"]
    state = _NOTIFICATIONS.get(payload.get("notification_type")) if event == "Notification" else _STATES.get(event)
    if event == "SessionStart" and payload.get("source") == "compact":
        return
    # A subagent's hooks carry its parent's id. Its progress must not clear a wait that is not its own.
    agent = str(payload.get("agent_id") or "")[:128]
    if not state or not 0 < len(session) <= 128 or not session.replace("-", "").replace("_", "").isalnum():
        return
    if state == "permission" and payload.get("tool_name") in ("AskUserQuestion", "request_user_input"):
        state = "question"
    folder = os.path.join(cache, FOLDER)
    path = os.path.join(folder, f"{session}.json")
    if agent and state not in ("permission", "question"):
        with open(path, "rb") as file:
            if json.load(file)["agent"] != agent:
                return
    transcript = payload.get("transcript_path")
    inode = generation(transcript)
    beat = {"session": session, "agent": agent, "state": state, "at": time.time(), "inode": inode}
    os.makedirs(cache, 0o700, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    temporary = f"{path}.{os.getpid()}"
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as out:
        json.dump(beat, out)
    os.replace(temporary, path)
