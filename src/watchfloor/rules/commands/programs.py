"""What one simple command is: a check, a task that may run checks, something harmless, or something opaque."""

import re
from typing import Literal

from msgspec import Struct

from watchfloor.rules.commands.runners import Runner, by_program

Role = Literal["check", "task", "opaque", "harmless", "format"]

_WRAPPERS = frozenset(
    "env time timeout gtimeout nice sudo command exec nohup stdbuf xvfb-run npx bunx uvx pnpx xargs".split()
)
_LAUNCHERS = {
    *((tool, "run") for tool in "uv poetry pipenv pdm rye pipx conda pixi coverage".split()),
    *((tool, "exec") for tool in "bundle pnpm yarn npm mise".split()),
    *(("pnpm", "dlx"), ("yarn", "dlx"), ("bun", "x"), ("mise", "x"), ("rtk", "proxy"), ("go", "tool")),
}
_TASK_RUNNERS = frozenset(
    "npm pnpm yarn bun make gmake just task mise rake composer turbo nx lerna tox nox hatch poe invoke deno "
    "mix moon bazel gradle gradlew mvn mvnw sbt swift flutter dart xcodebuild".split()
)
_NOT_TASKS = frozenset(
    "install i ci add remove rm uninstall update upgrade ls list view info why outdated audit pack publish "
    "version link init config use trust which whoami login search show clean sync".split()
)
_INTERPRETERS = frozenset(["python", "node", "bash", "sh", "zsh", "ruby", "php", "perl", "tsx", "ts-node", "pwsh"])
HARMLESS = frozenset(
    "cat head tail less sed awk grep egrep rg ag find fd ls tree wc sort uniq cut tr diff cmp jq yq echo "
    "printf pwd cd pushd popd which type test [ true false sleep date mkdir rmdir touch cp mv rm ln chmod "
    "stat file du df ps kill pkill pgrep lsof tee nl od xxd basename dirname realpath readlink export set "
    "unset source . printenv uname whoami git gh curl wget open tar unzip zip sqlite3 psql pip pip3 uv brew "
    "apt apt-get go cargo rustup dotnet column comm paste seq wait read exit mktemp shasum sha256sum base64 "
    "cmake".split()
)
ONLY_LOOKS = re.compile(
    r"(?:cat|head|tail|ls|rg|grep|wc|nl|git (?:status|diff|log|show)|sed -n '?[\d,]++p'?(?!.*[ '\"]-))"
    r"""(?: (?:[\w./,:@+=*-]++|'[^'\n]*+'|"[^"\\`$\n]*+")++)*+"""
)
"""A whole line that is one command which only reads. Most lines are, and need not be parsed."""
_ALSO_RUN_CHECKS = frozenset("git uv go cargo dotnet cmake".split())
_FORMATTERS = frozenset(
    ["gofmt", "goimports", "gofumpt", "prettier", "black", "isort", "rustfmt", "clang-format", "shfmt", "biome"]
)
_VALUED = frozenset(
    "-C -c --with --extra --group --project --directory --python -p --package --filter -F --prefix -w "
    "--workspace --cwd --dir -u -j -n --tb --timeout --maxfail --reporter --config -o --target --features -f "
    "--file -tags -timeout -count --manifest-path".split()
)
_SELECTORS = frozenset(
    "-k -m -run -t -g --grep --testNamePattern --filter -F --workspace --package -p --test --tests --lib --lf".split()
)
_WHOLE = frozenset((".", "./...", "...", "run", "test", "tests", "check", "--", "all", "ci"))
_NOT_RUNS = frozenset(
    "--help --version --collect-only --co --list --listTests --dry-run --no-run --init -list --watch".split()
)
_TASK_KINDS = (
    ("types", re.compile(r"type-?check|check[-:_]?types?|\btsc\b|\btypes\b|mypy")),
    ("lint", re.compile(r"lint|clippy|\bvet\b|(?:fmt|format)[-:_]check")),
    ("tests", re.compile(r"(?:\b|_)(?:tests?|specs?|e2e|t)(?:\b|_)")),
    ("build", re.compile(r"\b(?:build|compile|bundle)\b")),
)
MAY_CHECK = re.compile(
    r"test|check|verif|valid|lint|build|quality|gate|\bci\b|\bqa\b|run|exec|shell|bash|docker|ssh|hook", re.IGNORECASE
)
"""Words in the name of a task, script or tool that we do not know, which suggest that it runs checks."""
_WHOLE_TASK = re.compile(r"(?:\w+|type-check|check-types)(?:[-:_](?:all|ci|fix|run|cov|coverage))?")
_SPAWNS = re.compile(r"subprocess|child_process|os\.system|pytest|unittest")


class Program(Struct, frozen=True):
    role: Role
    kinds: tuple[str, ...] = ()
    runner: Runner | None = None
    scope: tuple[str, ...] = ()
    """What it was limited to. Empty if it ran everything."""
    script: str = ""
    """A command line that it hands to a shell."""


_HARMLESS, _OPAQUE, _FORMAT = Program("harmless"), Program("opaque"), Program("format")


def _name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").partition("@")[0]
    return "python" if name.startswith("python") else name


def _after_options(words: list[str]) -> list[str]:
    index = 0
    while index < len(words) and (words[index][:1] in "-+" or "=" in words[index] or words[index][0].isdigit()):
        index += 2 if words[index] in _VALUED else 1
    return words[index:]


def unwrap(words: list[str]) -> list[str]:
    """The command behind `env`, `npx`, `uv run`, `python -m` and the like."""
    for _ in range(8):
        if not words:
            break
        name = _name(words[0])
        if name in _WRAPPERS:
            words = _after_options(words[1:])
        elif name == "python" and "-m" in words[1:4]:
            words = words[words.index("-m") + 1 :]
        elif (rest := _after_options(words[1:])) and (name, rest[0]) in _LAUNCHERS:
            words = rest[rest.index("--") + 1 :] if name == "mise" and "--" in rest else _after_options(rest[1:])
        elif (name == "rtk" and words[1:2] != ["proxy"]) or (
            name in ("python", "php") and len(words) > 1 and _name(words[1]) in by_program()
        ):
            words = words[1:]
        else:
            break
    return words


def scope(arguments: list[str]) -> tuple[str, ...]:
    found, skip = [], ""
    for word in arguments:
        option, _, value = word.partition("=")
        if skip:
            found += [f"{skip}={word}"] if skip in _SELECTORS else []
            skip = ""
        elif word.startswith("-") and word != "--":
            if option in _SELECTORS and (value or option in ("--lib", "--lf")):
                found.append(word)
            elif not value and (word in _VALUED or word in _SELECTORS):
                skip = word
        elif (path := word.removeprefix("./").removesuffix("...").rstrip("/")) and path not in _WHOLE:
            found.append(path)
    return tuple(sorted(word[:200] for word in found[:20]))


def task_kinds(name: str) -> tuple[str, ...]:
    return next(((kind,) for kind, words in _TASK_KINDS if words.search(name.lower()[:100])), ())


def classify(words: list[str]) -> Program:
    if words and words[0] in HARMLESS and words[0] not in _ALSO_RUN_CHECKS:
        return _HARMLESS
    words = unwrap(words)
    if not words or not _NOT_RUNS.isdisjoint(words):
        return _HARMLESS
    name, arguments = _name(words[0]), words[1:]
    if name == "git":
        arguments = _after_options(arguments)[:1]
    if name == "ruff" and arguments[:1] == ["format"] and "--check" not in arguments:
        return _FORMAT
    for selecting, runner in by_program().get(name, ()):
        if _selects(name, selecting, arguments):
            return Program("check", (runner.kind,), runner, scope([w for w in arguments if w not in selecting]))
    if name in _FORMATTERS:
        return _FORMAT
    if name in _TASK_RUNNERS:
        return _task(name, arguments)
    if name in _INTERPRETERS:
        return _interpreted(name, arguments)
    if name in HARMLESS and "/" not in words[0].removeprefix("/usr").removeprefix("/bin/"):
        runs_checks = arguments[:1] == ["run"] and any(map(MAY_CHECK.search, arguments[1:2]))
        return _OPAQUE if runs_checks and name in ("go", "cargo", "dotnet") else _HARMLESS
    return _script(words[0], arguments)


def _selects(name: str, selecting: list[str], arguments: list[str]) -> bool:
    if selecting and name in ("go", "cargo", "bun") and _after_options(arguments)[:1] != selecting[:1]:
        return False
    return all(word in arguments for word in selecting)


def _task(name: str, arguments: list[str]) -> Program:
    rest = _after_options(arguments)
    if rest[:1] == ["workspace"]:
        rest = rest[2:]
    explicit = bool(rest) and rest[0] in ("run", "run-script", "r", "task") and name not in ("make", "just")
    rest = _after_options(rest[1:]) if explicit else rest
    if not rest:
        default = {"make": "build", "gmake": "build", "tox": "tests", "nox": "tests"}.get(name)
        return Program("task", (default,)) if default else _HARMLESS
    task = rest[0]
    if task in _NOT_TASKS and not explicit and name not in ("make", "just"):
        return _HARMLESS
    if task in by_program() and task != "build" and (inner := classify(rest)).role == "check":
        return inner
    if task in ("fmt", "format") or (task.startswith(("fmt:", "format:")) and "check" not in task):
        return _FORMAT
    tasks = [word for word in rest if word[:1] != "-" and "=" not in word] if name in ("make", "turbo") else [task]
    kinds = tuple(dict.fromkeys(kind for each in tasks for kind in task_kinds(each)))
    variant = "" if _WHOLE_TASK.fullmatch(task) or len(tasks) > 1 else task
    narrowed = [word for word in arguments if word not in tasks and word != "run-script"]
    return Program("task", kinds, scope=scope(narrowed + [variant] * bool(variant)))


def _interpreted(name: str, arguments: list[str]) -> Program:
    flags = [word for word in arguments[:2] if word.startswith("-")]
    if name in ("bash", "sh", "zsh") and flags and flags[-1].endswith("c") and len(arguments) > len(flags):
        return Program("opaque", script=arguments[len(flags)])
    if name == "node" and arguments and _name(arguments[0]).removesuffix(".js") in by_program():
        return classify([_name(arguments[0]).removesuffix(".js"), *arguments[1:]])
    if not arguments or flags:
        return _OPAQUE if any(_SPAWNS.search(word) for word in arguments) else _HARMLESS
    return _script(arguments[0], arguments[1:])


def _script(path: str, arguments: list[str]) -> Program:
    """A program that we do not know. Its name may still say what it checks."""
    kinds = task_kinds(_name(path)) if "/" in path or "." in path else ()
    return Program("task", kinds, scope=(_name(path), *scope(arguments))) if kinds else _OPAQUE
