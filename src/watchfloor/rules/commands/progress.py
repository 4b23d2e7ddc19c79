"""How far a command line came: which of its steps failed, and which were never reached."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.output import tidy
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.commands.quoting import git_subcommand
from watchfloor.rules.commands.shell import Part

_SELDOM_FAIL = frozenset(": cd echo printf export set sleep true tail head cat tee pushd popd source . pwd".split())
"""When `cd api && pytest` exits 1, these are not suspected."""
_COMPLAINING_PROGRAMS = frozenset("cd pushd sed rm cp mv mkdir ls cat tee touch chmod source".split())
"""Each fails if it prints a line that starts with its own name."""
_COMPLAINT = lazy_pattern(
    r"""
    \n (?: (?:[\w/]{0,20}sh|\(eval\)): (?:[ ]line[ ]\d{1,6}:|[ ]?\d{1,6}:)? [ ]? )?  # The shell: "bash: line 1: "
    (?P<program> [a-z]{2,6} ) : (?:\d{1,6}:)? [ ]                    # "sed: ", or in zsh "cd:1: "
    (?P<text> [^\n]{1,400} )
    """,
    re.VERBOSE,
)
_FILE_NAME = lazy_pattern(r"[\w./-]{1,300}\.\w{1,8}")


def failed_steps(line: Plan, output: str, exit: int | None, found: list[Found] | None = None) -> set[int]:
    """The steps that surely failed or were never reached. `found` are the line's outcomes, if it has checks."""
    failed = complaining_steps(line, "\n" + tidy(output))
    failed |= {check.step for check in found or () if check.outcome == "failed" and not check.announced}
    failed |= {index for index, step in enumerate(line.steps) if step.part.name == "false"}
    suspects = [index for index, step in enumerate(line.steps) if step.part.decisive and may_fail_line(step.part)]
    # A program that was given several files may have failed for only one, as `sed -i s/a/b/ cart.py missing.py` does.
    if exit and not failed and len(suspects) == 1 and len(_files(line.steps[suspects[0]].part)) <= 1:
        failed.update(suspects)
    if exit == 0:
        failed = {index for index in failed if not line.steps[index].part.decisive}
    return failed | steps_stopped_by(line, failed)


def steps_stopped_by(line: Plan, failed: set[int]) -> set[int]:
    """The steps that cannot have run, given those that failed."""
    broken_chains = set()
    stopped = set()
    for index, step in enumerate(line.steps):
        part = step.part
        if part.chain in broken_chains:
            stopped.add(index)
        elif index in failed and not line.feeds_next(index):
            broken_chains.add(part.chain)
    return stopped


def complaining_steps(line: Plan, output: str) -> set[int]:
    """The everyday steps that say that they failed: "cd: api: No such file or directory"."""
    parts = {index: step.part for index, step in enumerate(line.steps) if step.part.name in _COMPLAINING_PROGRAMS}
    if not any(f"{part.name}:" in output for part in parts.values()):
        return set()
    complaints: dict[str, str] = {}
    for program, text in _COMPLAINT.findall(output):
        complaints[program] = f"{complaints.get(program, '')} {text}"

    names = [part.name for part in parts.values()]
    failed = set()
    for index, part in parts.items():
        if part.name in complaints and _is_meant(part, complaints[part.name], alone=names.count(part.name) == 1):
            failed.add(index)
    return failed


def _is_meant(part: Part, complaint: str, alone: bool) -> bool:
    """Whether the complaint is about all that the part was to do. `alone` says that no other part has its program."""
    files = _files(part)
    if part.name in ("sed", "rm") and any(file in complaint for file in files):
        return all(file in complaint for file in files)
    if part.name == "sed" and alone:  # Its script is at fault: "sed: -e expression #1, char 5: unknown command"
        return True
    return any(word in complaint for word in part.words[1:] if not word.startswith("-"))


def _files(part: Part) -> list[str]:
    return [word for word in part.words[1:] if _FILE_NAME.fullmatch(word)]


def may_fail_line(part: Part) -> bool:
    """Whether the part is to be suspected when its chain fails."""
    if not part.words:
        return False
    if part.name in _SELDOM_FAIL:
        return False
    subcommand = git_subcommand(part)
    if subcommand == "diff":
        return not {"--check", "--exit-code", "--quiet"}.isdisjoint(part.words)
    # When `git add -A && git commit` fails, it is nearly always the commit, by one of its hooks.
    return subcommand not in ("add", "status")
