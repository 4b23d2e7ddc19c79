"""The command line."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Python 3.11 looks for garbage after every 700 new objects, which takes about 7% of the time of a start."""


def main() -> None:
    arguments = sys.argv[1:]
    # An agent runs the hook and the status line at every step, so they start without importing the other commands.
    if _is_hook_call(arguments):
        from watchfloor.cli.hook import run

        run(arguments[1:])
    elif _is_status_line_call(arguments):
        from watchfloor.cli import statusline

        statusline.run(arguments[1:])
    else:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        from watchfloor.cli.program import run_program

        try:
            run_program(arguments)
        finally:
            gc.freeze()  # Python would go through all objects again as it exits, which takes a tenth of a command.


def _is_hook_call(arguments: list[str]) -> bool:
    """Whether an agent is calling, and not a person who wants the hook's settings or its help."""
    if arguments[:1] != ["hook"]:
        return False
    return not any(word.startswith(("--print", "--help")) for word in arguments)


def _is_status_line_call(arguments: list[str]) -> bool:
    if arguments[:1] != ["statusline"]:
        return False
    return not any(word.startswith(("--print", "--keep", "--help", "-h")) for word in arguments)
