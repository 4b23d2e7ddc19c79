"""What Qwen Code's hook events mean. The hook loads this at every step of the agent, so it imports nothing else."""

from watchfloor.hook import HookDialect

KIND = "qwen-code"
DIALECT = HookDialect(
    settings_file="~/.qwen/settings.json",
    events=(
        "SessionStart",
        "UserPromptSubmit",
        "PermissionRequest",
        "Notification",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "SessionEnd",
    ),
    states={
        "SessionStart": "idle",
        "UserPromptSubmit": "working",
        "PermissionRequest": "permission",
        "PostToolUse": "working",
        "PostToolUseFailure": "working",
        "Stop": "idle",
        "SessionEnd": "ended",
    },
    notifications={"permission_prompt": "permission", "idle_prompt": "idle"},
    question_tools=("ask_user_question",),
    # A compaction starts the session anew, even in the middle of a turn.
    ignored=({"hook_event_name": "SessionStart", "source": "compact"},),
)
