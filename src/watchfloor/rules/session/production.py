"""Putting out what a session produces: a row for each edit, commit and pull request."""

import re

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.rules.commands.commits import hash_in_log
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.produced.commits import Commit, commits_made, is_same_commit, pushed_hash
from watchfloor.rules.produced.edits import FileEdit, whole_path
from watchfloor.rules.produced.pull_requests import URL, opened_by_command
from watchfloor.rules.session.calls import Call, Run
from watchfloor.rules.session.rows import CommitRow, EditRow, PullRequestRow
from watchfloor.rules.session.runs import Context

_REMEMBERED = 64
_MAX_UNNAMED = 8
_COMPARED_CHARACTERS = 100
_MOVES_HEAD = re.compile(r"\bgit\b.{0,200}? (?:merge|pull|reset|rebase|revert|cherry-pick|am|checkout|switch)\b")


def add_edit(edit: FileEdit, call: Call, context: Context, step: int | None = None) -> None:
    """Put out an edit that was made. `step` is that of the command line, if a command made it."""
    path = whole_path(edit.path, context.cwd) if edit.how != "formatted" else ""
    row = EditRow(context.position, call.position, call.time or None, step, path, edit.how, edit.added, edit.removed)
    context.rows.edits.append(row)


class Unnamed(Struct, array_like=True):
    """A commit whose hash was not seen, as after `git commit -q` or when a hook's output crowded it out."""

    call: int
    """The position of the call that made it."""
    row: CommitRow
    is_head: bool = True
    """Nothing has been committed or merged since, so a push of its branch ends with it."""


class Production(Struct, omit_defaults=True):
    """The latest commits and pull requests that were put out.

    A run's output is read again whenever it grows, and Claude Code repeats its link to a pull request many times.
    """

    commits: list[str] = []
    pull_requests: list[str] = []
    unnamed: list[Unnamed] = []

    def command_printed(self, run: Run, line: Plan, found: list[Found], context: Context, recorded_sha: str) -> None:
        """Put out what the run's output shows so far."""
        if not recorded_sha and not (line.steps and may_produce(run.call.command)):
            return
        for count, commit in enumerate(commits_made(line, found, run.output, recorded_sha)):
            if commit.sha is None and run.running:
                continue
            if _is_new(commit.sha or f"{run.call.position} {count}", self.commits):
                self._add_commit(commit, run, context)
        for url in opened_by_command(line, run.output):
            self.add_pull_request(url, run.shown or run.call.position, run.call.time or None, context)

    def look_for_hashes(self, command: str, output: str, context: Context) -> None:
        """A later `git log` or `git push` may show the hash of an `unnamed` commit."""
        if "git" not in command:
            return
        moves_head = _MOVES_HEAD.search(command) is not None
        for unnamed in self.unnamed[::-1]:  # Of a commit and its amendment, a log shows the later.
            row = unnamed.row
            # `git checkout -b cart && git commit -q && git push` has moved it before the commit.
            if moves_head and row.position != context.position:
                unnamed.is_head = False
            sha = ""
            if row.subject and (" log" in command or " show" in command):
                sha = hash_in_log(row.subject[:_COMPARED_CHARACTERS], "\n" + output)
            if not sha and unnamed.is_head and not moves_head and " push" in command:
                sha = pushed_hash(row.branch, output)
            if sha and not any(is_same_commit(sha, known) for known in self.commits):
                _is_new(sha, self.commits)
                self._name(unnamed, sha, context)

    def add_pull_request(self, url: str, link: int, at: float | None, context: Context) -> None:
        """Put it out, unless that has been done or `url` is not the address of one."""
        named = URL.match(url)
        if named and _is_new(named[0], self.pull_requests):
            row = PullRequestRow(context.position, link, at, named[0], int(named["number"]))
            context.rows.pull_requests.append(row)

    def _add_commit(self, commit: Commit, run: Run, context: Context) -> None:
        call = run.call
        for unnamed in self.unnamed:
            # A background job reports its end first, and its output is read afterwards.
            if commit.sha and unnamed.call == call.position and unnamed.row.position < context.position:
                self._name(unnamed, commit.sha, context)
                return
            unnamed.is_head = False
        branch = commit.branch
        if not branch and not commit.detached:
            branch = context.branch or None
        link = run.shown or call.position
        row = CommitRow(context.position, link, call.time or None, commit.sha, commit.subject, branch)
        context.rows.commits.append(row)
        if commit.sha is None:
            self.unnamed.append(Unnamed(call.position, replace(row)))
            del self.unnamed[:-_MAX_UNNAMED]

    def _name(self, unnamed: Unnamed, sha: str, context: Context) -> None:
        # The first row may be stored already, and rows never change. So a second one gives its hash.
        context.rows.commits.append(replace(unnamed.row, position=context.position, sha=sha))
        self.unnamed = [other for other in self.unnamed if other is not unnamed]


def may_produce(command: str) -> bool:
    """A quick test that rules out most command lines."""
    return "git" in command or " pr " in command or " mr " in command


def _is_new(name: str, remembered: list[str]) -> bool:
    """Remembers the name too."""
    if name in remembered:
        return False
    remembered.append(name)
    del remembered[:-_REMEMBERED]
    return True
