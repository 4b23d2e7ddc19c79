"""Rows as CSV that a spreadsheet will not run."""

import csv
import io
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from watchfloor.render.figures import plain
from watchfloor.rules.text.secrets import mask


def _cell(value: object) -> object:
    if isinstance(value, Struct | list | tuple):
        value = msgspec.json.encode(value).decode()
    if not isinstance(value, str):
        return value
    text = mask(plain(value))
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text.startswith("\t") else text


def to_csv(kind: type[Struct], rows: Sequence[Struct]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(kind.__struct_fields__)
    writer.writerows(map(_cell, msgspec.structs.astuple(row)) for row in rows)
    return out.getvalue()
