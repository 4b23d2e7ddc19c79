"""A team database that hangs or stands behind a pool, and machines that get in each other's way."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from measure import free_port
from support import eventually, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture
def suspend(postgres, stack):
    def suspend():
        postgres.process.suspend()
        stack.callback(resume)
        for process in postgres.process.children():
            process.suspend()

    def resume():
        for process in (*postgres.process.children(), postgres.process):
            process.resume()

    suspend.resume = resume
    return suspend


def test_a_database_that_hangs_holds_up_no_page_and_is_named(open_console, serve, run, url, home, far, suspend):
    one_turn(ClaudeWriter(home, clock=ticking()), "My own task")
    one_turn(ClaudeWriter(far, clock=ticking()))
    open_console(home=far).push(url, "box")
    served = serve("--team", url).ready()
    assert served.get("sessions")["total"] == 2

    suspend()
    floor = served.http.get("").text
    assert "My own task" in floor
    assert "The team database cannot be used" in floor
    assert "team database" in served.get("sessions")["incomplete"]
    line = run("cards", "--line", "--team", url)
    assert (line.stdout, line.returncode) == ("incomplete\n", 3)

    suspend.resume()
    eventually(lambda: served.get("sessions")["total"] == 2)
    assert served.get("sessions")["incomplete"] is None


@pytest.fixture
def pooled(postgres, url, stack):
    """The URL of the same database through PgBouncer, which has one connection for all its clients."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    port = free_port()
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    (folder / "pool.ini").write_text(f"""
[databases]
* = host=127.0.0.1 port={postgres.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
""")
    process = stack.enter_context(subprocess.Popen([program, "-q", folder / "pool.ini"], user=postgres.user, cwd="/"))
    stack.callback(process.kill)
    address = url.replace(f":{postgres.port}/", f":{port}/")

    def answers():
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(address):
            return True

    eventually(answers)
    return address


def test_behind_a_pool_nothing_is_left_on_the_connection_and_cards_still_arrive(open_console, pooled, far):
    def settings():
        with psycopg.connect(pooled, autocommit=True) as other:
            changed = other.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall()
            return changed, other.execute("SELECT pg_listening_channels()").fetchall()

    before = settings()
    one_turn(ClaudeWriter(far, clock=ticking()))
    open_console(home=far).push(pooled, "box")
    viewer = open_console(team=pooled)
    viewer.start()
    eventually(viewer.ready)
    assert viewer.sessions().total == 1

    ClaudeWriter(far).prompt("Go")
    assert open_console(home=far).push(pooled, "box") == 1
    eventually(lambda: [card.machine for card in viewer.scene().cards] == ["box"])
    assert settings() == before


def test_two_hosts_under_one_name_are_told_and_so_are_the_viewers(open_console, url, far):
    said = []
    for _ in range(2):
        open_console(home=far).push(url, "box", report=said.append)
    assert said == open_console(team=url).scene().warnings == []
    open_console().push(url, "box", report=said.append)
    assert "More than one host has pushed as box" in said[0]
    assert open_console(team=url).scene().warnings == said


def test_a_machine_that_pushes_and_views_finds_its_sessions_under_its_name(open_console, url, home):
    agent = one_turn(ClaudeWriter(home))
    open_console().push(url, "laptop")
    console = open_console(team=url)
    assert [row.id for row in console.sessions(machine="laptop").rows] == [agent.id]
    assert console.sessions().total == console.evidence(machine="laptop").total == 1
    assert console.usage(machine="laptop").total == console.usage().total
    assert [machine.is_this for machine in console.status().machines] == [True]


def test_a_killed_agent_does_not_return_from_its_own_echo(open_console, url, home, sleeper):
    one_turn(ClaudeWriter(home)).register("idle", sleeper.pid)
    open_console().push(url, "laptop")
    sleeper.kill()
    sleeper.wait()
    assert open_console(team=url).scene().cards == []
