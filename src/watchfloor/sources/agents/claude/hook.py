"""What Claude Code's hook events mean. The hook loads this at every step of the agent, so it imports nothing else."""

from watchfloor.hook import HookDialect

KIND = "claude-code"
DIALECT = HookDialect(
    settings_file="~/.claude/settings.json",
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
        "PreToolUse": "working",
        "PermissionRequest": "permission",
        "PostToolUse": "working",
        "PostToolUseFailure": "working",
        "Stop": "idle",
        "StopFailure": "idle",
        "SessionEnd": "ended",
    },
    notifications={"permission_prompt": "permission", "idle_prompt": "idle"},
    question_tools=("AskUserQuestion",),
    # A compaction starts the session anew, even in the middle of a turn.
    ignored=({"hook_event_name": "SessionStart", "source": "compact"},),
)
