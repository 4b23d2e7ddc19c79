"""What was not read is named, in every form of output, and nothing says otherwise."""

import json
import shutil

import pytest
from histories import LINE_KINDS, plain_session
from support import append_bytes, harnery_at_work, one_turn
from writers import LINE_WRITERS

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.sources.io.lines import zstd

FLOAT_SEQ = {"stream_id": "agent-session:a", "type": "session.debt_signaled", "seq": 2.0, "payload": {}}


def line_count(path):
    return path.read_bytes().count(b"\n")


def source_of(console, kind):
    return next(source for source in console.status().sources if source.kind == kind)


@pytest.mark.parametrize("kind", LINE_KINDS)
def test_damaged_and_cut_off_lines_are_named_by_their_numbers(open_console, home, kind):
    path = plain_session(kind, home).path
    sound = line_count(path)
    append_bytes(path, b'junk\n\n{"more junk\n{"cut')

    found = open_console(root=home).unreadable()

    if kind == "milpa":  # Its writer appends whole lines, so a cut one is damage.
        expected = [("damaged", [sound + 1, sound + 3, sound + 4])]
    else:
        expected = [("damaged", [sound + 1, sound + 3]), ("cut off", [sound + 4])]
    assert [(file.problem, file.lines) for file in found.files] == expected
    assert {file.file for file in found.files} == {str(path)}
    assert [row.line for row in found.rows] == found.files[0].lines


@pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))
def test_a_file_is_cut_off_only_until_its_line_is_whole_and_empty_when_it_has_none(console, agent):
    whole = one_turn(agent).path.read_bytes()
    for content, problems in [(whole[:-20], ["cut off"]), (whole[:-1], []), (whole, []), (b"", ["empty"])]:
        agent.path.write_bytes(content)
        found = console.unreadable()
        assert [file.problem for file in found.files] == problems
        assert (found.total, found.all_read) == (0, not problems)


def test_lines_are_counted_in_a_compressed_file_too(console, home):
    path = plain_session("codex", home).path
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes() + b"junk\n"))
    expected = line_count(path) + 1
    path.unlink()
    assert [row.line for row in console.unreadable().rows] == [expected]


def test_a_file_full_of_damage_hides_no_other_file(console, home):
    paths = sorted(one_turn(ClaudeWriter(home)).path for _ in range(2))
    for path in paths:
        append_bytes(path, b"junk\n" * 1200)

    found = console.unreadable()

    assert (len(found.rows), found.total) == (1000, 2400)
    assert [(file.file, file.more_lines) for file in found.files] == [(str(path), True) for path in paths]


def test_every_file_that_fails_is_named_and_not_only_the_first(home, run):
    paths = [home / f".codex/sessions/rollout-{name}.jsonl.zst" for name in "ab"]
    for path in paths:
        append_bytes(path, b"not zstd")

    printed = run("status", "--unreadable").stdout

    assert all(str(path) in printed for path in paths)
    assert "Every line" not in printed
    assert "found" not in run("status").stdout


def test_a_mended_line_is_not_said_to_be_left_out(client, home):
    path = one_turn(ClaudeWriter(home)).path
    path.write_bytes(path.read_bytes().replace(b"Fix the", b"Fix \xff the"))
    assert "repaired" in client.get("/sources").text
    assert "unreadable line<" not in client.get("/overview").text


@pytest.mark.parametrize("kind", ["claude-code", "codex", "gemini-cli", "harnery"])
def test_a_folder_whose_sessions_folder_is_gone_is_not_found(open_console, home, kind):
    agents_folder, sessions_folder, *_ = plain_session(kind, home).path.relative_to(home).parts
    console = open_console(root=home)
    assert source_of(console, kind).state == "found"

    shutil.rmtree(home / agents_folder / sessions_folder)

    source = source_of(console, kind)
    assert (source.state, source.present, source.error) == ("not found", False, None)
    assert str(home / agents_folder / sessions_folder) in source.notice


def test_a_named_root_without_a_ledger_gets_a_notice_beside_other_sessions(console, home, root, run):
    one_turn(ClaudeWriter(home))
    snapshot = console.snapshot()
    assert (snapshot.available, snapshot.sessions.error, snapshot.sessions.total) == (True, None, 1)
    (notice,) = snapshot.notices
    assert f"{snapshot.source} does not exist" in notice
    assert console.status().notices == [notice]
    assert notice in run("snapshot", "--root", root).stdout
    assert console.snapshot("codex").notices == []

    MilpaWriter(root).write("a", "started")
    assert console.snapshot().notices == []


def test_no_ledger_is_expected_in_harnerys_root_or_in_one_that_nobody_named(console, root, run):
    (root / "watchfloor.toml").touch()
    found = json.loads(run("snapshot", "--json", cwd=root).stdout)
    assert (found["source"], found["notices"]) == (str(root / "var/agent-sessions.jsonl"), [])

    harnery_at_work(root)
    assert console.snapshot().notices == []


def test_a_ledger_that_is_a_folder_is_not_found(console, root):
    (root / "var/agent-sessions.jsonl").mkdir(parents=True)
    source = source_of(console, "milpa")
    assert (source.state, source.error) == ("not found", None)
    assert "is a folder" in console.snapshot().notices[0]


def test_without_an_app_root_a_snapshot_says_nothing_of_logs(home, root, run):
    one_turn(ClaudeWriter(home))
    assert "log" not in run("snapshot").stdout.lower()
    assert "No log is declared" in run("snapshot", "--root", root).stdout


@pytest.fixture
def lossy_ledger(root):
    ledger = MilpaWriter(root)
    ledger.write("a", "started", goal="Ship the cart")
    append_bytes(ledger.path, json.dumps(FLOAT_SEQ).encode() + b"\n")
    return ledger


@pytest.mark.parametrize(
    "command", ["snapshot", "sessions", "sessions --csv", "usage --json", "timeline a", "claims a", "export a", "cards"]
)
def test_a_command_warns_of_a_ledgers_lost_line_once(run, root, lossy_ledger, command):
    done = run(*command.split(), "--root", root)
    assert done.returncode == 0
    assert done.stderr.count(f"left out 1 unreadable line of {lossy_ledger.path}") == 1


def test_every_answer_warns_of_a_ledgers_lost_line(client, home, lossy_ledger):
    other = one_turn(ClaudeWriter(home))
    routes = ["status", "snapshot", "sessions", "debt", "evidence", "flags", "usage", "search?q=cart", "scene"]
    for route in [*routes, "timeline?session=a", "timeline?session=gone", "claims?session=a"]:
        (warning,) = client.get(f"/api/{route}").json()["warnings"]
        assert "Expected `int`, got `float`" in warning, route
    assert client.get("/api/debt?format=csv").headers["watchfloor-warning"].startswith("Milpa: left out 1")
    for format in ("markdown", "html", "json"):
        assert "left out 1 unreadable line" in client.get(f"/api/export?session=a&format={format}").text

    assert client.get("/api/sessions?source=claude-code").json()["warnings"] == []
    assert client.get(f"/api/timeline?session={other.id}").json()["warnings"] == []


@pytest.mark.parametrize("indent", [None, 2])
def test_a_ledger_that_is_one_json_array_is_told_so(console, root, indent):
    append_bytes(root / "var/agent-sessions.jsonl", json.dumps([FLOAT_SEQ | {"seq": 1}], indent=indent).encode())
    (warning,) = console.sessions().warnings
    assert "it is a JSON array" in warning
