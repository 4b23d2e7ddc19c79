"""How one source is kept up with: what is read, when, and in how many commits."""

from contextlib import closing
from types import SimpleNamespace
from unittest import mock

import pytest
from support import PASSING, append_bytes

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.query.search import search
from watchfloor.index.query.sessions import sessions
from watchfloor.index.write import failures, search_table
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.catchup import index_feeds
from watchfloor.model.events import Event
from watchfloor.model.filters import SearchFilter, SessionFilter
from watchfloor.sources.base import Batch, Feed, Source


class Listed(Source):
    """A source whose feeds the test sets. Each is one record, which holds `events`."""

    kind = "listed"
    label = "Listed"

    def __init__(self):
        super().__init__("nowhere")
        self.best_copies = []
        self.hinted = []
        self.events = [Event("prompt", at=1.0, text="alpha")]

    def feeds(self, problems):
        return self.best_copies

    def changed(self, paths):
        return self.hinted

    def read(self, feed, cursor):
        yield Batch(None, self.events, restarted=True)

    def records(self, feed, locators):
        yield 0, b"the record"

    def reread(self, record):
        return self.events


def feed(key, path="notes.txt", size=10):
    return Feed(key, path, stamp=f"{size} bytes", size=size, session=key)


@pytest.fixture
def catalog(cache):
    with closing(Catalog([Listed()], cache)) as opened:
        yield opened


@pytest.fixture
def indexer(catalog):
    (only,) = catalog.of_kind(None)
    return only


def test_a_feed_that_shrinks_is_looked_for_again_since_a_fuller_copy_may_exist(indexer):
    indexer.source.best_copies = [feed("a", size=10)]
    indexer.scan()

    archived = feed("a", "archive/notes.txt.zst", size=10)
    indexer.source.best_copies = [archived]
    indexer.source.hinted = [feed("a", size=3)]
    assert indexer.notice({"notes.txt"}) == [archived]


def test_a_workers_small_feeds_share_one_commit(catalog, indexer):
    database = catalog.database
    with mock.patch.object(database, "write", wraps=database.write) as write:
        index_feeds(indexer.binding, [feed("a"), feed("b"), feed("c")], database, lambda: None)

    assert write.call_count == 1
    assert sessions(catalog, SessionFilter(), {}).total == 3


def test_an_event_that_got_no_row_is_left_out_of_the_search(catalog, indexer):
    indexer.source.best_copies = [feed("a")]
    # A call that repeats the key of an open one gets no row.
    indexer.source.events = [
        Event("call", at=1.0, text="alpha", key="same", part=0),
        Event("call", at=1.0, text="bravo", key="same", part=1),
    ]
    catalog.refresh([indexer])
    search_table.fill(indexer)

    assert len(search(catalog, "alpha", SearchFilter()).hits) == 1
    assert search(catalog, "bravo", SearchFilter()).hits == []


def test_a_failing_feed_waits_twice_as_long_each_time_unless_it_changes(monkeypatch):
    now = 0
    monkeypatch.setattr(failures, "time", SimpleNamespace(monotonic=lambda: now))
    failed = failures.FailedFeeds()

    for delay in (5, 10, 20, 40, 80, 160, 320, 600, 600):
        failed.add(feed("a"), ValueError("garbled"))
        now += delay - 1
        assert not failed.may_try(feed("a"))
        assert failed.may_try(feed("a", size=11))
        now += 1
        assert failed.may_try(feed("a"))


def test_evidence_from_a_line_without_its_newline_counts_once_when_the_line_is_read_again(console, home):
    agent = ClaudeWriter(home)
    agent.run("pytest -q", PASSING)
    agent.path.write_bytes(agent.path.read_bytes().removesuffix(b"\n"))
    assert console.evidence().total == 1

    append_bytes(agent.path, b"\n")
    assert console.evidence().total == 1
