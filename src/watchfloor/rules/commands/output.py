"""A command's output as the rules read it, and whether all of it is there."""

import re

from watchfloor.model.patterns import lazy_pattern

_HEAD_CHARACTERS = 4000
_TAIL_CHARACTERS = 24_000
"""Of longer output only so much is read, and most of it from the end, where summaries stand."""
_MAX_CHARACTERS = _HEAD_CHARACTERS + _TAIL_CHARACTERS

_COLOUR = lazy_pattern(r"\x1b\[[0-9;?]{0,40}+[A-Za-z]")  # "\x1b[31m1 failed\x1b[0m"
_CUT_WORDS = ("truncated", "[cut]", "<persisted-output>")
_CUT_MARK = lazy_pattern(
    r"\d (?:lines|characters|chars|tokens|bytes) truncated"  # An agent's note: "... [120 lines truncated] ..."
    r"|[\[(<](?:[Oo]utput |\.\.\. ?)?truncated|Warning: truncated output|[Oo]utput (?:was |is )?truncated"
    r"|\[cut\]"  # Where a transcript was shortened afterwards.
    r"|<persisted-output>"  # Claude Code keeps long output in a file, and records only its start.
)
_GITS_OWN_LINE = lazy_pattern(
    r"""
    ^
    (?: \[ [^\]\n]{1,200} [ ] [0-9a-f]{7,40} \]  # [main 4f2a9c1] Fix the cart
      | remote:                                  # remote: Resolving deltas: 100% (2/2)
      | To[ ]\S++$                               # To github.com:shop/shop.git
      | Enumerating                              # Enumerating objects: 5, done.
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_NOT_GITS_LINE = lazy_pattern(
    r"\n(?!\[|remote:|To |hint:|branch |Everything|On branch|Your branch|nothing |\n|\Z"
    r"| (?:\d+ files? changed|create mode|delete mode|rename|[ *+] ?[\[0-9a-f]))"
    r"|\n\[[^\] \n]{1,40}\] "  # A task's label.
)
# Lines that are there even when the check itself has printed nothing.
_NOISE = lazy_pattern(
    r"""
    \n
    (?: (?:\[[\w:-]{1,40}\][ ])?[>$][ ].*+        # A task runner's echo: "> tsc --noEmit"
      | npm[ ](?:warn|WARN|notice).*+             # "npm notice New major version of npm available!"
      | go:[ ]downloading[ ].*+
      | \(Bash[ ]completed[ ]with[ ]no[ ]output\) | \(no[ ](?:content|output)\)  # What agents record for nothing.
      | Shell[ ]cwd[ ]was[ ]reset.*+              # Claude Code, after a `cd` out of the project.
      | \[(?:result-id|rerun):[ ]\w++\]          # Claude Code, after each result.
      | Exit[ ]code[ ]\d++$                       # Claude Code, before the output of a command that failed.
    )
    """,
    re.VERBOSE | re.MULTILINE,
)


def tidy(output: str) -> str:
    """The output without colours and carriage returns, and without its middle if it is long."""
    if len(output) > _MAX_CHARACTERS:
        output = f"{output[:_HEAD_CHARACTERS]}\n…\n{output[-_TAIL_CHARACTERS:]}"
    if "\x1b" in output:  # Most output has none, and this is far quicker than the pattern.
        output = _COLOUR.sub("", output)
    return output.replace("\r", "")


def is_cut(output: str) -> bool:
    """Whether some of the output may be missing, because the agent left it out or `tidy` will."""
    if len(output) > _MAX_CHARACTERS:
        return True
    return any(word in output for word in _CUT_WORDS) and _CUT_MARK.search(output) is not None


def without_noise(text: str) -> str:
    """The text without the lines that no check printed. It must start with a newline."""
    return _NOISE.sub("", text)


def is_only_git(text: str) -> bool:
    """Whether a commit's or push's output is all git's own, so that no hook can have shown a check."""
    return _NOT_GITS_LINE.search(text) is None


def hooks_were_cut(output: str) -> bool:
    """Whether a commit's or push's hooks printed something before git did, and not all of it is here."""
    if not is_cut(output):
        return False
    gits_line = _GITS_OWN_LINE.search(output, 0, _HEAD_CHARACTERS)
    return gits_line is None or is_cut(output[: gits_line.start()])
