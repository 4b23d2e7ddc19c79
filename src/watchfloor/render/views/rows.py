"""What the rows of a timeline show beyond their own fields."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from watchfloor.model.answers import NO_RESULT_FLAG, Badge, Body, Row, Timeline
from watchfloor.model.values import clip, one_line
from watchfloor.render.figures import with_outcome

_MAX_DETAIL_CHARACTERS = 300
_MAX_NAME_CHARACTERS = 32
_MAX_BADGES = 4
_MAX_BADGE_DETAIL_CHARACTERS = 40
_MAX_FLAG_CHARACTERS = 30
_FLAGS_WITH_OWN_MARK = ("failed", "stopped", "verified", "unverified")
_KINDS_BETWEEN_TURNS = ("prompt", "teammate", "interrupted", "error")
_DIFF_STYLES = {"+": "added", "-": "removed", "@": "hunk"}


class Styled(NamedTuple):
    """A piece of text, and the classes of the style sheet that it is drawn with."""

    style: str
    text: str


def running_turn_start(timeline: Timeline) -> int | None:
    """The position after which a call that has no result may still get one. None if none of these rows may."""
    if timeline.row is None or timeline.row.state not in ("running", "waiting"):
        return None
    if timeline.later:
        return None
    for row in reversed(timeline.events):
        # A prompt that was typed while a command ran is queued, and that command's result is still to come.
        if row.kind in _KINDS_BETWEEN_TURNS and "queued" not in row.flags:
            return row.position
    return 0


def digest(row: Row, turn_start: int | None) -> int:
    """A number that changes with anything that the row shows. By it a followed page tells which rows to replace."""
    return zlib.crc32(msgspec.msgpack.encode((row, _ending_label(row, turn_start))))


def short_detail(row: Row, folder: str | None = None) -> str:
    """A row's detail on one line. In the `folder` `/work/shop`, a call on `/work/shop/cart.py` reads `cart.py`."""
    detail = row.detail
    if row.polled:
        detail = f"{detail} ↻ {row.polled}"
    if row.tool and folder:
        detail = detail.replace(f"{folder}/", "")
    if row.kind == "thinking":
        detail = detail.replace("**", "")  # Codex heads each thought in bold.
    # Joined by a space, a script's `git status` and `make` would read as one command.
    separator = " ↵ " if row.tool else " "
    lines = [line for line in detail.splitlines() if line.strip()]
    return one_line(separator.join(lines), _MAX_DETAIL_CHARACTERS)


def short_name(row: Row) -> str:
    """What heads a line. `mcp__github__issue_read` reads `issue_read (github)`, so that clipping spares the tool."""
    name = row.tool or row.kind
    match name.split("__", maxsplit=2):
        case ["mcp", server, tool]:
            name = f"{tool} ({server})"
    return clip(name, _MAX_NAME_CHARACTERS)


def deciding_words(row: Row) -> str:
    """What a row's most telling check was judged by, such as `3 passed in 0.05s`. Empty if there is nothing."""
    told = [badge for badge in row.evidence if badge.detail]
    failures = [badge for badge in told if badge.outcome == "failed"]
    tests = [badge for badge in told if badge.kind == "tests"]
    details = [badge.detail for badge in failures or tests or told if badge.detail]
    return details.pop() if details else ""


def result_labels(row: Row, turn_start: int | None = None) -> Iterator[Styled]:
    """What came of a row: its evidence, how its call ended, and its flags. See `running_turn_start`."""
    yield from _evidence_labels(row)
    if ending := _ending_label(row, turn_start):
        yield ending
    yield from _flag_labels(row)


def _evidence_labels(row: Row) -> Iterator[Styled]:
    labels = [Styled(f"mark {badge.outcome or ''}", with_outcome(badge.kind, badge.outcome)) for badge in row.evidence]
    # `ruff check && mypy && ruff check` says "lint passed" once.
    yield from list(dict.fromkeys(labels))[:_MAX_BADGES]

    # There is room for the "3 passed" of `pytest`, but not for a detail on each part of `ruff check && pytest`.
    if len(row.evidence) == 1:
        (badge,) = row.evidence
        if badge.detail and not _is_told_in_full(badge):
            yield Styled("muted", clip(badge.detail, _MAX_BADGE_DETAIL_CHARACTERS))


def accounts(row: Row) -> list[str]:
    """The lines under a row: why each of its checks failed, and the subject of each commit."""
    details = [badge.detail for badge in row.evidence if badge.detail and _is_told_in_full(badge)]
    return list(dict.fromkeys(details))[:_MAX_BADGES]


def _is_told_in_full(badge: Badge) -> bool:
    return badge.outcome == "failed" or badge.kind == "commit"


def _ending_label(row: Row, turn_start: int | None) -> Styled | None:
    if row.exit is not None:
        return Styled("bad" if row.exit else "muted", f"exit {row.exit}")
    if row.status == "running":
        return Styled("muted", "in the background")
    if row.status or not row.tool:
        return None
    if NO_RESULT_FLAG in row.flags:
        return None  # It holds for each of the session's calls, and the page says so once.
    if turn_start is not None and row.position > turn_start:
        return Styled("mark running", "no result yet")
    return Styled("mark unknown", "no result")


def _flag_labels(row: Row) -> Iterator[Styled]:
    for flag in row.flags:
        if flag == "failed" and row.exit:
            continue  # "exit 1" has said so.
        if flag == NO_RESULT_FLAG:
            continue
        mark = flag if flag in _FLAGS_WITH_OWN_MARK else "recorded"
        yield Styled(f"mark {mark}", clip(flag, _MAX_FLAG_CHARACTERS) or mark)


def diff_lines(diff: str) -> Iterator[Styled]:
    """Each line of a unified diff, styled by its first character."""
    for line in diff.split("\n"):
        yield Styled(_DIFF_STYLES.get(line[:1], "same"), line)


def readable_input(text: str) -> str:
    """A call's arguments as `name: value`. In JSON, a subagent's prompt or a plan would be one line full of `\\n`."""
    try:
        arguments = msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return text  # It is a command or a script, or was too long to be kept whole.
    return "\n".join(_argument(name, value) for name, value in arguments.items())


def _argument(name: str, value: object) -> str:
    if not isinstance(value, str):
        return f"{name}: {msgspec.json.format(msgspec.json.encode(value).decode(), indent=2)}"
    if "\n" in value:
        return f"{name}:\n{value}"
    return f"{name}: {value}"


def adds_little(body: Body) -> bool:
    """Whether opening a row shows no more than its one line did, so that its raw record is all there is to see."""
    if body.input or body.diff or body.output:
        return False
    return len(body.text) < _MAX_DETAIL_CHARACTERS
