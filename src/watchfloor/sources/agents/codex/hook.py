"""What Codex's hook events mean. The hook loads this at every step of the agent, so it imports nothing else."""

from watchfloor.hook import HookDialect

KIND = "codex"
DIALECT = HookDialect(
    settings_file="~/.codex/hooks.json",
    events=(
        "SessionStart",
        "UserPromptSubmit",
        "PermissionRequest",
        "PostToolUse",
        "Stop",
        "Interrupt",
        "SessionEnd",
    ),
    states={
        "SessionStart": "idle",
        "UserPromptSubmit": "working",
        "PreToolUse": "working",
        "PermissionRequest": "permission",
        "PostToolUse": "working",
        "Stop": "idle",
        "Interrupt": "idle",
        "SessionEnd": "ended",
    },
    question_tools=("request_user_input",),
    # A compaction starts the session anew, even in the middle of a turn.
    ignored=({"hook_event_name": "SessionStart", "source": "compact"},),
)
