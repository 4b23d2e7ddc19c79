"""What Gemini CLI's hook events mean. The hook loads this at every step of the agent, so it imports nothing else."""

from watchfloor.hook import HookDialect

KIND = "gemini-cli"
DIALECT = HookDialect(
    settings_file="~/.gemini/settings.json",
    events=(
        "SessionStart",
        "BeforeAgent",
        "Notification",
        "BeforeTool",
        "AfterTool",
        "AfterAgent",
        "SessionEnd",
    ),
    states={
        "SessionStart": "idle",
        "BeforeAgent": "working",
        "BeforeTool": "working",
        "AfterTool": "working",
        "AfterAgent": "idle",
        "SessionEnd": "ended",
    },
    notifications={"ToolPermission": "permission"},
)
