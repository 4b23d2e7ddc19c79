"""What a path in a record means: where it lies in the project, and whether it is source. No file is opened."""

import posixpath
from functools import lru_cache

_MAX_PATH_CHARACTERS = 300
_SOURCE_EXTENSIONS = frozenset(
    "py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro go rs java kt kts scala groovy clj cs fs vb rb "
    "rake php c h cc cpp cxx hpp hh m mm swift dart ex exs erl hs ml lua zig nim jl r pl pm sh bash zsh ps1 "
    "sql proto css scss tmpl templ".split()
)
# Code such as `/tmp/repro.py` or `docs/conf.py` is not what the project's checks are about.
_NOT_SOURCE_FOLDERS = (
    "/tmp/",
    "/private/tmp/",
    "/var/folders/",
    "/var/tmp/",
    "/dev/",
    "docs/",
    "scratch/",
    ".scratch/",
)


def project_path(path: str, cwd: str) -> str:
    """The path as seen from the project's folder, with forward slashes. A path outside the project stays absolute."""
    project = cwd.replace("\\", "/") + "/"
    relative = path.replace("\\", "/").removeprefix(project).removeprefix("./")
    return relative[-_MAX_PATH_CHARACTERS:]


def is_source(path: str, cwd: str) -> bool:
    """Whether a change to this file calls for the checks to be run again."""
    path = project_path(path, cwd)
    if path.startswith(_NOT_SOURCE_FOLDERS):
        return False
    # Outside the project a hidden folder holds a tool's own files, such as `~/.claude/hooks/notify.sh`.
    # The exception is a checkout, such as `~/.codex/worktrees/a1b2/shop/cart.py`.
    outside = path.startswith(("/", "~"))
    if outside and "/." in path and "worktrees/" not in path:
        return False
    _, _, extension = path.rpartition(".")
    return extension.lower() in _SOURCE_EXTENSIONS


def project_folder(folder: str, cwd: str) -> str:
    """The folder that a command changed to, as seen from the project's. Empty for the project's folder itself."""
    if not folder or folder.rstrip("/") in (cwd, "."):
        return ""
    return project_path(folder, cwd).rstrip("/")


@lru_cache(maxsize=512)  # Agents run the same few commands over and over.
def project_scope(scope: tuple[str, ...], folder: str, cwd: str) -> tuple[str, ...]:
    """The arguments that narrow a check which ran in `folder`, with their paths as seen from the project's folder.

    So `cd tests && pytest ./test_tax.py` has the same scope as `pytest tests/test_tax.py`.
    """
    words = []
    for word in scope:
        is_path = not word.startswith("-") and ("/" in word or "." in word)
        if is_path:
            word = posixpath.normpath(posixpath.join(folder, word))
        words.append(project_path(word, cwd))
    return tuple(words)
