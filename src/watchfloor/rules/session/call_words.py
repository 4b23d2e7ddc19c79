"""An open call in the words that a card shows, such as `Edit: shop/cart.py` or `Create issue (linear): Rounding`."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import clip, one_line
from watchfloor.rules.session.calls import Call
from watchfloor.rules.session.summary import LINE_CHARACTERS
from watchfloor.rules.text.prose import plain_line

_READ_CHARACTERS = 2000
_START_CHARACTERS = 260
_END_CHARACTERS = 140
"""A long request keeps its end too, because the part of a command that needs approval may come last."""
_STEP_START = lazy_pattern(r" (?:↵|&&|\|\||\|) |; ")
_NEW_LINE = " ↵ "
"""Joined by a space, a script's `git status` and `make` would read as one command."""

_WORD_START = lazy_pattern(r"(?<=[a-z0-9])(?=[A-Z][a-z])|[_\s.-]+")
_PLAIN_NAME = lazy_pattern(r"[A-Z][a-z]+")
_TOOL_IN_SCRIPT = lazy_pattern(r"\btools\.(?P<name>\w+)\(")  # Codex's code mode: `await tools.view_image({…})`.
_CODE = lazy_pattern(r"^\s*(?:\[\s*[\]{\"]|\{)|=>|\b(?:const|let|var) \w+ =|\bfunction ?\w*\(|\bawait \w+\.|\n\s*// ")
# A job's or an agent's id tells a reader nothing, and Codex encrypts what it sends to a subagent.
_ID = lazy_pattern(r"(?:cell )?\d+|(?=[a-z-]*\d)[0-9a-f-]{7,}|gAAAA\S+")
_PATH_OR_PATTERN = lazy_pattern(r"\S*$|[/~]|[A-Za-z]:\\")
_SEARCH_TOOLS = ("grep", "glob", "search file content", "grep search")
_TODO_TOOLS = ("todo write", "todowrite", "write todos", "update plan", "task update")
_CONTINUATION = lazy_pattern(r" \\\r?\n[ \t]*")
_HERE_DOCUMENT = lazy_pattern(r"(?<!<)<<-?\s*['\"\\]?[A-Za-z_]")
_QUOTED = lazy_pattern(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*+\"""")


def call_as_asked(call: Call, folder: str | None) -> str:
    """One line for someone who must approve it. Nothing is tidied, and only the middle of a long one is left out."""
    if call.command:
        return _without_middle(_on_one_line(_own_name_or(call, "Run"), _lines(call.command)))
    if call.action in ("edit", "question") or not call.subject():
        return call_in_words(call, folder)
    subject = _inside(call.subject(), folder)
    return _without_middle(_on_one_line(_tool_in_words(call.tool()), _lines(subject)))


def _without_middle(request: str) -> str:
    if len(request) <= _START_CHARACTERS + _END_CHARACTERS:
        return request
    # Only whole words and whole steps are kept, since masking knows a secret by its shape or by the name before it.
    start, _, _ = request[:_START_CHARACTERS].rpartition(" ")
    last_steps = _STEP_START.search(request, pos=len(request) - _END_CHARACTERS)
    end = request[last_steps.start() :] if last_steps else ""
    left_out = len(request) - len(start) - len(end)
    return f"{start} [{left_out:,} more characters]{end}"


def call_in_words(call: Call, folder: str | None) -> str:
    """One short line, without scripts, JSON and ids. A path inside the agent's `folder` loses that part."""
    tool = _tool_in_words(call.tool())
    if call.command:
        lines = _before_script(_lines(call.command[:_READ_CHARACTERS]))
        return clip(_on_one_line(_own_name_or(call, "Run"), lines), LINE_CHARACTERS)
    if call.action == "poll":
        return "Waiting for a task that it started"
    if call.action == "question":
        return plain_line(call.subject(), LINE_CHARACTERS) or "Asking a question"

    subject = call.subject()
    if call.action == "edit":
        tool = _own_name_or(call, "Edit")
    elif tool.lower() in _TODO_TOOLS:
        tool = "Update the plan"
        subject = subject.replace("in_progress", "in progress")
    elif tool.lower() == "tool search":
        return "Looking up its tools"
    elif called := _TOOL_IN_SCRIPT.search(subject):
        return _tool_in_words(called["name"])
    elif tool == "Exec":
        return "Running a script"

    subject = _subject_in_words(subject, folder, is_pattern=tool.lower() in _SEARCH_TOOLS)
    return one_line(f"{tool}: {subject}" if subject else tool, LINE_CHARACTERS)


def _lines(command: str) -> list[str]:
    """As the shell sees them: a backslash at the end of one joins it to the next."""
    joined = _CONTINUATION.sub(" ", command.strip())
    return [line for line in joined.splitlines() if line.strip()]


def _before_script(lines: list[str]) -> list[str]:
    """The lines up to where a here-document or a quoted script begins, as after `python -c "`."""
    for count, line in enumerate(lines[:-1], start=1):
        if line.lstrip().startswith("#"):
            continue
        opens_quote = any(quote in _QUOTED.sub("", line) for quote in "'\"")
        if opens_quote or _HERE_DOCUMENT.search(line):
            return [*lines[: count - 1], f"{line} …"]
    return lines


def _on_one_line(tool: str, lines: list[str]) -> str:
    return f"{tool}: {_NEW_LINE.join(lines)}"


def _own_name_or(call: Call, verb: str) -> str:
    """`Bash` and `Write` are words already. `exec_command` and `apply_patch` are not."""
    return call.tool() if _PLAIN_NAME.fullmatch(call.tool()) else verb


def _tool_in_words(name: str) -> str:
    """`WebFetch` reads `Web fetch`, and `mcp__github__issue_read` reads `Issue read (github)`."""
    match name.split("__", maxsplit=2):
        case ["mcp", server, tool]:
            # Claude Code calls a plug-in's server `plugin_PLUGIN_SERVER`.
            if server.startswith("plugin_"):
                _, _, server = server.rpartition("_")
            return f"{_tool_in_words(tool)} ({server.replace('_', ' ')})"
    words = [word if word.isupper() else word.lower() for word in _WORD_START.split(name) if word]
    text = " ".join(words) or "A tool"
    return text[0].upper() + text[1:]


def _subject_in_words(subject: str, folder: str | None, is_pattern: bool) -> str:
    if is_pattern:
        return _inside(subject, folder)
    if _CODE.search(subject) or _ID.fullmatch(subject):
        return ""
    # The marks of Markdown mean something else in `src/__init__.py`.
    if _PATH_OR_PATTERN.match(subject) and "](" not in subject:
        return _inside(subject, folder)
    # A subject may be several arguments in a row, of which a later one starts with a heading.
    return plain_line(_inside(subject, folder).replace(" ## ", "\n## ").replace(" # ", "\n# "), LINE_CHARACTERS)


def _inside(subject: str, folder: str | None) -> str:
    if not folder or len(folder) == 1:  # In `/`, every path is inside.
        return subject
    return re.sub(rf"(?<!\S){re.escape(folder)}[/\\]", "", subject)
