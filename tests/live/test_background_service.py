"""What a started console does by itself."""

import os
import time

import psutil
import pytest
from support import eventually, one_turn, row_of

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, stamp
from watchfloor.live import service
from watchfloor.model.clock import DAY
from watchfloor.sources.hooks import Hooks


@pytest.fixture
def quick_ticks(monkeypatch):
    """Shorten the service's rests, so that a test need not sit through them."""
    for name in ("TICK", "_MAX_SCENE_AGE", "_PRUNE_EVERY"):
        monkeypatch.setattr(service, name, 0.1)


def presences(console):
    return [card.presence for card in console.scene().cards]


def hook_file(cache, session, age):
    path = Hooks(cache).folder / f"{session}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{}")
    written_at = time.time() - age
    os.utime(path, (written_at, written_at))
    return path


def test_cards_age_with_no_file_changing(console, claude, quick_ticks):
    claude.prompt("Go")
    console.start()
    eventually(lambda: presences(console) == ["online"])
    console._live.clock = lambda: time.time() + 310
    eventually(lambda: presences(console) == ["unknown"])


def test_history_becomes_searchable_unasked(console, claude):
    one_turn(claude)
    console.start()
    eventually(lambda: console.status().index.search_ready)


def test_old_hook_files_are_removed_at_the_start(console, cache):
    old = hook_file(cache, "old", age=8 * DAY)
    console.start()
    eventually(lambda: not old.exists())


def test_hook_files_are_removed_again_and_again_by_the_real_clock(open_console, cache, quick_ticks):
    recent = hook_file(cache, "recent", age=6 * DAY)
    open_console(cache=cache, now=stamp(time.time() + 30 * DAY)).start()
    for session in ("first", "second"):
        old = hook_file(cache, session, age=8 * DAY)
        eventually(lambda old=old: not old.exists())
    assert recent.exists()


def test_a_killed_process_is_noticed_with_no_file_changing(console, claude, sleeper, quick_ticks):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid)
    console.start()
    eventually(lambda: console.scene().cards)
    sleeper.kill()
    eventually(lambda: console.scene().cards[0].attention == "crashed")
    assert row_of(console, claude.id).state == "interrupted"
    ClaudeWriter(claude.home, id=claude.id).register("idle")
    eventually(lambda: console.scene().cards[0].presence == "online")


def test_folders_that_appear_later_are_picked_up_and_pushed(serve, home, root):
    scenes = serve("--root", root).scenes()
    assert next(scenes)["cards"] == []
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    assert next(scene for scene in scenes if scene["cards"])["cards"][0]["activity"] == "working"
    MilpaWriter(root).write("m", "started")
    assert next(scene for scene in scenes if len(scene["cards"]) == 2)


@pytest.mark.field_report(27)
def test_when_watches_run_out_it_polls_and_says_so(console, claude, monkeypatch):
    def exhausted(*_, **__):
        raise OSError(28, "OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", exhausted)
    claude.prompt("Go")
    console.start()
    eventually(lambda: any("polled" in warning for warning in console.status().warnings))
    ClaudeWriter(claude.home, "/work/other").prompt("Go")
    eventually(lambda: len(console.scene().cards) == 2)


@pytest.mark.field_report(27)
def test_thousands_of_folders_cost_no_descriptors(console, home):
    for number in range(3000):
        (home / ".claude" / "projects" / str(number)).mkdir(parents=True)
    before = psutil.Process().num_fds()
    console.start()
    eventually(lambda: console.status().index.sessions_ready)
    assert psutil.Process().num_fds() < before + 40
