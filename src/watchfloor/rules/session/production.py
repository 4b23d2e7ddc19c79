"""Putting out what a session produces: a row for each edit, commit and pull request."""

from msgspec import Struct

from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.produced.commits import commits_made
from watchfloor.rules.produced.edits import FileEdit, whole_path
from watchfloor.rules.produced.pull_requests import URL, opened_by_command
from watchfloor.rules.session.calls import Call, Run
from watchfloor.rules.session.rows import CommitRow, EditRow, PullRequestRow
from watchfloor.rules.session.runs import Context

_REMEMBERED = 64


def add_edit(edit: FileEdit, call: Call, context: Context, step: int | None = None) -> None:
    """Put out an edit that was made. `step` is that of the command line, if a command made it."""
    path = whole_path(edit.path, context.cwd) if edit.how != "formatted" else ""
    row = EditRow(context.position, call.position, call.time or None, step, path, edit.how, edit.added, edit.removed)
    context.rows.edits.append(row)


class Production(Struct, omit_defaults=True):
    """The latest commits and pull requests that were put out.

    A run's output is read again whenever it grows, and Claude Code repeats its link to a pull request many times.
    """

    commits: list[str] = []
    pull_requests: list[str] = []

    def command_printed(self, run: Run, line: Plan, found: list[Found], context: Context, recorded_sha: str) -> None:
        """Put out what the run's output shows so far."""
        if not (found or recorded_sha or _may_open(run.call.command) or _may_commit(line)):
            return
        link = run.shown or run.call.position
        at = run.call.time or None
        for count, commit in enumerate(commits_made(line, found, run.output, recorded_sha)):
            if commit.sha is None and (run.running or run.unread):
                continue  # Its hash may yet be seen.
            if not _is_new(commit.sha or f"{run.call.position} {count}", self.commits):
                continue
            branch = commit.branch
            if not branch and not commit.detached:
                branch = context.branch or None
            context.rows.commits.append(CommitRow(context.position, link, at, commit.sha, commit.subject, branch))
        for url in opened_by_command(line, run.output):
            self.add_pull_request(url, link, at, context)

    def add_pull_request(self, url: str, link: int, at: float | None, context: Context) -> None:
        """Put it out, unless that has been done or `url` is not the address of one."""
        named = URL.match(url)
        if named and _is_new(named[0], self.pull_requests):
            context.rows.pull_requests.append(
                PullRequestRow(context.position, link, at, named[0], int(named["number"]))
            )


def _may_open(command: str) -> bool:
    return " pr " in command or " mr " in command


def _may_commit(line: Plan) -> bool:
    return any(each.effect == "may_commit" for each in line.effects)


def _is_new(name: str, remembered: list[str]) -> bool:
    """Remembers the name too."""
    if name in remembered:
        return False
    remembered.append(name)
    del remembered[:-_REMEMBERED]
    return True
