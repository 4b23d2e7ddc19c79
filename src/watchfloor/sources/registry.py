"""Which sources there are: the built-in ones, and those that other packages add through an entry point."""

from importlib.metadata import entry_points
from pathlib import Path

from watchfloor.model.errors import Unavailable, explain
from watchfloor.sources.base import Feed, Places, Source
from watchfloor.sources.claude.source import ClaudeCode
from watchfloor.sources.codex.source import Codex
from watchfloor.sources.gemini import GeminiCli
from watchfloor.sources.harnery.source import Harnery
from watchfloor.sources.milpa.source import Milpa
from watchfloor.sources.opencode import OpenCode

GROUP = "watchfloor.sources"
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


def locate(places: Places) -> list[Source]:
    found: list[Source] = []
    for kind, source in BUILT_IN.items():
        try:
            found += source.locate(places)
        except OSError as error:
            found.append(_broken(kind, str(error.filename), error))
    for entry in entry_points(group=GROUP):
        try:
            located = list(entry.load().locate(places))
            if not all(isinstance(each, Source) and each.kind and each.label and each.location for each in located):
                raise TypeError(f"{entry.value}.locate must return sources with a kind, a label and a location")
        except (Exception, SystemExit) as error:
            located = [_broken(entry.name, entry.value, error)]
        for each in located:
            each.package = entry.dist.name if entry.dist else entry.module
        found += located
    return found
