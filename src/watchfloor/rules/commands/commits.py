"""How a commit or a push came out. Git's lines are read with more care than a runner's, as its commands share them."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import one_line
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.pieces import Piece
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.quoting import git_subcommand
from watchfloor.rules.commands.runners import MAX_DETAIL_CHARACTERS, NO_RESULT, Result, read_result
from watchfloor.rules.commands.shell import Part

_MAX_SUBJECT_CHARACTERS = 200
_ENTRY_ON_ONE_LINE = lazy_pattern(r"\n(?:\* )?(?P<hash>[0-9a-f]{7,40}) (?P<rest>.*)")  # `git log --oneline --graph`
_HEAD_OF_FULL_ENTRY = lazy_pattern(r"\ncommit (?P<hash>[0-9a-f]{7}).*+(?:\n\w.*+){1,4}\n\n {4}")
_MAX_NAMES_CHARACTERS = 200
_COMPARED_CHARACTERS = 30
"""Of a subject. Further on, the shell's quoting may have changed it."""

COMMIT_LINE = lazy_pattern(r"\n\[(?P<commit>[^\]\n]{1,200} [0-9a-f]{7,40})\] ?(?P<subject>.*)")
_MESSAGE_OPTION = lazy_pattern(r"-[a-zA-Z]{0,4}m|--message")  # -m, -am
_HEREDOC_START = lazy_pattern(r"\$\(\s*cat\s*<<.*\n")
# What is left of a commit's output after `| tail`.
_STATISTICS = lazy_pattern(r"\n (?:\d+ files? changed.*|(?:create|delete) mode \d{6} .*|rename .{1,600} \(\d{1,3}%\))")
_PRINT_STATISTICS = frozenset("diff show log pull merge stash rebase cherry-pick revert commit".split())
_NOTHING_TO_COMMIT = lazy_pattern(r"\n(?:nothing (?:added )?to commit|no changes added to commit)")
_FATAL = lazy_pattern(r"\nfatal: .*")
_SHORT_STATUS = lazy_pattern(r"-\w{0,3}s\w{0,3}|--short|--porcelain.*")


def judge_commit(check: Found, line: Plan, piece: Piece, output: str) -> None:
    step = line.steps[check.step]
    check.subject = subject_of(step.part)
    if made := _own_commit_line(check, line, piece, output):
        result = Result("passed", made["commit"])
        check.subject = one_line(made["subject"], _MAX_SUBJECT_CHARACTERS) or check.subject
    else:
        result = _without_commit_line(check, line, piece, output)
    check.outcome = result.outcome
    check.detail = result.detail


def subject_of(part: Part) -> str:
    """The first line of the message that a `git commit` is given. Empty if its words do not tell."""
    message = part.input
    for option, value in zip(part.words, [*part.words[1:], ""], strict=True):
        if _MESSAGE_OPTION.fullmatch(option):
            message = value
            break
        if option.startswith("--message="):
            message = option.removeprefix("--message=")
            break
    if heredoc := _HEREDOC_START.match(message):
        message = message[heredoc.end() :]
    subject, _, _ = message.strip().partition("\n")
    return "" if subject.startswith("$") else one_line(subject, _MAX_SUBJECT_CHARACTERS)


def _own_commit_line(check: Found, line: Plan, piece: Piece, output: str) -> re.Match[str] | None:
    """Git's "[main 4f2a9c1] Fix the cart" for this commit, among those of all the line's commits."""
    commits = [step for step in line.steps if git_subcommand(step.part) in ("commit", "cherry-pick", "revert")]
    if len(commits) <= 1:
        return COMMIT_LINE.search(output)
    for match in COMMIT_LINE.finditer(output):
        if check.subject and match["subject"].startswith(check.subject):
            return match
    return None if piece.disputed else COMMIT_LINE.search(piece.text)


def _without_commit_line(check: Found, line: Plan, piece: Piece, output: str) -> Result:
    runner = line.steps[check.step].program.runner
    assert runner is not None
    text = _without_status(piece)
    result = read_result(runner, text)
    if result.outcome == "failed" and not piece.disputed:
        return result
    if logged := _logged_hash(check, line, output):
        return Result("passed", logged)
    statistics = _STATISTICS.search(text)
    if statistics and not any(git_subcommand(other.part) in _PRINT_STATISTICS for other in piece.company):
        return Result("passed", one_line(statistics[0], MAX_DETAIL_CHARACTERS))
    if result.outcome == "passed" and not piece.disputed:
        return result
    return _fatal_error(piece)


def _without_status(piece: Piece) -> str:
    """The text without the "nothing to commit" of each `git status` beside the commit."""
    statuses = sum(_is_long_status(other) for other in piece.company)
    return _NOTHING_TO_COMMIT.sub("", piece.text, count=statuses) if statuses else piece.text


def _is_long_status(step: Step) -> bool:
    return git_subcommand(step.part) == "status" and not any(map(_SHORT_STATUS.fullmatch, step.part.words))


def _logged_hash(check: Found, line: Plan, output: str) -> str:
    """The hash that a later `git log` gives for the commit's subject, which is all that `git commit -q` leaves."""
    later = line.steps[check.step + 1 :]
    if not check.subject or not any(git_subcommand(step.part) in ("log", "show") for step in later):
        return ""
    return hash_in_log(check.subject[:_COMPARED_CHARACTERS], output)


def hash_in_log(start_of_subject: str, output: str) -> str:
    """The hash of the first entry with such a subject in the output of `git log`, which starts with a newline."""
    if start_of_subject not in output:
        return ""
    for entry in _ENTRY_ON_ONE_LINE.finditer(output):
        if _is_subject_of(entry["rest"], start_of_subject):
            return entry["hash"]
    for entry in _HEAD_OF_FULL_ENTRY.finditer(output):
        if output.startswith(start_of_subject, entry.end()):
            return entry["hash"]
    return ""


def _is_subject_of(rest_of_line: str, start_of_subject: str) -> bool:
    """Before the subject may stand the names of branches: `(HEAD -> main) Fix the cart`."""
    if rest_of_line.startswith(start_of_subject):
        return True
    end_of_names = rest_of_line.find(f") {start_of_subject}", len("(x"))
    return rest_of_line.startswith("(") and 0 < end_of_names <= len("(") + _MAX_NAMES_CHARACTERS


def _fatal_error(piece: Piece) -> Result:
    fatal = _FATAL.search(piece.text)
    if fatal is None or piece.company:
        return NO_RESULT
    return Result("failed", one_line(fatal[0], MAX_DETAIL_CHARACTERS))


def judge_push(check: Found, line: Plan, piece: Piece) -> None:
    step = line.steps[check.step]
    runner = step.program.runner
    assert runner is not None
    result = read_result(runner, piece.text, alone=not _others_reach_remote(piece))
    if piece.disputed and any(other.program.runner is runner for other in piece.company):
        result = NO_RESULT
    elif result.outcome == "unknown":
        result = _fatal_error(piece)
    # `git checkout cart` says this too.
    elif "set up to track" in result.detail and {"-u", "--set-upstream"}.isdisjoint(step.part.words):
        result = NO_RESULT
    check.outcome = result.outcome
    check.detail = result.detail


def _others_reach_remote(piece: Piece) -> bool:
    return any(git_subcommand(other.part) in ("fetch", "pull", "clone", "ls-remote") for other in piece.company)
