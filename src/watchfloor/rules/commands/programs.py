"""What one simple command is: a check, a task that may run checks, a formatter, something harmless, or unknown."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.arguments import after_options, program_name, unwrap
from watchfloor.rules.commands.formatters import is_formatter, only_lists_files
from watchfloor.rules.commands.jvm_goals import FORMATS, JVM_TOOLS, Goals, read_goals
from watchfloor.rules.commands.powershell import CMDLET
from watchfloor.rules.commands.runner_table import Runner
from watchfloor.rules.commands.runners import RUNNER_PROGRAMS, runner_named
from watchfloor.rules.commands.scopes import scope_of, widened
from watchfloor.rules.commands.task_names import covers_its_kind, is_format_task, task_kind

Role = Literal[
    "check",  # A runner that we know: `pytest`, `git commit`.
    "task",  # A name behind which the project runs what it likes: `npm run lint`, `./scripts/test.sh`.
    "format",  # It changes only the layout of files: `gofmt -w .`.
    "harmless",  # It checks nothing: `ls`, `npm install`.
    "unknown",  # We cannot tell what it does: `./deploy.sh`.
]


class Program(Struct, frozen=True):
    """What the words of a simple command say about it."""

    role: Role
    kinds: tuple[str, ...] = ()
    """The kinds of evidence that it gives, such as "lint" and "build" for `make lint build`."""
    runner: Runner | None = None
    scope: tuple[str, ...] = ()
    """What it was limited to. Empty if it ran everything."""
    script: str = ""
    """A command line that it hands to a shell."""
    task: str = ""
    """The name of the task that it asks a task runner for."""
    tests_runner: str = ""
    """For a build that runs the tests on its way, the name of the runner that reads them."""


_HARMLESS = Program("harmless")
_UNKNOWN = Program("unknown")
_FORMAT = Program("format")

_NEVER_CHECK = frozenset(
    ": cat head tail less sed awk grep egrep rg ag find fd ls tree wc sort uniq cut tr diff cmp jq yq echo "
    "printf pwd cd pushd popd which type test [ true false sleep date mkdir rmdir touch cp mv rm ln chmod "
    "stat file du df ps kill pkill pgrep lsof tee nl od xxd basename dirname realpath readlink export set "
    "unset source . printenv uname whoami gh curl wget open tar unzip zip sqlite3 psql pip pip3 brew "
    "apt apt-get rustup column comm paste seq wait read exit mktemp shasum sha256sum base64".split()
)
_EVERYDAY_PROGRAMS = _NEVER_CHECK | {"git", "uv", "go", "cargo", "dotnet", "cmake"}
"""Harmless wherever the runner table does not say otherwise: `go test` is a check, and `go mod tidy` is nothing."""
_SHELLS = ("bash", "sh", "zsh")
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")
_INTERPRETERS = frozenset(
    [*_SHELLS, *_WINDOWS_SHELLS, "python", "node", "ruby", "php", "Rscript", "perl", "tsx", "ts-node"]
)
SCRIPT_OPTIONS = frozenset("-c -lc -ec -ic -lic -euc -xc -Command /c /C".split())
"""After one of these, a shell takes a command line."""
_INLINE_CODE_OPTIONS = frozenset("- -c -e -E -p -n -ne -pe -pi -0pi -i -v -V --eval --print --check".split())
"""With one of these an interpreter runs no script: `python -c ...`, `node -e ...`, `bash -n test.sh`."""
_SCRATCH_FOLDERS = ("/tmp/", "/private/tmp/", "/var/folders/")
_GIVES_NO_VERDICT = frozenset(
    "--help --version --collect-only --co --list --listTests --dry-run --init -list --watch "
    "--showConfig --print-config --fixtures --markers --setup-plan --listFilesOnly --list-tests".split()
)
"""Options with which a runner checks nothing, or never ends: `pytest --collect-only`, `jest --watch`."""
_ASKS_ABOUT_ITSELF = frozenset("version help linters config cache completion rule clean list -h -V".split())
"""As a runner's first argument: `golangci-lint version`, `ruff rule E501`."""
_ASKS_FOR_VERSION = frozenset((name, "-v") for name in ("tsc", "eslint", "gcc", "g++", "cc", "clang", "jest", "vitest"))
"""For other runners, `-v` asks for more output."""
_MATCHES_NO_TEST = lazy_pattern(r"-run[= ](?:\^\$|\$\^|\^?(?i:none|xxx+|nomatch|nothing|nonexistent)\$?)(?: |$)")
_SUBCOMMAND_COMES_FIRST = ("go", "cargo", "bun", "deno", "dart", "flutter", "mix")
"""With these, a later `test` is not the runner: `bun run test` is a task, and `go run . test` is the user's program."""

_TASK_RUNNERS = frozenset(
    "npm pnpm yarn bun make gmake just task mise rake composer turbo nx lerna tox nox hatch poe invoke deno "
    "mix moon bazel gradle gradlew mvn mvnw sbt swift flutter dart xcodebuild melos mage grunt gulp rush".split()
)
_HAVE_CHECKING_SUBCOMMANDS = frozenset(
    "cargo cross wasm-pack ng nuxi nuxt vp vue-cli-service craco expo dune lake lein rebar3 gleam crystal nimble "
    "forge mill pants buck2 xmake pio fastlane pdm rye helm buf mkdocs jekyll".split()
)
"""`dune build` and `ng lint` count as tasks. What these programs do otherwise is not known."""
_CARGO_TASK_RUNNERS = ("xtask", "make", "insta", "miri", "tauri")
_WITHOUT_SUBCOMMANDS = ("make", "just")
"""Every word is one of the project's tasks, even in `make ci` and `make run`."""
_TAKE_SEVERAL_TASKS = ("make", "turbo", "just", "task")
"""`make lint build` runs both. The others hand later words on to the first task."""
_RUN_SUBCOMMANDS = ("run", "run-script", "r", "task")
"""A task's name comes next: `npm run lint`, `deno task test`."""
_BUILT_IN_SUBCOMMANDS = frozenset(
    "install i ci add remove rm uninstall update upgrade ls list view info why outdated audit pack publish "
    "version link init config use trust which whoami login search show clean sync".split()
)
"""`npm ci` installs packages, whereas `npm run ci` is a task."""
_DEFAULT_KINDS = {"make": "build", "gmake": "build", "tox": "tests", "nox": "tests", "rake": "tests"}
"""What a task runner does when it is given no task."""
_PYTHON_VERSIONS = lazy_pattern(r"py[\d.,py]{0,40}")  # `tox -e py311,py312`
_NX_TARGETS = lazy_pattern(r" (?:-t|--targets?)[= ]((?:\w[\w:,-]{0,100}+ ?){1,10})")

MAY_CHECK = lazy_pattern(
    r"test|check|verif|valid|lint|build|quality|gate|\bci\b|\bqa\b"  # It is named for checking: `./ci.sh`.
    r"|run|exec|shell|bash|docker|ssh|hook",  # It runs other programs: `docker compose up`.
    re.IGNORECASE,
)
"""Words in the name of a task, script or tool that we do not know, which suggest that it runs checks."""
# Inline code can check something only by starting it: `python -c "import pytest; pytest.main()"`.
_STARTS_PROGRAMS = lazy_pattern(r"subprocess|child_process|os\.system|pytest|unittest|devtools::|testthat")


def classify(words: list[str]) -> Program:
    """What the simple command with these words is, seen through wrappers such as `uv run`."""
    if words and words[0] in _NEVER_CHECK:  # Most commands are, so this comes before all other work.
        return _HARMLESS
    words = unwrap(words)
    if not words or not _GIVES_NO_VERDICT.isdisjoint(words):
        return _HARMLESS

    path, *arguments = words
    name = program_name(path)
    if name == "git":
        return _git(after_options(arguments))
    if build := _compile_only(name, arguments):
        return Program("check", ("build",), runner_named(build), widened(scope_of(arguments)))
    if name in JVM_TOOLS and (goals := read_goals(name, arguments)):
        return _jvm_command(goals)
    if is_formatter(name, arguments):
        return _formatter(name, arguments)
    if check := _known_check(name, arguments):
        return check
    if name in _TASK_RUNNERS:
        return _task_runner(name, arguments)
    if name in _HAVE_CHECKING_SUBCOMMANDS and (task := _checking_subcommand(name, arguments)):
        return task
    if name in _INTERPRETERS:
        return _interpreter(name, arguments)
    if name in _EVERYDAY_PROGRAMS and _is_installed(path):
        return _everyday_program(name, arguments)
    if CMDLET.fullmatch(name) and not name.startswith(("Invoke", "Start")):
        return _HARMLESS
    return _script(path, arguments)


def _git(words: list[str]) -> Program:
    """Only the subcommand counts: `git stash push` is no push, and a commit's message is no scope."""
    if words[:1] == ["push"] and any(word in ("-n", "-d", "--delete") or word.startswith(":") for word in words):
        return _HARMLESS  # A dry run, or the removal of a branch, sends no work.
    return _known_check("git", words[:1]) or _HARMLESS


def _check(runner: Runner, arguments: list[str]) -> Program:
    return Program("check", (runner.kind,), runner, scope_of(arguments))


def _jvm_command(goals: Goals) -> Program:
    if goals.runner == FORMATS:
        return _FORMAT
    return replace(_check(runner_named(goals.runner), goals.limits), tests_runner=goals.tests_runner)


def _formatter(name: str, arguments: list[str]) -> Program:
    # `ruff format --check` is a runner, but so is any `ruff` for the table.
    check = _known_check(name, arguments)
    if check and check.runner and check.runner.format_only:
        return check
    return _HARMLESS if only_lists_files(name, arguments) else _FORMAT


def _checking_subcommand(name: str, arguments: list[str]) -> Program | None:
    words = after_options(arguments)
    if name == "cargo":
        if not words or words[0] not in _CARGO_TASK_RUNNERS:
            return None
        return _task_runner(words[0], words[1:])
    if words and task_kind(words[0]):
        return _task(name, words, arguments)
    return None


def _compile_only(name: str, arguments: list[str]) -> str:
    """The build's runner, if these words compile the tests without running any."""
    if name == "cargo" and "--no-run" in arguments:
        return "cargo build"
    if name == "go" and "test" in arguments:
        measures = any(word.startswith(("-bench", "-fuzz")) for word in arguments)
        if "-c" in arguments or (_MATCHES_NO_TEST.search(" ".join(arguments)) and not measures):
            return "go build"
    return ""


def _known_check(name: str, arguments: list[str]) -> Program | None:
    for required, runner in RUNNER_PROGRAMS.get(name, ()):
        if _has_words(name, arguments, required):
            if not required and arguments and _asks_about_itself(name, arguments):
                return _HARMLESS
            # Neither a toolchain, as in `cargo +nightly test`, nor a fresh start limits the run.
            others = [word for word in arguments if word not in required and word[:1] != "+" and word != "clean"]
            return _check(runner, others)
    return None


def _asks_about_itself(name: str, arguments: list[str]) -> bool:
    return arguments[0] in _ASKS_ABOUT_ITSELF or (name, *arguments) in _ASKS_FOR_VERSION


def _has_words(name: str, arguments: list[str], required: list[str]) -> bool:
    """Whether the arguments have the words that start a runner. They may stand anywhere: `mvn -q clean test`."""
    for word in required:
        if word not in arguments:
            return False
    if name == "bun" and arguments[0].startswith(("--filter", "-F")):  # It runs the script of that name.
        return False
    if name in _SUBCOMMAND_COMES_FIRST and required:
        return after_options(arguments)[:1] == required[:1]
    return True


def _is_installed(path: str) -> bool:
    """`test` and `/usr/bin/test` are the system's program, but `scripts/test` is the project's."""
    return "/" not in path.removeprefix("/usr").removeprefix("/bin/")


def _everyday_program(name: str, arguments: list[str]) -> Program:
    match name, arguments:
        # Projects write their own checks as programs: `go run ./tools/lint`.
        case "go" | "cargo" | "dotnet", ["run", target, *_] if MAY_CHECK.search(target):
            return _UNKNOWN
        case _:
            return _HARMLESS


def _task_runner(name: str, arguments: list[str]) -> Program:
    if name == "make" and "-n" in arguments:  # It only prints what it would run.
        return _HARMLESS
    if name == "nx" and (targets := _nx_targets(arguments)):
        kinds = dict.fromkeys(kind for kind in map(task_kind, targets) if kind)
        return Program("task", tuple(kinds), task=targets[0])
    words = after_options(arguments)
    if words[:1] in (["workspace"], ["workspaces"]):  # `yarn workspace web test`, `yarn workspaces foreach run test`
        arguments = [word for word in arguments if word not in ("workspace", "workspaces", "foreach")]
        words = after_options(words[2:])
    if name == "tox" and words and _PYTHON_VERSIONS.fullmatch(words[0]):
        words = []
    if words and name not in _WITHOUT_SUBCOMMANDS:
        if words[0] in _BUILT_IN_SUBCOMMANDS:
            return _HARMLESS
        if words[0] in _RUN_SUBCOMMANDS:
            words = after_options(words[1:])
    if words:
        return _task(name, words, arguments)
    if name in _DEFAULT_KINDS:
        return Program("task", (_DEFAULT_KINDS[name],))
    return _HARMLESS


def _nx_targets(arguments: list[str]) -> list[str]:
    """The tasks of `nx run-many -t lint test` and `nx affected --target=test`."""
    option = _NX_TARGETS.search(" ".join(arguments))
    return option[1].replace(",", " ").split() if option else []


def _task(task_runner: str, words: list[str], arguments: list[str]) -> Program:
    """A task that is asked for by name. `words` are those of the task runner's `arguments` from that name on."""
    task = words[0]
    # `yarn jest` starts the runner itself. But `yarn build` is a task, and not the program of `python -m build`.
    if task in RUNNER_PROGRAMS and task not in ("build", "cucumber", "tap"):
        program = classify(words)
        if program.role == "check":
            return program
    if is_format_task(task):
        return _FORMAT

    tasks = [task]
    if task_runner in _TAKE_SEVERAL_TASKS:
        tasks = [word for word in words if not word.startswith("-") and "=" not in word]
    kinds = dict.fromkeys(kind for kind in map(task_kind, tasks) if kind)  # Each once, in the order of the tasks.

    limits = [word for word in arguments if word not in tasks and word not in _RUN_SUBCOMMANDS]
    if len(tasks) == 1 and not covers_its_kind(task):
        limits.append(task)
    return Program("task", tuple(kinds), scope=scope_of(limits), task=task)


def _interpreter(name: str, arguments: list[str]) -> Program:
    if name in _SHELLS or name in _WINDOWS_SHELLS:
        for index, word in enumerate(arguments[:-1]):
            if word in SCRIPT_OPTIONS:  # `bash -c 'make test'`, `cmd /c npm test`
                script = arguments[index + 1] if name in _SHELLS else " ".join(arguments[index + 1 :])
                return Program("unknown", script=script)

    words = _from_script_on(name, arguments)
    if not words:
        return _UNKNOWN if any(_STARTS_PROGRAMS.search(word) for word in arguments) else _HARMLESS
    script, *script_arguments = words
    if name == "node":
        # A runner may be started by its file: `node node_modules/jest/bin/jest.js`.
        program = program_name(script).removesuffix(".js").removesuffix(".mjs")
        if program in RUNNER_PROGRAMS and (program != "build" or "node_modules" in script):
            return classify([program, *script_arguments])
    return _script(script, script_arguments)


def _from_script_on(name: str, arguments: list[str]) -> list[str]:
    """An interpreter's arguments without its own options, as in `bash -x test.sh`. Empty if it runs no script."""
    for index, word in enumerate(arguments):
        is_shells_own = name in _SHELLS and word in ("-e", "-v")
        if word in _INLINE_CODE_OPTIONS and not is_shells_own:
            return []
        # The value of an option, as in `node --import tsx test.ts`, has no extension.
        if not word.startswith("-") and (index == 0 or ("." in word and " " not in word)):
            return arguments[index:]
    return []


def _script(path: str, arguments: list[str]) -> Program:
    """A program that we do not know. If it is a file of the project, its name may say what it checks: `bin/lint`."""
    if "/" not in path and "." not in path:
        return _UNKNOWN
    if path.startswith(_SCRATCH_FOLDERS) and path.count("/") <= 3:  # `/tmp/test_idea.py` is an experiment.
        return _UNKNOWN
    name = program_name(path)
    kind = task_kind(name)
    if kind is None:
        return _UNKNOWN
    # Nothing says that `./test_cart.sh` runs all the tests, so its name is a part of its scope.
    return Program("task", (kind,), scope=(name, *scope_of(arguments)))
