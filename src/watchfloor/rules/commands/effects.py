"""What a step does besides checking: the files that it changes, and what it does to version control."""

import posixpath
import re
from typing import Literal, NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.arguments import after_options, program_name, unwrap
from watchfloor.rules.commands.programs import Program
from watchfloor.rules.commands.shell import Part

Effect = Literal[
    "stash",  # The work is set aside, so checks run on the old code.
    "unstash",
    "format",  # A formatter ran, which mends what a format check complained of.
    "may_commit",  # It may commit or push without `git commit` or `git push`.
    # These have a path.
    "write",  # A file is filled whole, and may be new.
    "change",  # A file that is there is changed in place.
    "remove",  # A file or a folder is removed.
    "restore",  # Git puts a file, or all in a folder, back as it was.
    "try",  # A script is run by itself.
]

_MAX_FILES = 200
_NO_PATH = [""]
_REMOVERS = ("rm", "unlink", "trash", "Remove-Item", "del")
_COMMITTING_SUBCOMMANDS = ("merge", "revert", "cherry-pick", "am")
_COMMITTING_COMMANDS = ("gh pr create ", "gh pr new ", "gh pr merge ", "gh repo create ", "jj ", "gt ")
_IN_PLACE_OPTION = lazy_pattern(r"-[0nEprsl]{0,4}i|--in-place")  # sed -i.bak, sed -Ei, perl -0pi
_SCRIPT_OPTION = lazy_pattern(r"-[0nEprsli]{0,5}[ef]|--expression")  # The next word is a script and no file.
_INTERPRETERS = frozenset("python node bun deno tsx ts-node ruby php perl bash sh zsh pwsh".split())

_WRITES_A_FILE = lazy_pattern(r"""\.write_text\(|writeFileSync\(|\bopen\([^()\n]{1,200}, ?['"][wa]""")
_QUOTED_FILE = lazy_pattern(r"""['"]([\w~./-]{1,300}\.[a-z]{1,6})['"]""")
_NAMES_A_FILE = lazy_pattern(rf"(?:^\w{{1,40}} ?= ?|\b(?:open|Path|FileSync)\(){_QUOTED_FILE.pattern}", re.MULTILINE)


class StepWrite(NamedTuple):
    """A file that a step writes whole, and so may have made."""

    step: int
    path: str


class StepEffect(NamedTuple):
    step: int
    effect: Effect
    path: str = ""


def written_files(part: Part) -> list[str]:
    """The files that a part fills, by a redirection, `tee`, `cp` or `mv`."""
    if part.name == "tee":
        return part.writes + _operands(part.words[1:])
    if part.name in ("cp", "mv"):
        return part.writes + _destinations(_operands(part.words[1:]))
    return part.writes


def effects_of(index: int, part: Part, program: Program) -> list[StepEffect]:
    """What the step with this index does, other than to fill the `written_files`."""
    if program.role == "format":
        return [StepEffect(index, "format")]
    if part.name == "git":
        words = after_options(part.words[1:])
        if words[:1] == ["mv"]:
            return _effects_of_git_mv(index, _operands(words[1:])[-_MAX_FILES:])
        effect, paths = _effect_of_git(words)
    else:
        effect, paths = _effect_of_program(part, program)
    if effect is None:
        return []
    return [StepEffect(index, effect, path) for path in paths[:_MAX_FILES]]


def _effect_of_program(part: Part, program: Program) -> tuple[Effect | None, list[str]]:
    name = part.name
    arguments = part.words[1:]
    if name in _REMOVERS:
        return "remove", _operands(arguments)
    if name == "mv":
        return "remove", _operands(arguments)[:-1]
    if name in ("sed", "gsed", "perl") and any(map(_IN_PLACE_OPTION.match, arguments)):
        return "change", _files_of_stream_editor(arguments)
    if name in ("gh", "jj", "gt") and f"{' '.join(part.words[:3])} ".startswith(_COMMITTING_COMMANDS):
        return "may_commit", _NO_PATH
    if name == "gh" and arguments[2:4] == ["pr", "create"]:  # gh -R example/shop pr create
        return "may_commit", _NO_PATH
    if name.startswith(("python", "node")) and (edited := _file_edited_by_code(part.input or " ".join(arguments))):
        return "change", edited
    if program.role in ("unknown", "task") or name in _INTERPRETERS:
        return "try", _script_run_by(unwrap(part.words))
    return None, []


def _effect_of_git(words: list[str]) -> tuple[Effect | None, list[str]]:
    match words:
        case ["stash", "pop" | "apply", *_]:
            return "unstash", _NO_PATH
        case ["stash", "list" | "show" | "drop" | "clear", *_]:
            return None, []
        # With `--keep-index` the staged work stays, and is what gets checked.
        case ["stash", *options] if "--keep-index" not in options and "-k" not in options:
            return "stash", _NO_PATH
        case ["rm", *arguments] if "--cached" not in arguments:
            return "remove", _operands(arguments)
        case ["restore", *arguments] if "--staged" not in arguments or "--worktree" in arguments:
            return "restore", _operands(arguments)
        # A branch's name does no harm among these, since it is no file that was edited.
        case ["checkout", *arguments] if not {"-b", "-B", "--ours", "--theirs"} & set(arguments):
            return "restore", _operands(arguments)
        case ["reset", "--hard", *_]:
            return "restore", ["."]
        case ["rebase", *options] if not {"--continue", "--exec", "-x"}.isdisjoint(options):
            return "may_commit", _NO_PATH
        case [subcommand, *_] if subcommand in _COMMITTING_SUBCOMMANDS:
            return "may_commit", _NO_PATH
    return None, []


def _effects_of_git_mv(index: int, operands: list[str]) -> list[StepEffect]:
    removals = [StepEffect(index, "remove", path) for path in operands[:-1]]
    return removals + [StepEffect(index, "change", path) for path in _destinations(operands)]


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def _destinations(operands: list[str]) -> list[str]:
    """The files that `cp a.py b.py` or `mv a.py b.py lib/` makes."""
    if len(operands) < 2:
        return []
    *sources, target = operands
    name = posixpath.basename(target)
    # In `cp ../shop/.env .env`, only the equal names show that the target is no folder.
    is_file = "." in name.lstrip(".") or name == posixpath.basename(sources[0])
    is_folder = len(sources) > 1 or not is_file
    if is_folder:
        return [posixpath.join(target, posixpath.basename(source)) for source in sources]
    return [target]


def _files_of_stream_editor(arguments: list[str]) -> list[str]:
    """The files in `sed -i s/a/b/ cart.py tax.py` or `perl -pi -e s/a/b/ cart.py`, without the scripts."""
    files = []
    has_script = False
    remaining = iter(arguments)
    for word in remaining:
        if _SCRIPT_OPTION.fullmatch(word):
            next(remaining, None)
            has_script = True
        elif word and not word.startswith("-"):  # On macOS, an empty word follows `-i`.
            files.append(word)
    return files if has_script else files[1:]


def _file_edited_by_code(code: str) -> list[str]:
    """Agents edit with `python3 - <<EOF`. Which file is written is sure only if the code names just one."""
    if not _WRITES_A_FILE.search(code):
        return []
    files = set(_NAMES_A_FILE.findall(code))
    return list(files) if len(files) == 1 else []


def _script_run_by(words: list[str]) -> list[str]:
    """The script in `./release.sh`, `python tools/seed.py --dry-run` or `bash -n release.sh`."""
    if words and program_name(words[0]) in _INTERPRETERS:
        words = [word for word in _operands(words[1:]) if word != "run"]
    return [word for word in words[:1] if "." in posixpath.basename(word) and " " not in word]
