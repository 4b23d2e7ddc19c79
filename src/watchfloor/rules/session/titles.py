"""What to call a session that its agent gave no title."""

import re
from functools import lru_cache

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.sessions import Summary
from watchfloor.model.values import one_line

_TITLE_CHARACTERS = 120
_READ_CHARACTERS = 2000

# Tools that drive an agent put a block before the user's words: `<system_instruction>…</system_instruction>Fix it`.
_OPENING_TAG = lazy_pattern(r"\s*<(?P<name>[a-z]{1,30}(?:[_-][a-z]{1,30}){1,3})>", re.IGNORECASE)
# Codex's app lists the attached files first.
_ATTACHED_FILES = "# Files mentioned by the user:"
_REQUEST_HEADING = "## My request for Codex:"
# What Claude Code and Codex send when a plan is accepted.
_PLAN_LEAD = lazy_pattern(r"(?:please )?implement (?:the following|this) plan:", re.IGNORECASE)
# `Plan: ` in `# Plan: Round the totals`, or all of a heading that would fit any plan.
_PLAN_LABEL = lazy_pattern(r"(?:implementation )?(?:plan|context|summary|overview|goal)(?::\s*|$)", re.IGNORECASE)

_LINK = lazy_pattern(r"\[(?P<words>[^\[\]\n]{1,300})\]\([^()\s]{1,500}\)")  # [the issue](https://shop.test/7)
_WORD = lazy_pattern(r"[^\W\d_]+")
_FILLER_WORDS = frozenset(
    "y yes yeah yep yup n no ok okay sure fine good great approved lgtm thanks thank you please hi hello hey "
    "go on ahead continue proceed resume start next again retry try keep going do it that this them all both "
    "of and now fix implement the plan image".split()
)
"""A prompt of only these words answers something that came before it, as "yes, fix them all" does."""
_HOUSEKEEPING_COMMANDS = frozenset(
    "/clear /new /exit /quit /compact /resume /model /effort /fast /context /cost /usage /status /config /login "
    "/logout /ide /mcp /plugin /reload-plugins /permissions /add-dir /rename /color /theme /help".split()
)


def title(summary: Summary, goal: str) -> str:
    """What to call the session. `goal` is given apart, because a fork's is its first own prompt, not a copied one."""
    if summary.title:
        name = summary.title
    elif summary.topic:
        name = _topic_of_goal(goal) or summary.topic
        if summary.topic.startswith(f"{name} · "):
            name = summary.topic
    else:
        name = summary.opening or goal
    return one_line(name, _TITLE_CHARACTERS)


def topic(prompt: str) -> str:
    """One line on what a prompt asks for. Empty if it says nothing by itself, as "Y" does."""
    text = _without_wrappers(prompt)
    if text.startswith(_ATTACHED_FILES):
        files, _, request = text.removeprefix(_ATTACHED_FILES).partition(_REQUEST_HEADING)
        text = request.strip() or files.strip()
    text = _LINK.sub(r"\g<words>", text[:_READ_CHARACTERS])
    if lead := _PLAN_LEAD.match(text):
        text = _heading(text[lead.end() :])
    elif text.startswith(("# ", "## ")):
        text = _heading(text)
    line = one_line(text, _TITLE_CHARACTERS)
    return line if _says_something(line) else ""


def own_words(prompt: str) -> str:
    """A prompt without the blocks that a tool put before the user's words. All of it, if nothing else is there."""
    return _without_wrappers(prompt) or prompt


@lru_cache(maxsize=512)
def _topic_of_goal(goal: str) -> str:
    """A list asks this of the same short texts at every refresh."""
    return topic(goal)


def note_topic(summary: Summary, prompt: str) -> None:
    """Name the session by its first prompt that says something.

    A bare command such as `/review` starts many sessions alike, so the next such prompt is added to it.
    """
    if not summary.topic:
        summary.topic = topic(prompt)
    elif summary.topic.startswith("/") and " " not in summary.topic:
        more = topic(prompt)
        if more and more != summary.topic:
            summary.topic = one_line(f"{summary.topic} · {more}", _TITLE_CHARACTERS)


def note_opening(summary: Summary, text: str) -> None:
    """Keep a command, a message or a reply as the session's name, in case no prompt gives one."""
    if summary.topic:
        return
    line = one_line(text, _TITLE_CHARACTERS)
    if not summary.opening or (_is_housekeeping(summary.opening) and not _is_housekeeping(line)):
        summary.opening = line


def _without_wrappers(prompt: str) -> str:
    start = 0
    while opening := _OPENING_TAG.match(prompt, start):
        closing = f"</{opening['name']}>"
        end = prompt.find(closing, opening.end())
        if end < 0:
            return ""  # A goal is clipped, perhaps within the block.
        start = end + len(closing)
    return prompt[start:].strip()


def _heading(document: str) -> str:
    """The first line of a Markdown text that is more than a label."""
    for line in document.split("\n"):
        words = line.strip().lstrip("#").strip()
        if label := _PLAN_LABEL.match(words):
            words = words[label.end() :]
        if _WORD.search(words):
            return words
    return ""


def _says_something(line: str) -> bool:
    if line.startswith("/"):
        return not _is_housekeeping(line)
    # `@src/` only hands over a folder.
    if line.startswith("@") and line.endswith("/") and " " not in line:
        return False
    return any(len(word) > 1 and word not in _FILLER_WORDS for word in _WORD.findall(line.lower()))


def _is_housekeeping(line: str) -> bool:
    command, _, _ = line.partition(" ")
    return command in _HOUSEKEEPING_COMMANDS
