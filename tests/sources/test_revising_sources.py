"""Gemini CLI and OpenCode, which change what they have already written."""

import json
import sqlite3
from contextlib import closing

import pytest
from support import answers, errors, fresh_answers, one_turn, row_of, ticking
from writers import GeminiWriter, OpenCodeWriter

from watchfloor.demo.transcripts import append
from watchfloor.model.errors import Unavailable
from watchfloor.sources.agents.opencode.source import OpenCode


def test_a_gemini_message_that_is_rewritten_much_later_wins_in_its_old_place(console, home, root):
    agent = one_turn(GeminiWriter(home, clock=ticking()), reply="First version")
    old = agent.message
    console.timeline(one_turn(agent, "Again").id)
    append(agent.path, old | {"content": "Second version"})
    assert console.timeline(agent.id).events[3].detail == "Second version"
    assert (row_of(console, agent.id).tokens_out, answers(console)) == (60, fresh_answers(home, root))


def test_rewound_gemini_messages_still_count(console, home):
    agent = one_turn(GeminiWriter(home))
    append(agent.path, {"$rewindTo": agent.message["id"]})
    assert (row_of(console, agent.id).tokens_out, console.evidence().total) == (30, 1)


def test_an_older_gemini_document_is_read_again_whole(console, home):
    path = home / ".gemini/tmp/abc/chats/session-old.json"
    path.parent.mkdir(parents=True)
    messages = []
    for number in range(3):
        messages.append({"id": str(number), "type": "user", "content": f"Prompt {number}"})
        path.write_text(json.dumps({"sessionId": "whole", "messages": messages}, indent=2))
        assert [row.detail for row in console.timeline("whole").events] == [each["content"] for each in messages]
    assert [hit.snippet for hit in console.search("2").hits] == ["Prompt 2"]


def test_opencode_follows_every_step_like_a_fresh_read(console, home, root):
    agent = OpenCodeWriter(home, clock=ticking())
    for step in (
        lambda: agent.prompt("Fix the cart"),
        lambda: agent.start("pytest"),
        lambda: agent.finish("", 1),
        lambda: agent.say("No."),
    ) * 3:
        step()
        assert answers(console) == fresh_answers(home, root)
    agent.sql("DELETE FROM message WHERE rowid > 3")
    assert (row_of(console, agent.id).tool_calls, answers(console)) == (1, fresh_answers(home, root))


def test_a_message_deleted_from_the_middle_of_an_opencode_session_stops_counting(console, home, root):
    agent = one_turn(one_turn(OpenCodeWriter(home, clock=ticking())))
    assert row_of(console, agent.id).tokens_out == 60
    agent.sql("DELETE FROM message WHERE rowid = 2")
    assert (row_of(console, agent.id).tokens_out, answers(console)) == (50, fresh_answers(home, root))


def test_a_vacuum_that_renumbers_opencodes_rows_changes_no_answer(console, home, root):
    kept = one_turn(OpenCodeWriter(home, clock=ticking()))
    before = console.timeline(kept.id).events
    with closing(sqlite3.connect(kept.path)) as database:
        # SQLite is free to renumber in a vacuum, and whether it does depends on its version.
        database.executescript("UPDATE part SET rowid = rowid + 100; VACUUM")
    assert (console.timeline(kept.id).events, answers(console)) == (before, fresh_answers(home, root))


def test_a_gemini_file_that_now_holds_another_session_takes_its_id(console, home):
    old, new = one_turn(GeminiWriter(home)), one_turn(GeminiWriter(home))
    console.sessions()
    new.path.replace(old.path)
    assert [row.id for row in console.sessions().rows] == [new.id]


def test_a_change_to_opencode_names_its_session_alone(home):
    agent, other = (one_turn(OpenCodeWriter(home)) for _ in range(2))
    source = OpenCode(agent.path)
    assert {feed.key for feed in source.feeds([])} == {agent.id, other.id}
    agent.prompt("More " * 2000)
    assert [feed.key for feed in source.changed(set())] == [agent.id]
    OpenCodeWriter(home).prompt("New " * 2000)
    assert source.changed(set()) is None


def test_an_opencode_forks_copies_are_skipped(console, home):
    agent = OpenCodeWriter(home, clock=ticking())
    agent.write("assistant", {"type": "text", "text": "Copied"}, created=1000)
    agent.complete(finish="stop")
    assert (row_of(console, one_turn(agent).id).tokens_out, console.search("copied").hits) == (30, [])


def test_opencodes_credentials_cannot_be_selected_and_nothing_written(home):
    source = OpenCode(OpenCodeWriter(home).path)
    for statement, complaint in (("SELECT secret FROM credential", "prohibited"), ("DELETE FROM session", "readonly")):
        with pytest.raises(Unavailable, match=complaint), source._connect() as connection:
            connection.execute(statement)


def test_a_locked_or_unknown_database_is_an_error_on_that_source_alone(console, home):
    agent, other = one_turn(OpenCodeWriter(home)), one_turn(GeminiWriter(home))
    with closing(sqlite3.connect(agent.path)) as rival:
        rival.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        assert "locked" in errors(console)["opencode"]
        rival.executescript("ALTER TABLE session RENAME TO conversation")
    assert "schema that is not known" in errors(console)["opencode"]
    assert ([row.id for row in console.sessions().rows], console.snapshot().sessions.error) == ([other.id], None)
