"""A command's output as the rules read it, and whether all of it is there."""

import re

_HEAD_CHARACTERS = 4000
_TAIL_CHARACTERS = 24_000
"""Of longer output only so much is read, and most of it from the end, where summaries stand."""
_MAX_CHARACTERS = _HEAD_CHARACTERS + _TAIL_CHARACTERS

_COLOUR_OR_RETURN = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]|\r")  # "\x1b[31m1 failed\x1b[0m\r\n"
_CUT_MARKS = (
    "truncated",  # An agent's note in the gap: "... [120 lines truncated] ..."
    "[cut]",  # Where a transcript was shortened afterwards, as in the labelled corpus of claims.
    "<persisted-output>",  # Claude Code keeps long output in a file, and records only its start.
)
_GITS_OWN_LINE = re.compile(
    r"""
    \s{0,9}
    (?: \[ [^\]\n]{1,200} [ ] [0-9a-f]{7,40} \]  # [main 4f2a9c1] Fix the cart
      | remote:                                  # remote: Resolving deltas: 100% (2/2)
      | To[ ]                                    # To github.com:shop/shop.git
      | Enumerating                              # Enumerating objects: 5, done.
    )
    """,
    re.VERBOSE,
)


def tidy(output: str) -> str:
    """The output without colours and carriage returns, and without its middle if it is long."""
    if len(output) > _MAX_CHARACTERS:
        output = f"{output[:_HEAD_CHARACTERS]}\n…\n{output[-_TAIL_CHARACTERS:]}"
    if "\x1b" in output or "\r" in output:  # Most output has neither, and this is far quicker than the pattern.
        return _COLOUR_OR_RETURN.sub("", output)
    return output


def is_cut(output: str) -> bool:
    """Whether some of the output may be missing, because the agent left it out or `tidy` will."""
    return len(output) > _MAX_CHARACTERS or any(mark in output for mark in _CUT_MARKS)


def starts_with_git(output: str) -> bool:
    """Whether a commit's or push's output opens with git's own line. Hooks that check things print before that."""
    return _GITS_OWN_LINE.match(output) is not None


def hooks_were_cut(output: str) -> bool:
    """Whether a commit's or push's hooks printed something before git did, and not all of it is here."""
    return is_cut(output) and not starts_with_git(output)
