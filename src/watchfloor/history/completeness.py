"""Marking an answer that lacks sessions which it should have, with the reason."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.live.scene import LiveScene
from watchfloor.model.completeness import Answer
from watchfloor.model.filters import Filter
from watchfloor.team.machines import Machines

SomeAnswer = TypeVar("SomeAnswer", bound=Answer)


class Completeness:
    """A method that takes an answer gives it back, or a copy with `incomplete` set."""

    def __init__(self, live: LiveScene, machines: Machines, is_started: Callable[[], bool]) -> None:
        self._live = live
        self._machines = machines
        self._is_started = is_started
        self.last_reason: str | None = None
        """For a command's exit status. A started console, which answers for as long as it runs, notes none."""

    def reason(self, source: str | None, *, of_team: bool = True) -> str | None:
        """What is missing of one kind of source, or of all. None if they have all been read."""
        indexers = [each for each in self._live.catalog.of_kind(None) if source in (None, each.source.kind)]
        return _joined(indexers, self._machines.error if of_team else None)

    def across(self, answer: SomeAnswer, source: str | None, *, of_team: bool = True) -> SomeAnswer:
        """For an answer that draws on all sessions of one kind of source, or of all."""
        return self.marked(answer, self.reason(source, of_team=of_team))

    def filtered(self, answer: SomeAnswer, wanted: Filter, *, of_team: bool = True) -> SomeAnswer:
        """As `across`, for the sources and machines that a filter leaves."""
        if wanted.machine not in (None, "local"):
            return self.marked(answer, self._machines.error if of_team else None)
        return self.across(answer, wanted.source, of_team=of_team and wanted.machine is None)

    def of_live_agents(self, answer: SomeAnswer) -> SomeAnswer:
        """As `across`, for an answer that also lacks the agents of a source whose signs of life could not be read."""
        failures = [observer.failure for observer in self._live.observers if observer.failure]
        return self.across(self.marked(answer, "; ".join(failures) or None), source=None)

    def of_session(self, answer: SomeAnswer, id: str) -> SomeAnswer:
        """For an answer about one session and its subagents."""
        indexers = [each for each in self._live.catalog.of_kind(None) if id in each.feeds and _may_lack_part(each, id)]
        return self.marked(answer, _joined(indexers))

    def marked(self, answer: SomeAnswer, reason: str | None) -> SomeAnswer:
        if reason is None:
            return answer
        if not self._is_started():
            self.last_reason = reason
        return replace(answer, incomplete=reason)


def _joined(indexers: Iterable[SourceIndexer], team_error: str | None = None) -> str | None:
    reasons = [_of_source(indexer) for indexer in indexers]
    return "; ".join(reason for reason in (*reasons, team_error) if reason) or None


def _may_lack_part(indexer: SourceIndexer, id: str) -> bool:
    if indexer.down:
        return True
    if _of_source(indexer) is None:
        return False
    # Claude Code keeps subagents in a folder of their parent's name. Other agents name the parent only in the file.
    return any(id in problem for problem in indexer.problems()) or _has_delegated(indexer, id)


def _has_delegated(indexer: SourceIndexer, id: str) -> bool:
    from watchfloor.index.store.subagents import has_delegated  # It brings the rules with it.

    with indexer.database.read() as connection:
        return has_delegated(connection, indexer.binding.id, id)


def _of_source(indexer: SourceIndexer) -> str | None:
    problem = indexer.error or (None if indexer.ready else "it is still being read")
    return f"{indexer.source.label}: {problem}" if problem else None
