"""A source that stops answering is reported, and holds up no other."""

import os
import threading
from types import SimpleNamespace

import pytest
from histories import ALL_KINDS, plain_session
from support import answers, errors, eventually, one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.write import indexer
from watchfloor.sources import registry

pytestmark = pytest.mark.field_report(14)


class Mount:
    """Makes folders behave as on a network mount that has stopped answering."""

    def __init__(self, home):
        self.home = home
        self.folders = ()
        self.released = threading.Event()

    def hang(self, path):
        """Hang the folder directly below the home that holds `path`."""
        top, *_ = path.relative_to(self.home).parts
        self.folders += (str(self.home / top),)

    def release(self):
        self.released.set()

    def wrap(self, function):
        def hanging(path, *arguments, **options):
            if str(path).startswith(self.folders):
                self.released.wait()
            return function(path, *arguments, **options)

        return hanging


@pytest.fixture
def mount(home, monkeypatch, stack):
    """It asks for `stack` so that it is released before the consoles in that are closed."""
    monkeypatch.setattr(indexer, "STALLED_AFTER", 1)
    monkeypatch.setattr(registry, "_PATIENCE", 1)
    mount = Mount(home)
    for name in ("stat", "lstat", "scandir", "listdir", "open"):
        monkeypatch.setattr(os, name, mount.wrap(getattr(os, name)))
    yield mount
    mount.release()


@pytest.fixture
def sessions(home):
    return {kind: plain_session(kind, home) for kind in ALL_KINDS}


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_folder_that_hangs_is_reported_and_nothing_waits_for_it(open_console, home, mount, sessions, kind):
    console = open_console(root=home)
    before = answers(console)

    mount.hang(sessions[kind].path)

    reported = errors(console)
    assert list(reported) == [kind]
    assert reported[kind].startswith("not answering")
    found = console.search("cart", limit=500)
    assert {hit.source for hit in found.hits} == set(ALL_KINDS) - {kind}
    assert found.complete is False
    assert [audited for audited, state in console.audit().sources.items() if not state.ok] == [kind]
    assert "not answering" in console.timeline(sessions[kind].id).error

    mount.release()

    eventually(lambda: not errors(console))
    assert answers(console) == before


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_folder_that_hangs_from_the_start_holds_up_no_other(open_console, home, mount, sessions, kind):
    mount.hang(sessions[kind].path)

    console = open_console(root=home)

    assert "not answering" in errors(console)[kind]
    assert {row.source for row in console.sessions().rows} == set(ALL_KINDS) - {kind}


@pytest.mark.parametrize("started", [False, True])
def test_a_store_that_hangs_is_reported_and_holds_up_no_other(open_console, home, monkeypatch, started):
    monkeypatch.setattr(indexer, "STALLED_AFTER", 1)
    released = threading.Event()

    def replay_all():
        released.wait()
        return {}

    console = open_console(event_store=SimpleNamespace(replay_all=replay_all))
    if started:
        console.start()
    one_turn(ClaudeWriter(home))

    eventually(lambda: "not answering" in errors(console).get("milpa", "") and console.scene().cards)
    sources = {source.kind: source for source in console.status().sources}
    assert sources["milpa"].last_read_at is None
    assert sources["claude-code"].last_read_at
    assert console.sessions().total == 1

    released.set()
    eventually(lambda: not errors(console))
