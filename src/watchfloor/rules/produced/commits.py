"""The commits that a command line made. A hash that it merely printed, as `git log` or `cat` may, is none."""

import re

from msgspec import Struct

from watchfloor.model.lookups import is_same_commit
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import one_line
from watchfloor.rules.commands.commits import COMMIT_LINE, subject_of
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.output import tidy
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.quoting import git_subcommand

_SUBJECT_CHARACTERS = 200
_MAKE_SEVERAL = frozenset(["cherry-pick", "revert", "rebase", "merge"])
"""Each prints a line as `git commit` does, the last two only with `--continue`."""
_REUSED_MESSAGE = lazy_pattern(r" commit(?: -\S+)* (?:-[aq]*[Cc] ?|--re(?:use|edit)-message[= ])(?P<commit>\S+)")
# `main 4f2a9c1`, `main (root-commit) 4f2a9c1`, `detached HEAD 4f2a9c1`, `ok ✓ 4f2a9c1`
_HASH_AT_END = lazy_pattern(r"(?:^| )(?P<sha>[0-9a-f]{7,40})$")
# `   1c0ffee..4f2a9c1  cart -> cart`, but not a fetch's `cart -> origin/cart`.
_PUSHED = lazy_pattern(
    r"^[ +]{0,3}[0-9a-f]{7,40}\.{2,3}(?P<sha>[0-9a-f]{7,40}) +(?P<branch>\S+) +-> (?!origin/|upstream/)", re.MULTILINE
)


class Commit(Struct, gc=False):
    """A commit as its command line shows it."""

    sha: str | None
    subject: str
    branch: str | None = None
    """None if git did not print it."""
    detached: bool = False
    folder: str = ""
    """That of its step."""
    message_from: str = ""
    """The commit whose message it takes, by `-C` or `-c`."""


def commits_made(line: Plan, found: list[Found], output: str, recorded_sha: str) -> list[Commit]:
    """The line's commits, in order. `found` are its checks, and `recorded_sha` is the agent's own word of one."""
    attempts = [each for each in found if each.kind == "commit"]
    if not attempts and not recorded_sha and all(each.effect != "may_commit" for each in line.effects):
        return []
    made = _printed(line, attempts, output)
    _mend_cut_subjects(made, [subject_of(line.steps[attempt.step].part) for attempt in attempts])
    for commit in made:
        commit.folder = _folder_of_printed(commit, line, attempts)
    confirmed = [each for each in attempts if each.outcome == "passed"]
    for attempt in confirmed:
        if len(made) >= len(confirmed):
            break
        logged = _HASH_AT_END.search(attempt.detail)
        if logged and not _has(made, logged["sha"]):
            made.append(_attempted(logged["sha"], attempt, line))
        elif not logged and all(each.subject != attempt.subject for each in made if each.sha):
            made.append(_attempted(None, attempt, line))
    if recorded_sha and not _has(made, recorded_sha):
        _add_recorded(made, recorded_sha, line, attempts)
    return made


def pushed_hash(branch: str | None, output: str) -> str:
    """The commit at which the output of `git push` says that the branch now ends, if it says so."""
    for pushed in _PUSHED.finditer(output):
        if pushed["branch"] in (branch, "HEAD"):
            return pushed["sha"]
    return ""


def _attempted(sha: str | None, attempt: Found, line: Plan) -> Commit:
    step = line.steps[attempt.step]
    return Commit(sha, attempt.subject, folder=step.folder, message_from=_message_from(step))


def _message_from(step: Step) -> str:
    reused = _REUSED_MESSAGE.search(" ".join(word for word in step.part.words if " " not in word))
    return reused["commit"] if reused else ""


def _folder_of_printed(commit: Commit, line: Plan, attempts: list[Found]) -> str:
    steps = [line.steps[each.step] for each in attempts if each.detail.endswith(f" {commit.sha}")]
    steps += [step for step in line.steps if git_subcommand(step.part) in ("commit", *_MAKE_SEVERAL)]
    return steps[0].folder if steps else ""


def _mend_cut_subjects(made: list[Commit], given: list[str]) -> None:
    """A long output may be cut off in the middle of git's line."""
    for commit in made:
        if commit.subject not in given:
            commit.subject = next((each for each in given if each.startswith(commit.subject)), commit.subject)


def _has(made: list[Commit], sha: str) -> bool:
    return any(each.sha and is_same_commit(each.sha, sha) for each in made)


def _printed(line: Plan, attempts: list[Found], output: str) -> list[Commit]:
    """The commits of git's own lines, such as `[main 4f2a9c1] Fix the cart`."""
    makes_several = any(git_subcommand(step.part) in _MAKE_SEVERAL for step in line.steps)
    if not attempts and not makes_several:
        return []
    printed = [_from_line(match) for match in COMMIT_LINE.finditer("\n" + tidy(output))]
    is_loop = any(line.steps[attempt.step].part.repeated for attempt in attempts)
    if makes_several or is_loop or len(printed) <= len(attempts):
        return printed
    # The others were printed by something else, such as the tests that a hook runs.
    return [each for each in printed if any(attempt.detail.endswith(f" {each.sha}") for attempt in attempts)]


def _from_line(match: re.Match[str]) -> Commit:
    branch, *between, sha = match["commit"].split(" ")
    subject = one_line(match["subject"], _SUBJECT_CHARACTERS)
    # In any language, the words for a detached head have `HEAD` in them.
    if "HEAD" in (branch, *between):
        return Commit(sha, subject, detached=True)
    return Commit(sha, subject, branch)


def _add_recorded(made: list[Commit], sha: str, line: Plan, attempts: list[Found]) -> None:
    for each in reversed(made):
        if each.sha is None:
            each.sha = sha
            return
    made.append(_attempted(sha, attempts[-1], line) if attempts else Commit(sha, ""))
