"""The command group, and how an error becomes one line and an exit status."""

import os
import sys

import click

from watchfloor.cli import hook_settings, live, reads, upkeep
from watchfloor.cli.output import print_json, warn
from watchfloor.model.errors import NotFound, WatchfloorError, explain


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="watchfloor")
def program() -> None:
    """A read-only console for AI agents that shows its evidence. With no command, it serves the pages."""


for module in (hook_settings, live, reads, upkeep):
    for value in vars(module).values():
        if isinstance(value, click.Command):
            program.add_command(value)


def run_program(arguments: list[str]) -> None:
    implied = not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version"))
    if implied:
        arguments = ["serve", *arguments]
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = program.main(arguments, "watchfloor", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except click.ClickException as error:
        misplaced = next((word for word in arguments[2:] if word in program.commands), None) if implied else None
        warn(
            f"options follow the command: watchfloor {misplaced} …"
            if misplaced
            else " ".join(error.format_message().split())
        )
        status = 2
    except (WatchfloorError, OSError) as error:
        warn(explain(error))
        if "--json" in arguments:
            print_json({"error": explain(error)})
        status = 1 if isinstance(error, NotFound) else 2
    sys.exit(status or 0)
