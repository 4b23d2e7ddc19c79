"""OpenCode, which updates and deletes the rows of one live database."""

import sqlite3
from contextlib import closing

import pytest
from support import answers, errors, fresh_answers, one_turn, row_of, ticking
from writers import GeminiWriter, OpenCodeWriter

from watchfloor.model.errors import Unavailable
from watchfloor.sources.agents.opencode.database import connect
from watchfloor.sources.agents.opencode.source import OpenCode


@pytest.fixture
def agent(home):
    return OpenCodeWriter(home, clock=ticking())


def test_every_step_is_followed_like_a_fresh_read(console, agent, home, root):
    turn = [
        lambda: agent.prompt("Fix the cart"),
        lambda: agent.start("pytest"),
        lambda: agent.finish("", exit=1),
        lambda: agent.say("No."),
    ]
    for step in turn * 3:
        step()
        assert answers(console) == fresh_answers(home, root)

    # The user reverts to the end of the first turn.
    agent.sql("DELETE FROM message WHERE rowid > 3")

    assert row_of(console, agent.id).tool_calls == 1
    assert answers(console) == fresh_answers(home, root)


def test_a_message_deleted_from_the_middle_stops_counting(console, agent, home, root):
    one_turn(agent)
    one_turn(agent)
    assert row_of(console, agent.id).tokens_out == 60

    agent.sql("DELETE FROM message WHERE rowid = 2")

    assert row_of(console, agent.id).tokens_out == 50
    assert answers(console) == fresh_answers(home, root)


@pytest.mark.parametrize(("followers", "provisional"), [(7, True), (8, False)])
def test_a_message_that_is_never_completed_is_provisional_until_it_is_long_overtaken(agent, followers, provisional):
    agent.start("sleep 600")
    for _ in range(followers):
        agent.prompt("Hello?")
    source = OpenCode(agent.path)

    [feed] = source.feeds([])
    [batch] = source.read(feed, None)

    assert ("call" in [event.kind for event in batch.tail]) == provisional


def test_a_vacuum_that_renumbers_the_rows_changes_no_answer(console, agent, home, root):
    one_turn(agent)
    before = console.timeline(agent.id).events

    with closing(sqlite3.connect(agent.path)) as database:
        # SQLite is free to renumber in a vacuum, and whether it does depends on its version.
        database.executescript("UPDATE part SET rowid = rowid + 100; VACUUM")

    assert console.timeline(agent.id).events == before
    assert answers(console) == fresh_answers(home, root)


def test_a_change_names_its_session_alone_but_a_new_session_calls_for_a_new_list(home):
    agent = one_turn(OpenCodeWriter(home))
    other = one_turn(OpenCodeWriter(home))
    source = OpenCode(agent.path)
    assert {feed.key for feed in source.feeds([])} == {agent.id, other.id}

    # The prompts are long, so that the file grows even if its time does not move.
    agent.prompt("More " * 2000)
    assert [feed.key for feed in source.changed(set())] == [agent.id]

    OpenCodeWriter(home).prompt("New " * 2000)
    assert source.changed(set()) is None


def test_a_forks_copies_are_skipped(console, agent):
    agent.write("assistant", {"type": "text", "text": "Copied"}, created=1000)
    agent.complete(finish="stop")
    one_turn(agent)

    assert row_of(console, agent.id).tokens_out == 30
    assert console.search("copied").hits == []


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [("SELECT secret FROM credential", "prohibited"), ("DELETE FROM session", "readonly")],
)
def test_credentials_cannot_be_selected_and_nothing_written(agent, statement, complaint):
    with pytest.raises(Unavailable, match=complaint), connect(str(agent.path)) as database:
        database.connection.execute(statement)


def test_a_locked_or_unknown_database_is_an_error_on_that_source_alone(console, home):
    agent = one_turn(OpenCodeWriter(home))
    other = one_turn(GeminiWriter(home))

    with closing(sqlite3.connect(agent.path)) as rival:
        rival.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        assert "locked" in errors(console)["opencode"]
        rival.executescript("ALTER TABLE session RENAME TO conversation")

    assert "schema that is not known" in errors(console)["opencode"]
    assert [row.id for row in console.sessions().rows] == [other.id]
    assert console.snapshot().sessions.error is None
