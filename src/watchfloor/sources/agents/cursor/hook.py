"""What Cursor's hook events mean. The hook loads this at every step of the agent, so it imports nothing else."""

from watchfloor.hook import HookDialect

KIND = "cursor"
DIALECT = HookDialect(
    settings_file="~/.cursor/hooks.json",
    # None of its events tells of a wait. `preToolUse` is left out, since Cursor takes its answer as a verdict.
    events=("sessionStart", "beforeSubmitPrompt", "postToolUse", "stop", "sessionEnd"),
    states={
        "sessionStart": "idle",
        "beforeSubmitPrompt": "working",
        "postToolUse": "working",
        "stop": "idle",
        "sessionEnd": "ended",
    },
    session_field="conversation_id",
    settings=lambda events, command: {"version": 1, "hooks": {event: [{"command": command}] for event in events}},
)
