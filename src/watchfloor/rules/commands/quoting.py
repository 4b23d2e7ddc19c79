"""Steps that show text from elsewhere, as `cat`, `git diff` and `gh run view` do. It may look like a runner's."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.arguments import after_options
from watchfloor.rules.commands.shell import Part

_SHOW_FILES = frozenset("cat head tail less sed awk grep egrep rg jq nl bat".split())
_SHOW_LOGS = frozenset("curl tmux screen journalctl".split())
_SHOWING_SUBCOMMANDS = frozenset("view log logs capture checks api watch".split())
"""`gh run view`, `docker compose logs`"""
_LOG_FILE = lazy_pattern(r"\.(?:log|txt|out|output|err|md|tap)$|^/tmp/[^.]*$")

_DIFF = lazy_pattern(
    r"""
    \n diff[ ]--git[ ].*+
    (?: \n (?:index|new|deleted|old|similarity|rename|Binary|---|\+\+\+) [ ].*+ )*+
    """,
    re.VERBOSE,
)
_HUNK = lazy_pattern(r"\n@@ -\d{1,9}(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@.*+")
_LOG_ENTRY = lazy_pattern(
    r"""
    \n (?: commit[ ][0-9a-f]{40}.*+ (?:\n[A-Z]\w{2,12}:[ ].*+)++ (?:\n\n?[ ]{4}.*+)*+  # The message is indented.
         | (?:\*[ ])? [0-9a-f]{7,40}[ ].*+                                            # --oneline
       )
    """,
    re.VERBOSE,
)
_NUMBERED_LINE = lazy_pattern(r"\n(?:[^\s:]{1,300}+:)?\d{1,7}+[:-](?!\d{1,4}:).*+")  # But not "cart.go:9:2: undefined"


def quotes(part: Part) -> bool:
    """Whether the part shows a file or a log, in a form that cannot be told from a program's own output."""
    if part.fed or part.hidden or part.input:
        return False
    if part.name in _SHOW_FILES:
        return not any(word.startswith("-i") for word in part.words) or part.name != "sed"
    return _shows_logs(part)


def quotes_a_log(part: Part) -> bool:
    """Whether what the part shows is likely to hold the output of some earlier run."""
    return quotes(part) and (_shows_logs(part) or any(_LOG_FILE.search(word) for word in part.words))


def _shows_logs(part: Part) -> bool:
    if part.name in _SHOW_LOGS:
        return True
    return part.name not in ("git", "echo") and not _SHOWING_SUBCOMMANDS.isdisjoint(part.words[1:3])


def without_quotations(text: str, parts: list[Part]) -> str:
    """What these parts printed, less the diffs, log entries and search hits, which have a form of their own."""
    subcommands = {git_subcommand(part) for part in parts}
    if not subcommands.isdisjoint(("diff", "show", "log")):
        text = _LOG_ENTRY.sub("", _DIFF.sub("", _without_hunks(text)))
    if "grep" in subcommands or any(part.name in ("grep", "rg") and not part.fed for part in parts):
        text = _NUMBERED_LINE.sub("", text)
    return text


def git_subcommand(part: Part) -> str:
    """`status` for `git -C shop status -s`. Empty for another program."""
    words = part.words[1:] if part.name == "rtk" else part.words
    if words[:1] != ["git"]:
        return ""
    return next(iter(after_options(words[1:])), "")


def _without_hunks(text: str) -> str:
    """A hunk's lines are counted, since a runner's " 9 pass" after it looks like one more line of context."""
    before, *rest = _HUNK.split(text)
    kept = [before]
    for old, new, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        old_left = int(old or 1)
        new_left = int(new or 1)
        lines = body.split("\n")[1:]
        taken = 0
        for line in lines:
            if (old_left <= 0 and new_left <= 0) or line[:1] not in " +-":
                break
            old_left -= not line.startswith("+")
            new_left -= not line.startswith("-")
            taken += 1
        kept += lines[taken:]
    return "\n".join(kept)
