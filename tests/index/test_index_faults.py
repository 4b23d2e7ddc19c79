"""After each fault of the index the answers equal those of a fresh read, and the console has said what was wrong."""

import json
import random
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
from support import (
    PROJECT,
    WATCHFLOOR,
    answers,
    errors,
    eventually,
    fresh_answers,
    one_turn,
    ticking,
)

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.store import database
from watchfloor.index.write import catalog, indexer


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


def zero_the_end_of(path, table):
    """Damage of a kind that queries pass over without complaint."""
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT rootpage * page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        (end,) = connection.execute(query, (table,)).fetchone()
    with path.open("r+b") as file:
        file.seek(end - 512)
        file.write(bytes(512))


@pytest.mark.field_report(29)
@pytest.mark.parametrize(
    ("table", "found_by"),
    [
        ("replies", "opening"),
        ("events", "opening"),
        ("replies", "index"),
        ("replies", "a day"),
        ("sessions", "a crash"),
    ],
)
def test_damage_that_sqlite_reads_past_is_found_too(home, cache, open_console, monkeypatch, table, found_by):
    one_turn(one_turn(ClaudeWriter(home, clock=ticking())))
    with Console(home, cache=cache) as first:
        first.index()
    path = cache / "index.sqlite"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE sources SET used_at = used_at - ?", (90_000 * (found_by == "a day"),))
    zero_the_end_of(path, table)
    if found_by != "opening":
        monkeypatch.setattr(catalog, "_QUICKLY_CHECKED_BYTES", 0)
    console = open_console(cache=cache)
    if found_by == "index":
        console.index()
    assert answers(console) == fresh_answers(home) and "rebuilt" in console.status().warnings[0]


def test_an_index_that_another_process_never_lets_go_is_named_and_left(home, cache, open_console, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 3)
    monkeypatch.setattr(indexer, "STALLED_AFTER", 0.3)
    agent, console = one_turn(ClaudeWriter(home, clock=ticking())), open_console(cache=cache)
    console.index()
    with closing(sqlite3.connect(cache / "index.sqlite")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        one_turn(agent)
        assert "waiting for the index" in errors(console)["claude-code"]
        assert "held in memory" in eventually(lambda: console.status().warnings)[0]
        monkeypatch.setattr(indexer, "STALLED_AFTER", 10)
        assert answers(console) == fresh_answers(home)
