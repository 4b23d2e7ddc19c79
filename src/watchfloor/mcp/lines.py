"""Writing an answer as short lines, and dealing those into parts that fit a model's context.

A line is a place in the route's JSON and the value there: `rows[3]: {"id":…}`. A value that is too long for a line is
taken apart, down to slices of a text: `output[0:2500]: "…"`. So a part may end after any line, and loses nothing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.mcp.quoting import as_json

MAX_REPLY_BYTES = 16_000
"""In UTF-8, with the marking around it. That is some 5,000 tokens."""
_PART_BYTES = MAX_REPLY_BYTES - 600
"""The rest is for the marking, and for the line that says how to go on."""
_VALUE_BYTES = 5000
_FIELD_NAME = re.compile(r"[a-z_]{1,40}")


def in_parts(answer: Struct) -> list[str]:
    """The answer's lines, in one or more parts."""
    parts: list[list[str]] = [[]]
    room = _PART_BYTES
    for line in _answer_lines(answer):
        size = len(line.encode()) + len("\n")
        if size > room:
            parts.append([])
            room = _PART_BYTES
        parts[-1].append(line)
        room -= size
    return ["\n".join(part) for part in parts]


def _answer_lines(answer: Struct) -> Iterator[str]:
    # Here an empty list or a zero is kept, since `hits: []` is an answer.
    fields = {name: _compact(value) for name, value in msgspec.structs.asdict(answer).items()}
    lines = [list(_lines(name, value)) for name, value in fields.items() if value not in (None, "")]
    # Totals and warnings must be in the first part, however long the rows are.
    for field_lines in sorted(lines, key=_size):
        yield from field_lines


def _size(lines: Iterable[str]) -> int:
    return sum(map(len, lines))


def _lines(place: str, value: Any) -> Iterator[str]:
    is_table = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if not is_table:
        written = as_json(value)
        if len(written.encode()) <= _VALUE_BYTES:
            yield f"{place}: {written}"
            return
    if isinstance(value, dict) and all(map(_FIELD_NAME.fullmatch, value)):
        for name, item in value.items():
            yield from _lines(f"{place}.{name}", item)
    elif isinstance(value, dict):
        # Its keys may come from a record, and a place is neither escaped nor cut.
        yield from _slices(place, as_json(value))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _lines(f"{place}[{index}]", item)
    else:
        yield from _slices(place, value)


def _slices(place: str, text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        piece = text[start : start + _VALUE_BYTES // 2]
        # A character takes up to 12 bytes once it is escaped.
        while len(as_json(piece).encode()) > _VALUE_BYTES:
            piece = piece[: len(piece) // 2]
        end = start + len(piece)
        yield f"{place}[{start}:{end}]: {as_json(piece)}"
        start = end


def _compact(value: Any) -> Any:
    """As JSON values, without the fields that say nothing. They are about a third of a session's row."""
    if isinstance(value, Struct):
        defaults = _defaults(type(value))
        fields = msgspec.structs.asdict(value)
        return {name: _compact(item) for name, item in fields.items() if _says_something(item, defaults[name])}
    if isinstance(value, dict):
        return {name: _compact(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_compact(item) for item in value]
    return msgspec.to_builtins(value)


def _says_something(value: object, default: object) -> bool:
    if isinstance(value, int | float):
        # `exit: 0` and `exact: false` do, since they are not what their fields hold by default.
        return bool(value) or value != default
    return bool(value)


@cache
def _defaults(kind: type[Struct]) -> dict[str, object]:
    return {field.name: field.default for field in msgspec.structs.fields(kind)}
