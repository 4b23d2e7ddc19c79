"""Reading loosely typed JSON values, and shortening text."""

from typing import Any

import msgspec

# Far above any real count, and far enough below 2**63 that sums stay in SQLite's integers.
_MAX_COUNT = 2**40
_MOST_DOLLARS = 1e9


def string(value: object) -> str:
    """The value if it is text, and empty text otherwise."""
    return value if isinstance(value, str) else ""


def string_or_none(value: object) -> str | None:
    """The value if it is text. It is for a field in which empty text and no text mean different things."""
    return value if isinstance(value, str) else None


def mapping(value: object) -> dict[str, Any]:
    """The value if it is a JSON object, and an empty one otherwise."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    """The objects in a JSON array. Anything else has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def count(value: object) -> int:
    """A count of tokens or the like. What is absent, negative or absurdly large counts as 0."""
    if type(value) is int:
        return value if 0 < value < _MAX_COUNT else 0
    if value is None:
        return 0
    try:
        return count(msgspec.convert(value, int, strict=False))  # Gateways may write 10 as "10" or 10.0.
    except msgspec.ValidationError:
        return 0


def recorded_dollars(value: object) -> float | None:
    """The value if it is a believable cost. 0 is none: agents write it for a model whose price they do not know."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 < value < _MOST_DOLLARS else None


def exit_code(value: object) -> int | None:
    """The value if it is a whole number that the index can hold. True and False are not."""
    return value if type(value) is int and abs(value) < _MAX_COUNT else None


def dig(value: object, *names: str) -> Any:
    """The value at a path of field names, or None if the path breaks."""
    for name in names:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def clip(text: str, length: int) -> str:
    """At most `length` characters. A text that was cut ends in an ellipsis."""
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int) -> str:
    """As `clip`, with each run of white space made one space."""
    if len(text) <= length and text.isprintable() and "  " not in text:
        return text.strip()  # Most texts are one short line already.
    # A prompt can be megabytes long, so only its start is split. Four times the length leaves room for indentation.
    start = text[: length * 4]
    return clip(" ".join(start.split()), length)


def plural(number: int, noun: str) -> str:
    """A number with its noun, as in "1 session" and "1,200 sessions"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"
