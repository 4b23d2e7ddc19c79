"""The pull requests that a session opened. One that it only viewed, commented on or spoke of is none."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.arguments import unwrap
from watchfloor.rules.commands.output import tidy
from watchfloor.rules.commands.plans import Plan, Step

_URL = r"https?://[^\s\"'<>\\]{1,300}?/(?:pull|pulls|merge_requests|pull-requests)/(?P<number>\d{1,9})"
URL = lazy_pattern(rf"{_URL}(?!\w)")
"""The address of a pull request at GitHub, Gitea, GitLab or Bitbucket."""

# An address that goes on, as with `#issuecomment-1`, is of something within a pull request.
_WHOLE_URL = lazy_pattern(rf"{_URL}(?![\w#/])")
_ON_ITS_OWN_LINE = lazy_pattern(rf"^ *({_URL})/? *$", re.MULTILINE)
# a pull request for branch "cart" into branch "main" already exists:
_EXISTS_ALREADY = lazy_pattern(rf"already exists:?\s+{_URL}")
_CREATING_COMMANDS = (["gh", "pr", "create"], ["gh", "pr", "new"], ["glab", "mr", "create"], ["glab", "mr", "new"])
_CREATING_TOOL = lazy_pattern(r"create_?(?:pull|merge)_?request$", re.IGNORECASE)
"""As an MCP server names it: `mcp__github__create_pull_request`."""
_URL_FIELD = lazy_pattern(rf'"(?:html_|web_|display_)?url": ?"({_URL})"')


def opened_by_command(line: Plan, output: str) -> list[str]:
    """The addresses that `gh pr create` or `glab mr create` printed in this line."""
    creating = [step for step in line.steps if _creates(step)]
    if not creating:
        return []
    output = _EXISTS_ALREADY.sub("", tidy(output))
    urls = [match[1] for match in _ON_ITS_OWN_LINE.finditer(output)]
    if not urls and len(creating) == len([step for step in line.steps if step.part.name in ("gh", "glab", "rtk")]):
        urls = [match[0] for match in _WHOLE_URL.finditer(output)]  # echo "Opened $(gh pr create --fill)"
    urls = list(dict.fromkeys(urls))
    if any(step.part.repeated for step in creating):
        return urls
    return urls[: len(creating)]


def _creates(step: Step) -> bool:
    words = step.part.words
    if "pr" not in words and "mr" not in words:
        return False
    words = unwrap(words)
    if words[1:2] in (["-R"], ["--repo"]):
        words = [*words[:1], *words[3:]]
    return words[:3] in _CREATING_COMMANDS


def opened_by_tool(tool: str, output: str) -> list[str]:
    """The address in the answer of a tool that opens a pull request."""
    if not _CREATING_TOOL.search(tool):
        return []
    # Its description may name other pull requests.
    if stated := _URL_FIELD.search(output):
        return [stated[1]]
    named = _WHOLE_URL.search(output)
    return [named[0]] if named else []
