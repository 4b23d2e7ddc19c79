"""After each fault the answers equal those of a fresh read, and the console has said what was wrong."""

import json
import os
import random
import resource
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PROJECT, WATCHFLOOR, answers, append_bytes, eventually, fresh_answers, one_turn, row_of, ticking
from test_index import STEPS, chances, write
from writers import LINE_WRITERS, OpenCodeWriter

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index import follower
from watchfloor.sources import lines
from watchfloor.sources.lines import zstd


@pytest.fixture(scope="module")
def large_home(tmp_path_factory):
    """Large enough for worker processes."""
    home = tmp_path_factory.mktemp("large")
    subprocess.run(
        [sys.executable, PROJECT / "benchmarks" / "gen_transcripts.py", home, "--megabytes", "45"], check=True
    )
    return home


def totals(console):
    return (
        console.sessions(limit=5000, subagents=True),
        console.usage().total,
        console.evidence(),
        console.debt(),
        console.search("missing branch").hits,
    )


def errors(console):
    return {source.kind: source.error for source in console.status().sources if source.error}


@pytest.mark.field_report(29)
def test_a_kill_at_any_moment_of_indexing_loses_nothing_and_leaves_no_worker(large_home, cache, open_console):
    chance = random.Random(1)
    for _ in range(8):
        with psutil.Popen([WATCHFLOOR, "index", "--home", large_home, "--cache", cache]) as process:
            time.sleep(chance.uniform(0.3, 0.9))
            workers = process.children()
            process.kill()
        eventually(lambda workers=workers: not any(map(running, workers)))
    assert totals(open_console(home=large_home, cache=cache)) == totals(open_console(home=large_home))


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_two_servers_and_a_command_share_one_index(large_home, cache, serve, run, open_console):
    servers = [serve("--home", large_home), serve("--home", large_home)]
    status = servers[0].get("status")["index"]
    assert status["bytes_done"] <= status["bytes_total"]
    expected = open_console(home=large_home).usage().total.tokens_out
    assert json.loads(run("usage", "--home", large_home, "--json").stdout)["total"]["tokens_out"] == expected
    assert run("index", "--home", large_home, "--rebuild").returncode == 0
    for server in servers:
        eventually(lambda server=server: server.ready("search_ready").get("usage")["total"]["tokens_out"] == expected)


@pytest.mark.field_report(29)
@pytest.mark.parametrize("damage", ["junk", "pages", "cut", "version", "blob", "table"])
def test_a_damaged_index_is_rebuilt_unasked(home, cache, open_console, agent, damage):
    one_turn(agent)
    with Console(home, cache=cache) as first:
        first.index()
    path = cache / "index.sqlite"
    data = path.read_bytes()
    statements = {
        "version": "PRAGMA user_version = 999",
        "blob": "UPDATE summaries SET summary = x'c1'",
        "table": "DROP TABLE events",
    }
    if damage in statements:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statements[damage])
    else:
        path.write_bytes(
            {"junk": b"junk" * 999, "pages": data[:20_480] + b"\x55" * (len(data) - 20_480), "cut": data[:9000]}[damage]
        )
    console = open_console(cache=cache)
    assert answers(console) == fresh_answers(home)
    assert "rebuilt" in console.status().warnings[0]


def test_an_unwritable_cache_folder_leaves_the_index_in_memory(open_console, agent, home, tmp_path):
    one_turn(agent)
    (tmp_path / "file").touch()
    console = open_console(cache=tmp_path / "file" / "cache")
    assert answers(console) == fresh_answers(home) and "held in memory" in console.status().warnings[0]


def test_a_full_disk_leaves_the_index_in_memory(large_home, serve, open_console):
    server = serve(
        "--home", large_home, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))
    )
    assert "held in memory" in server.ready("search_ready").http.get("overview").text
    assert server.get("usage")["total"]["tokens_in"] == open_console(home=large_home).usage().total.tokens_in


@pytest.mark.parametrize("fault", ["truncate", "rewrite", "rotate", "delete"])
@pytest.mark.parametrize("writer", [ClaudeWriter, CodexWriter])
def test_a_file_that_changes_in_mid_read_ends_like_a_fresh_read(open_console, home, agent, monkeypatch, fault):
    for _ in range(40):
        one_turn(agent, "Fix the cart " + "x" * 3000)
    data, really_take, taken = agent.path.read_bytes(), lines.take, []

    def take(*arguments):
        taken.append(1)
        if len(taken) == 30:
            time.sleep(0.02)
            if fault in ("rotate", "delete"):
                agent.path.unlink()
            if fault != "delete":
                agent.path.write_bytes(data[:5000] if fault == "truncate" else data.replace(b"cart", b"card"))
        really_take(*arguments)

    monkeypatch.setattr(lines, "BATCH_RECORDS", 7)
    monkeypatch.setattr(lines, "take", take)
    console = open_console()
    console.sessions()
    assert answers(console) == fresh_answers(home)


@pytest.mark.field_report(14)
@pytest.mark.parametrize("started", [False, True])
def test_a_source_that_hangs_is_reported_and_holds_up_no_other(open_console, home, monkeypatch, started):
    monkeypatch.setattr(follower, "STALLED_AFTER", 1)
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


def test_link_loops_and_fifos_are_named_and_the_rest_is_read(console, home):
    agent = one_turn(ClaudeWriter(home))
    (agent.path.parent / "up").symlink_to("..")
    assert (console.sessions().total, errors(console)) == (1, {})
    (agent.path.parent / "loop.jsonl").symlink_to("loop.jsonl")
    os.mkfifo(agent.path.parent / "pipe.jsonl")
    assert (
        console.sessions().total == 1
        and "loop.jsonl" in errors(console)["claude-code"]
        and "1 other" in errors(console)["claude-code"]
    )


def test_a_file_without_permission_is_an_error_on_its_source_alone(run, home, cache):
    hidden, _, _ = (one_turn(writer(home)) for writer in (ClaudeWriter, ClaudeWriter, CodexWriter))
    # Root may read anything, unless it gives that right up.
    plain = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    for mode, count in ((0o600, 2), (0, 1), (0o600, 2)):
        hidden.path.chmod(mode)
        done = subprocess.run([*plain, WATCHFLOOR, "status", "--json", "--cache", cache], capture_output=True)
        found = {s["kind"]: (s["sessions"], s["error"]) for s in json.loads(done.stdout)["sources"]}
        assert (found["claude-code"], found["codex"]) == (
            (count, None if mode else f"{hidden.path}: Permission denied"),
            (1, None),
        )


@pytest.mark.field_report(28)
def test_a_feed_that_keeps_failing_is_not_tried_at_every_look(console, home, monkeypatch):
    append_bytes(home / ".codex/sessions/rollout-x.jsonl.zst", b"not zstd")
    really_read, reads = lines.read_file, []
    monkeypatch.setattr(lines, "read_file", lambda *arguments: (reads.append(1), really_read(*arguments))[1])
    assert all("codex" in errors(console) for _ in range(5)) and len(reads) == 1


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(run, home):
    agent = one_turn(ClaudeWriter(home))
    with agent.path.open("ab") as file:
        file.truncate(file.tell() + (1200 << 20))
    append_bytes(agent.path, b"\n" + b'{"type":"user","message":{"content":[{"input":' + b"[" * 500_000 + b"\n")
    one_turn(agent)
    append_bytes(home / ".codex/sessions/rollout-bomb.jsonl.zst", zstd.compress(bytes(100 << 20)) * 500)
    status = json.loads(run("status", "--json", preexec_fn=capped).stdout)
    assert "unpacks to more than" in next(source["error"] for source in status["sources"] if source["kind"] == "codex")
    faults = json.loads(run("status", "--json", "--unreadable", preexec_fn=capped).stdout)["rows"]
    assert [fault["reason"] for fault in faults] == ["longer than 64 MiB", "nested too deeply"]
    assert json.loads(run("sessions", "--json", preexec_fn=capped).stdout)["rows"][0]["tool_calls"] == 4


ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    1e308,
    "",
    "x",
    "9999-12-31T23:59:59-23:59",
    "\0",
    [],
    {},
    [None],
    [[]],
    {"text": 1},
]


def mutate(line, chance):
    if chance.random() < 0.15:
        return line[: chance.randrange(len(line) + 1)]
    with suppress(ValueError):
        record = holder = json.loads(line)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.8):
                break
            holder = holder[key]
        holder[key] = chance.choice(ODD_VALUES)
        if chance.random() < 0.2:
            del holder[key]
        return json.dumps(record).encode()
    return line


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "opencode", "milpa", "harnery"])
@given(chance=chances, share=st.sampled_from([0.2, 1]))
def test_mutated_records_raise_nothing_and_touch_no_other_session(tmp_path, kind, chance, share):
    home = Path(tempfile.mkdtemp(dir=tmp_path))
    bystander = one_turn((LINE_WRITERS | {"opencode": OpenCodeWriter}).get(kind, ClaudeWriter)(home, clock=ticking()))
    if kind == "opencode":
        victim = one_turn(one_turn(OpenCodeWriter(home)))
        with closing(sqlite3.connect(victim.path)) as database, database:
            database.create_function(
                "mutate", 1, lambda data: mutate(data.encode(), chance) if chance.random() < share else data
            )
            for table in ("message", "part"):
                database.execute(f"UPDATE {table} SET data = mutate(data) WHERE session_id = ?", (victim.id,))
    else:
        path = write(kind, home, list(STEPS), chance)
        path.write_bytes(
            b"".join(
                (mutate(line, chance) if chance.random() < share else line) + b"\n"
                for line in path.read_bytes().splitlines()
            )
        )
    with Console(home, home) as console:
        answers(console)
        for row in console.sessions(subagents=True).rows:
            assert "".join(console.export(row.id, "html")) and console.outline(row.id)
        assert (errors(console), console.scene().warnings, console.audit().summary.mismatches) == ({}, [], 0)
        assert (row_of(console, bystander.id).tokens_out, row_of(console, bystander.id).closure.verified) == (30, True)
