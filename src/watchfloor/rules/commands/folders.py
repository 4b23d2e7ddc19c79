"""The folder in which each part of a command line runs, as seen from where the line started."""

import posixpath

from watchfloor.model.patterns import lazy_pattern

_ABSOLUTE = lazy_pattern(r"[/~$]|[A-Za-z]:/")  # /work/shop, ~/shop, $HOME/shop, D:/shop
_MAX_FOLDER_CHARACTERS = 1000
_FOLDER_OPTIONS = {
    "git": ("-C",),
    "go": ("-C",),
    "cargo": ("-C",),
    "env": ("-C", "--chdir"),
    "make": ("-C", "--directory"),
    "gmake": ("-C", "--directory"),
    "mise": ("-C", "--cd"),
    "npm": ("--prefix",),
    "pnpm": ("-C", "--dir", "--prefix"),
    "yarn": ("--cwd",),
    "bun": ("--cwd",),
    "task": ("-d", "--dir"),
    "uv": ("--directory",),
    "poetry": ("-C", "--directory"),
    "composer": ("-d", "--working-dir"),
}
"""Options that make a program run in another folder."""
_ANY_FOLDER_OPTION = lazy_pattern(
    "|".join({f" {option}" for options in _FOLDER_OPTIONS.values() for option in options})
)
CHANGES_FOLDER = frozenset(["cd", "pushd", "popd"])


def joined(folder: str, target: str) -> str:
    """Where `cd target` leads from `folder`. The line's own folder is ""."""
    if "--show-toplevel" in target:  # `cd "$(git rev-parse --show-toplevel)"`, where sessions nearly always start.
        _, _, below = target.partition(")")
        folder = ""
        target = below.lstrip("/")
    target = target.replace("\\ ", " ").replace("\\", "/")
    if not _ABSOLUTE.match(target):
        target = posixpath.join(folder, target)
    path = posixpath.normpath(target)
    return "" if path == "." else path[-_MAX_FOLDER_CHARACTERS:]


def after_change(visited: tuple[str, ...], words: list[str]) -> tuple[str, ...]:
    """The folders that the shell has been in, the current one last, once `cd`, `pushd` or `popd` has run."""
    name, *arguments = words
    if name == "popd" or arguments == ["-"]:
        return visited[:-1] or visited
    targets = [word for word in arguments if not word.startswith("-")] or ["~"]
    return (*visited, joined(visited[-1], targets[-1]))


def may_name_folder(words: list[str]) -> bool:
    """A quick test that rules out most commands, whatever their program."""
    return _ANY_FOLDER_OPTION.search(" ".join(words)) is not None


def folder_by_option(program: str, arguments: list[str]) -> str:
    """The folder that `make -C api` or `npm test --prefix=web` names, or ""."""
    options = _FOLDER_OPTIONS.get(program)
    if options is None:
        return ""
    if program == "git":  # After the subcommand it means something else: `git commit -C HEAD`.
        arguments = arguments[:2] if arguments[:1] == ["-C"] else []
    remaining = iter(arguments)
    for word in remaining:
        option, _, value = word.partition("=")
        if option in options:
            return value or next(remaining, "")
        if word == "--":
            break
    return ""
