"""`watchfloor statusline`, apart from the other commands because Claude Code runs it many times a minute.

Like the hook, it reads its options without click, and exits 0 whatever it is given.
"""

import os
import sys
import time
from contextlib import suppress

from watchfloor.cli.hook import cache_folder
from watchfloor.render import limits
from watchfloor.sources.agents.claude.statusline import KIND, RUN_NAME, Payload
from watchfloor.sources.io import kept_limits, last_run
from watchfloor.sources.io.kept_limits import Window
from watchfloor.sources.io.needs_memo import others_in_need
from watchfloor.system.waiting import set_alarm

_MAX_PAYLOAD_BYTES = 16 << 20
_PATIENCE_SECONDS = 2
_MODEL_CHARACTERS = 40


class _TooSlow(Exception):
    """A step has used up its time."""


def run(arguments: list[str]) -> None:
    """Keep the limits in the payload on standard input, and print a line. It passes over options that it lacks."""
    data = _read_payload()
    now = time.time()
    payload = Payload(data, now)
    kept: list[Window] = []
    others = 0
    # Whatever is wrong with the cache folder, the payload alone still makes a line.
    with suppress(Exception), _Deadline():
        cache = cache_folder(arguments)
        others = others_in_need(cache, payload.session, now)
        kept_limits.keep(cache, KIND, payload.windows, now)
        kept = kept_limits.read(cache, KIND)
        if payload.session:
            last_run.note(cache, RUN_NAME)

    if "--pass-on" in arguments:
        _write(data)
    else:
        windows = _windows_to_show(payload.windows, kept, now)
        _write(f"{_line(payload, windows, others, now)}\n".encode())


class _Deadline:
    """Raises `_TooSlow` in a block that waits too long, as for a pipe or a lock. Windows has no alarm."""

    def __enter__(self) -> None:
        set_alarm(_PATIENCE_SECONDS, self._give_up)

    def __exit__(self, *_: object) -> None:
        set_alarm(0)

    def _give_up(self, *_: object) -> None:
        raise _TooSlow


def _read_payload() -> bytes:
    """As much as comes in time, so that a whole payload counts even if its pipe stays open."""
    data = bytearray()
    with suppress(Exception), _Deadline():
        while len(data) < _MAX_PAYLOAD_BYTES and not sys.stdin.isatty():
            piece = os.read(sys.stdin.fileno(), 1 << 16)
            if not piece:
                break
            data += piece
    return bytes(data)


def _write(output: bytes) -> None:
    """Past Python's buffer, which would complain at exit of a reader that has gone."""
    with suppress(Exception), _Deadline():
        while output:
            written = os.write(sys.stdout.fileno(), output)
            output = output[written:]


def _windows_to_show(own: list[Window], kept: list[Window], now: float) -> list[Window]:
    """The kept figures, which another session may have brought up to date, unless they are of another account."""
    shown = {window.window_minutes: window for window in kept if window.resets_at > now}
    for window in own:
        rival = shown.get(window.window_minutes)
        is_covered = rival is not None and rival.is_same_span(window)
        if window.resets_at > now and not is_covered:
            shown[window.window_minutes] = window
    return [shown[minutes] for minutes in sorted(shown)]


def _line(payload: Payload, windows: list[Window], others: int, now: float) -> str:
    parts = ["".join(filter(str.isprintable, payload.model[:_MODEL_CHARACTERS]))]
    # This comes early, because a narrow terminal cuts the line's end off.
    if others:
        parts.append(_in_yellow("1 other agent needs you" if others == 1 else f"{others} other agents need you"))
    if payload.context_percent is not None:
        parts.append(f"context {limits.percent(payload.context_percent)}")
    if payload.cost:
        parts.append(f"${payload.cost:,.2f}")
    for window in windows:
        text = limits.window_text(window.window_minutes, window.used_percent, window.resets_at, window.seen_at, now)
        parts.append(_in_yellow(text) if window.used_percent >= limits.NEARLY_USED_UP else text)
    return " · ".join(filter(None, parts)) or "watchfloor"


def _in_yellow(text: str) -> str:
    if os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[33m{text}\x1b[0m"
