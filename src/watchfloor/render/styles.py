"""The style sheet, which is written as one file for each component and served as one file in all.

A browser draws nothing until it has every sheet, and keeps only six connections to a host, some of which the streams
of open tabs hold. So the files are joined here, and not linked or imported one by one. The HTML export embeds the
same text.
"""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("static") / "styles"

# From the general to the particular, because of two rules that are equally specific the later one wins.
_SHEETS = (
    # Every page
    "theme.css",
    "elements.css",
    "text.css",
    "panels.css",
    "top-bar.css",
    "marks.css",
    # Lists
    "tables.css",
    "filters.css",
    "definitions.css",
    "search.css",
    # The Floor
    "needs.css",
    "cards.css",
    # A session
    "session.css",
    "rows.css",
    "outcome.css",
    "diff.css",
    "changes.css",
    "claims.css",
    "prose.css",
    "code.css",
    # The digest
    "digest.css",
    # Usage
    "usage.css",
)


@cache
def style_sheet() -> str:
    """All the styles of the pages and of the HTML export. They load nothing else."""
    return "\n".join((_FOLDER / name).read_text("utf-8") for name in _SHEETS)
