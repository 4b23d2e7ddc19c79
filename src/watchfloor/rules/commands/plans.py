"""What a command line will do, as far as its words say: the checks that it runs, and the files that it changes."""

from functools import lru_cache

from msgspec import Struct

from watchfloor.config import UserChecks
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands import shell
from watchfloor.rules.commands.arguments import program_name, unwrap
from watchfloor.rules.commands.effects import StepEffect, StepWrite, effects_of, written_files
from watchfloor.rules.commands.folders import folder_by_option, joined, may_name_folder
from watchfloor.rules.commands.programs import MAY_CHECK, SCRIPT_OPTIONS, Program, classify
from watchfloor.rules.commands.reading import only_reads
from watchfloor.rules.commands.shell import MAIN_CHAIN, Part
from watchfloor.system.paths import is_within


class Step(Struct, frozen=True):
    """One simple command: how it stands in its line, and what it is."""

    part: Part
    program: Program
    folder: str = ""
    """Where it runs, by `cd` or by an option such as `git -C`. Empty for the folder in which the line started."""


class Plan(Struct, frozen=True):
    """What a command line will do, known before it runs. Elsewhere a step is named by its index in `steps`."""

    steps: tuple[Step, ...] = ()
    runs_unknown: bool = False
    """It may run checks that it does not name, like `./deploy.sh`."""
    may_check: bool = False
    """Its names suggest that it does, like `./verify.sh`."""
    matters: bool = False
    """It is or may be a check, so its output is worth judging."""
    writes: tuple[StepWrite, ...] = ()
    """Files that it changes."""
    effects: tuple[StepEffect, ...] = ()
    """What else it does that bears on checks and claims."""

    def feeds_next(self, index: int) -> bool:
        """Whether this step's output goes down a pipe."""
        return index + 1 < len(self.steps) and self.steps[index + 1].part.fed


_NOTHING = Plan()

# Loose on purpose. It is tried only on lines that cannot be parsed, where a match makes a claim `unknown` at worst.
_MENTIONS_A_CHECK = lazy_pattern(r"test|lint|build|check\b|verify|\bmake\b")
_GUESSED_CHARACTERS = 200
_GUESSED_WORDS = 3
"""Of a line that cannot be parsed, this much is trusted. It is enough for `uv run pytest` and `npm run lint`."""

_CHAINS_PER_SCRIPT = 1000


def own_checks(checks: UserChecks, cwd: str) -> UserChecks:
    """Those of the user's check commands that count in the folder `cwd`."""
    return tuple(check for check in checks if check.folder == "*" or is_within(cwd, check.folder))


def plan(command: str, own: UserChecks = ()) -> Plan:
    """What the line will do, given the user's `own_checks`. Any text is accepted. Plans are shared: change none."""
    # About every second line only reads, and need not be parsed. But the user may call any command a check.
    if not own and only_reads(command):
        return _NOTHING
    return _parsed_plan(command, own)


@lru_cache(maxsize=512)  # Agents run the same lines again and again.
def _parsed_plan(command: str, own: UserChecks) -> Plan:
    parts = shell.parse(command)
    if parts is None:
        return _guessed_plan(command)
    parts = _with_inner_scripts(parts)

    steps = []
    writes = []
    effects = []
    for index, part in enumerate(parts):
        program = _user_check(part, own) if own else None
        step = Step(part, program or classify(part.words), _folder_of(part))
        steps.append(step)
        for path in written_files(part):
            writes.append(StepWrite(index, path))
        effects += effects_of(index, part, step.program)

    if not writes and not effects and all(step.program.role == "harmless" for step in steps):
        return _NOTHING
    unexplained = [step for step in steps if step.program.role in ("unknown", "task") and not step.program.kinds]
    return Plan(
        steps=tuple(steps),
        runs_unknown=bool(unexplained),
        may_check=any(map(_suggests_checks, unexplained)),
        matters=any(step.program.role not in ("harmless", "format") for step in steps),
        writes=tuple(writes),
        effects=tuple(effects),
    )


def _guessed_plan(command: str) -> Plan:
    """The plan of a line that cannot be parsed, such as `pytest -k 'cart`.

    The check that it seems to start with is listed. Only a summary in the output can decide it.
    """
    words = command[:_GUESSED_CHARACTERS].split()[:_GUESSED_WORDS]
    part = Part(words, decisive=False, chain=MAIN_CHAIN, conditional=True)
    steps = tuple(Step(part, Program("check", (kind,))) for kind in classify(words).kinds)
    return Plan(steps, runs_unknown=True, may_check=bool(_MENTIONS_A_CHECK.search(command)), matters=True)


def _with_inner_scripts(parts: list[Part]) -> list[Part]:
    """The parts, with each `bash -c 'cd api && pytest'` replaced by the parts of its script."""
    expanded = []
    for index, outer in enumerate(parts):
        inner_parts = _script_parts(outer)
        if not inner_parts:
            expanded.append(outer)
            continue
        for inner in inner_parts:
            inner.decisive = inner.decisive and outer.decisive
            inner.piped = inner.piped or outer.piped
            inner.hidden = inner.hidden or outer.hidden
            inner.merged = inner.merged or outer.merged
            inner.conditional = inner.conditional or outer.conditional
            inner.repeated = inner.repeated or outer.repeated
            inner.fallback_for = None  # It names a chain by the script's own count.
            inner.folder = joined(outer.folder, inner.folder)
            if inner.chain == MAIN_CHAIN:
                inner.chain = outer.chain
            else:
                # The line's own chains count up from 0, so each script gets a range of its own below.
                inner.chain = -(index * _CHAINS_PER_SCRIPT + inner.chain)
        inner_parts[-1].writes += outer.writes
        expanded += inner_parts
    return expanded


def _script_parts(part: Part) -> list[Part] | None:
    if SCRIPT_OPTIONS.isdisjoint(part.words):
        return None
    script = classify(part.words).script
    return shell.parse(script) if script else None


def _user_check(part: Part, own: UserChecks) -> Program | None:
    """The part as a task, if it starts with a command that the user has named as a check."""
    # The user may have named it with its wrapper or without: `uv run gauntlet`, or `gauntlet`.
    readings = [part.words, unwrap(part.words)]
    if "-File" in part.words:  # `pwsh -NoProfile -File gauntlet.ps1`
        readings.append(part.words[part.words.index("-File") + 1 :])
    commands = [_comparable(" ".join(words)) for words in readings]
    kinds = [check.kind for check in own if any(command.startswith(_comparable(check.command)) for command in commands)]
    return Program("task", tuple(kinds)) if kinds else None


def _comparable(command: str) -> str:
    """`./gauntlet` and `.\\Gauntlet.exe` are `gauntlet`. The last space keeps it from starting `gauntlet-report`."""
    program, space, arguments = command.replace("\\", "/").partition(" ")
    name = program.lower().removeprefix("./").removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")
    return f"{name}{space}{arguments} "


def _suggests_checks(step: Step) -> bool:
    """Whether a step that names no kind of check is likely to run one all the same."""
    if step.program.role == "task":  # `npm run all`
        return True
    # The name may be the program's, or that of its script or subcommand: `./ci.sh`, `bash ci.sh`, `shop validate`.
    for word in unwrap(step.part.words)[:2]:
        _, _, file = word.rpartition("/")
        if MAY_CHECK.search(file) and not _is_agents_tool(word):
            return True
    return False


def _is_agents_tool(path: str) -> bool:
    """A script in a hidden folder, such as `~/.claude/skills/review/run.sh`, is none of the project's checks."""
    return path.startswith(("/", "~")) and "/." in path


def _folder_of(part: Part) -> str:
    if not may_name_folder(part.words):
        return part.folder
    # The option may be a wrapper's or the program's: `uv run --directory api pytest`, `timeout 60 make -C api`.
    for words in (part.words, unwrap(part.words)):
        if words and (target := folder_by_option(program_name(words[0]), words[1:])):
            return joined(part.folder, target)
    return part.folder
