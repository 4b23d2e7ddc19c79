"""After each fault of a source the answers equal those of a fresh read, and the console has said what was wrong."""

import json
import os
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient
from support import (
    WATCHFLOOR,
    answers,
    append_bytes,
    errors,
    eventually,
    fresh_answers,
    one_turn,
    ticking,
)
from writers import LINE_WRITERS, WRITERS

from watchfloor import Console, create_app
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.write import indexer
from watchfloor.sources import registry
from watchfloor.sources.io import lines

KINDS = [*WRITERS, "milpa", "harnery"]


def history(kind, home, turns=1):
    """A session in that format. Gives its id and its file."""
    text = "cart" + " x" * 1500
    if kind == "milpa":
        ledger = MilpaWriter(home, ticking())
        for number in range(turns * 4):
            ledger.write("m", "goal_changed" if number else "started", goal=text)
        return "m", ledger.path
    if kind == "harnery":
        ledger = HarneryWriter(home, ticking())
        ledger.start("h", "Reviewer")
        for _ in range(turns * 2):
            ledger.tool("h", "Read", text)
        return "h", ledger.path
    agent = WRITERS[kind](home, clock=ticking())
    for _ in range(turns):
        one_turn(agent, text)
    return agent.id, agent.path


@pytest.mark.parametrize("fault", ["truncate", "rewrite", "rotate", "delete"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_changes_in_mid_read_ends_like_a_fresh_read(open_console, home, monkeypatch, kind, fault):
    _, path = history(kind, home, 12)
    data, really_take, taken = path.read_bytes(), lines.take, []

    def take(*arguments):
        taken.append(1)
        if len(taken) == 30:
            time.sleep(0.02)
            if fault in ("rotate", "delete"):
                path.unlink()
            if (kind, fault) == ("opencode", "rewrite"):
                with closing(sqlite3.connect(path)) as rival:
                    rival.executescript("UPDATE part SET data = replace(data, 'cart', 'card'); VACUUM")
            elif fault != "delete":
                path.write_bytes(data[:5000] if fault == "truncate" else data.replace(b"cart", b"card"))
        really_take(*arguments)

    monkeypatch.setattr(lines, "BATCH_RECORDS", 7)
    monkeypatch.setattr(lines, "take", take)
    console = open_console(root=home)
    console.sessions()
    assert len(taken) >= 30 and answers(console) == fresh_answers(home, home)


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "milpa", "harnery"])
def test_a_file_that_an_editor_replaces_is_read_anew_whatever_its_size_and_time(open_console, home, kind):
    _, path = history(kind, home, 12)
    console, data, found = open_console(root=home), path.read_bytes(), path.stat()
    before, middle = answers(console), len(data) // 2
    draft = home / "draft"
    draft.write_bytes(data[:middle] + data[middle:].replace(b"cart x", b'cart"x', 1))
    os.utime(draft, ns=(found.st_atime_ns, found.st_mtime_ns))
    draft.replace(path)
    assert answers(console) == fresh_answers(home, home) != before


@pytest.fixture
def hang(monkeypatch, stack):
    """Makes a folder behave as on a network mount that has stopped answering. Gives the way to end that."""
    monkeypatch.setattr(indexer, "STALLED_AFTER", 1)
    monkeypatch.setattr(registry, "_PATIENCE", 1)
    released, folders = threading.Event(), []

    def hanging(real):
        def call(path, *arguments, **options):
            if str(path).startswith(tuple(folders)):
                released.wait()
            return real(path, *arguments, **options)

        return call

    for name in ("stat", "lstat", "scandir", "listdir", "open"):
        monkeypatch.setattr(os, name, hanging(getattr(os, name)))
    yield lambda folder: (folders.append(str(folder)), released.set)[1]
    released.set()


def top_folder(path, home):
    return home / path.relative_to(home).parts[0]


@pytest.mark.field_report(14)
@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_that_hangs_is_reported_and_nothing_waits_for_it(open_console, home, hang, kind):
    sessions = {each: history(each, home) for each in KINDS}
    console, (id, path) = open_console(root=home), sessions[kind]
    before = answers(console)
    release = hang(top_folder(path, home))
    assert {kind: error[:13] for kind, error in errors(console).items()} == {kind: "not answering"}
    found, report = console.search("cart", limit=500), console.audit()
    assert ({hit.source for hit in found.hits}, found.complete) == (set(KINDS) - {kind}, False)
    assert [each for each, state in report.sources.items() if not state.ok] == [kind]
    assert "not answering" in console.timeline(id).error
    release()
    eventually(lambda: not errors(console))
    assert answers(console) == before


@pytest.mark.field_report(14)
@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_that_hangs_from_the_start_holds_up_no_other(open_console, home, hang, kind):
    sessions = {each: history(each, home) for each in KINDS}
    hang(top_folder(sessions[kind][1], home))
    console = open_console(root=home)
    assert "not answering" in errors(console)[kind]
    assert {row.source for row in console.sessions().rows} == set(KINDS) - {kind}


@pytest.mark.field_report(14)
@pytest.mark.parametrize("started", [False, True])
def test_a_store_that_hangs_is_reported_and_holds_up_no_other(open_console, home, monkeypatch, started):
    monkeypatch.setattr(indexer, "STALLED_AFTER", 1)
    released = threading.Event()
    console = open_console(event_store=SimpleNamespace(replay_all=lambda: released.wait() and {}))
    if started:
        console.start()
    one_turn(ClaudeWriter(home))
    eventually(lambda: "not answering" in errors(console).get("milpa", "") and console.scene().cards)
    hung, sound = (next(s for s in console.status().sources if s.kind == kind) for kind in ("milpa", "claude-code"))
    assert (hung.last_read_at, bool(sound.last_read_at), console.sessions().total) == (None, True, 1)
    released.set()
    eventually(lambda: not errors(console))


@pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))
def test_a_link_to_a_folder_above_is_followed_once(console, agent):
    (one_turn(agent).path.parent / "up").symlink_to("..")
    assert (console.sessions().total, errors(console)) == (1, {})


@pytest.mark.parametrize("fault", ["loop", "fifo"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_link_loop_or_fifo_in_a_files_place_is_named(open_console, home, kind, fault):
    _, path = history(kind, home)
    console = open_console(root=home)
    before = answers(console)
    aside = path.rename(home / "aside")
    path.symlink_to(path.name) if fault == "loop" else os.mkfifo(path)
    if (kind, fault) == ("milpa", "fifo"):
        assert (errors(console), console.sessions().total) == ({}, 0)  # Milpa's own rule: that is an empty ledger.
    else:
        assert list(errors(console)) == [kind] and str(path) in errors(console)[kind]
    aside.replace(path)
    assert (errors(console), answers(console)) == ({}, before)


def unprivileged(home, cache, *words):
    # Root may read anything, unless it gives that right up.
    plain = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    command = [*plain, WATCHFLOOR, *words, "--json", "--home", home, "--root", home, "--cache", cache]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


@pytest.mark.parametrize("barred", ["file", "folder"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_permission_is_an_error_on_that_source_alone_and_loses_nothing(home, cache, kind, barred):
    path = {each: history(each, home)[1] for each in KINDS}[kind]
    path = path if barred == "file" else path.parent
    unprivileged(home, cache, "sessions")
    path.chmod(0)
    failing = {each["kind"]: each["error"] for each in unprivileged(home, cache, "status")["sources"] if each["error"]}
    assert list(failing) == [kind] and str(path) in failing[kind]
    assert {hit["source"] for hit in unprivileged(home, cache, "search", "cart")["hits"]} == set(KINDS) - {kind}
    path.chmod(0o700)
    with Console(home, home, cache=cache) as console:
        assert answers(console) == fresh_answers(home, home)


def test_words_that_could_not_be_read_for_a_moment_are_found_later(console, home, root, monkeypatch):
    history("codex", home)
    console.sessions()
    with monkeypatch.context() as patch:
        patch.setattr(lines, "lines_at", lambda *_: open(home / "moved"))  # noqa: SIM115
        assert (console.search("cart").hits, console.search("cart").complete) == ([], False)
    assert console.search("cart").complete and answers(console) == fresh_answers(home, root)


@pytest.mark.parametrize("kind", ["claude-code", "gemini-cli"])
def test_a_cut_copy_in_the_archive_costs_no_other_session(open_console, home, tmp_path, kind):
    ids = {one_turn(WRITERS[kind](home, clock=ticking())).id for _ in range(3)}
    open_console(data=tmp_path / "data").archive()
    copy = next((tmp_path / "data").rglob("*.jsonl.zst"))
    os.truncate(copy, copy.stat().st_size - 30)
    assert {row.id for row in open_console(data=tmp_path / "data").sessions().rows} == ids
    shutil.rmtree(next(home.iterdir()))
    console = open_console(data=tmp_path / "data")
    assert console.sessions().total == 2 and str(copy) in errors(console)[kind]


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "milpa", "harnery"])
def test_lines_that_end_in_cr_alone_get_a_message_that_says_so(open_console, home, kind):
    _, path = history(kind, home)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    assert [(row.file, row.reason) for row in open_console(root=home).unreadable().rows] == [
        (str(path), lines.CR_ALONE)
    ]


@pytest.mark.field_report(15, 16, 17, 18, 20, 22)
@pytest.mark.parametrize("kind", ["milpa", "harnery"])
def test_damage_in_a_ledger_costs_only_its_own_lines(open_console, home, kind):
    id, path = history(kind, home)
    *_, sound = (line for line in path.read_bytes().splitlines(keepends=True) if b"cart" in line)
    changes = (b"\xff", rb"\udcb2", "\u2028".encode(), b"A" * 3_000_000)
    unknown = sound.replace(b"goal_changed", b"hologram").replace(b"tool.requested", b"hologram.shown")
    append_bytes(path, b"".join(sound.replace(b"cart", each) for each in changes) + bytes(5000) + b"x\n" + unknown)
    append_bytes(path, sound.replace(b"cart", b"after").replace(b'"span_id":"', b'"span_id":"2'))
    client = TestClient(create_app(open_console(root=home)), base_url="http://localhost")
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])
    source = next(each for each in client.get("/api/status").json()["sources"] if each["kind"] == kind)
    page = client.get("/session", params={"id": id}).text
    assert (source["unreadable"], source["unknown"], source["error"]) == (3, 1, None)
    assert "after x" in page and len(page) < 200_000


@pytest.mark.field_report(28)
def test_a_feed_that_keeps_failing_is_not_tried_at_every_look(console, home, monkeypatch):
    append_bytes(home / ".codex/sessions/rollout-x.jsonl.zst", b"not zstd")
    really_read, reads = lines.read_file, []
    monkeypatch.setattr(lines, "read_file", lambda *arguments: (reads.append(1), really_read(*arguments))[1])
    assert all("codex" in errors(console) for _ in range(5)) and len(reads) == 1
