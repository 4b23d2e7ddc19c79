"""What a script of Codex's code mode does, as far as its string literals show.

In code mode the model has one tool, `exec`. Its input is JavaScript that calls the others, such as
`await tools.exec_command({cmd: "pytest -q"})`. Nothing here runs or parses it, so a value that the script computes
is not found.
"""

import json
import re

from watchfloor.model.patterns import lazy_pattern

# A string in any of JavaScript's three quotes. `*+` never backtracks, which keeps each attempt linear.
_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
# What stands between a key and its value. Keys come with quotes and without.
_COLON = r"""["']?\s?:\s?"""

_LITERAL = lazy_pattern(_STRING, re.DOTALL)
# `tools.exec_command({cmd: "pytest -q"})`
_COMMAND = lazy_pattern(rf"\bcmd{_COLON}({_STRING})", re.DOTALL)
# `tools.exec_command({cmd: "pytest -q", workdir: "/work/shop/api"})`
_FOLDER = lazy_pattern(rf"\bworkdir{_COLON}({_STRING})", re.DOTALL)
# `tools.apply_patch("*** Begin Patch\n…")`
_PATCH_START = lazy_pattern(r"""["'`]\*\*\* Begin Patch""")
# `tools.update_plan({plan: [{step: "Test", status: "pending"}]})`
_PLAN_PIECE = lazy_pattern(rf"\b(step|status){_COLON}({_STRING})|([{{}}])", re.DOTALL)
"""A field of a step, or a brace, which parts one step from the next."""
# `tools.write_stdin({session_id: 7, chars: ""})`
_POLL = lazy_pattern(r"write_stdin\(\s?\{[^}]{0,200}?session_id" + _COLON + r"(?P<job>\d{1,12})")


def commands(script: str) -> list[str]:
    """The shell commands that the script runs, in the order in which it names them."""
    return [_unquote(literal) for literal in _COMMAND.findall(script)]


def folder(script: str) -> str:
    """The folder in which the script runs its commands. Empty if it names none, or several."""
    folders = set(_FOLDER.findall(script))
    if len(folders) != 1:
        return ""
    return _unquote(folders.pop())


def patch(script: str) -> str | None:
    """The first patch that the script applies."""
    start = _PATCH_START.search(script)
    if not start:
        return None
    literal = _LITERAL.match(script, start.start())
    if not literal:
        return None
    return _unquote(literal.group())


def plan(script: str) -> list[dict[str, str]]:
    """The steps of the plan that the script sets, in the shape that `update_plan` takes as a tool of its own."""
    if "update_plan" not in script:
        return []
    steps = []
    fields: dict[str, str] = {}
    for name, literal, brace in _PLAN_PIECE.findall(script):
        if name:
            fields[name] = _unquote(literal)
        elif brace:
            # Other objects have a `status` too, as in `update_goal({status: "complete"})`.
            if "step" in fields:
                steps.append(fields)
            fields = {}
    return steps


def polled_job(script: str) -> str | None:
    """The id of the first running command that the script looks at."""
    poll = _POLL.search(script)
    return poll["job"] if poll else None


def _unquote(literal: str) -> str:
    inside = literal[1:-1]
    if not literal.startswith('"'):
        text = inside.replace("\\n", "\n")
    else:
        try:
            text = json.loads(literal, strict=False)
        except ValueError:
            # JavaScript has escapes that JSON lacks, such as `\'` and `\x1b`.
            return inside
    # `"\ud83d"` gives half of a surrogate pair, which could not be stored.
    return text.encode(errors="replace").decode()
