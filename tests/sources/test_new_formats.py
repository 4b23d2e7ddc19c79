"""An agent that starts to write what is not known is told of on every page and by every command."""

import json

import pytest
from support import append_bytes, one_turn
from writers import LINE_WRITERS

from watchfloor.demo.transcripts import ClaudeWriter

NEW_LINES = {
    "new kinds": {"type": "utterance.v9", "id": "a", "data": {}, "payload": {}, "timestamp": "2027-01-01T00:00:00Z"},
    "new fields": {"kind": "utterance", "body": "Fix the cart"},
    "new types": {"type": {"name": "user"}, "role": ["user"]},
}


def write_new_lines(agent, line, count):
    for number in range(count):
        numbered = line | {"id": f"a{number}"} if "id" in line else line
        append_bytes(agent.path, json.dumps(numbered).encode() + b"\n")


@pytest.mark.parametrize("line", NEW_LINES.values(), ids=list(NEW_LINES))
@pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))
def test_a_file_of_mostly_unknown_lines_gets_a_warning_and_a_few_such_lines_get_none(console, agent, line):
    write_new_lines(one_turn(agent), line, 3)
    assert console.status().warnings == []
    write_new_lines(agent, line, 20)
    (warning,) = console.status().warnings
    assert str(agent.path) in warning
    assert "format may have changed" in warning
    assert console.sessions().warnings == console.scene().warnings == [warning]
    agent.path.unlink()
    assert console.status().warnings == []


@pytest.fixture
def sound_session(home):
    """It lies beside a file in a new format."""
    write_new_lines(ClaudeWriter(home), NEW_LINES["new kinds"], 20)
    return one_turn(ClaudeWriter(home))


@pytest.mark.parametrize(
    "words",
    [
        "status",
        "sessions --csv",
        "usage --json",
        "search cart",
        "cards",
        "cards --line",
        "audit",
        "digest",
        "archive",
        "seen",
        "who cart.py",
        "timeline ID",
        "export ID",
    ],
)
def test_every_command_says_so_once(run, sound_session, words):
    done = run(*words.replace("ID", sound_session.id).split())
    said = done.stderr + (done.stdout if words == "status" else "")
    assert (done.returncode, said.count("format may have changed")) == (0, 1)


def test_every_page_says_so_once(client, sound_session):
    pages = ["", "digest", "sessions", "debt", "flags", "evidence", "usage", "overview", "sources", "search?q=cart"]
    for page in [*pages, f"session?id={sound_session.id}"]:
        times = 2 if page == "digest" else 1  # That page also holds its Markdown, for copying.
        assert client.get(f"/{page}").text.count("format may have changed") == times, page


def repeated(line):
    return (json.dumps(line) + "\n") * 4


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".cursor/projects/p/agent-transcripts/a.jsonl", repeated({"role": "user", "content": "Hello"})),
        (".cursor/projects/p/agent-transcripts/a.txt", "HUMAN> Hello\nBOT> Hello\n" * 2),
        (".qwen/projects/p/chats/a.jsonl", repeated({"type": "user", "message": {"content": "Hello"}})),
        (".copilot/session-state/a/events.db", "SQLite format 3"),
    ],
)
def test_a_session_that_is_wholly_in_a_new_form_gets_a_warning(console, home, path, text):
    append_bytes(home / path, text.encode())
    (warning,) = console.status().warnings
    assert str(home / path) in warning


def test_a_saved_digest_says_so(run, sound_session):
    assert "format may have changed" in run("digest").stdout
