"""Reading the words of one simple command: which program it really starts."""

from watchfloor.rules.commands.containers import CONTAINER_TOOLS, command_in_container
from watchfloor.rules.commands.runners import RUNNER_PROGRAMS

_WRAPPERS = frozenset(
    "env time timeout gtimeout nice sudo command exec nohup stdbuf xvfb-run npx bunx uvx pnpx xargs "
    "cross-env dotenv caffeinate ionice unbuffer corepack c8 nyc fvm xcrun wsl sail lando".split()
)
"""Programs whose arguments are a command: `timeout 60 pytest`."""
_LAUNCHERS = {
    "run": "uv poetry pipenv pdm rye pipx conda pixi coverage mamba micromamba devbox".split(),
    "exec": "bundle pnpm yarn npm mise asdf rbenv pyenv composer ddev".split(),
    "dlx": ["pnpm", "yarn"],
    "x": ["bun", "mise"],
    "proxy": ["rtk"],
    "tool": ["go"],
}
"""Subcommands whose arguments are a command, with the programs that have them: `uv run pytest`."""
_STARTS_COMMAND_AFTER = {
    **dict.fromkeys("doppler op dotenv dotenvx infisical aws-vault opam kubectl".split(), ("--",)),
    "nix": ("-c", "--command"),
}
"""Programs whose own arguments end at a certain word: `doppler run --config ci -- pytest`."""
_MAX_WRAPPERS = 8
_PYTHON_OPTION_WORDS = 3
"""How far in `-m` may stand: `python -X dev -m pytest`. Further on, it is likely an option of a script."""

TAKES_A_VALUE = frozenset(
    "-C -c --with --extra --group --project --directory --python -p --package --filter -F --prefix -w "
    "--workspace --cwd --dir -u -j -n --tb --timeout --maxfail --reporter --config -o --target --features -f "
    "--file -tags -timeout -count --manifest-path --env-file --with-requirements --with-editable --from "
    "--test-dir --configuration --framework --logger --verbosity -scheme -destination -project -workspace "
    "-configuration -sdk -derivedDataPath".split()
)
"""Options whose next word is no program, subcommand or path to check: `git -C shop commit`, `pytest --tb short`."""


def program_name(word: str) -> str:
    """A program's name without folder, `.exe` or version: `.venv/bin/python3.12` is python, `eslint@9` is eslint."""
    _, _, file = word.replace("\\", "/").rpartition("/")
    if file.endswith((".exe", ".cmd", ".bat")):
        file, _, _ = file.rpartition(".")
    name, _, _ = file.partition("@")
    if name == "py":  # Windows' launcher.
        return "python"
    return "python" if name.startswith("python") else name


def after_options(words: list[str]) -> list[str]:
    """The words from the first that can be a program or a subcommand."""
    index = 0
    while index < len(words) and _is_option(words[index]):
        index += 2 if words[index] in TAKES_A_VALUE else 1
    return words[index:]


def _is_option(word: str) -> bool:
    """Besides `-q`, this is true of the middle word in `cargo +nightly test`, `env CI=1 jest` and `timeout 60 jest`."""
    return not word or word[0] in "-+" or word[0].isdigit() or "=" in word


def unwrap(words: list[str]) -> list[str]:
    """The command behind `env`, `npx`, `uv run`, `python -m` and the like. It is empty if there is none."""
    for _ in range(_MAX_WRAPPERS):
        inner = _wrapped_command(words)
        if inner is None:
            break
        words = inner
    return words


def _wrapped_command(words: list[str]) -> list[str] | None:
    """The command that these words start, or None if they are no wrapper."""
    if not words:
        return None
    name = program_name(words[0])
    arguments = words[1:]
    if name == "command" and arguments[:1] in (["-v"], ["-V"]):  # It only says where the program is.
        return []
    for word in _STARTS_COMMAND_AFTER.get(name, ()):
        if word in arguments:
            return arguments[arguments.index(word) + 1 :]
    if name in CONTAINER_TOOLS:
        return command_in_container(arguments)
    if name == "sail" and arguments[:1] == ["test"]:  # Laravel's short form.
        return ["artisan", *arguments]
    if name in _WRAPPERS:
        return after_options(arguments)
    if name == "python" and "-m" in arguments[:_PYTHON_OPTION_WORDS]:
        return arguments[arguments.index("-m") + 1 :]

    if (launched := _launched_command(name, after_options(arguments))) is not None:
        return launched
    if name == "rtk":  # It needs no subcommand: `rtk cargo test`.
        return arguments[1:] if arguments[:1] in (["test"], ["err"], ["summary"]) else arguments
    # A runner may be a script that is handed to its interpreter: `python manage.py test`, `php artisan test`.
    if name in ("python", "php") and arguments and program_name(arguments[0]) in RUNNER_PROGRAMS:
        return arguments
    return None


def _launched_command(name: str, rest: list[str]) -> list[str] | None:
    """The command that a subcommand such as `uv run` starts. `rest` follows the program's own options."""
    if rest and name in _LAUNCHERS.get(rest[0], ()):
        if name == "mise" and "--" in rest:  # The tools to load come first: `mise exec node@22 -- npm test`.
            return rest[rest.index("--") + 1 :]
        return after_options(rest[1:])

    match name, rest:
        case "uv", ["tool", "run", *command]:
            return after_options(command)
        case "direnv", ["exec", _, *command]:
            return command
        case "go", ["run", package, *command] if "@" in package:  # `go run example.com/cmd/staticcheck@latest`
            return [package, *command]
    return None
