"""What task runners such as npm, make, mise and turbo print around the output of the commands that they run."""

import re
from functools import lru_cache
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands import shell
from watchfloor.rules.commands.output import without_noise
from watchfloor.rules.commands.programs import Program, classify
from watchfloor.rules.commands.runner_table import RUNNERS
from watchfloor.rules.commands.runners import read_result, runners_with_signs
from watchfloor.rules.commands.silence import shows_trouble
from watchfloor.rules.commands.summaries import read_summary
from watchfloor.rules.commands.task_names import task_kind

# Some put the name of the task before each line of its output.
_LABEL = lazy_pattern(
    r"""
    \n
    (?: \[ ([a-z][\w:/-]{0,40}+) \] (?:[ ]|$)                     # mise:   [lint:go] 0 issues.
      | [\w@/.-]{1,60}+ : ([a-z][\w:-]{0,40}) : (?:[ ]|$)         # turbo:  @shop/web:lint: Found 1 error.
      | (?=[\w@.-]{1,40}+/)[\w@/.-]{1,60}+ [ ] ([a-z][\w:-]{0,40}) : (?:[ ]|$)  # pnpm:   apps/web test: 9 pass
      | [a-z][\w.-]{0,40}+ [ ] ((?:test|build|lint|typecheck)[\w:-]{0,30}) : (?:[ ]|$)  # bun: web test: 9 pass
      | \#\d{1,3}[ ]\d{1,4}\.\d{1,3}[ ]                           # docker: #9 1.234 9 passed in 0.31s
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
# A task runner prints each command before it runs it: "> tsc && eslint .", "$ bun test".
_ECHOED_COMMAND = lazy_pattern(r"\n[>$] (?P<command>[A-Za-z.][^\n]{1,600})$", re.MULTILINE)
_HEADING = lazy_pattern(r"\S{1,100}@\S{0,40} |Task :|nx run ")  # "> shop@1.0.0 lint" is no command.
_MAX_ECHOED_COMMANDS = 40

_ALL_PASSED = lazy_pattern(
    r"Tasks: +(\d{1,6}) successful, \1 total"  # turbo: " Tasks:    7 successful, 7 total"
    r"|\nCached: .*\n +Time: .*\s*+\Z"  # turbo, which would go on to name what failed
    r"|Successfully ran target"  # nx: "Successfully ran target lint for project web"
    r"|\nFinished in \d[\d.]{0,9}m?s\s*+\Z"  # mise
    r"|\n(?:✨ +)?Done in \d[\d.]{0,9}s\.\s*+\Z"  # yarn
    r"|: Exited with code 0\s*+\Z"  # bun, in a workspace
    r"|\nBUILD SUCCESSFUL|\n  congratulations :\)"  # Gradle, tox
)
_FAILED = lazy_pattern(
    r"\nnpm (?:ERR!|error) (?:Lifecycle|code \d|Test failed)"  # "npm error Lifecycle script `test` failed with error:"
    r"|ELIFECYCLE|ERR_PNPM_RECURSIVE_\w{1,10}_FAIL"  # pnpm: " ELIFECYCLE  Test failed. See above for more details."
    r"|\nerror Command failed with exit code"  # yarn
    # "make[1]: *** [Makefile:4: test] Error 1"
    r"|\ng?make.{0,8}: \*\*\* .{0,200}(?:Error \d|Abort|Segmentation fault|Bus error|Illegal instruction)"
    r"|ERROR task failed"  # mise: "[test] ERROR task failed"
    r"|\nerror: (?:script .{1,80} exited|[Rr]ecipe .{1,80} failed)"  # bun: 'error: script "test" exited with code 1'
    r"|: Exited with code [1-9]"  # bun, in a workspace
    r"|ERROR +run failed|Running targets? .{1,200} failed"  # turbo, nx
    r"|\ntask: Failed to run task|\nBUILD FAILED|\n  evaluation failed :\("  # Task, Gradle, tox
)
_ENDING_LINES = 6
"""A summary may be followed by a few lines, such as the time taken."""


class Echoed(NamedTuple):
    """A command that a task runner said it would run."""

    words: list[str]
    program: Program


def without_labels(text: str) -> str:
    text, count = _LABEL.subn("\n", text)
    return _LABEL.sub("\n", text) if count else text  # A task may start another, which adds a label of its own.


def labelled_kinds(text: str) -> set[str]:
    """The kinds of check that the labels before the lines name."""
    labels = {"".join(groups) for groups in set(_LABEL.findall(text))}
    return {kind for kind in map(task_kind, labels) if kind}


def echoed_commands(text: str) -> list[Echoed]:
    commands = _ECHOED_COMMAND.findall(text)[:_MAX_ECHOED_COMMANDS]
    return [each for command in commands for each in _parsed(command)]


@lru_cache(maxsize=256)  # A project's tasks echo the same commands on every run.
def _parsed(command: str) -> tuple[Echoed, ...]:
    if _HEADING.match(command):
        return ()
    return tuple(Echoed(part.words, classify(part.words)) for part in shell.parse(command) or ())


def names_task(text: str, task: str) -> bool:
    """Whether a task runner speaks of the task: "[test] $ …", "> shop@1.0.0 test", "*** [Makefile:4: test]"."""
    if not task or task not in text:
        return False
    name = re.escape(task)
    return re.search(rf"[\[`\"]{name}[\]`\"]|: {name}\]|@\S{{0,40}} (?:pre)?{name}(?!\S)", text) is not None


def says_all_passed(text: str) -> bool:
    return _ALL_PASSED.search(without_noise(text)) is not None


def says_task_failed(text: str) -> bool:
    return _FAILED.search(text) is not None


def ends_well(text: str) -> bool:
    """Whether a task's output ends with a command that passed. A chain stops at a failure, so all before it passed."""
    text = without_labels(text)
    echoes = list(_ECHOED_COMMAND.finditer(text))
    programs = []
    if echoes:
        programs = [each.program for each in _parsed(echoes[-1]["command"])]
        text = text[echoes[-1].end() :]
    lines = [line for line in without_noise(text).split("\n") if line.strip()]
    if not lines:
        return bool(programs) and all(program.runner and program.runner.quiet for program in programs)

    ending = "\n" + "\n".join(lines[-_ENDING_LINES:]) + "\n"
    if shows_trouble(ending):
        return False
    names = runners_with_signs(ending)
    results = [read_result(runner, ending) for runner in RUNNERS if runner.name in names]
    return any(result.outcome == "passed" for result in (*results, read_summary(ending)))
