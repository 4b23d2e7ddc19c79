"""`watchfloor statusline --print`: the settings that make Claude Code call it. The rest is in `cli/statusline.py`."""

import json
import sys
from pathlib import Path

import click

from watchfloor.cli.options import option
from watchfloor.cli.places import cache_folder, user_config
from watchfloor.model.errors import BadInput
from watchfloor.sources.agents.claude.statusline import SETTINGS_FILE, settings
from watchfloor.system.shell import Unquotable, settings_command, shell_command


@click.command()
@click.option("--print", "prints", is_flag=True, help="Print the settings to paste for Claude Code.")
@click.option("--keep", metavar="COMMAND", help="With --print: your own status-line command, which keeps the line.")
@click.option("--pass-on", is_flag=True, expose_value=False, help="Print the payload as it came, and no line.")
@option("--cache", type=click.Path(path_type=Path), help="Where the limits are kept.")
def statusline(prints: bool, keep: str | None, cache: Path | None) -> None:
    """Show your plan's limits and waiting agents in Claude Code. It runs this as its status line."""
    if not prints:
        raise click.UsageError("--keep goes with --print")
    folder = cache_folder(cache, user_config()).expanduser().absolute()
    # It runs in the agent's project. Without -P, a `json.py` there would be imported in place of Python's own.
    try:
        command = settings_command([sys.executable, "-P", "-m", "watchfloor", "statusline", "--cache", str(folder)])
    except Unquotable as error:
        raise BadInput(f"{error}; install watchfloor or keep its --cache elsewhere") from None
    if keep:
        # If watchfloor is moved or removed, `cat` hands the payload on, and the user's own line goes on working.
        command = f"{{ {command} --pass-on 2>/dev/null || cat; }} | {shell_command(['eval', keep])}"
    print(f"Merge this into {SETTINGS_FILE}:", file=sys.stderr)
    print(json.dumps(settings(command), indent=2))
    if not keep:
        sys.stdout.flush()
        print("If you have a status line already, add --keep 'ITS COMMAND' to go on showing it.", file=sys.stderr)
