"""The reads that need a session's own records, and so know only this machine's sessions."""

from collections.abc import Iterator
from contextlib import suppress

from watchfloor.index.query import flags, gaps, timeline
from watchfloor.index.query.changes.answer import ChangeReader
from watchfloor.index.query.delegations import link_subagents
from watchfloor.index.query.outline import outline, revision
from watchfloor.index.query.polls import name_polled_commands
from watchfloor.index.query.session_cost import session_cost
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.model.answers import Body, FlagList, Outline, Timeline
from watchfloor.model.changes import Changes, ChangesFilter
from watchfloor.model.costs import SessionCost
from watchfloor.model.errors import Unavailable
from watchfloor.model.evidence import Turn
from watchfloor.model.filters import FlagFilter, Window


class Transcripts:
    """A session is named by its `rid`, its number in the index."""

    def __init__(self, catalog: Catalog, live: LiveScene) -> None:
        self._catalog = catalog
        self._live = live
        self._changes = ChangeReader(catalog)

    def fill(self, empty: Timeline, rid: int, window: Window) -> Timeline:
        """Put the session's row, and the timeline rows of `window`, into a timeline that has neither yet."""
        shown = timeline.fill(self._catalog, empty, rid, window, self._live.states)
        empty.warnings = gaps.session_warnings(self._catalog, rid)
        # The rows have been read, and are worth showing even if the other records that these two need cannot be.
        with suppress(Unavailable):
            name_polled_commands(self._catalog, rid, shown)
            link_subagents(self._catalog, rid, shown, self._live.states)
        return empty

    def event(self, rid: int, position: int) -> Body:
        (body,) = timeline.bodies_of(self._catalog, rid, [position])
        return body

    def outline(self, rid: int) -> Outline:
        return outline(self._catalog, rid, self._live.states)

    def cost(self, rid: int) -> SessionCost:
        return session_cost(self._catalog, rid)

    def revision(self, rid: int) -> str:
        return revision(self._catalog, rid, self._live.states)

    def turns(self, rid: int) -> list[Turn]:
        return timeline.all_turns(self._catalog, rid)

    def changes(self, rid: int, wanted: ChangesFilter) -> Changes:
        return self._changes.read(rid, wanted)

    def flags(self, wanted: FlagFilter) -> FlagList:
        return flags.flags(self._catalog, wanted)

    def export(self, empty: Timeline, rid: int, format: str, secrets: bool, subagents: bool) -> Iterator[str]:
        """A whole session, read a page at a time so that a huge one needs little memory."""
        # These are slow to import, and no other read needs them.
        from watchfloor.history.exports import ChapterReader
        from watchfloor.render.export import export

        chapters = ChapterReader(self._catalog, self._live, empty).read(rid, subagents=subagents)
        chapters[0].heading.changes = self.changes(rid, ChangesFilter(patches=False))
        return export(chapters, format, secrets)
