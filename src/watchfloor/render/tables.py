"""Rows as CSV that a spreadsheet will not run."""

import csv
import io
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from watchfloor.render.figures import plain
from watchfloor.rules.text.secrets import masked

# A spreadsheet takes a prompt such as `=1+1` or `@SUM(A1)` for a formula. Some accept the full-width signs too.
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def to_csv(kind: type[Struct], rows: Sequence[Struct]) -> str:
    """A header of the fields of `kind`, and a line for each row. Secrets are masked, and nested values are JSON."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(kind.__struct_fields__)
    for row in rows:
        writer.writerow(_cell(value) for value in msgspec.structs.astuple(masked(row)))
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, Struct | list | tuple):
        value = msgspec.json.encode(value).decode()
    if not isinstance(value, str):
        return value

    text = plain(value)
    if _may_be_formula(text):
        return f"'{text}"  # To a spreadsheet, a leading apostrophe means that the cell is text.
    return text


def _may_be_formula(text: str) -> bool:
    return text.startswith("\t") or text.lstrip().startswith(_FORMULA_SIGNS)
