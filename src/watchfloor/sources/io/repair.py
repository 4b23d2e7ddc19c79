"""Saving what can be saved from a line that is not valid JSON."""

import json

_MAX_GLUED_RECORDS = 100


def whole_records(line: bytes) -> list[bytes]:
    r"""The records at the start of a damaged line, each as valid JSON. It stops at the first that is not whole.

    It mends bad UTF-8, half of a character that was cut in two (`"\ud83d"`), the NULs that a crash leaves, control
    characters inside strings, `NaN`, and records that are glued together (`{...}{...}`).
    """
    text = line.decode(errors="replace").replace("\0", "").strip()
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    records: list[bytes] = []
    position = 0
    while text.startswith("{", position) and len(records) < _MAX_GLUED_RECORDS:
        try:
            value, position = decoder.raw_decode(text, position)
            record = json.dumps(value, ensure_ascii=False)
        except (ValueError, RecursionError):
            break
        records.append(_without_lone_surrogates(record).encode())
    return records


def _without_lone_surrogates(text: str) -> str:
    """A trip through UTF-16 joins the halves that belong together, and turns each of the others into U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
