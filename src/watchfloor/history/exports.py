"""Reading a session and its subagents whole, for an export."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from watchfloor.index.query import evidence, gaps, timeline
from watchfloor.index.query.notes import own_notes
from watchfloor.index.query.outline import descendants_of
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.model.answers import Body, Row, Timeline
from watchfloor.model.errors import Unavailable
from watchfloor.model.filters import Window
from watchfloor.model.values import plural
from watchfloor.render.chapters import Chapter, Heading

_PAGE_ROWS = 500


class ChapterReader:
    """`empty` is the timeline of the session that was asked for, with no rows yet."""

    def __init__(self, catalog: Catalog, live: LiveScene, empty: Timeline) -> None:
        self._catalog = catalog
        self._live = live
        self._empty = empty

    def read(self, rid: int, *, subagents: bool) -> list[Chapter]:
        """The session, and then its subagents in the order of a tree. Raises Unavailable if it cannot be read.

        A subagent that cannot be read has a warning in place of its events.
        """
        first_page = self._page(rid, Window(after=0, limit=1))
        if first_page.error:
            raise Unavailable(first_page.error)
        own = self._chapter(rid, first_page, depth=0)
        if reason := self._empty.incomplete:
            own.heading.incomplete = reason
            own.heading.warnings.append(f"This export may be incomplete. {reason}")
        with self._catalog.database.read() as connection:
            descendants = descendants_of(connection, rid)

        if not subagents:
            if descendants:
                own.heading.warnings.append(f"This export leaves out {plural(len(descendants), 'subagent')}.")
            return [own]

        chapters = [own]
        for subagent in descendants:
            first_page = replace(self._page(subagent.rid, Window(after=0, limit=1)), id=subagent.id)
            chapters.append(self._chapter(subagent.rid, first_page, depth=subagent.depth))
        return chapters

    def _chapter(self, rid: int, first_page: Timeline, *, depth: int) -> Chapter:
        warnings = gaps.session_warnings(self._catalog, rid)
        with self._catalog.database.read() as connection:
            heading = Heading(
                id=first_page.id,
                session=first_page.row,
                debt=evidence.debt_of(self._catalog, connection, rid, self._live.states),
                notes=own_notes(connection, rid),
                depth=depth,
                warnings=warnings,
            )
        if first_page.error:
            heading.warnings.append(f"The record could not be read: {first_page.error}")
            return Chapter(heading, lambda: iter(()))
        return Chapter(heading, partial(self._events, rid))

    def _events(self, rid: int) -> Iterator[tuple[Row, Body]]:
        after: int | None = 0
        while after is not None:
            page = self._page(rid, Window(after=after, limit=_PAGE_ROWS))
            if page.error:
                raise Unavailable(page.error)
            yield from zip(page.events, self._bodies(rid, page), strict=True)
            after = page.later

    def _bodies(self, rid: int, page: Timeline) -> Iterator[Body]:
        """A row whose record has gone since it was indexed has no more than its own line, which says so."""
        positions = [row.position for row in page.events if "gone" not in row.flags]
        bodies = timeline.bodies_of(self._catalog, rid, positions, whole=True)
        for row in page.events:
            if "gone" in row.flags:
                yield Body(page.id, row.position, row.detail, input="", output="", diff="", records=[], clipped=False)
            else:
                yield next(bodies)

    def _page(self, rid: int, window: Window) -> Timeline:
        page = replace(self._empty, events=[])
        timeline.fill(self._catalog, page, rid, window, self._live.states)
        return page
