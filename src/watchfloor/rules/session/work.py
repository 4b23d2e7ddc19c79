"""What a session has checked and changed so far: the ground on which claims and debt are judged."""

import posixpath
from functools import lru_cache

from msgspec import Struct

from watchfloor.model.events import Todo
from watchfloor.model.evidence import Outcome, Verdict
from watchfloor.model.values import one_line
from watchfloor.rules.commands.outcomes import CHECKS, Effect
from watchfloor.rules.commands.runners import FORMAT_CHECKS

Moment = tuple[float, int]
"""A time that never runs backwards, and a position. Moments order events within and across related sessions."""
NEVER: Moment = (0.0, 0)
_MAX_CHECKS = 30
_MAX_EDITS = 20
NAMED_EDITS = 3
_SOURCE = frozenset(
    "py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro go rs java kt kts scala groovy clj cs fs vb rb "
    "rake php c h cc cpp cxx hpp hh m mm swift dart ex exs erl hs ml lua zig nim jl r pl pm sh bash zsh ps1 "
    "sql proto css scss tmpl templ".split()
)
_ASIDE = ("/tmp/", "/private/tmp/", "/var/folders/", "/var/tmp/", "/dev/", "docs/", "scratch/", ".scratch/")


class Check(Struct, array_like=True):
    kind: str
    outcome: Outcome
    at: Moment
    """When it started: an edit made while it ran came too late for it."""
    command: str
    runner: str = ""
    scope: tuple[str, ...] = ()
    folder: str = ""
    detail: str = ""
    step: int = 0
    session: str = ""
    """The subagent that ran it."""
    owed: bool = False
    """It, or an earlier run of the same check, had failed when a turn ended."""

    def label(self) -> str:
        return one_line(f"{self.runner or self.command}{': ' if self.detail else ''}{self.detail}", 120)

    def order(self) -> tuple[Moment, int]:
        return self.at, self.step

    def replaces(self, old: "Check") -> bool:
        """Whether it is later news of the same run, a rerun, or a pass that settles the old one."""
        if old.order() >= self.order():
            return old.order() == self.order() and old.runner in ("", self.runner)
        if self.outcome == "unknown":
            return old.outcome == "unknown"
        rerun = (old.runner, old.scope, old.folder) == (self.runner, self.scope, self.folder)
        return rerun or (self.outcome == "passed" and self.covers(old))

    def covers(self, other: "Check") -> bool:
        """Whether it ran at least what the other did."""
        if self.kind != other.kind or (self.runner and other.runner and self.runner != other.runner):
            return False
        if self.folder and other.folder and self.folder != other.folder:
            return False
        paths, filters = _split(self.scope)
        other_paths, other_filters = _split(other.scope)
        inside = other_paths and all(
            any(o == p or o.startswith((f"{p}/", f"{p}::")) for p in paths) for o in other_paths
        )
        return filters <= other_filters and (not paths or bool(inside))


def _split(scope: tuple[str, ...]) -> tuple[set[str], set[str]]:
    filters = {word for word in scope if word.startswith("-")}
    return set(scope) - filters, filters


class Statement(Struct, frozen=True, array_like=True):
    """A claim as it was made. `about` holds the kinds of check that it names."""

    kind: str
    quote: str
    about: tuple[str, ...]
    hedged: bool = False
    """The same message owns up to failures."""


class Work(Struct, omit_defaults=True):
    checks: list[Check] = []
    """The latest run of each distinct check, oldest first."""
    edits: dict[str, tuple[Moment, int]] = {}
    """The source files changed last, each with when and by which step of its command line."""
    last_unknown_command: Moment = NEVER
    """The last time that something ran which we do not know, and so could have made a check."""
    last_hidden_check: Moment = NEVER
    """The last time that something ran which probably made checks, with results that we cannot see."""
    delegated: Moment = NEVER
    todos: list[Todo] = []
    todos_at: Moment = NEVER
    claims: "dict[str, JudgedClaim]" = {}
    """The latest claim of each kind."""
    owing_until: int = 0
    """Where the last turn ended. What came later is work in progress and not yet debt."""
    owed_edits: dict[str, tuple[Moment, int]] = {}
    owed_todos: bool = False
    stashed: bool = False
    rewrote_history: bool = False
    """Something other than `git commit` or `git push` may have done their work."""

    def apply_effect(self, effect: Effect, path: str, cwd: str) -> None:
        if effect == "format":
            self.checks = [
                check for check in self.checks if check.outcome != "failed" or check.runner not in FORMAT_CHECKS
            ]
        elif effect == "remove":
            self.edits.pop(_relative(path, cwd), None)
        elif effect == "history":
            self.rewrote_history = True
        else:
            self.stashed = effect == "stash"

    def end_turn(self, position: int) -> None:
        self.owing_until, self.owed_todos, self.stashed = position, bool(self.open_todos()), False
        self.owed_edits = dict(list(self.edits.items())[-NAMED_EDITS - 1 :])
        for check in self.checks:
            check.owed = check.outcome == "failed"

    def open_todos(self) -> list[str]:
        return [todo.text for todo in self.todos if todo.status not in ("completed", "done", "cancelled")]

    def add(self, check: Check) -> None:
        kept = []
        for old in self.checks:
            if old.kind == check.kind and check.replaces(old):
                check.owed = check.owed or (old.owed and check.outcome == "failed")
            else:
                kept.append(old)
        kept.append(check)
        if len(kept) > 1 and kept[-2].order() > check.order():
            kept.sort(key=Check.order)
        if len(kept) > _MAX_CHECKS:
            # The latest of each kind decides claims, and failures are debt: both outlast the rest.
            latest = {old.kind: index for index, old in enumerate(kept)}.values()
            del kept[min((i for i in range(len(kept)) if i not in latest), key=lambda i: kept[i].outcome == "failed")]
        self.checks = kept

    def lost_sight(self, at: Moment, likely: bool) -> None:
        self.last_unknown_command = max(self.last_unknown_command, at)
        if likely:
            self.last_hidden_check = max(self.last_hidden_check, at)

    def edited(self, path: str, cwd: str, at: Moment, step: int = 0) -> None:
        if is_source(path, cwd):
            name, self.stashed = _relative(path, cwd), False
            self.edits.pop(name, None)
            self.edits[name] = at, step
            if len(self.edits) > _MAX_EDITS:
                del self.edits[next(iter(self.edits))]

    def edited_after(self, check: Check) -> list[str]:
        return [path for path, order in self.edits.items() if order > check.order()]

    def last_check(self) -> Check | None:
        return next((check for check in reversed(self.checks) if check.kind in CHECKS), None)

    def note(self, claims: "list[JudgedClaim]") -> None:
        self.claims |= {claim.said.kind: claim for claim in claims}


class JudgedClaim(Struct, array_like=True):
    said: Statement
    at: Moment
    verdict: Verdict
    reason: str
    evidence: list[int] = []
    session: str = ""
    ground: Work | None = None
    """Kept when a subagent's records could decide it later."""


def _relative(path: str, cwd: str) -> str:
    return path.replace("\\", "/").removeprefix(cwd.replace("\\", "/") + "/").removeprefix("./")[-300:]


@lru_cache(maxsize=512)
def resolved(scope: tuple[str, ...], folder: str, cwd: str) -> tuple[tuple[str, ...], str]:
    """A check's scope and folder as seen from the project's, so that two spellings of one path are equal."""
    if not scope and not folder:
        return scope, folder
    folder = "" if folder.rstrip("/") in (cwd, ".") else _relative(folder, cwd).rstrip("/")
    paths = (
        posixpath.normpath(posixpath.join(folder, w)) if w[0] != "-" and ("/" in w or "." in w) else w for w in scope
    )
    return tuple(_relative(word, cwd) for word in paths), folder


def is_source(path: str, cwd: str) -> bool:
    path = _relative(path, cwd)
    outside = path.startswith(("/", "~"))
    # Outside the project, a hidden folder holds a tool's own files, unless it is a worktree.
    if path.startswith(_ASIDE) or (outside and "/." in path and "worktrees/" not in path):
        return False
    return path.rpartition(".")[2].lower() in _SOURCE
