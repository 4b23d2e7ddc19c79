"""Checks that have passed because they did not complain, where a complaint would have shown."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.output import is_cut, without_noise
from watchfloor.rules.commands.pieces import Piece
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.quoting import without_quotations
from watchfloor.rules.commands.shell import Part

_PASS_TEXT_ON = frozenset("head tail cat tee sort uniq cut".split())
"""These print something whenever they are given something. `grep` may drop it all."""
_SEARCHES = ("grep", "egrep", "rg")
_INVERTS = lazy_pattern(r"-[a-zA-Z]{0,4}v[a-zA-Z]{0,4}|--invert-match")
_PRINTS_NO_LINES = lazy_pattern(r"-[a-zA-Z]{0,4}[cql][a-zA-Z]{0,4}|--count|--quiet")
_ALTERNATIVES = lazy_pattern(r"\\?\|")
_PATTERN_SYNTAX = "^$()\\ -:?*"
# What `grep -v` may drop without hiding a failure.
_ROUTINE_LINES = lazy_pattern(
    r"^(?:#.*|ok\b.*|s|\[\[:space:\]\]|>|)$"
    r"|no test|pass|=== ?run|cached|warn|deprecat|notice|note|info|debug|compiling|checking|download|remote",
    re.IGNORECASE,
)
_TELLING_LINES = lazy_pattern(r"error|fail|TS\d|\.(?:go|tsx?|jsx?|py|rs)\b|_test|src/", re.IGNORECASE)
_TROUBLE = lazy_pattern(
    r"\b(?<!\b0 )(?<!\bno )(?:errors?|fatal|fail(?:ed|ures?|s)?|cannot|can't|could not|unable|not found|no such"
    r"|denied|rejected|killed|panic|abort(?:ed|ing)?|timed out|usage|traceback)\b(?!: 0\b)"
    r"|\.\w{1,4}:\d{1,6}:|[✗✖×❌]",
    re.IGNORECASE,
)
_GITS_CHATTER = lazy_pattern(r"\n(?:remote:|warning:|hint:).*+")


def shows_trouble(text: str) -> bool:
    """Whether any program might be complaining in this text. It errs towards yes."""
    return _TROUBLE.search(text) is not None


def shows_its_end(line: Plan, index: int) -> bool:
    """Whether the last thing that the step printed is in the output."""
    if line.steps[index].part.hidden:
        return False
    return all(part.name in ("tail", "cat", "tee") and not part.hidden for part in _filters(line, index))


def passed_in_silence(check: Found, line: Plan, piece: Piece, output: str) -> bool:
    """`tsc | head -20` has passed if nothing came through the pipe."""
    step = line.steps[check.step]
    if step.part.hidden or step.part.conditional or not _would_have_complained(check, line):
        return False
    # Its standard error may have been recorded anywhere.
    if not step.part.merged and piece.text != output:
        unquoted = without_quotations(output, [each.part for each in line.steps])
        if shows_trouble(unquoted):
            return False
    text = piece.text
    if check.kind in ("commit", "push"):
        text = _GITS_CHATTER.sub("", text)
    text = without_noise(text)
    if not text.strip():
        return True
    # What there is may be the others': `go vet ./...; go test ./...`.
    return bool(piece.company) and _complains_plainly(step) and not is_cut(output) and not shows_trouble(text)


def _complains_plainly(step: Step) -> bool:
    """`gofmt -l` only names files, and behind a task there may be anything."""
    runner = step.program.runner
    return runner is not None and runner.kind != "tests" and not runner.format_only


def _would_have_complained(check: Found, line: Plan) -> bool:
    step = line.steps[check.step]
    filters = _filters(line, check.step)
    if not all(_lets_failures_through(part, step) for part in filters):
        return False
    if check.kind in ("commit", "push"):
        return "-q" in step.part.words or "--quiet" in step.part.words or "-qm" in step.part.words
    if any(part.name in _SEARCHES for part in filters):
        return True  # It may be talkative, but what it says when it passes has been dropped.
    if step.program.runner:
        return step.program.runner.quiet
    return check.kind in ("lint", "types")  # Behind `npm run lint` there is most likely a quiet runner.


def _filters(line: Plan, index: int) -> list[Part]:
    parts = []
    while line.feeds_next(index):
        index += 1
        parts.append(line.steps[index].part)
    return parts


def _lets_failures_through(part: Part, source: Step) -> bool:
    if part.hidden:
        return False
    if part.name not in _SEARCHES:
        return part.name in _PASS_TEXT_ON
    arguments = part.words[1:]
    if any(map(_PRINTS_NO_LINES.fullmatch, arguments)):
        return False
    patterns = [word for word in arguments if not word.isdigit() and (not word.startswith("-") or " " in word)]
    sought = [each.strip(_PATTERN_SYNTAX) for pattern in patterns for each in _ALTERNATIVES.split(pattern)]
    if any(map(_INVERTS.fullmatch, arguments)):
        # A list of noise may well name a noisy file too, but `grep -v legacy/` alone is there to hide failures.
        return any(map(_ROUTINE_LINES.search, sought)) and not any(map(_TELLING_LINES.search, sought))
    # `go test ./... | grep FAIL` finds every failure. `tsc | grep cart` does not.
    runner = source.program.runner
    if runner is None or not runner.failure_word:
        return False
    if any(word.startswith("-") and "i" in word for word in arguments):
        return runner.failure_word.lower() in map(str.lower, sought)
    return runner.failure_word in sought
