"""The style sheet, which is written as one file for each component and served as one file in all."""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("static")


@cache
def style_sheet() -> str:
    """All the styles of the pages and of the HTML export. They load nothing else."""
    return (_FOLDER / "style.css").read_text("utf-8")
