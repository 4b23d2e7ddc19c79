"""A read-only console for AI agents that shows its evidence. Only the names in `__all__` are public."""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow the hook down.
if TYPE_CHECKING:
    from watchfloor.config import Config, load_config
    from watchfloor.console import Console
    from watchfloor.model.errors import Ambiguous, BadInput, NotFound, WatchfloorError
    from watchfloor.model.events import Edit, Event, Facts, Todo, Tokens
    from watchfloor.sources.agents.milpa.source import EventStore, SessionStore
    from watchfloor.sources.base import Batch, Feed, Source
    from watchfloor.sources.io.files import FileSource
    from watchfloor.sources.io.lines import Reader
    from watchfloor.testing import check_source
    from watchfloor.web.app import create_app

__all__ = [
    "Ambiguous",
    "BadInput",
    "Batch",
    "Config",
    "Console",
    "Edit",
    "Event",
    "EventStore",
    "Facts",
    "Feed",
    "FileSource",
    "NotFound",
    "Reader",
    "SessionStore",
    "Source",
    "Todo",
    "Tokens",
    "WatchfloorError",
    "check_source",
    "create_app",
    "load_config",
]
_HOMES = {
    "config": "Config load_config",
    "console": "Console",
    "model.errors": "Ambiguous BadInput NotFound WatchfloorError",
    "model.events": "Edit Event Facts Todo Tokens",
    "sources.base": "Batch Feed Source",
    "sources.io.files": "FileSource",
    "sources.io.lines": "Reader",
    "sources.agents.milpa.source": "EventStore SessionStore",
    "testing": "check_source",
    "web.app": "create_app",
}


def __getattr__(name: str) -> object:
    """Each name is imported when it is first used, so that a command pays only for what it needs."""
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"watchfloor.{module}"), name)
    raise AttributeError(f"module 'watchfloor' has no attribute {name!r}")
