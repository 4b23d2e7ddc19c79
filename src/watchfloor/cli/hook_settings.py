"""`watchfloor hook --print`: the settings that make an agent call the hook. The hook itself is in `cli/hook.py`."""

import json
import sys
from pathlib import Path

import click

from watchfloor.cli.options import cache_folder, option, user_config
from watchfloor.hook import EVENTS
from watchfloor.system import never_failing, shell_command

_SETTINGS = {
    "claude-code": "~/.claude/settings.json",
    "codex": "~/.codex/hooks.json",
    "gemini-cli": "~/.gemini/settings.json",
}


@click.command()
@click.option(
    "--print",
    "agent",
    type=click.Choice(list(EVENTS)),
    required=True,
    help="Print the settings to paste for this agent.",
)
@option("--cache", type=click.Path(path_type=Path), help="Where the heartbeats go.")
def hook(agent: str, cache: Path | None) -> None:
    """Note an agent's state from its hook payload on standard input. It prints nothing and always exits 0."""
    folder = cache_folder(cache, user_config()).expanduser().absolute()
    call = shell_command([sys.executable, "-P", "-m", "watchfloor", "hook", "--cache", str(folder)])
    # The settings outlive this installation, and Gemini CLI blocks every prompt while a hook fails.
    command = never_failing(call)
    entry = [{"hooks": [{"type": "command", "command": command}]}]
    print(f"Merge this into {_SETTINGS[agent]}:", file=sys.stderr)
    print(json.dumps({"hooks": dict.fromkeys(EVENTS[agent].split(), entry)}, indent=2))
