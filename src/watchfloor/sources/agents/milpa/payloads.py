"""Reading the fields of a payload as Milpa's own console does.

Nothing validates a payload when it is written, so any field may be absent or have any type.
"""

from typing import Any

Payload = dict[str, Any]

BLANKS = " \t\n\r\0\v"
"""All that Milpa trims from a line or a text. It is written in PHP, and these are the blanks of `trim`."""
MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1


def integer(value: object) -> int | None:
    """The value if it is a whole number that fits in 64 bits. `true` and `1.0` are not."""
    if type(value) is int and MIN_INTEGER <= value <= MAX_INTEGER:
        return value
    return None


def optional_string(value: object) -> str | None:
    """The value if it is a string, for fields in which an empty string means something else than none."""
    return value if isinstance(value, str) else None


def text(value: object) -> str:
    """A string as it is, an integer in decimal, and an empty string for anything else."""
    if isinstance(value, str):
        return value
    return "" if integer(value) is None else str(value)


def entries(value: object) -> list[object]:
    """The values of an array or an object, in order. PHP has one type for both, so either may hold a list."""
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    """Those entries of an array or an object that are strings."""
    return [entry for entry in entries(value) if isinstance(entry, str)]
