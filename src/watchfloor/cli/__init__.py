"""The command line."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not any(word.startswith(("--print", "--help")) for word in arguments):
        from watchfloor.cli.hook import run

        run(arguments[1:])
        return
    from watchfloor.cli.program import run_program

    run_program(arguments)
