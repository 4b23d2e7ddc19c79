"""Finding a row's record again, and passing it to the version that wrote it."""

from collections.abc import Iterator, Sequence

from watchfloor.model.events import Event
from watchfloor.model.revisions import Revision
from watchfloor.sources.agents.opencode.database import connect
from watchfloor.sources.agents.opencode.messages import row_at
from watchfloor.sources.agents.opencode.v1 import messages as old_messages
from watchfloor.sources.agents.opencode.v1.reader import RowReader
from watchfloor.sources.agents.opencode.v1.revisions import revisions as old_revisions
from watchfloor.sources.agents.opencode.v2 import messages as new_messages
from watchfloor.sources.agents.opencode.v2.reader import MessageReader
from watchfloor.sources.agents.opencode.v2.revisions import revisions as new_revisions
from watchfloor.sources.io.lines import reread


def at(path: str, session: str, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    with connect(path) as database:
        for locator in locators:
            table, rowid = row_at(locator)
            if table == "session_message":
                record = new_messages.record_at(database, rowid, session)
            else:
                record = old_messages.record_at(database, table, rowid, session)
            if record is not None:
                yield locator, record


def events(record: bytes) -> list[Event]:
    return reread(MessageReader() if _is_new(record) else RowReader(), record)


def revisions(record: bytes, key: str) -> list[Revision]:
    return new_revisions(record, key) if _is_new(record) else old_revisions(record)


def _is_new(record: bytes) -> bool:
    return record.startswith(new_messages.RECORD_START)
