"""Putting out what a session produces: a row for each edit, commit and pull request."""

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.lookups import is_same_commit
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.commits import hash_in_log
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.produced.commits import Commit, commits_made, pushed_hash
from watchfloor.rules.produced.edits import FileEdit, whole_path
from watchfloor.rules.produced.places import is_throwaway, is_unknown, other_folder
from watchfloor.rules.produced.pull_requests import URL, opened_by_command
from watchfloor.rules.session.calls import Call, Run
from watchfloor.rules.session.rows import CommitRow, EditRow, PullRequestRow
from watchfloor.rules.session.runs import Context

_REMEMBERED = 64
_MAX_UNNAMED = 8
_MAX_SUBJECTS = 16
_COMPARED_CHARACTERS = 100
_MOVES_HEAD = lazy_pattern(r"\bgit\b.{0,200}? (?:merge|pull|reset|rebase|revert|cherry-pick|am|checkout|switch)\b")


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
    subjects: dict[str, str] = {}
    """Those of the latest commits, by hash."""
    latest: CommitRow | None = None
    latest_is_pushed: bool = False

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
        """A later `git log` or `git push` may show the hash of an `unnamed` commit, or the `latest` one's new hash."""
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
        if " log" in command:
            self._note_logged_hashes("\n" + output)
        if " push" in command:
            self._note_pushed_tip(output, context)

    def _note_logged_hashes(self, log: str) -> None:
        """`git commit -C` names a commit by the hash that it has now, which a rebase may have changed."""
        for subject in dict.fromkeys(self.subjects.values()):
            if sha := hash_in_log(subject[:_COMPARED_CHARACTERS], log):
                self._remember(sha, subject)

    def _note_pushed_tip(self, output: str, context: Context) -> None:
        """After `git pull --rebase && git push`, the pushed hash is the only one that anybody else has."""
        if self.latest is None or (self.latest_is_pushed and "forced update" not in output):
            return
        sha = pushed_hash(self.latest.branch, output)
        if not sha:
            return
        self.latest_is_pushed = True
        # It is remembered under another name, as a log may yet show that it is an `unnamed` commit's own hash.
        if not any(is_same_commit(sha, known) for known in self.commits) and _is_new(f"pushed {sha}", self.commits):
            # The tip may be a merge, so its subject is not known.
            tip = replace(self.latest, position=context.position, sha=sha, subject="", lookup_only=True)
            self._put_out(tip, context)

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
        folder = other_folder(call.cwd, commit.folder, context.cwd)
        is_experiment = folder is not None and is_throwaway(folder, call.command)
        if folder and is_unknown(folder):
            folder = None
        branch = commit.branch
        if not branch and not commit.detached and not folder:
            branch = context.branch or None
        link = run.shown or call.position
        row = CommitRow(context.position, link, call.time or None, commit.sha, commit.subject, branch, folder)
        row.subject = commit.subject or self._subject_of(commit.message_from)
        row.lookup_only = is_experiment or self._is_redo(commit, row.subject, call.command)
        self._put_out(row, context)
        if not is_experiment or self.latest is None:
            self.latest = replace(row)
            self.latest_is_pushed = False
        if commit.sha is None:
            self.unnamed.append(Unnamed(call.position, replace(row)))
            del self.unnamed[:-_MAX_UNNAMED]

    def _subject_of(self, name: str) -> str:
        """The subject of the session's own commit that `git commit -C` names, or ""."""
        if name in ("HEAD", "ORIG_HEAD") and self.latest:
            return self.latest.subject
        return next((subject for sha, subject in self.subjects.items() if name and is_same_commit(sha, name)), "")

    def _is_redo(self, commit: Commit, subject: str, command: str) -> bool:
        """Whether it is a commit without a hash that makes an earlier one again, as after `git reset --soft`."""
        if commit.sha:
            return False
        if commit.message_from:
            return bool(subject) or not _is_new(f"from {commit.message_from}", self.commits)
        earlier = [*self.subjects.values(), *(each.row.subject for each in self.unnamed)]
        return bool(subject) and subject in earlier and "--soft" in command

    def _put_out(self, row: CommitRow, context: Context) -> None:
        context.rows.commits.append(row)
        if row.sha and row.subject:
            self._remember(row.sha, row.subject)

    def _remember(self, sha: str, subject: str) -> None:
        self.subjects[sha] = subject
        self.subjects = dict(list(self.subjects.items())[-_MAX_SUBJECTS:])

    def _name(self, unnamed: Unnamed, sha: str, context: Context) -> None:
        # The first row may be stored already, and rows never change. So a second one gives its hash.
        if unnamed.row.position == context.position and unnamed.row in context.rows.commits:
            context.rows.commits.remove(unnamed.row)  # As in `git commit -q && git push`, where one result has both.
        self._put_out(replace(unnamed.row, position=context.position, sha=sha), context)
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
