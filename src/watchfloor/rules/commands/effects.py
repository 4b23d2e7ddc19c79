"""What a step does besides checking: the files that it changes, and what it does to version control."""

from typing import Literal, NamedTuple

from watchfloor.rules.commands.programs import Program
from watchfloor.rules.commands.shell import Part

Effect = Literal[
    "stash",  # The work is set aside, so checks run on the old code.
    "unstash",
    "format",  # A formatter ran, which mends what a format check complained of.
    "remove",  # A file is removed.
    "may_commit",  # It may commit or push without `git commit` or `git push`.
]

_MAX_REMOVED_ARGUMENTS = 20
_HISTORY_PROGRAMS = ("git", "gh", "jj", "gt")
_HISTORY_COMMANDS = ("git merge", "git revert", "git cherry-pick", "git am", "gh pr create", "gh pr merge", "jj", "gt")
_IN_PLACE_OPTIONS = ("-i", "-pi", "-0pi")
"""How `sed -i.bak` and `perl -pi -e` are told to change their file."""


class StepWrite(NamedTuple):
    step: int
    path: str


class StepEffect(NamedTuple):
    step: int
    effect: Effect
    path: str = ""
    """The file, if the effect is `remove`."""


def written_files(part: Part) -> list[str]:
    """The files that a part changes. Of those that are given to `sed -i` or `tee`, only the last is seen."""
    name = part.name
    if name == "tee":
        return part.writes + part.words[1:][-1:]
    if name in ("sed", "perl") and any(word.startswith(_IN_PLACE_OPTIONS) for word in part.words):
        return part.words[-1:]
    return part.writes


def effects_of(index: int, part: Part, program: Program) -> list[StepEffect]:
    name = part.name
    if name == "rm":
        arguments = part.words[1:][:_MAX_REMOVED_ARGUMENTS]
        return [StepEffect(index, "remove", path) for path in arguments if not path.startswith("-")]
    if name in _HISTORY_PROGRAMS and (effect := _version_control_effect(part.words)):
        return [StepEffect(index, effect)]
    if program.role == "format":
        return [StepEffect(index, "format")]
    return []


def _version_control_effect(words: list[str]) -> Effect | None:
    match words:
        case ["git", "stash", "list" | "show", *_]:
            return None
        case ["git", "stash", "pop" | "apply" | "drop", *_]:
            return "unstash"
        case ["git", "stash", *_]:
            return "stash"
    if " ".join(words).startswith(_HISTORY_COMMANDS):
        return "may_commit"
    return None
