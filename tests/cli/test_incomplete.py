"""An answer that lacks a source, folder or file says so in every form of output, and in the exit status."""

import json

import pytest
from click.testing import CliRunner
from msgspec.structs import fields
from support import FAILING, append_bytes, eventually, one_turn

from watchfloor.cli.program import program
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index.store.database import Database
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.mcp import own_debt
from watchfloor.reads import READS
from watchfloor.sources.agents.codex.source import Codex

INCOMPLETE = 3


@pytest.fixture
def sound(home):
    """A session of Codex. Beside it, OpenCode's database cannot be read."""
    append_bytes(home / ".local/share/opencode/opencode.db", b"junk" * 999)
    return one_turn(CodexWriter(home))


@pytest.mark.parametrize(
    "words", ["usage --json", "usage --csv", "sessions", "search cart", "digest", "cards --line", "status", "cost gone"]
)
def test_a_command_says_so_and_exits_3(run, sound, words):
    done = run(*words.split())
    assert done.returncode == INCOMPLETE
    assert "this answer is incomplete. OpenCode:" in done.stderr
    if words in ("digest", "cards --line"):
        assert "incomplete" in done.stdout
    if "--json" in words:
        assert json.loads(done.stdout)["incomplete"].startswith("OpenCode:")


def test_an_answer_that_does_not_draw_on_that_source_is_complete(run, sound):
    assert run("sessions", "--source", "codex").returncode == run("timeline", sound.id).returncode == 0


def test_every_route_has_the_field_and_csv_a_header(client, console, sound):
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])
    given = {"session": sound.id, "position": console.timeline(sound.id).events[0].position}
    for read in READS:
        required = {field.name: given[field.name] for field in fields(read.parameters) if field.required}
        answer = client.get(f"/api/{read.name}", params=required).json()
        assert bool(answer["incomplete"]) == (not required and read.name != "log"), read.name
    assert "OpenCode" in client.get("/api/usage?format=csv").headers["watchfloor-incomplete"]
    assert "Nobody is waiting" not in client.get("/").text


def test_a_damaged_line_and_an_absent_agent_do_not_count(run, home):
    append_bytes(one_turn(ClaudeWriter(home)).path, b"junk\n")
    done = run("usage", "--json")
    assert (done.returncode, json.loads(done.stdout)["incomplete"]) == (0, None)


def test_a_warm_command_sweeps_once_and_does_not_check_a_large_index(home, cache, monkeypatch):
    one_turn(ClaudeWriter(home))
    arguments = ["sessions", "--home", str(home), "--cache", str(cache)]
    CliRunner().invoke(program, arguments)
    calls = []
    scan = SourceIndexer.scan
    monkeypatch.setattr("watchfloor.index.write.catalog._QUICKLY_CHECKED_BYTES", 0)
    monkeypatch.setattr(Database, "check", lambda _: calls.append("check"))
    monkeypatch.setattr(SourceIndexer, "scan", lambda self: (calls.append(self.source.kind), scan(self)))
    assert "Fix the cart" in CliRunner().invoke(program, arguments).stdout
    assert (calls.count("claude-code"), calls.count("check")) == (1, 0)


def spoil(agent):
    """Put a file that cannot be read in the place of its record."""
    agent.path.unlink()
    agent.path.with_suffix(".jsonl.zst").write_bytes(b"not compressed")


@pytest.fixture
def parent(home):
    """A session whose subagent cannot be read."""
    agent = one_turn(ClaudeWriter(home))
    spoil(one_turn(ClaudeWriter(home, parent=agent)))
    return agent


@pytest.mark.parametrize("command", ["cost", "changes", "claims", "timeline", "export"])
def test_a_session_whose_subagent_cannot_be_read_is_incomplete(run, parent, command):
    done = run(command, parent.id, "--json")
    assert done.returncode == INCOMPLETE
    assert "subagents" in json.loads(done.stdout)["incomplete"]


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_an_export_says_so_in_its_text_and_its_header(client, parent, format):
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])
    download = client.get("/api/export", params={"session": parent.id, "format": format})
    assert "This export may be incomplete." in download.text
    assert "subagents" in download.headers["watchfloor-incomplete"]


def test_a_file_that_names_no_parent_counts_only_for_sessions_that_delegated(console, home):
    alone = one_turn(ClaudeWriter(home))
    delegating = one_turn(ClaudeWriter(home))
    delegating.call("Agent", description="Check")
    delegating.result("Checked")
    spoil(one_turn(ClaudeWriter(home)))

    assert console.cost(alone.id).incomplete is None
    assert "damaged" in console.cost(delegating.id).incomplete


def test_a_route_says_why_a_session_that_is_not_found_may_exist(client, sound):
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])
    refusal = client.get("/api/cost?session=gone")
    assert (refusal.status_code, refusal.json()["incomplete"][:8]) == (404, "OpenCode")


@pytest.mark.parametrize("words", ["jump", "seen", "seen --json"])
def test_what_acts_on_needs_you_says_that_it_could_not_see_everyone(run, home, words):
    spoil(one_turn(ClaudeWriter(home)))
    done = run(*words.split())
    assert done.returncode == INCOMPLETE
    assert "this answer is incomplete. Claude Code:" in done.stderr
    assert "Nobody needs you" not in done.stdout


@pytest.mark.parametrize("was_searchable", [True, False])
def test_a_record_that_was_indexed_and_cannot_be_read_now_makes_answers_incomplete(
    console, home, monkeypatch, was_searchable
):
    agent = one_turn(CodexWriter(home))
    console.index(with_search=was_searchable)

    def refuse(*_):
        raise PermissionError(13, "Permission denied", str(agent.path))

    monkeypatch.setattr(Codex, "records", refuse)

    assert "Permission denied" in console.search("cart").incomplete
    assert "Permission denied" in console.timeline(agent.id).incomplete


def test_a_file_without_a_readable_line_gives_a_warning_that_names_the_cause(run, home):
    agent = one_turn(ClaudeWriter(home))
    agent.path.write_bytes(agent.path.read_bytes().replace(b"\n", b"\r"))
    done = run("usage", "--csv")
    assert f"a session could not be read in {agent.path}. The reason: its lines end in CR alone" in done.stderr


def test_a_scene_is_incomplete_while_a_sources_signs_of_life_cannot_be_read(console, home, monkeypatch):
    one_turn(CodexWriter(home))
    with monkeypatch.context() as patch:
        patch.setattr(Codex, "heartbeats", lambda *_: 1 / 0)
        assert console.scene().incomplete.startswith("Codex: its cards may be out of date")
    assert console.scene().incomplete is None


def test_what_a_live_agent_would_owe_is_as_incomplete_as_other_debt(console, home, sound):
    agent = ClaudeWriter(home)
    agent.prompt("Fix the cart")
    agent.edit("cart.py")
    agent.run("pytest", FAILING, exit=1)
    agent.register("busy")

    owed = own_debt.DEBT.ask(console, {"session": agent.id})

    assert "turn is still open" in owed.warnings[0]
    assert owed.incomplete.startswith("OpenCode:")
