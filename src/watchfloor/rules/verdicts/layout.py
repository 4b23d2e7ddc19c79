"""Reading the layout of a message in Markdown: which lines are the agent's own, and what each stands under."""

from collections.abc import Iterator
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern

_CHECKBOX_COLUMNS = 8
"""How far into a line the `[ ]` of an open task may reach."""
_HEADING_CHARACTERS = 200
_LIST_MARK = lazy_pattern(r"(?:[-*•+]|\d{1,3}[.)])\s+(?:\[[xX]\] )?")  # "- ", "1. ", "- [x] "
_TITLE_MARK = lazy_pattern(r"(?P<marks>#{1,6}) ")
_BARE_HEADING = lazy_pattern(r"\w{1,20}(?: \w{1,20}){0,2}")  # Success criteria
_UNDECIDED = lazy_pattern(r"[⏳⬜☐🔲]|\*{0,2}\(?[A-Da-d]\)")
"""A task that is still open, or one of the answers that a question offers: "B) Tests pass, but too slowly"."""
_NOT_OWN_WORDS = (">", "::")
"""`> All tests pass` is quoted, and `::git-push{…}` is addressed to a program."""


class Line(NamedTuple):
    text: str
    """Without its list mark."""
    heading: str = ""
    """The words that introduce its list, table or fenced block."""
    columns: str = ""
    """The first row of its table."""
    fenced: bool = False
    titles: tuple[str, ...] = ()
    """For an item of a list, the `#` headings of all the sections that it is in."""


def lines(message: str) -> Iterator[Line]:
    """The lines in which the agent may speak for itself."""
    outline = _Outline()
    fenced = False
    for written in message.split("\n"):
        text = written.strip()
        if text.startswith(("```", "~~~")):
            fenced = not fenced
            if not fenced:
                outline.end_block()
        elif not text or text.startswith(_NOT_OWN_WORDS):
            continue
        elif fenced:
            yield Line(text, outline.innermost(), fenced=True)
        else:
            line = outline.place(text, indent=len(written) - len(written.lstrip()))
            if "[ ]" not in text[:_CHECKBOX_COLUMNS] and not _UNDECIDED.match(line.text):
                yield line


class _Outline:
    """The headings that are in force. An ordinary paragraph ends all but the titles."""

    def __init__(self) -> None:
        self.heading = ""
        self.item_heading = ""
        """An item that introduces the items indented below it: `- Checks passed:`."""
        self.item_indent = 0
        self.columns = ""
        self.titles: dict[int, str] = {}
        """The `#` heading of each level. These last until the next of their level."""

    def end_block(self) -> None:
        self.heading = self.item_heading = self.columns = ""

    def innermost(self) -> str:
        return self.item_heading or self.heading

    def place(self, text: str, indent: int) -> Line:
        """Take in the next line, and say what it stands under."""
        if text.startswith("|"):
            line = Line(text, self.heading, self.columns)
            self.columns = self.columns or text[:_HEADING_CHARACTERS]
            return line
        self.columns = ""
        if indent <= self.item_indent:
            self.item_heading = ""

        if mark := _LIST_MARK.match(text):
            line = Line(text[mark.end() :], self.innermost(), titles=tuple(self.titles.values()))
            if not self.item_heading and text.rstrip("*").endswith(":"):
                self.item_heading, self.item_indent = _as_heading(line.text), indent
            return line
        # These are items of a list too, though they have no mark.
        if text.startswith(("`", "✅", "✓", "✔")) and not text.rstrip("*").endswith(":"):
            return Line(text, self.innermost())
        self.heading = _as_heading(text)
        if title := _TITLE_MARK.match(text):
            level = len(title["marks"])
            self.titles = {outer: words for outer, words in self.titles.items() if outer < level}
            self.titles[level] = self.heading
        return Line(text)


def _as_heading(text: str) -> str:
    """The last sentence of a line such as `## Plan`, `Next steps:` or `**Checks**`. Empty for an ordinary line."""
    if text.startswith("#") or text.rstrip("*").endswith(":") or text.endswith("**"):
        return text[-_HEADING_CHARACTERS:].replace("*", "").rpartition(". ")[2].lstrip("# ")
    return text if _BARE_HEADING.fullmatch(text) else ""
