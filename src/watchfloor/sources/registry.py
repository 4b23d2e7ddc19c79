"""Which sources there are: the built-in ones, and those that other packages add through an entry point."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from watchfloor.model.errors import Unavailable, explain
from watchfloor.sources import folders, plug_ins
from watchfloor.sources.agents.claude.cowork import Cowork
from watchfloor.sources.agents.claude.source import ClaudeCode
from watchfloor.sources.agents.codex.source import Codex
from watchfloor.sources.agents.copilot.source import CopilotCli
from watchfloor.sources.agents.cursor.source import Cursor
from watchfloor.sources.agents.gemini.source import GeminiCli
from watchfloor.sources.agents.harnery.source import Harnery
from watchfloor.sources.agents.milpa.source import Milpa
from watchfloor.sources.agents.opencode.source import OpenCode
from watchfloor.sources.agents.pi.source import Pi
from watchfloor.sources.agents.qwen.source import QwenCode
from watchfloor.sources.base import Feed, Places, Source
from watchfloor.sources.io.files import FileSource

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

# Sources are shown in this order. Milpa stays first: the console takes the first source for the app's own ledger.
_BUILT_IN_SOURCES: tuple[type[Source], ...] = (
    Milpa,
    Harnery,
    ClaudeCode,
    Codex,
    GeminiCli,
    OpenCode,
    CopilotCli,
    Pi,
    QwenCode,
    Cursor,
)
BUILT_IN = {source.kind: source for source in _BUILT_IN_SOURCES}

_PATIENCE = 5.0
"""Seconds for which the built-in sources may look for their folders."""
_PATIENCE_FOR_NOTICES = 2.0


def locate(places: Places) -> list[Source]:
    """Every source to read, the built-in ones first. One that fails is replaced by a stand-in that shows its error.

    Raises BadInput if `places.folders` names a kind that cannot be given any.
    """
    sources = _locate_built_in(places)
    kinds = [kind for kind, source_class in BUILT_IN.items() if source_class.takes_folders]
    for entry in plug_ins.entry_points():
        found = _locate_plug_in(entry, places)
        kinds += [source.kind for source in found if source.takes_folders or isinstance(source, _Broken)]
        sources += found
    folders.check_kinds(places.folders, list(dict.fromkeys(kinds)))
    return sources


def agent_variables() -> list[str]:
    """The environment variables that move the built-in agents' records."""
    names: list[str] = []
    for source_class in _BUILT_IN_SOURCES:
        names += source_class.variables
        if issubclass(source_class, FileSource) and source_class.variable:
            names.append(source_class.variable)
    return names


def unread_folders(places: Places, sources: list[Source]) -> list[str]:
    """Notices of the folders that look like another account's. There are none if the home does not answer."""
    notices: list[str] = []

    def look() -> None:
        with suppress(OSError):
            notices.extend(folders.unread_folders(places, _BUILT_IN_SOURCES, sources))

    thread = threading.Thread(target=look, daemon=True)
    thread.start()
    thread.join(_PATIENCE_FOR_NOTICES)
    return list(notices)


def _locate_kind(source_class: type[Source], places: Places) -> list[Source]:
    """What the class finds by itself, and then the folders that the user named for its kind."""
    sources = list(source_class.locate(places))
    if source_class is ClaudeCode:
        sources += Cowork.locate(places)
    named = places.folders.get(source_class.kind, ()) if getattr(source_class, "takes_folders", False) else ()
    for folder in named:
        found = source_class.in_folder(folder, places)
        if not any(source.present() for source in found):
            missing = Unavailable(f"{folder}: nothing to read there (named under [folders] in the config)")
            found = [_stand_in(source_class.kind, str(folder), missing)]
        sources += found
    return folders.each_once(sources) if named else sources


def _locate_built_in(places: Places) -> list[Source]:
    """Each looks in a thread of its own, since even that can hang on a network mount."""
    answers: dict[str, list[Source]] = {}

    def look(kind: str) -> None:
        try:
            answers[kind] = _locate_kind(BUILT_IN[kind], places)
        except Exception as error:
            location = str(getattr(error, "filename", kind))
            answers[kind] = [_stand_in(kind, location, error)]

    threads = [threading.Thread(target=look, args=(kind,), daemon=True) for kind in BUILT_IN]
    deadline = time.monotonic() + _PATIENCE
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))

    sources = []
    for kind in BUILT_IN:
        if kind in answers:
            sources += answers[kind]
        else:
            hung = Unavailable("not answering when watchfloor started; start it again once the folder can be reached")
            sources.append(_stand_in(kind, kind, hung))
    return sources


def _locate_plug_in(entry: "EntryPoint", places: Places) -> list[Source]:
    try:
        sources = _locate_kind(entry.load(), places)
        if not all(map(_is_complete, sources)):
            raise TypeError(f"{entry.value}.locate must return sources with a kind, a label and a location")
    except (Exception, SystemExit) as error:  # A module may call sys.exit while it is being imported.
        sources = [_stand_in(entry.name, entry.value, error)]
    for source in sources:
        if entry.dist:
            source.package = entry.dist.name
            source._package_version = entry.dist.version
        else:
            source.package = entry.module
    return sources


def _is_complete(source: object) -> bool:
    return isinstance(source, Source) and all((source.kind, source.label, source.location))


class _Broken(Source):
    """Stands in for a source that could not be set up, so that its error has a place on the screen."""

    portable = False
    reason: ClassVar[str]

    def present(self) -> bool:
        return False

    def feeds(self, problems: list[str]) -> list[Feed]:
        raise Unavailable(self.reason)

    def watched(self) -> list[Path]:
        return []


def _stand_in(failed_kind: str, location: str, error: BaseException) -> Source:
    # A kind belongs to a class, so each stand-in needs a class of its own.
    class StandIn(_Broken):
        kind = failed_kind
        label = failed_kind
        reason = explain(error)

    return StandIn(location)
