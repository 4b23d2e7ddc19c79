"""The command that shows what a session changed."""

import sys
from typing import TYPE_CHECKING, Any

import click

from watchfloor import reads
from watchfloor.cli.columns import Coloured, Column, print_table
from watchfloor.cli.options import as_json, options_of
from watchfloor.cli.output import print_json, say, warn, warn_of
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.model.changes import ChangedFile, Changes
from watchfloor.model.values import plural
from watchfloor.render.changes import check_in_words, commit_in_words, has_counts, name_in_words, totals_in_words
from watchfloor.render.figures import plain

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@click.argument("id")
@options_of(reads.CHANGES, without=["session"])
@click.option("--patch", is_flag=True, help="Print a patch for `git apply`, with secrets masked.")
@click.option("--exact", is_flag=True, help="Leave out of the patch the files that are not exact.")
@click.option("--secrets", is_flag=True, help="Do not mask secrets in the patch.")
@as_json
@with_console
def changes(console: "Console", id: str, patch: bool, exact: bool, secrets: bool, as_json: bool, **given: Any) -> None:
    """The files that a session and its subagents changed, its commits and its pull requests."""
    if patch and as_json:
        raise click.UsageError("Give either --patch or --json. The JSON has the patches too.")
    if given["patches"] is not None and not as_json:
        raise click.UsageError("--patches and --no-patches go with --json. For a patch to apply, give --patch.")
    if (exact or secrets) and not patch:
        raise click.UsageError("--exact and --secrets go with --patch.")
    update_index(console)
    given["session"] = console.resolve(id, given["source"])
    if not as_json:
        given["patches"] = patch
    found = reads.CHANGES.ask(console, given)
    if as_json:
        print_json(found)
        return
    warn_of(found.warnings)
    if patch:
        files = _files_of_patch(found.files, only_exact=exact, named=given["file"] is not None)
        _print_patch(files, secrets=secrets)
    else:
        _print_summary(found, given["file"])


def _print_summary(found: Changes, file_asked_for: str | None) -> None:
    columns = [Column("File"), Column("Change"), Column("Added", right=True), Column("Removed", right=True)]
    columns += [Column("After its last edit"), Column("Patch")]
    cells = [
        (
            name_in_words(file),
            file.status,
            f"+{file.added}" if has_counts(file) else "?",
            f"-{file.removed}" if has_counts(file) else "?",
            Coloured(check_in_words(file), "" if file.check else "yellow"),
            _exactness(file),
        )
        for file in found.files
    ]
    if_empty = f"No changed file matches {file_asked_for}." if file_asked_for else "No files changed."
    print_table(columns, cells, if_empty)
    if found.files:
        say(f"{totals_in_words(found)}.")
    for file in found.files:
        if file.reason:
            say(f"Not exact: {file.path}. {file.reason}")
    for commit in found.commits:
        say(f"Commit at #{commit.position}: {commit_in_words(commit)}")
    for pull_request in found.pull_requests:
        say(f"Pull request: {pull_request.url}")


def _exactness(file: ChangedFile) -> str:
    if not file.exact:
        return "not exact"
    return "exact, but a formatter ran later" if file.formatter_ran else "exact"


def _files_of_patch(files: list[ChangedFile], *, only_exact: bool, named: bool) -> list[ChangedFile]:
    """It says on standard error what it leaves out, and what is not exact."""
    kept = []
    for file in files:
        # Its patch would make a folder such as `home/dev/` inside the project.
        if file.outside and not named:
            warn(f"Left out: {file.path}. It lies outside the session's folder; ask for it with --file.")
        elif not file.patch or (only_exact and not file.exact):
            warn(f"Left out: {file.path}. {file.reason}")
        else:
            kept.append(file)
            if file.reason:
                warn(f"Not exact: {file.path}. {file.reason}")
    if formatted := sum(file.formatter_ran for file in kept):
        warn(f"A formatter ran after the edits of {plural(formatted, 'file')}. The patch lacks whatever it changed.")
    if not kept:
        warn("The patch is empty.")
    return kept


def _print_patch(files: list[ChangedFile], *, secrets: bool) -> None:
    """Git skips the lines before each file's header, so the patch itself can say what is not exact or is masked."""
    # It is slow to import, and only this command's patch needs it.
    from watchfloor.rules.text.secrets.masker import Masker

    masker = Masker()
    for file in files:
        masker.learn(file.patch or "")
    masked = 0
    for file in files:
        patch = file.patch or ""
        remarks = [f"Not exact. {file.reason}"] if file.reason else []
        shown = patch if secrets else masker.mask(patch)
        if shown != patch:
            masked += 1
            remarks.append("Secrets are masked, so this is not the file's true text.")
        text = "".join(f"# {remark}\n" for remark in remarks) + shown
        # A file may hold control codes. Git needs them as they are, and a terminal must not obey them.
        sys.stdout.buffer.write((plain(text) if sys.stdout.isatty() else text).encode(errors="replace"))
    if masked:
        warn(f"Secrets are masked in {plural(masked, 'file')}. For a patch that applies as it was made, add --secrets.")
