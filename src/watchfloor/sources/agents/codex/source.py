"""Finding Codex's transcripts, which it calls rollouts."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Event, Facts
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.sessions import Summary
from watchfloor.model.values import string
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.io.files import FileSource, stamp
from watchfloor.sources.io.lines import Reader, json_object, small_file

if TYPE_CHECKING:
    from watchfloor.sources.agents.codex.heartbeats import ThreadWatch

# As in `rollout-2026-01-31T09-00-00-ID.jsonl`. The time, or the date and the time, may be missing.
# A later segment of the thread has `ID_SEGMENT` in place of the id.
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"T\d\d-\d\d-\d\d"
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_ROLLOUT_NAME = lazy_pattern(rf"rollout-(?:{_DATE}(?:{_TIME})?-)?(?P<rollout>(?P<session>.+?)(?:_{_UUID})?)\.jsonl")

LOCKS = "thread-writer-locks"
_TITLES = "session_index.jsonl"
_IN_XCODE = "Library/Developer/Xcode/CodingAssistant/codex"


class Codex(FileSource):
    """One folder of Codex's, usually `~/.codex`. The titles of all its sessions are in one file beside the rollouts."""

    kind = "codex"
    label = "Codex"
    folder = ".codex"
    variable = "CODEX_HOME"
    subfolders = ("sessions", "archived_sessions")
    sign_of_sessions = "sessions/*/*/*/rollout-*"
    _can_glance = True

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._titles: dict[str, str] = {}
        self._title_stamps: list[str] | None = None
        self._segments: dict[str, list[Feed]] = {}
        """The rollouts of each thread that has gone on in a further one, oldest first, as of the last scan."""

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        found = super().locate(places)
        if places.home and os.path.isdir(places.home / _IN_XCODE):
            found.append(cls(places.home / _IN_XCODE, places.archive))
        return found

    def identify(self, parts: Sequence[str]) -> str | None:
        """The id of the rollout, which only in a thread's first segment is the session's."""
        match = _ROLLOUT_NAME.fullmatch(parts[-1])
        return match["rollout"] if match else None

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.codex.reader import RolloutReader

        return RolloutReader()

    def _is_as_shown(self, event: Event) -> bool:
        return True

    def companions(self, feed: Feed) -> list[Path]:
        return [self.base / _TITLES]

    def feeds(self, problems: list[str]) -> list[Feed]:
        self._refresh_titles()
        threads: dict[str, list[Feed]] = {}
        for rollout in super().feeds(problems):
            threads.setdefault(rollout.session, []).append(rollout)
        self._segments = {
            session: sorted(rollouts, key=_order_of_segment)
            for session, rollouts in threads.items()
            if any(map(_is_later_segment, rollouts))
        }
        whole = threads | self._segments
        return [self._with_title(_joined(rollouts)) for rollouts in whole.values()]

    def _refresh_titles(self) -> None:
        # A session's last title wins, so the agent's own file is read after the archive's copy.
        candidates = [base / _TITLES for base in (self.archive, self.base) if base]
        paths = [path for path in candidates if path.is_file()]
        stamps = [stamp(path.stat()) for path in paths]
        if stamps == self._title_stamps:
            return
        titles = {}
        for path in paths:
            for line in small_file(path).split(b"\n"):
                entry = json_object(line)
                titles[string(entry.get("id"))] = string(entry.get("thread_name"))
        self._titles = titles
        self._title_stamps = stamps

    def feed(self, base: Path, path: str) -> Feed | None:
        feed = super().feed(base, path)
        if feed is None or "_" not in feed.key:
            return feed
        return replace(feed, session=_session_of_path(path.removesuffix(".zst")) or feed.key)

    def _with_title(self, feed: Feed) -> Feed:
        title = self._titles.get(feed.session)
        if not title:
            return feed
        # Renaming a session need not touch its rollout, and the feed must still count as changed.
        return replace(feed, stamp=f"{feed.stamp}:{title}")

    def changed(self, paths: set[str]) -> list[Feed] | None:
        if str(self.base / _TITLES) in paths:
            return None  # Any session may have been renamed.
        if self._title_stamps is None:
            self._refresh_titles()
        rollouts = super().changed(paths)
        if rollouts is None:
            return None
        feeds = []
        for rollout in rollouts:
            known = self._segments.get(rollout.session)
            if known and known[-1].path == rollout.path:
                feeds.append(_joined([*known[:-1], rollout]))
            elif known or _is_later_segment(rollout):
                return None  # Only a scan finds all of a thread's segments.
            else:
                feeds.append(rollout)
        return [self._with_title(feed) for feed in feeds]

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.codex import segments

        return segments.read(self._earlier_segments(feed), feed.path, cursor)

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        from watchfloor.sources.agents.codex import segments

        return segments.records(self._paths(feed), locators)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        from watchfloor.sources.agents.codex import segments

        paths = self._paths(feed)
        place = segments.place_of(locator)
        return paths[min(place.segment, len(paths) - 1)], place.offset

    def _paths(self, feed: Feed) -> list[str]:
        return [*(segment.path for segment in self._earlier_segments(feed)), feed.path]

    def _earlier_segments(self, feed: Feed) -> list[Feed]:
        """The rollouts before the one at the feed's path."""
        # A page may ask for stored rows before the first scan.
        if feed.key not in self._segments and f"{feed.key}_" in os.path.basename(feed.path):
            self.feeds([])
        rollouts = self._segments.get(feed.key, [])
        paths = [rollout.path for rollout in rollouts]
        return rollouts[: paths.index(feed.path)] if feed.path in paths else []

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        return Facts(title=self._titles.get(session) or None)

    def watched(self) -> list[Path]:
        return [*super().watched(), self.base / LOCKS, self.base / _TITLES]

    @cached_property
    def _watch(self) -> "ThreadWatch":
        from watchfloor.sources.agents.codex.heartbeats import ThreadWatch

        return ThreadWatch(self.base, _session_of_path)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        return self._watch.heartbeats(look)

    def resume(self, summary: Summary) -> list[str] | None:
        return self.in_own_folder("codex", "resume", summary.id)


def _joined(rollouts: list[Feed]) -> Feed:
    if len(rollouts) == 1 and not _is_later_segment(rollouts[0]):
        return rollouts[0]
    from watchfloor.sources.agents.codex import segments

    return segments.joined(rollouts)


def _session_of_path(path: str) -> str | None:
    match = _ROLLOUT_NAME.fullmatch(os.path.basename(path))
    return match["session"] if match else None


def _is_later_segment(rollout: Feed) -> bool:
    return rollout.key != rollout.session


def _order_of_segment(rollout: Feed) -> tuple[bool, str]:
    """A name starts with the time at which its rollout was begun."""
    return _is_later_segment(rollout), os.path.basename(rollout.path)
