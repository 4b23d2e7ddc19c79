"""Which sources there are: the built-in ones, and those that other packages add through an entry point."""

import threading
import time
from importlib.metadata import entry_points
from pathlib import Path

from watchfloor.model.errors import Unavailable, explain
from watchfloor.sources.agents.claude.source import ClaudeCode
from watchfloor.sources.agents.codex.source import Codex
from watchfloor.sources.agents.gemini.source import GeminiCli
from watchfloor.sources.agents.harnery.source import Harnery
from watchfloor.sources.agents.milpa.source import Milpa
from watchfloor.sources.agents.opencode.source import OpenCode
from watchfloor.sources.base import Feed, Places, Source

GROUP = "watchfloor.sources"
_PATIENCE = 5.0
BUILT_IN: dict[str, type[Source]] = {
    source.kind: source for source in (Milpa, Harnery, ClaudeCode, Codex, GeminiCli, OpenCode)
}


class Broken(Source):
    """Stands in for a source that could not be set up, so that its error has a place on the screen."""

    kind = "broken"
    label = "broken"
    reason = ""
    portable = False

    def present(self) -> bool:
        return False

    def feeds(self, problems: list[str]) -> list[Feed]:
        raise Unavailable(self.reason)

    def watched(self) -> list[Path]:
        return []


def _broken(kind: str, location: str, error: BaseException) -> Source:
    stand_in: Source = type("Broken", (Broken,), {"kind": kind, "label": kind, "reason": explain(error)})(location)
    return stand_in


def _built_in(places: Places) -> list[Source]:
    """Each looks in a thread of its own, since even that can hang on a network mount."""
    found: dict[str, list[Source]] = {}

    def look(kind: str) -> None:
        try:
            found[kind] = BUILT_IN[kind].locate(places)
        except Exception as error:
            found[kind] = [_broken(kind, str(getattr(error, "filename", kind)), error)]

    threads = [threading.Thread(target=look, args=(kind,), daemon=True) for kind in BUILT_IN]
    deadline = time.monotonic() + _PATIENCE
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    hung = Unavailable("not answering when watchfloor started; start it again once the folder can be reached")
    return [each for kind in BUILT_IN for each in (found[kind] if kind in found else [_broken(kind, kind, hung)])]


def locate(places: Places) -> list[Source]:
    found = _built_in(places)
    for entry in entry_points(group=GROUP):
        try:
            located = list(entry.load().locate(places))
            if not all(isinstance(each, Source) and each.kind and each.label and each.location for each in located):
                raise TypeError(f"{entry.value}.locate must return sources with a kind, a label and a location")
        except (Exception, SystemExit) as error:
            located = [_broken(entry.name, entry.value, error)]
        for each in located:
            each.package = entry.dist.name if entry.dist else entry.module
            if entry.dist:
                each.version = f"{entry.dist.version} {each.version}".strip()
        found += located
    return found
