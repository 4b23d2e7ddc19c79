"""Which rows of a shared index file belong to a console, and how long they are kept."""

import sqlite3
from contextlib import closing

from support import one_turn

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.query.sessions import sessions
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.events import Event
from watchfloor.model.filters import SessionFilter
from watchfloor.sources.base import Batch, Feed, Source


class PlugIn(Source):
    """Its one record never changes, but what it makes of it does."""

    kind = "plug-in"
    label = "A plug-in"

    def __init__(self, version, prompt):
        super().__init__("nowhere")
        self.version = version
        self.prompt = prompt

    def feeds(self, problems):
        return [Feed("notes", "notes.txt", stamp="unchanged", session="notes")]

    def read(self, feed, cursor):
        assert cursor is None, "it was given the cursor of another version"
        yield Batch(b"end", [Event("prompt", at=1.0, text=self.prompt)])


def goals(source, cache):
    with closing(Catalog([source], cache)) as catalog:
        catalog.refresh(catalog.of_kind(None))
        return [row.goal for row in sessions(catalog, SessionFilter(), {}).rows]


def test_a_source_is_read_again_when_its_version_changes_and_only_then(cache):
    assert goals(PlugIn("1.0", "As first read"), cache) == ["As first read"]
    assert goals(PlugIn("1.0", "Never read"), cache) == ["As first read"]
    assert goals(PlugIn("1.1", "As read after the upgrade"), cache) == ["As read after the upgrade"]


def listed_ids(home, cache):
    with Console(home, cache=cache) as console:
        return [row.id for row in console.sessions().rows]


def let_days_pass(cache, days):
    with closing(sqlite3.connect(cache / "index.sqlite")) as connection, connection:
        connection.execute("UPDATE sources SET used_at = used_at - ? * 86400", (days,))


def stored_ids(cache):
    with closing(sqlite3.connect(cache / "index.sqlite")) as connection:
        return {id for (id,) in connection.execute("SELECT id FROM sessions")}


def test_the_rows_of_another_home_are_never_shown_and_go_after_a_month_without_use(home, cache, tmp_path):
    ours = one_turn(ClaudeWriter(home))
    theirs = one_turn(ClaudeWriter(tmp_path / "other"))
    assert listed_ids(theirs.home, cache) == [theirs.id]

    let_days_pass(cache, 29)
    assert listed_ids(home, cache) == [ours.id]
    assert stored_ids(cache) == {ours.id, theirs.id}

    let_days_pass(cache, 2)
    assert listed_ids(home, cache) == [ours.id]
    assert stored_ids(cache) == {ours.id}
