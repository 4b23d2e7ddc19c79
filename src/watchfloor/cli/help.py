"""`watchfloor --help`: the commands by the job that they do, each with an example."""

import click

from watchfloor.cli.loading import LazyGroup

JOBS = {
    "Watch your agents": {
        "serve": "serve --port 9000",
        "demo": "demo",
        "cards": "cards --line",
        "jump": "jump",
        "seen": "seen 4f1c",
        "audit": "audit",
    },
    "Review a session": {
        "sessions": "sessions --project shop --since monday",
        "timeline": "timeline 4f1c",
        "changes": "changes 4f1c --patch",
        "claims": "claims 4f1c",
        "export": "export 4f1c --format html",
    },
    "Look across sessions": {
        "search": 'search "connection refused"',
        "who": "who src/cart.py",
        "digest": "digest --since monday",
        "flags": "flags --since yesterday",
        "debt": "debt --project shop",
        "evidence": "evidence --project shop",
        "snapshot": "snapshot --json",
        "log": "log --root ~/shop",
    },
    "See what you spend": {
        "usage": "usage --by project",
        "cost": "cost 4f1c",
    },
    "Set it up": {
        "status": "status",
        "hook": "hook --print codex",
        "statusline": "statusline --print",
        "notify": "notify --test",
        "mcp": "mcp",
        "service": "service",
    },
    "Keep and share": {
        "archive": "archive",
        "index": "index --rebuild",
        "push": "push --machine laptop --follow",
    },
}
"""For each job, its commands and what follows `watchfloor` in their examples."""

_EXAMPLES = {name: example for commands in JOBS.values() for name, example in commands.items()}
_WHOLE_SENTENCE = 200


class CommandsByJob(LazyGroup):
    """A command that has no place in `JOBS` is listed last, without an example."""

    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        if cmd.name in _EXAMPLES:
            # The `\\b` keeps click from breaking the line.
            cmd.epilog = f"\b\nExample: watchfloor {_EXAMPLES[cmd.name]}"
        super().add_command(cmd, name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        others = sorted(self.all_commands().keys() - _EXAMPLES.keys())
        width = max(map(len, self.commands))
        for job, names in {**JOBS, "Other": others}.items():
            if names:
                with formatter.section(job):
                    formatter.write_dl([row for name in names for row in self._rows(name, width)])

    def _rows(self, name: str, width: int) -> list[tuple[str, str]]:
        rows = [(name.ljust(width), self.commands[name].get_short_help_str(_WHOLE_SENTENCE))]
        if name in _EXAMPLES:
            rows.append(("", f"  $ watchfloor {_EXAMPLES[name]}"))
        return rows
