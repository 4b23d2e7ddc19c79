"""A read-only console for AI agents that shows its evidence. Only the names in `__all__` are public.

Each name is imported when it is first used, so that a command pays only for what it needs, and the hook for nearly
nothing. A new one is therefore listed three times: for type checkers, in `__all__`, and in `_NAMES_IN_MODULE`.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow the hook down.
if TYPE_CHECKING:
    from watchfloor import kit
    from watchfloor.config import Config, load_config
    from watchfloor.console import Console
    from watchfloor.hook import HookDialect
    from watchfloor.model.cards import Card, Heartbeat, Scene
    from watchfloor.model.errors import Ambiguous, BadInput, NotFound, Unavailable, WatchfloorError
    from watchfloor.model.events import Edit, Event, Facts, Fault, Flag, RateLimit, RecordedEvidence, Todo, Tokens
    from watchfloor.model.evidence import Closure
    from watchfloor.model.sessions import Summary
    from watchfloor.sources.agents.milpa.stores import EventStore, SessionStore
    from watchfloor.sources.base import Batch, Feed, Look, Places, Source
    from watchfloor.sources.folder_match import FolderMatch
    from watchfloor.sources.io.files import FileSource
    from watchfloor.sources.io.lines import Reader
    from watchfloor.sources.liveness import (
        OpenFileMatch,
        child_processes,
        lock_heartbeats,
        lock_holders,
        one_per_session,
        pid_heartbeat,
        processes_named,
        running_process,
        version_at_least,
    )
    from watchfloor.system.processes import RunningProcess
    from watchfloor.testing import check_source
    from watchfloor.web.app import create_app

__all__ = [
    "Ambiguous",
    "BadInput",
    "Batch",
    "Card",
    "Closure",
    "Config",
    "Console",
    "Edit",
    "Event",
    "EventStore",
    "Facts",
    "Fault",
    "Feed",
    "FileSource",
    "Flag",
    "FolderMatch",
    "Heartbeat",
    "HookDialect",
    "Look",
    "NotFound",
    "OpenFileMatch",
    "Places",
    "RateLimit",
    "Reader",
    "RecordedEvidence",
    "RunningProcess",
    "Scene",
    "SessionStore",
    "Source",
    "Summary",
    "Todo",
    "Tokens",
    "Unavailable",
    "WatchfloorError",
    "check_source",
    "child_processes",
    "create_app",
    "kit",
    "load_config",
    "lock_heartbeats",
    "lock_holders",
    "one_per_session",
    "pid_heartbeat",
    "processes_named",
    "running_process",
    "version_at_least",
]

_NAMES_IN_MODULE = {
    "config": ("Config", "load_config"),
    "console": ("Console",),
    "hook": ("HookDialect",),
    "model.cards": ("Card", "Heartbeat", "Scene"),
    "model.errors": ("Ambiguous", "BadInput", "NotFound", "Unavailable", "WatchfloorError"),
    "model.events": ("Edit", "Event", "Facts", "Fault", "Flag", "RateLimit", "RecordedEvidence", "Todo", "Tokens"),
    "model.evidence": ("Closure",),
    "model.sessions": ("Summary",),
    "sources.agents.milpa.stores": ("EventStore", "SessionStore"),
    "sources.base": ("Batch", "Feed", "Look", "Places", "Source"),
    "sources.io.files": ("FileSource",),
    "sources.io.lines": ("Reader",),
    "sources.folder_match": ("FolderMatch",),
    "sources.liveness": (
        "OpenFileMatch",
        "child_processes",
        "lock_heartbeats",
        "lock_holders",
        "one_per_session",
        "pid_heartbeat",
        "processes_named",
        "running_process",
        "version_at_least",
    ),
    "system.processes": ("RunningProcess",),
    "testing": ("check_source",),
    "web.app": ("create_app",),
}


def __getattr__(name: str) -> object:
    if name == "kit":
        return import_module("watchfloor.kit")
    for module, names in _NAMES_IN_MODULE.items():
        if name in names:
            return getattr(import_module(f"watchfloor.{module}"), name)
    raise AttributeError(f"module 'watchfloor' has no attribute {name!r}")
