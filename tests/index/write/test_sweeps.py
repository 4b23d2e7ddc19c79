"""`cards --line` on a long history."""

import os
import shutil
import time

import pytest
from support import LONG_AGO, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index.write import sweeps
from watchfloor.sources.io.files import FileSource


def leave_for_long(home):
    for path in home.rglob("*"):
        os.utime(path, (LONG_AGO, LONG_AGO))


@pytest.fixture
def history(home, monkeypatch):
    """Old sessions of both agents that can be glanced at, and enough of them to count as many."""
    monkeypatch.setattr(sweeps, "FEEDS_WORTH_GLANCING", 3)
    agents = [one_turn(writer(home, clock=ticking())) for writer in (ClaudeWriter, CodexWriter) for _ in range(4)]
    leave_for_long(home)
    for newest in (agents[3], agents[7]):
        os.utime(newest.path, (LONG_AGO + 1, LONG_AGO + 1))
    return agents


@pytest.fixture
def bar(open_console, cache, monkeypatch):
    """Asks as a status bar does. Gives the cards by id, and the kinds of source that had files and were swept."""
    swept = set()
    feeds = FileSource.feeds

    def noted_feeds(source, problems):
        found = feeds(source, problems)
        if found:
            swept.add(source.kind)
        return found

    monkeypatch.setattr(FileSource, "feeds", noted_feeds)

    def ask():
        swept.clear()
        with open_console(cache=cache) as console:
            scene = console._quick_scene()
        assert scene.incomplete is None
        return {card.instance_id: card for card in scene.cards}, set(swept)

    return ask


def test_a_second_look_at_a_long_history_sweeps_nothing_and_forgets_nothing(history, bar, open_console, cache):
    assert bar() == ({}, {"claude-code", "codex"})
    assert bar() == ({}, set())
    assert open_console(cache=cache).sessions().total == len(history)


def test_a_short_history_is_swept_every_time(history, bar, monkeypatch):
    monkeypatch.setattr(sweeps, "FEEDS_WORTH_GLANCING", 100)
    bar()
    assert bar() == ({}, {"claude-code", "codex"})


@pytest.mark.parametrize("writer", [ClaudeWriter, CodexWriter])
@pytest.mark.parametrize("cwd", ["/work/shop", "/work/another"])
def test_a_new_session_shows_at_once(history, bar, home, writer, cwd):
    bar()
    agent = writer(home, cwd)
    agent.prompt("Fix the cart")

    cards, _ = bar()

    assert cards.keys() == {agent.id}


def test_the_first_session_in_a_folder_that_was_empty_shows_at_once(history, bar, home):
    agent = ClaudeWriter(home, "/work/another")
    agent.path.parent.mkdir()
    leave_for_long(home)
    bar()
    agent.prompt("Fix the cart")

    assert agent.id in bar()[0]


@pytest.mark.parametrize("writer", [ClaudeWriter, CodexWriter])
def test_a_live_session_is_followed_without_a_sweep(history, bar, home, writer):
    agent = writer(home)
    agent.prompt("Fix the cart")
    agent.title("The cart")
    leave_for_long(home)
    os.utime(agent.path)
    bar()
    agent.start("make check")

    cards, swept = bar()

    assert (cards[agent.id].display_name, swept) == ("The cart", set())
    assert "make check" in cards[agent.id].doing


def test_an_old_session_that_an_agent_takes_up_shows_at_once_and_is_then_followed(history, bar):
    bar()
    agent = history[0]
    agent.clock = time.time
    agent.register("idle")
    cards, swept = bar()
    assert (cards.keys(), swept) == ({agent.id}, {"claude-code"})

    agent.prompt("Go on")
    agent.start("make check")
    agent.register("busy")

    cards, swept = bar()
    assert "make check" in cards[agent.id].doing
    assert swept == set()


def test_an_old_session_that_grows_with_no_sign_of_life_shows_at_the_next_sweep(history, bar, monkeypatch):
    bar()
    agent = history[0]
    agent.clock = time.time
    agent.prompt("Go on")
    monkeypatch.setattr(sweeps, "SWEEP_EVERY", 0)

    assert agent.id in bar()[0]


def test_a_history_with_a_file_that_cannot_be_read_is_always_swept(history, open_console, cache, home):
    (history[0].path.parent / "broken.jsonl.zst").write_bytes(b"not compressed")
    leave_for_long(home)

    for _ in range(2):
        with open_console(cache=cache) as console:
            assert "broken" in console._quick_scene().incomplete


def test_a_first_subagent_shows_at_once_though_its_sessions_folder_was_there(history, bar, home):
    parent = ClaudeWriter(home)
    parent.prompt("Have it checked")
    parent.call("Agent", description="Check")
    (parent.path.with_suffix("") / "tool-results").mkdir(parents=True)
    leave_for_long(home)
    os.utime(parent.path)
    bar()
    subagent = ClaudeWriter(home, parent=parent)
    subagent.prompt("Check")

    assert subagent.id in bar()[0]


def test_a_new_days_folder_is_noticed_though_an_old_rollout_lies_in_none(history, bar, home):
    history[4].path.rename(home / ".codex" / "sessions" / history[4].path.name)
    todays_folder = CodexWriter(home).path.parent
    shutil.rmtree(todays_folder)
    leave_for_long(home)
    bar()
    agent = CodexWriter(home)
    agent.prompt("Fix the cart")

    assert agent.id in bar()[0]


@pytest.mark.posix("a folder's permissions")
def test_a_folder_whose_permissions_change_is_swept_at_once(history, bar):
    bar()
    history[0].path.parent.chmod(0o500)

    assert bar() == ({}, {"claude-code"})
    history[0].path.parent.chmod(0o700)
