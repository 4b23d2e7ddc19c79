"""The command group, and how an error becomes one line and an exit status."""

import os
import sys

import click

from watchfloor.cli.help import CommandsByJob
from watchfloor.cli.loading import MODULE_OF_COMMAND
from watchfloor.cli.output import Incomplete, print_json, warn, warn_of_incomplete
from watchfloor.model.errors import NotFound, WatchfloorError, explain
from watchfloor.system.streams import prepare_output

_FINDING = 1
_WRONG_CALL = 2
_INTERRUPTED = 130
_OWN_OPTIONS = ("-h", "--help", "--version")


@click.group(
    cls=CommandsByJob,
    epilog="For 4f1c, give the start of a session's id. `watchfloor COMMAND --help` lists the options.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="watchfloor")
def program() -> None:
    """A read-only console for AI agents that shows its evidence. With no command, it serves the pages."""


def run_program(arguments: list[str]) -> None:
    """Run a command line, and exit with its status."""
    prepare_output()
    sys.exit(_run(arguments))


def _run(arguments: list[str]) -> int:
    whole = arguments if _names_a_command(arguments) else ["serve", *arguments]
    try:
        status: int | None = program.main(whole, "watchfloor", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    except BrokenPipeError:
        # `watchfloor sessions | head` is no failure. Python flushes once more as it exits, and that must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except click.ClickException as error:
        warn(_usage_complaint(error, arguments))
        return _WRONG_CALL
    except Incomplete as error:
        warn(explain(error))
        if "--json" in arguments:
            print_json({"error": explain(error), "incomplete": error.reason})
        return warn_of_incomplete(error.reason)
    except (WatchfloorError, OSError) as error:
        warn(explain(error))
        if "--json" in arguments:
            print_json({"error": explain(error)})
        return _FINDING if isinstance(error, NotFound) else _WRONG_CALL
    return status or 0


def _names_a_command(arguments: list[str]) -> bool:
    """False for `watchfloor` alone and for `watchfloor --port 9000`, which both mean `serve`."""
    if not arguments:
        return False
    first = arguments[0]
    return first in _OWN_OPTIONS or not first.startswith("-")


def _usage_complaint(error: click.ClickException, arguments: list[str]) -> str:
    if not _names_a_command(arguments):
        # `watchfloor --home DIR sessions` would be told that `serve` got an unexpected argument.
        for word in arguments:
            if word in MODULE_OF_COMMAND:
                return f"options follow the command: watchfloor {word} …"
    return " ".join(error.format_message().split())
