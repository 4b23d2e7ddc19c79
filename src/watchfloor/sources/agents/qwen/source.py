"""Finding Qwen Code's chats, and telling which of them a process still holds."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Facts
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.model.values import dig, string
from watchfloor.sources.base import Feed, Look, Places, Source
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader, json_object, small_file

if TYPE_CHECKING:
    from watchfloor.sources.agents.qwen.registry import Registry

_RECORDS_VARIABLE = "QWEN_RUNTIME_DIR"
_REGISTRY = "sessions"
_SUBAGENT_PREFIX = "agent-"


class QwenCode(FileSource):
    """One folder of Qwen Code's, usually `~/.qwen`."""

    kind = "qwen-code"
    label = "Qwen Code"
    folder = ".qwen"
    variable = "QWEN_HOME"
    variables = (_RECORDS_VARIABLE,)
    subfolders = ("projects",)
    rewinds_files = True
    always_archived = True

    def __init__(self, base: Path, archive: Path | None = None, home: Path | None = None) -> None:
        """`home` is the folder with its settings and its registry, if `base` holds only the records."""
        super().__init__(base, archive)
        self._home = home or base

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        found = super().locate(places)
        if named := places.variables.get(_RECORDS_VARIABLE):
            home = Path(found[0].location) if found else None
            return [cls(Path(named).expanduser().absolute(), places.archive, home)]
        return found

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.qwen.reader import ChatReader

        return ChatReader()

    def start(self, feed: Feed) -> Reader:
        from watchfloor.sources.agents.qwen.reader import ChatReader

        # A subagent's lines do not name its model.
        meta = _meta(feed)
        return ChatReader(model=string(meta.get("model")) or string(dig(meta, "persistedCliFlags", "model")))

    def searches(self, parts: Sequence[str]) -> bool:
        _projects, *below = parts
        return len(below) <= 1 or below[1] in ("chats", "subagents")

    def identify(self, parts: Sequence[str]) -> str | None:
        match parts:
            case [_, _, "chats", name] | [_, _, "chats", "archive", name] if name.endswith(".jsonl"):
                session = name.removesuffix(".jsonl")
                return None if "." in session else session  # A name with a further dot is a side file's.
            case [_, _, "subagents", _, name] if name.startswith(_SUBAGENT_PREFIX) and name.endswith(".jsonl"):
                return name.removeprefix(_SUBAGENT_PREFIX).removesuffix(".jsonl")
        return None

    def companions(self, feed: Feed) -> list[Path]:
        return [_meta_file(feed)] if _is_subagent(feed) else []

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        if not _is_subagent(feed):
            return None
        meta = _meta(feed)
        # Its folder is named for the session, even if another subagent has started it.
        parent = string(meta.get("parentAgentId")) or Path(feed.path).parent.name
        return Facts(title=string(meta.get("description")) or None, parent=parent)

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        from watchfloor.sources.agents.qwen.revisions import revisions

        return revisions(record)

    def watched(self) -> list[Path]:
        return [*super().watched(), self._home / _REGISTRY]

    @cached_property
    def _registry(self) -> "Registry":
        from watchfloor.sources.agents.qwen.registry import Registry

        return Registry(self._home / _REGISTRY)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        return self._registry.heartbeats(look)

    def resume(self, summary: Summary) -> list[str] | None:
        words = ["qwen", "--resume", summary.id]
        if self._home != self.base:
            return ["env", f"{_RECORDS_VARIABLE}={self.base}", *words]
        return self.in_own_folder(*words)


def _is_subagent(feed: Feed) -> bool:
    return os.path.basename(feed.path).startswith(_SUBAGENT_PREFIX)


def _meta_file(feed: Feed) -> Path:
    stem = feed.path.removesuffix(".zst").removesuffix(".jsonl")
    return Path(f"{stem}.meta.json")


def _meta(feed: Feed) -> dict[str, object]:
    """What `agent-ID.meta.json` says of a subagent. Empty for any other session."""
    return json_object(small_file(_meta_file(feed))) if _is_subagent(feed) else {}
