"""The reads that show the whole at a glance: what is available, the state of each source, and the snapshot."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from watchfloor.index.query import damage, evidence, gaps, health, sessions
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.model.answers import (
    Availability,
    DebtBlock,
    EvidenceBlock,
    Log,
    SessionsBlock,
    Snapshot,
    SourceStatus,
    Timeline,
)
from watchfloor.model.errors import explain
from watchfloor.model.filters import EvidenceFilter, SessionFilter
from watchfloor.sources.agents.harnery.source import FOLDER as HARNERY_FOLDER
from watchfloor.sources.agents.harnery.source import Harnery
from watchfloor.sources.agents.milpa.source import LEDGER, Milpa
from watchfloor.sources.agents.milpa.stores import MilpaStore
from watchfloor.sources.base import Source

Block = TypeVar("Block", SessionsBlock, DebtBlock, EvidenceBlock)


class Overview:
    """`ledger` is the app's own: a host's store, or else the Milpa file under the first root.

    `named_roots` are the app roots that the user asked for, and so expects a ledger in.
    """

    def __init__(
        self, catalog: Catalog, live: LiveScene, ledger: Source | None, named_roots: Sequence[Path], has_team: bool
    ) -> None:
        self._catalog = catalog
        self._live = live
        self._ledger = ledger
        self._named_roots = named_roots
        self._has_team = has_team

    def availability(self) -> Availability:
        why = self._why_unavailable()
        return Availability(available=why is None, why=why, source=self._ledger.location if self._ledger else None)

    def _why_unavailable(self) -> str | None:
        if isinstance(self._ledger, MilpaStore) and self._ledger.missing:
            return f"the package {self._ledger.missing} is not installed"
        if self._ledger or self._has_team:
            return None
        # A source that has not been scanned yet may well be there.
        if any(indexer.present or not indexer.scanned for indexer in self._catalog.of_kind(None)):
            return None
        return "no agent's folder was found, and no app was named"

    def sources(self, *, archiving: bool) -> list[SourceStatus]:
        """While the archive is kept up to date, no session is about to be lost."""
        found = health.sources(self._catalog)
        if not archiving:
            for status, indexer in zip(found, self._catalog.of_kind(None), strict=True):
                status.expiring = indexer.expiring(self._live.clock())
        return found

    def notices(self, source: str | None = None) -> list[str]:
        """Each Milpa ledger that should be there and is not. To Milpa that is an empty ledger, and no error."""
        if source not in (None, Milpa.kind):
            return []
        with_harnery = {each.source.location for each in self._catalog.of_kind(Harnery.kind) if each.present}
        expected = {str(root / LEDGER) for root in self._named_roots if str(root / HARNERY_FOLDER) not in with_harnery}
        notices = []
        for indexer in self._catalog.of_kind(Milpa.kind):
            location = indexer.source.location
            is_absent = indexer.scanned and not indexer.present and not indexer.error
            if indexer.lacks:
                notices.append(f"There is no Milpa ledger: {indexer.lacks}.")
            elif is_absent and location in expected:
                notices.append(f"There is no Milpa ledger: {location} does not exist. Is this the app's root?")
        return notices

    def empty_timeline(self, id: str) -> Timeline:
        """The timeline of a session that was found, still without its rows."""
        whole = self.availability()
        return Timeline(whole.available, whole.why, whole.source, id=id, found=True)

    def missing_timeline(self, id: str, source: str | None) -> Timeline:
        """The answer for an unknown id. It says if the session may be in what could not be read."""
        missing = self.empty_timeline(id)
        missing.found = False
        missing.error = self._reading_error(source)
        ledgers = [indexer for indexer in self._catalog.of_kind(source) if indexer.source is self._ledger]
        missing.unreadable = damage.unreadable_count(self._catalog, ledgers)
        missing.warnings = gaps.source_warnings(self._catalog, source)
        return missing

    def snapshot(self, source: str | None, log: Log) -> Snapshot:
        from watchfloor.index.query.debt_totals import debt_by_kind  # It brings the rules with it.

        error = self._reading_error(source)
        whole = self.availability()
        return Snapshot(
            available=whole.available,
            why=whole.why,
            source=whole.source,
            sessions=_block(SessionsBlock, lambda: self._latest_sessions(source), error),
            debt=_block(DebtBlock, lambda: debt_by_kind(self._catalog, source, self._live.states), error),
            evidence=_block(EvidenceBlock, lambda: self._latest_evidence(source), error),
            log=log,
            notices=self.notices(source),
            warnings=gaps.source_warnings(self._catalog, source),
        )

    def _latest_sessions(self, source: str | None) -> SessionsBlock:
        page = sessions.sessions(self._catalog, SessionFilter(source=source), self._live.states)
        indexers = self._catalog.of_kind(source)
        return SessionsBlock(
            rows=page.rows,
            total=page.total,
            more=page.total - len(page.rows),
            unstarted=health.unstarted_count(self._catalog, indexers),
            unreadable=damage.unreadable_count(self._catalog, indexers),
        )

    def _latest_evidence(self, source: str | None) -> EvidenceBlock:
        page = evidence.evidence(self._catalog, EvidenceFilter(source=source), self._live.states, count=False)
        return EvidenceBlock(items=page.rows)

    def _reading_error(self, source: str | None) -> str | None:
        """Why an answer is empty or short: a ledger cannot be read, or none of the sources can.

        One coding agent's trouble, beside others that work, is left to that source's own status.
        """
        present = [indexer for indexer in self._catalog.of_kind(source) if indexer.present]
        failing = [indexer for indexer in present if indexer.error]
        for indexer in failing:
            if indexer.source.ledger or len(failing) == len(present):
                return indexer.error
        return None


def _block(kind: type[Block], read: Callable[[], Block], reading_error: str | None) -> Block:
    """One block of a snapshot. If it fails, it carries the error and the other blocks are still shown."""
    try:
        block = read()
    except IndexLost:
        raise
    except Exception as failure:
        return kind(error=explain(failure))
    block.error = reading_error
    return block
