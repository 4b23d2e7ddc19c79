"""What a command line checked and how each check came out, from its output and its exit status."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from watchfloor.model.evidence import Outcome
from watchfloor.model.values import one_line
from watchfloor.rules.commands import shell
from watchfloor.rules.commands.programs import MAY_CHECK, ONLY_LOOKS, Program, classify, task_kinds, unwrap
from watchfloor.rules.commands.runners import FORMAT_CHECKS, RUNNERS, SIGNS, Runner, UserChecks, first_verdict, patterns
from watchfloor.rules.commands.shell import Part

HEAD, TAIL = 4000, 24_000
"""Of longer output only so much is read. Summaries stand at the end."""
CHECKS = ("tests", "build", "lint", "types")
_CONTROL = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]|\r")
_ECHOED = re.compile(r"\n(?:[\w@/:.-]{1,60}: |\[[\w:-]{1,40}\] )?[>$] ([a-z.][^\n]{1,300})$", re.MULTILINE)
_TASK_FAILED = re.compile(
    r"^npm (?:ERR!|error)|ELIFECYCLE|^make.{0,8}: \*\*\*|ERROR task failed|^error: script .{1,80} exited", re.MULTILINE
)
_NO_PROGRAM = re.compile(r"command not found|[Mm]issing script|No rule to make target|connect to the Docker daemon")
_NEVER_RAN = re.compile(
    r"No module named|\d deselected in |no tests ran|No tests? (?:files )?found|no library targets|unexpected argument"
    r"|unrecognized arguments"
)
_NOISE = re.compile(
    r"^(?:[>$] .*|npm (?:warn|WARN|notice).*|\(Bash completed with no output\)|\(no (?:content"
    r"|output)\)|Shell cwd was reset.*|\s*)$",
    re.MULTILINE,
)
_LABELLED = re.compile(r"\n(?:\[([\w:-]{1,40}+)\] |[\w@/.-]{1,60}+:([a-z][\w:-]{0,40}): )")
_TASKS_PASSED = re.compile(r"Tasks: +(\d{1,6}) successful, \1 total|Successfully ran target")
DID_NOT_RUN = "it stopped before checking anything"
_GIT_FIRST = re.compile(r"\s{0,9}(?:\[[^\]\n]{1,200} [0-9a-f]{7,40}\]|remote:|To |Enumerating)")
_NAMES_A_CHECK = re.compile(r"test|lint|build|check\b|verify|\bmake\b")
_HISTORY = (
    "git merge",
    "git revert",
    "git cherry-pick",
    "git am",
    "gh pr create",
    "gh pr merge",
    "jj",
    "gt",
)
"""Other commands that commit or push."""
_NO_TESTS = re.compile(
    r"\[no test files\]|\n(?:=+ )?\d+ (?:skipped|deselected) in |running 0 tests|[Nn]o tests? (?:ran|found)"
)
_EXIT_ECHO = re.compile(r"\$\?")
_CANNOT_FAIL = frozenset("cd echo printf export set sleep true tail head cat tee pushd popd source .".split())
_NO_VERDICT = (124, 126, 127, 130, 137, 143)
"""Timed out, not found or killed: the check itself did not say no."""


Effect = Literal["stash", "unstash", "format", "remove", "history"]


class Step(Struct, frozen=True):
    part: Part
    program: Program


class Plan(Struct, frozen=True):
    """What a command line will do, known before it runs."""

    steps: tuple[Step, ...] = ()
    opaque: bool = False
    """It may run checks that it does not name."""
    may_check: bool = False
    """Its names suggest that it does."""
    matters: bool = False
    folder: str = ""
    writes: tuple[tuple[int, str], ...] = ()
    """Files that it changes, each with the number of its step."""
    effects: tuple[tuple[int, Effect, str], ...] = ()
    """What else it does that bears on checks and claims: each step's number, its effect, and a path."""


_NOTHING = Plan()


class Found(Struct, array_like=True):
    kind: str
    outcome: Outcome
    runner: str
    scope: tuple[str, ...] = ()
    detail: str = ""
    step: int = 0
    announced: bool = False
    """The command line does not name it; a task runner printed its name."""


def is_cut(output: str) -> bool:
    return len(output) > HEAD + TAIL or "truncated" in output or "[cut]" in output or "<persisted-output>" in output


def hooks_were_cut(output: str) -> bool:
    """Whether a commit's or push's hooks printed something before git did, and not all of it is here."""
    return is_cut(output) and not _GIT_FIRST.match(output)


def tidy(output: str) -> str:
    if len(output) > HEAD + TAIL:
        output = f"{output[:HEAD]}\n…\n{output[-TAIL:]}"
    return _CONTROL.sub("", output) if "\x1b" in output or "\r" in output else output


def plan(command: str, own: tuple[tuple[str, str], ...] = ()) -> Plan:
    """`own` holds the kind and first words of the user's check commands for this project."""
    return _NOTHING if not own and ONLY_LOOKS.fullmatch(command) else _parsed(command, own)


@lru_cache(maxsize=512)
def _parsed(command: str, own: tuple[tuple[str, str], ...]) -> Plan:
    if (parts := _parts(command)) is None:
        # It cannot be judged, but whatever check it seems to start with is listed, as unknown.
        first = Part(command[:200].split()[:3], False, 0, piped=True, writes=["?"])
        named = tuple(Step(first, Program("check", (kind,))) for kind in classify(first.words).kinds)
        return Plan(named, opaque=True, may_check=bool(_NAMES_A_CHECK.search(command)), matters=True)
    steps = tuple([Step(part, (own and _own(part, own)) or classify(part.words)) for part in parts])
    effects = tuple((index, *effect) for index, step in enumerate(steps) for effect in _effects(step))
    if len(steps) == 1 and steps[0].program.role == "harmless" and not effects and not _written(parts[0]):
        return _NOTHING
    roles = {step.program.role for step in steps}
    unknown = [s for s in steps if s.program.role in ("opaque", "task") and not s.program.kinds]
    # A script in a hidden folder of the home is the agent's own tool, and none of the project's checks.
    words = (word for step in unknown for word in unwrap(step.part.words)[:2])
    names = (word.rpartition("/")[2] for word in words if not (word.startswith(("/", "~")) and "/." in word))
    may_check = any(step.program.role == "task" for step in unknown) or any(map(MAY_CHECK.search, names))
    folder = next((part.words[1] for part in parts if part.words[:1] == ["cd"] and len(part.words) > 1), "")
    writes = tuple((index, path) for index, part in enumerate(parts) for path in _written(part))
    return Plan(steps, bool(unknown), may_check, bool(roles - {"harmless", "format"}), folder, writes, effects)


def own_checks(checks: UserChecks, cwd: str) -> tuple[tuple[str, str], ...]:
    return tuple((kind, words) for folder, kind, words in checks if folder == "*" or f"{cwd}/".startswith(f"{folder}/"))


def _own(part: Part, own: tuple[tuple[str, str], ...]) -> Program | None:
    lines = [f"{' '.join(words).removeprefix('./')} " for words in (part.words, unwrap(part.words))] if own else []
    kinds = tuple(kind for kind, words in own if any(line.startswith(f"{words.removeprefix('./')} ") for line in lines))
    return Program("task", kinds) if kinds else None


def _parts(command: str) -> list[Part] | None:
    """The line's parts, with those of a `bash -c` script in its place."""
    parts = shell.parse(command)
    if parts is None or ("-c" not in command and "-lc" not in command):
        return parts
    for index, part in reversed(list(enumerate(parts))):
        wraps = "-c" in part.words or "-lc" in part.words
        if wraps and (script := classify(part.words).script) and (inner := shell.parse(script)):
            for each in inner:
                each.decisive, each.piped = each.decisive and part.decisive, each.piped or part.piped
                each.chain = part.chain if each.chain == 0 else -each.chain - 1000 * index
            parts[index : index + 1] = inner
    return parts


def _effects(step: Step) -> list[tuple[Effect, str]]:
    name, *arguments = step.part.words or [""]
    if name == "rm":
        return [("remove", path) for path in arguments[:20] if path[:1] != "-"]
    if name == "git" and arguments[:1] == ["stash"] and arguments[1:2] not in (["list"], ["show"]):
        return [("unstash" if arguments[1:2] in (["pop"], ["apply"], ["drop"]) else "stash", "")]
    if name in ("git", "gh", "jj", "gt") and " ".join([name, *arguments[:2]]).startswith(_HISTORY):
        return [("history", "")]
    return [("format", "")] if step.program.role == "format" else []


def _written(part: Part) -> list[str]:
    name, arguments = part.words[0] if part.words else "", part.words[1:]
    if name in ("sed", "perl") and any(word.startswith(("-i", "-pi", "-0pi")) for word in arguments):
        return arguments[-1:]
    return part.writes + arguments[-1:] if name == "tee" else part.writes


def read(runner: Runner, output: str) -> tuple[Outcome, str]:
    """The runner's own verdict, and the words that give it. One failure among several summaries is a failure."""
    if first := first_verdict(runner.passed, runner.failed).search(output):
        verdicts: tuple[tuple[Outcome, str], ...] = (("failed", runner.failed), ("passed", runner.passed))
        for outcome, text in verdicts:
            for pattern in patterns(text):
                if matches := pattern.findall(output, first.start()):
                    return outcome, one_line(matches[-1].strip("=[] \n"), 120)
    return "unknown", ""


def outcomes(line: Plan, output: str, exit: int | None, ended: bool) -> list[Found]:
    """Judge each part by its own output first, and by the exit status only where that is its own."""
    output = "\n" + tidy(output)
    found = _by_output(line, output)
    if ended and exit not in _NO_VERDICT and (exit or any(item.outcome == "unknown" for item in found)):
        if len(line.steps) > 1:
            _by_chain(line, found, output)
        _by_exit(line, found, output, exit)
        _by_silence(line, found, output, exit)
    # A step that a task only announced may never have been reached.
    return [item for item in found if item.outcome != "unknown" or not item.announced]


def _by_output(line: Plan, output: str) -> list[Found]:
    found: list[Found] = []
    host = None
    for index, step in enumerate(line.steps):
        program = step.program
        if runner := program.runner:
            outcome, detail = read(runner, output)
            found.append(Found(runner.kind, outcome, runner.name, program.scope, detail, index))
        else:
            found += [Found(kind, "unknown", "", program.scope, step=index) for kind in program.kinds]
        # Tasks, scripts and git's hooks run checks of their own.
        if program.role in ("task", "opaque") or (
            runner and runner.kind not in CHECKS and not _GIT_FIRST.match(output)
        ):
            host = index
    for item in found[:-1]:
        twins = [other for other in found if other.runner == item.runner and other.kind == item.kind]
        if item.outcome == "failed" and len(twins) > 1 and item.kind in CHECKS and item is not twins[-1]:
            item.outcome, item.detail = "unknown", ""  # Whose failure it is, the output does not say.
    if host is not None:
        _hosted(found, output, host, line.steps[host].program)
    return found


def _signed(output: str) -> set[str]:
    """The runners whose signs the output has."""
    return {name for clue, signs in SIGNS if clue in output for sign, name in signs if sign in output}


def _hosted(found: list[Found], output: str, host: int, program: Program) -> None:
    scope, is_task = program.scope, program.role == "task"
    named = {item.runner for item in found}
    announced = _ECHOED.findall(output)[:40] if ">" in output or "$" in output else ()
    echoed = [classify(part.words) for text in announced for part in shell.parse(text) or []]
    shown = {program.runner.name for program in echoed if program.runner}
    candidates = (shown | _signed(output)) - named
    if not (candidates or echoed or is_task):
        return
    for runner in [runner for runner in RUNNERS if runner.name in candidates and runner.kind in CHECKS]:
        outcome, detail = read(runner, output)
        if outcome == "unknown" and runner.name not in shown:
            continue
        task = next((item for item in found if item.kind == runner.kind and not item.runner), None)
        if task and runner.name not in FORMAT_CHECKS:
            task.outcome, task.runner, task.detail = outcome, runner.name, detail
        elif outcome == "failed" or not any(item.kind == runner.kind and item.outcome == "failed" for item in found):
            found.append(Found(runner.kind, outcome, runner.name, scope, detail, host, True))
    # Task runners put a task's name before each line of its output. A hook's tasks are known only by their runners.
    labels = {first or second for first, second in _LABELLED.findall(output)} if is_task else ()
    for kind in sorted(
        {*(k for program in echoed for k in program.kinds), *(k for label in labels for k in task_kinds(label))}
    ):
        if all(item.kind != kind for item in found):
            found.append(Found(kind, "unknown", "", scope, step=host, announced=True))


def _by_chain(line: Plan, found: list[Found], output: str) -> None:
    """In `a && b`, any sign that `b` ran shows that `a` succeeded, and a failure of `a` that `b` never ran."""
    ran = {item.step for item in found if item.outcome != "unknown"}
    lines = output.split("\n")
    for index, step in enumerate(line.steps):
        words = step.part.words
        if words[:1] == ["echo"] and len(words) > 1:
            said = " ".join(words[1:])
            before, hidden = line.steps[index - 1].part, _EXIT_ECHO.search(said)
            if hidden and index and not before.fed:
                for item in found:
                    if item.step == index - 1 and item.outcome == "unknown" and said.replace("$?", "0") in lines:
                        item.outcome = "passed"
            elif said in lines:
                ran.add(index)
    for item in list(found):
        part = line.steps[item.step].part
        if item.outcome != "unknown":
            continue
        chained = [index for index, step in enumerate(line.steps) if step.part.chain == part.chain]
        if not part.piped and any(index in ran for index in chained if index > item.step):
            item.outcome = "passed"
        elif any(
            f.outcome == "failed" and f.step < item.step and f.step in chained and not line.steps[f.step].part.piped
            for f in found
        ):
            found.remove(item)


def _by_exit(line: Plan, found: list[Found], output: str, exit: int | None) -> None:
    undecided = [item for item in found if item.outcome == "unknown"]
    if exit == 0:
        for item in undecided:
            step = line.steps[item.step]
            if item.kind == "tests" and _NO_TESTS.search(output):
                item.detail = "no test was run"
            elif step.part.decisive or (step.program.role == "task" and _TASKS_PASSED.search(output)):
                item.outcome = "passed"
        return
    if any(item.outcome == "failed" for item in found) or _NO_PROGRAM.search(output[-2000:]):
        return
    # Only a later step's running proves that a step succeeded: a summary may be one package's among several.
    passed = {item.step for item in found if item.outcome == "passed" and item.step < len(line.steps) - 1}
    undecided = [item for item in found if item.step not in passed and not item.announced]
    suspects = [
        index
        for index, step in enumerate(line.steps)
        if step.part.decisive and index not in passed and step.part.words[:1] and not _safe(step.part.words)
    ]
    if exit and len(suspects) == 1 and len(blamed := [item for item in undecided if item.step == suspects[0]]) == 1:
        blamed[0].outcome, blamed[0].detail = (
            "failed",
            DID_NOT_RUN if _NEVER_RAN.search(output[-2000:]) else f"exit {exit}",
        )
    elif len(undecided) == 1 and line.steps[undecided[0].step].program.role == "task" and _TASK_FAILED.search(output):
        undecided[0].outcome = "failed"


def _safe(words: list[str]) -> bool:
    return words[0] in _CANNOT_FAIL or words[:2] == ["git", "add"]


def _by_silence(line: Plan, found: list[Found], output: str, exit: int | None) -> None:
    """A check that prints only complaints, and was only cut to length, has passed if nothing was printed."""
    filtered = any(step.part.fed and step.part.words[:1] not in (["head"], ["tail"], ["cat"]) for step in line.steps)
    if exit != 0 or filtered or all(item.outcome != "unknown" for item in found) or _NOISE.sub("", output).strip():
        return
    for item in found:
        step = line.steps[item.step]
        quiet = step.program.runner.quiet if step.program.runner else item.kind in ("lint", "types")
        if item.outcome == "unknown" and quiet and step.part.piped and not step.part.writes:
            item.outcome = "passed"
