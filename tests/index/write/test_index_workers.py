"""A history that is large enough for worker processes is indexed exactly, whatever happens meanwhile."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
from support import PROJECT, WATCHFLOOR, eventually, one_turn
from writers import WRITERS

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.write import indexer, search_table

if sys.platform != "win32":
    import resource


@pytest.fixture(scope="module")
def large_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("large")
    generator = PROJECT / "benchmarks" / "gen_transcripts.py"
    subprocess.run([sys.executable, generator, home, "--megabytes", "45"], check=True)
    return home


@pytest.fixture(scope="module")
def undisturbed(large_home):
    """A console with its index in memory, and so without workers."""
    with Console(large_home) as console:
        yield console


def totals(console):
    return {
        "sessions": console.sessions(limit=5000, subagents=True),
        "usage": console.usage().total,
        "evidence": console.evidence(),
        "debt": console.debt(),
        "hits": console.search("missing branch").hits,
    }


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def tokens_out(server):
    return server.ready("search_ready").get("usage")["total"]["tokens_out"]


def test_a_generated_home_has_exact_totals_and_every_planted_word(large_home, cache, open_console):
    truth = json.loads((large_home / "truth.json").read_text())
    console = open_console(home=large_home, cache=cache)

    rows = {row.id: row for row in console.sessions(limit=5000, subagents=True).rows}
    for session in truth["sessions"]:
        row = rows.pop(session["id"].removeprefix("agent-"))
        assert row.tokens_out == session["tokens"]["output"]
        assert row.tokens_cache_write == session["tokens"]["cache_write"]
        assert row.tool_calls == session["tool_calls"]
    assert rows == {}

    counts = [total["tokens"] for total in truth["totals"].values()]
    tokens_in = sum(count["input"] + count["cache_read"] + count["cache_write"] for count in counts)
    assert console.usage().total.tokens_in == tokens_in

    for needle in truth["needles"].values():
        assert [hit.session for hit in console.search(needle["word"]).hits] == [needle["session"]]


@pytest.mark.field_report(29)
def test_a_kill_at_any_moment_of_indexing_loses_nothing_and_leaves_no_worker(
    large_home, undisturbed, cache, open_console
):
    chance = random.Random(1)
    for _ in range(8):
        with psutil.Popen([WATCHFLOOR, "index", "--home", large_home, "--cache", cache]) as process:
            time.sleep(chance.uniform(0.3, 0.9))
            workers = process.children()
            process.kill()
        eventually(lambda workers=workers: not any(map(is_running, workers)))

    assert totals(open_console(home=large_home, cache=cache)) == totals(undisturbed)


def test_two_servers_and_a_command_share_one_index(large_home, undisturbed, serve, run):
    servers = [serve("--home", large_home), serve("--home", large_home)]
    status = servers[0].get("status")["index"]
    assert status["bytes_done"] <= status["bytes_total"]

    expected = undisturbed.usage().total.tokens_out
    usage = json.loads(run("usage", "--home", large_home, "--json").stdout)
    assert usage["total"]["tokens_out"] == expected

    assert run("index", "--home", large_home, "--rebuild").returncode == 0
    for server in servers:
        eventually(lambda server=server: tokens_out(server) == expected)


@pytest.mark.posix("limits on resources")
def test_a_full_disk_leaves_the_index_in_memory(large_home, undisturbed, serve):
    def limit_the_size_of_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    server = serve("--home", large_home, preexec_fn=limit_the_size_of_files).ready("search_ready")

    assert "held in memory" in server.http.get("overview").text
    assert server.get("usage")["total"]["tokens_in"] == undisturbed.usage().total.tokens_in


def words_in(cache):
    with closing(sqlite3.connect(cache / "index.sqlite")) as connection:
        connection.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab (main, search, row)")
        return connection.execute("SELECT term, doc FROM words").fetchall()


def test_words_that_workers_add_with_the_rows_are_those_of_the_second_stage(home, tmp_path, open_console, monkeypatch):
    for writer in WRITERS.values():
        for _ in range(2):
            one_turn(writer(home), prompt="Naïve café → 購物車")
    agent = ClaudeWriter(home)
    agent.note("queue-operation", operation="enqueue", content="long " * 300 + "lastword")
    agent.start("make check")
    agent.result("<persisted-output>Saved to wholeoutput.txt</persisted-output>", stdout="line\n" * 100)
    monkeypatch.setattr(indexer, "_BYTES_WORTH_WORKERS", 0)

    in_stages = open_console(cache=tmp_path / "in-stages")
    assert not in_stages.index(with_search=False).search_ready
    in_stages.index()
    monkeypatch.setattr(search_table, "fill", lambda *_: None)
    assert open_console(cache=tmp_path / "at-once").index().search_ready

    words = words_in(tmp_path / "at-once")
    assert words == words_in(tmp_path / "in-stages")
    assert {"lastword", "wholeoutput", "cafe"} <= dict(words).keys()


def test_workers_leave_no_long_log_behind(home, cache, open_console, monkeypatch):
    for _ in range(2):
        one_turn(ClaudeWriter(home))
    monkeypatch.setattr(indexer, "_BYTES_WORTH_WORKERS", 0)
    monkeypatch.setattr("watchfloor.index.store.database._SHRINK_WAIT_MILLISECONDS", 20_000)

    open_console(cache=cache).index()

    assert (cache / "index.sqlite-wal").stat().st_size == 0
