"""Gemini CLI, which writes a message again each time that it changes."""

import json
from hashlib import sha256

import pytest
from support import answers, fresh_answers, one_turn, row_of, ticking
from writers import GeminiWriter

from watchfloor.demo.transcripts import append
from watchfloor.sources.agents.gemini.source import GeminiCli


@pytest.fixture
def agent(home):
    return GeminiWriter(home, clock=ticking())


def read_once(home):
    source = GeminiCli(home / ".gemini")
    [feed] = source.feeds([])
    [batch] = source.read(feed, None)
    return batch


def test_a_message_that_is_rewritten_much_later_wins_in_its_old_place(console, agent, home, root):
    one_turn(agent, reply="First version")
    old_reply = agent.message
    one_turn(agent, "Again")
    console.timeline(agent.id)

    append(agent.path, old_reply | {"content": "Second version"})

    assert console.timeline(agent.id).events[3].detail == "Second version"
    assert row_of(console, agent.id).tokens_out == 60
    assert answers(console) == fresh_answers(home, root)


def test_the_two_newest_messages_are_provisional(agent, home):
    for text in ("One", "Two", "Three"):
        agent.prompt(text)

    batch = read_once(home)

    assert [event.text for event in batch.events] == ["One"]
    assert [event.text for event in batch.tail] == ["Two", "Three"]


@pytest.mark.parametrize(("followers", "provisional"), [(7, True), (8, False)])
def test_a_call_that_never_ends_is_provisional_until_it_is_long_overtaken(agent, home, followers, provisional):
    agent.start("sleep 600")
    for _ in range(followers):
        agent.prompt("Hello?")

    kinds_in_tail = [event.kind for event in read_once(home).tail]

    assert ("call" in kinds_in_tail) == provisional


def test_rewound_messages_still_count(console, agent):
    one_turn(agent)

    append(agent.path, {"$rewindTo": agent.message["id"]})

    assert row_of(console, agent.id).tokens_out == 30
    assert console.evidence().total == 1


def test_an_older_document_is_read_again_whole(console, home):
    path = home / ".gemini/tmp/abc/chats/session-old.json"
    path.parent.mkdir(parents=True)
    prompts = []
    messages = []
    for number in range(3):
        prompts.append(f"Prompt {number}")
        messages.append({"id": str(number), "type": "user", "content": prompts[-1]})
        path.write_text(json.dumps({"sessionId": "whole", "messages": messages}, indent=2))
        assert [row.detail for row in console.timeline("whole").events] == prompts

    assert [hit.snippet for hit in console.search("2").hits] == ["Prompt 2"]


def test_a_file_that_now_holds_another_session_takes_its_id(console, home):
    old = one_turn(GeminiWriter(home))
    new = one_turn(GeminiWriter(home))
    console.sessions()

    new.path.replace(old.path)

    assert [row.id for row in console.sessions().rows] == [new.id]


@pytest.mark.parametrize("project", ["shop", sha256(b"/work/shop").hexdigest()], ids=["short name", "hash"])
def test_a_project_without_a_marker_is_looked_up_in_the_list_of_all(console, home, project):
    chat = home / ".gemini" / "tmp" / project / "chats" / "session-a.jsonl"
    append(chat, {"sessionId": "a"})
    append(chat, {"id": "1", "type": "user", "content": "Go"})
    append(home / ".gemini" / "projects.json", {"projects": {"/work/other": "other", "/work/shop": "shop"}})

    assert row_of(console, "a").cwd == "/work/shop"
