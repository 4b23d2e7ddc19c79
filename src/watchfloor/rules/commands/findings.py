"""What is found out about one check of a command line."""

from msgspec import Struct

from watchfloor.model.evidence import Outcome
from watchfloor.model.values import one_line

CHECKS = ("tests", "build", "lint", "types")
"""The kinds of evidence that say whether the code is sound. The others are "commit" and "push"."""
DID_NOT_RUN = "it stopped before checking anything"
"""The detail of a failure that is the command's own and not the code's, as with a mistyped option."""
NO_TEST_RAN = "no test was run"
"""The detail of a test run that ended well with nothing to run. Its outcome is unknown."""
NOT_FOUND = "there was no such program or task"
"""The detail of a check that could not start. Its outcome is unknown."""
_MAX_COMMAND_CHARACTERS = 200


class Found(Struct, array_like=True):
    """One check, commit or push. The rules that judge a line fill in its outcome in turn."""

    kind: str
    outcome: Outcome
    runner: str = ""
    """The runner's name. Empty for a task whose output does not show which runner it started."""
    scope: tuple[str, ...] = ()
    detail: str = ""
    """The words that give the outcome, such as "3 passed in 0.05s" or "exit 2"."""
    step: int = 0
    """The index of the plan's step that ran it."""
    announced: bool = False
    """The command line does not name it: it is known only from the output of a task, a script or a hook."""
    output: str = ""
    """The piece of the line's output that is its own, without colours."""
    subject: str = ""
    """The first line of a commit's message."""
    command: str = ""
    """Its own command, such as `go test ./route`. If announced, the one that its host echoed, or else its host's."""


def readable(words: list[str]) -> str:
    """A command as one short line. A word of several lines, such as a commit's message, is left out."""
    shown = []
    for word in words:
        if "\n" in word:
            shown.append("…")
        elif " " in word or "|" in word or not word:
            shown.append(f'"{word}"')
        else:
            shown.append(word)
    return one_line(" ".join(shown), _MAX_COMMAND_CHARACTERS)
