"""Reading loosely typed JSON values, and shortening text."""

from typing import Any

import msgspec

# Far above any real count, and far enough below 2**63 that sums stay in SQLite's integers.
_MAX_COUNT = 2**40


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(value: object) -> int:
    if type(value) is int:
        return value if 0 < value < _MAX_COUNT else 0
    if value is None:
        return 0
    try:
        return count(msgspec.convert(value, int, strict=False))  # Gateways may write 10 as "10" or 10.0.
    except msgspec.ValidationError:
        return 0


def exit_code(value: object) -> int | None:
    return value if type(value) is int and abs(value) < _MAX_COUNT else None


def dig(value: object, *names: str) -> Any:
    """The value at a path of field names, or None if the path breaks."""
    for name in names:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str, length: int) -> str:
    if len(text) <= length and text.isprintable() and "  " not in text:
        return text.strip()
    return clip(" ".join(text[: length * 4].split()), length)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
