"""Passwords in a column of a table, where the name stands only in the first line: CSV, Markdown or SQL's output."""

import re
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets import values
from watchfloor.rules.text.secrets.spans import Span

_HEADING = lazy_pattern(r"[,|\t] {0,40}+\"?(?:password|passwd|api_key|secret)\"? {0,40}+(?:[,|\t]|$)", re.I | re.M)
_SEPARATORS = "|\t,"
_NAME = lazy_pattern(r' *"?[\w ]{0,40}"? *')
_SECRET_NAME = lazy_pattern(r"password|passwd|api_key|secret", re.IGNORECASE)
_CELL_VALUE = lazy_pattern(r'[ "`]*+(?P<value>[^\s"`]{6,}+)[ "`]*+')
_LONGEST_HEADING = 500


def column_secrets(text: str) -> Iterator[Span]:
    """Each cell below such a heading, for as long as the lines have the heading's number of cells."""
    position = 0
    while found := _HEADING.search(text, position):
        start = text.rfind("\n", max(0, found.start() - _LONGEST_HEADING), found.start()) + 1
        end = _end_of_line(text, found.start())
        position = end
        if end - start > _LONGEST_HEADING:
            continue
        heading = text[start:end]
        separator = next(each for each in _SEPARATORS if each in heading)
        names = heading.split(separator)
        if not all(map(_NAME.fullmatch, names)):
            continue  # It is code or prose, as in `def login(user, password):`.
        columns = [index for index, name in enumerate(names) if _SECRET_NAME.fullmatch(name.strip(' "'))]
        while position < len(text):
            end = _end_of_line(text, position + 1)
            cells = text[position + 1 : end].split(separator)
            is_rule = set("".join(cells)) <= set("-+: ")
            if len(cells) != len(names) and not (is_rule and end > position + 1):
                break
            if not is_rule:
                yield from _secret_cells(cells, columns, position + 1)
            position = end


def _end_of_line(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _secret_cells(cells: list[str], columns: list[int], start: int) -> Iterator[Span]:
    for index, cell in enumerate(cells):
        found = _CELL_VALUE.fullmatch(cell) if index in columns else None
        if found and not values.is_stand_in(found["value"]) and not values.is_ordinary_word(found["value"]):
            yield Span(start + found.start("value"), start + found.end("value"))
        start += len(cell) + 1
