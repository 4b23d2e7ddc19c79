"""`watchfloor hook --print`: the settings that make an agent call the hook. The hook itself is in `cli/hook.py`."""

import json
import sys
from pathlib import Path

import click

from watchfloor.cli.options import option
from watchfloor.cli.places import cache_folder, user_config
from watchfloor.hook import HookDialect
from watchfloor.model.errors import BadInput, explain
from watchfloor.sources import dialects
from watchfloor.system.shell import Unquotable, hook_command


@click.command()
@click.option(
    "--print",
    "agent",
    metavar="AGENT",
    help="Print the settings to paste for this agent, such as claude-code, codex or gemini-cli.",
)
@option("--cache", type=click.Path(path_type=Path), help="Where the heartbeats go.")
@click.option("--dialect", metavar="NAME", expose_value=False, help="Whose payload it is. The printed settings set it.")
def hook(agent: str, cache: Path | None) -> None:
    """Let an agent tell watchfloor when it waits. The agent runs this, which then prints nothing and exits 0."""
    reference = _reference_for(agent)
    dialect = _load(reference)
    folder = cache_folder(cache, user_config()).expanduser().absolute()
    settings = dialect.settings(dialect.events, _command(folder, reference))
    print(f"Merge this into {dialect.settings_file}:", file=sys.stderr)
    print(json.dumps(settings, indent=2))


def _reference_for(agent: str) -> str:
    # As a click.Choice, the list would be made at the start of every command.
    references = dialects.references()
    if agent not in references:
        known = ", ".join(map(repr, references))
        raise click.BadParameter(
            f"{agent!r} is not one of {known}. No other agent has a hook to set up.", param_hint="'--print'"
        )
    return references[agent]


def _load(reference: str) -> HookDialect:
    """The hook says nothing when a dialect is broken, so this is where the user hears of it."""
    try:
        return dialects.load(reference)
    except (Exception, SystemExit) as error:
        raise BadInput(f"the hook dialect {reference} cannot be loaded: {explain(error)}") from error


def _command(cache: Path, reference: str) -> str:
    # The hook runs in the agent's project. Without -P, a `json.py` there would be imported in place of Python's own.
    words = [sys.executable, "-P", "-m", "watchfloor", "hook", "--cache", str(cache), "--dialect", reference]
    # The settings outlive this installation, and Gemini CLI blocks every prompt while a hook fails.
    try:
        return hook_command(words)
    except Unquotable as error:
        raise BadInput(f"{error}; install watchfloor or keep its --cache elsewhere") from None
