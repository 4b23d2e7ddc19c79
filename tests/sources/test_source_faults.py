"""A file that cannot be read, or is damaged, is named and costs nothing else."""

import json
import os
import shutil
import subprocess

import pytest
from histories import ALL_KINDS, LEDGER_KINDS, LINE_KINDS, plain_session
from starlette.testclient import TestClient
from support import WATCHFLOOR, answers, append_bytes, errors, eventually, fresh_answers, one_turn, ticking
from writers import LINE_WRITERS, WRITERS

from watchfloor import Console, create_app
from watchfloor.sources.io import lines


@pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))
def test_a_link_to_a_folder_above_is_followed_once(console, agent):
    one_turn(agent)

    (agent.path.parent / "up").symlink_to("..")

    assert console.sessions().total == 1
    assert errors(console) == {}


@pytest.mark.posix("links and FIFOs")
@pytest.mark.parametrize("fault", ["loop", "fifo"])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_link_loop_or_fifo_in_a_files_place_is_named(open_console, home, kind, fault):
    path = plain_session(kind, home).path
    console = open_console(root=home)
    before = answers(console)

    aside = path.rename(home / "aside")
    if fault == "loop":
        path.symlink_to(path.name)
    else:
        os.mkfifo(path)

    if kind == "milpa" and fault == "fifo":
        # By Milpa's own rule, that is an empty ledger.
        assert errors(console) == {}
        assert console.sessions().total == 0
    else:
        assert list(errors(console)) == [kind]
        assert str(path) in errors(console)[kind]

    aside.replace(path)
    assert errors(console) == {}
    assert answers(console) == before


def run_unprivileged(home, cache, *words):
    """The JSON answer of a command that file permissions apply to."""
    command = [WATCHFLOOR, *words, "--json", "--home", home, "--root", home, "--cache", cache]
    if os.geteuid() == 0:
        # Root may read anything, unless it gives that right up.
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


@pytest.mark.posix("file modes")
@pytest.mark.parametrize("barred", ["file", "folder"])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_no_permission_is_an_error_on_that_source_alone_and_loses_nothing(home, cache, kind, barred):
    paths = {each: plain_session(each, home).path for each in ALL_KINDS}
    path = paths[kind] if barred == "file" else paths[kind].parent
    run_unprivileged(home, cache, "sessions")

    path.chmod(0)

    sources = run_unprivileged(home, cache, "status")["sources"]
    failing = {source["kind"]: source["error"] for source in sources if source["error"]}
    assert list(failing) == [kind]
    assert str(path) in failing[kind]
    hits = run_unprivileged(home, cache, "search", "cart")["hits"]
    assert {hit["source"] for hit in hits} == set(ALL_KINDS) - {kind}

    path.chmod(0o700)

    with Console(home, home, cache=cache) as console:
        assert answers(console) == fresh_answers(home, home)


def test_words_that_could_not_be_read_for_a_moment_are_found_later(console, home, root, monkeypatch):
    plain_session("codex", home)
    console.sessions()

    def moved_away(file, offsets):
        return (home / "moved").read_bytes()

    with monkeypatch.context() as patch:
        patch.setattr(lines, "lines_at", moved_away)
        assert console.search("cart").hits == []
        assert console.search("cart").complete is False

    assert console.search("cart").complete
    assert answers(console) == fresh_answers(home, root)


@pytest.mark.parametrize("kind", ["claude-code", "gemini-cli"])
def test_a_cut_copy_in_the_archive_costs_no_other_session(open_console, home, tmp_path, kind):
    data = tmp_path / "data"
    ids = {one_turn(WRITERS[kind](home, clock=ticking())).id for _ in range(3)}
    open_console(data=data).archive()
    copy = next(data.rglob("*.jsonl.zst"))

    os.truncate(copy, copy.stat().st_size - 30)
    assert {row.id for row in open_console(data=data).sessions().rows} == ids

    # Without the originals, only the copies can be read.
    shutil.rmtree(next(home.iterdir()))
    console = open_console(data=data)
    assert console.sessions().total == 2
    assert str(copy) in errors(console)[kind]


@pytest.mark.parametrize("kind", LINE_KINDS)
def test_lines_that_end_in_cr_alone_get_a_message_that_says_so(open_console, home, kind):
    path = plain_session(kind, home).path

    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))

    [row] = open_console(root=home).unreadable().rows
    assert row.file == str(path)
    assert row.reason == lines.CR_ALONE


@pytest.mark.field_report(15, 16, 17, 18, 20, 22)
@pytest.mark.parametrize("kind", LEDGER_KINDS)
def test_damage_in_a_ledger_costs_only_its_own_lines(open_console, home, kind):
    session = plain_session(kind, home)
    with_text = [line for line in session.path.read_bytes().splitlines(keepends=True) if b"cart" in line]
    sound = with_text[-1]
    bad_byte = sound.replace(b"cart", b"\xff")
    lone_surrogate = sound.replace(b"cart", rb"\udcb2")
    line_separator = sound.replace(b"cart", "\u2028".encode())
    huge = sound.replace(b"cart", b"A" * 3_000_000)
    zeros = bytes(5000) + b"x\n"
    unknown = sound.replace(b"goal_changed", b"hologram").replace(b"tool.requested", b"hologram.shown")
    later = sound.replace(b"cart", b"after").replace(b'"span_id":"', b'"span_id":"2')
    append_bytes(session.path, bad_byte + lone_surrogate + line_separator + huge + zeros + unknown + later)

    client = TestClient(create_app(open_console(root=home)), base_url="http://localhost")
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])

    source = next(each for each in client.get("/api/status").json()["sources"] if each["kind"] == kind)
    assert source["unreadable"] == 3
    assert source["unknown"] == 1
    assert source["error"] is None
    page = client.get("/session", params={"id": session.id}).text
    assert "after x" in page
    assert len(page) < 200_000


@pytest.mark.field_report(28)
def test_a_feed_that_keeps_failing_is_not_tried_at_every_look(console, home, monkeypatch):
    append_bytes(home / ".codex/sessions/rollout-x.jsonl.zst", b"not zstd")
    really_read = lines.read_file
    reads = []

    def read_file(*arguments):
        reads.append(arguments)
        return really_read(*arguments)

    monkeypatch.setattr(lines, "read_file", read_file)

    for _ in range(5):
        assert "codex" in errors(console)
    assert len(reads) == 1
