"""What a script of Codex's code mode has printed about its commands. The model writes the script, so forms vary."""

import json
import re
from typing import Any, NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import exit_code
from watchfloor.sources.io.lines import json_object

# `text(JSON.stringify(result))` gives `{"exit_code": 1, "output": "…"}`, or a `session_id` while the command runs.
_RESULT_LINE = lazy_pattern(r'^\{"(?:chunk_id|exit_code|session_id|wall_time_seconds)":.*', re.MULTILINE)
# `text("SESSION_ID=" + result.session_id)`
_PRINTED_JOB = lazy_pattern(r"^SESSION_ID=(?P<job>\d{1,12})", re.MULTILINE | re.IGNORECASE)
# `text("exit=" + result.exit_code)`
_PRINTED_EXIT = lazy_pattern(r"^exit(?:_code)?=(?P<code>\d{1,3})\s*\Z", re.MULTILINE | re.IGNORECASE)
_WITHIN_LAST_CHARACTERS = 200
_RESULT_FIELDS = ("output", "exit_code", "session_id", "chunk_id", "wall_time_seconds", "original_token_count")


class Printed(NamedTuple):
    """The commands' own output, and how they stand."""

    text: str
    exit: int | None = None
    """The status of the last command, as for a command line."""
    job: str = ""
    """The id of a command that is still running."""


def read_printed(text: str) -> Printed:
    """Unwrap each result that the script printed as JSON, or else read what it said after the output."""
    whole = json_object(text.encode()) if text.startswith("{") else {}
    if "output" in whole:
        return _standing(_unwrapped(whole), [whole])
    results: list[dict[str, Any]] = []

    def unwrap(line: re.Match[str]) -> str:
        result = json_object(line.group().encode())
        if "output" not in result:
            return line.group()
        results.append(result)
        return _unwrapped(result).removesuffix("\n")

    unwrapped = _RESULT_LINE.sub(unwrap, text) if '{"' in text else text
    if results:
        return _standing(unwrapped, results)
    end = text[-_WITHIN_LAST_CHARACTERS:]
    if running := _PRINTED_JOB.search(end):
        return Printed(text, job=running["job"])
    if ended := _PRINTED_EXIT.search(end):
        return Printed(text, exit=int(ended["code"]))
    return Printed(text)


def _unwrapped(result: dict[str, Any]) -> str:
    """The output, and after it whatever the script printed in the same object, as in `{output, diff}`."""
    output = result["output"]
    if not isinstance(output, str):
        return json.dumps(result, ensure_ascii=False)
    rest = {name: value for name, value in result.items() if name not in _RESULT_FIELDS}
    if not rest:
        return output
    return output.removesuffix("\n") + "\n" + json.dumps(rest, ensure_ascii=False)


def _standing(text: str, results: list[dict[str, Any]]) -> Printed:
    for result in results:
        if result.get("session_id") and exit_code(result.get("exit_code")) is None:
            return Printed(text, job=str(result["session_id"]))
    return Printed(text, exit=exit_code(results[-1].get("exit_code")))
