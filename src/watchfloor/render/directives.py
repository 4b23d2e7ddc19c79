"""The lines by which Codex tells its desktop app what to show, such as `::git-commit{cwd="/work/shop"}`, in words."""

from markdown_it.rules_block import StateBlock

from watchfloor.model.patterns import lazy_pattern

_DIRECTIVE = lazy_pattern(r"::(?P<name>[a-z][a-z-]*)\{(?P<attributes>.*)\}")
_ATTRIBUTE = lazy_pattern(r'\b(?P<name>\w+)=(?:"(?P<quoted>(?:[^"\\]|\\.)*+)"|(?P<bare>[^\s"]+))')
_ESCAPED = lazy_pattern(r'\\(["\\])')

# Each is the agent's own word for what it did. The evidence is on the rows of its commands.
_GIT_ACTIONS = {
    "git-stage": "Staged",
    "git-commit": "Committed",
    "git-push": "Pushed",
    "git-create-branch": "Created the branch",
    "git-create-pr": "Opened a pull request",
}


def directive_rule(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """A block rule for markdown-it, which makes a paragraph of a directive. One inside a block of code stays as it is.

    With `silent`, the parser only asks whether the line would end the paragraph before it.
    """
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()
    found = _DIRECTIVE.fullmatch(text)
    if found is None:
        return False
    if silent:
        return True

    attributes = _attributes(found["attributes"])
    opening = state.push("paragraph_open", "p", 1)
    words = state.push("inline", "", 0)
    words.children = []
    if found["name"] == "code-comment":
        opening.attrs["class"] = "code-comment"
        words.content = _code_comment(attributes)
    else:
        opening.attrs["class"] = "directive"
        words.content = _action(found["name"], attributes)
    state.push("paragraph_close", "p", -1)
    state.line = line + 1
    return True


def _attributes(text: str) -> dict[str, str]:
    return {each["name"]: each["bare"] or _ESCAPED.sub(r"\1", each["quoted"]) for each in _ATTRIBUTE.finditer(text)}


def _code_comment(attributes: dict[str, str]) -> str:
    """A finding of a review, as Markdown: its title and its place, and under them its text."""
    place = ":".join(attributes[name] for name in ("file", "start") if name in attributes)
    heading = f"**{attributes.get('title', '').strip() or 'Comment'}**"
    if place:
        heading += f" `{place}`"
    return f"{heading}\n{attributes.get('body', '')}"


def _action(name: str, attributes: dict[str, str]) -> str:
    if name not in _GIT_ACTIONS:
        told = ", ".join(f"{key}: {value}" for key, value in attributes.items())
        return f"{name.replace('-', ' ').capitalize()} {told}".strip()
    words = _GIT_ACTIONS[name]
    if "url" in attributes:
        return f"{words}: {attributes['url']}"
    if "branch" in attributes:
        return f"{words} `{attributes['branch']}`"
    return words
