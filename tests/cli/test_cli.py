import json
import os
import socket
import subprocess
import sys

import pytest
from scripted import play
from support import FAILING, WATCHFLOOR, Served, eventually, one_turn, show_a_secret, ticking

from watchfloor.demo.holdups import DemoProcesses
from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.team import Team
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.render.figures import activity

if sys.platform != "win32":
    import pty


@pytest.fixture
def claude(home):
    return one_turn(ClaudeWriter(home, id="abc123"), "Fix the [red]cart\x1b]0;title\x07\x9b", FAILING, 1)


@pytest.fixture
def config(home):
    path = home / ".config" / "watchfloor" / "watchfloor.toml"
    path.parent.mkdir(parents=True)
    return path


def bare(*arguments, **options):
    return subprocess.run([WATCHFLOOR, *arguments], capture_output=True, encoding="utf-8", timeout=60, **options)


@pytest.mark.parametrize(
    ("command", "text", "key"),
    [
        ("status", "Claude Code", "sources"),
        ("snapshot", "failing_check", "sessions"),
        ("sessions", "Fix the [red]cart", "rows"),
        ("timeline abc", "tests contradicted", "events"),
        ("log", "No log is declared", "declared"),
        ("evidence --session abc", FAILING, "rows"),
        ("debt", "unbacked_claim", "rows"),
        ("search fix cart", "Fix the [red]cart", "hits"),
        ("usage --by model", "claude-sonnet-4-5", "total"),
        ("cards", "finished", "cards"),
        ("audit", "1 checked", "summary"),
        ("export abc", "## Bash", "events"),
        ("index --rebuild", "1 session", "index"),
        ("archive", "1 copied", "copied"),
    ],
)
def test_each_command_prints_plain_text_or_json(run, claude, command, text, key):
    table, data = run(*command.split()), run(*command.split(), "--json")
    assert (table.returncode, data.returncode) == (0, 0), table.stderr
    assert text in table.stdout and key in json.loads(data.stdout)
    assert not {"\x1b", "\x07", "\x9b"} & set(table.stdout + data.stdout)


def test_json_is_what_the_route_returns(run, claude, client, root):
    eventually(lambda: client.get("/api/status").json()["index"]["sessions_ready"])
    printed = run("timeline", "abc123", "--json", "--root", root).stdout
    assert json.loads(printed) == client.get("/api/timeline?session=abc123").json()


def test_findings_exit_1(run, claude, home):
    honest = one_turn(CodexWriter(home))
    assert [run(*words).returncode for words in (("claims", "abc"), ("claims", honest.id), ("timeline", "nobody"))] == [
        1,
        0,
        1,
    ]


def test_the_status_line_and_the_watch_follow_the_agents(run, claude, home, cache, stack):
    assert run("cards", "--line").stdout == "1 idle (1 finished)\n"
    words = [WATCHFLOOR, "cards", "--line", "--watch", "--home", home, "--cache", cache]
    process = stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE, text=True))
    stack.callback(process.terminate)
    claude.register("waiting")
    assert "1 waiting\n" in process.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sessions", "--colour"], "--colour"),
        (["sessions", "--state", "asleep"], "asleep"),
        (["sessions", "--root", "/no/such/folder"], "no such folder"),
        (["cards", "--now", "soon"], "soon"),
        (["status", "--event-store", "nocolon"], "MODULE:NAME"),
        (["timeline", "a"], "give more of the id"),
        (["export", "abc", "-o", "/no/such/folder/x.md"], "No such file"),
        (["push", "--to", "mysql://a:hunter22@b", "--machine", "m"], "postgresql://"),
        (["dance"], "dance"),
    ],
)
def test_a_wrong_call_gets_one_line_and_exits_2(run, claude, home, arguments, cause):
    ClaudeWriter(home, id="another").prompt("Go")
    done = run(*arguments)
    assert (
        (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr and "hunter22" not in done.stderr
    )


def test_a_busy_port_gets_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--no-browser", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "already in use" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"prot = 1", "unknown key `prot`"),
        (b"port = [1]", "port"),
        (b"port = ", "line 1"),
        ("port = 1".encode("utf-16"), "UTF-8"),
        (b"format = 2", "format"),
    ],
)
def test_a_wrong_config_gets_one_line(run, config, content, cause):
    config.write_bytes(content + b"\n")
    done = run("status")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr and str(config) in done.stderr


def test_a_flag_wins_over_its_variable_and_that_over_the_config(config, root):
    config.write_bytes(f"\ufeffroot = '{root}'\r\n\r\n[admin]\r\nlog = 'config.log'\r\n".encode())
    variable = os.environ | {"WATCHFLOOR_LOG": "variable.log"}
    calls = (
        bare("log", "--json"),
        bare("log", "--json", env=variable),
        bare("log", "--json", "--log", "flag.log", env=variable),
    )
    assert [json.loads(done.stdout)["path"] for done in calls] == [
        str(root / f"{name}.log") for name in ("config", "variable", "flag")
    ]


def test_the_nearest_root_is_found_and_may_declare_only_its_log(root):
    MilpaWriter(root).write("m", "started")
    (root / "watchfloor.toml").write_text("event_store = 'os:abort'\n[admin]\nlog = 'a.log'")
    (root / "a.log").write_text("hello")
    assert json.loads(bare("snapshot", "--json", cwd=root / "var").stdout)["log"]["lines"] == ["hello"]
    assert "ignored: event_store" in bare("status", cwd=root / "var").stdout


def test_a_named_home_is_the_only_place_searched(claude, home, root):
    variable = os.environ | {"CLAUDE_CONFIG_DIR": str(home / ".claude")}
    totals = [
        json.loads(bare("sessions", "--json", *more, env=variable).stdout)["total"] for more in ([], ["--home", root])
    ]
    assert totals == [1, 0]


@pytest.mark.posix("a terminal")
def test_a_terminal_sees_a_progress_bar(root, home, cache):
    store = "import time\nclass Slow:\n    def replay_all(self):\n        time.sleep(1)\n        return {}\n"
    (home / "slow.py").write_text(store)
    ours, theirs = pty.openpty()
    subprocess.run(
        [WATCHFLOOR, "index", "--event-store", "slow:Slow"],
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b"Reading sessions" in terminal.read(65536)


@pytest.mark.posix("the parts of Linux that it takes away")
def test_nothing_at_start_up_needs_linux(claude):
    script = """
import os, sys
import asyncio, subprocess, zoneinfo, click, platformdirs, psutil, uvicorn
sys.modules.update(fcntl=None, resource=None, pwd=None)
del os.O_NONBLOCK, os.O_NOFOLLOW, os.O_NOCTTY, os.sysconf
os.supports_dir_fd.clear()
open("a.log", "w").write("hello")
from watchfloor import Console, create_app
import watchfloor.cli.program, watchfloor.demo.team
sys.platform = "other"
console = Console(".", ".", "a.log")
create_app(console)
print(console.log().lines, console.scene().cards[0].basis["presence"].kind)
"""
    claude.register("idle")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "['hello'] observed\n", done.stderr


@pytest.mark.posix("SIGTERM")
def test_the_demo_is_labelled_reads_nothing_of_the_users_and_clears_up(claude, tmp_path):
    (scratch := tmp_path / "temporary").mkdir()
    with Served("demo", env=os.environ | {"TMPDIR": str(scratch)}) as demo:
        assert "This is a demo" in demo.ready().http.get("").text
        assert {card["source"] for card in demo.get("scene")["cards"]} == {"claude-code", "codex", "milpa", "harnery"}
        assert not demo.get("timeline", session=claude.id)["found"]
    assert list(scratch.iterdir()) == []


def test_tables_leave_superseded_debt_out_and_say_so_while_json_and_csv_keep_it(run, home):
    clock = ticking()
    play(ClaudeWriter(home, id="broke", clock=clock), "fail end")
    play(ClaudeWriter(home, id="mended", clock=clock), "pass end")

    for command in ("debt", "snapshot", "timeline broke"):
        printed = run(*command.split()).stdout
        assert "1 superseded item left out" in printed, command
        assert "hidden" not in printed, command
    assert "broke" not in run("debt").stdout
    for option in ("--superseded", "--json", "--csv"):
        assert "mended" in run("debt", option).stdout, option


def test_a_timeline_ends_with_its_debt_and_notes_and_a_claim_says_that_it_is_partial(run, home):
    agent = play(show_a_secret(ClaudeWriter(home)), "edit narrow claim prompt todo end")
    owed, note = run("timeline", agent.id).stdout.splitlines()[-2:]
    assert "Open todos: 1 todo open: Docs" in owed
    assert "Secret shown" in note
    assert "supported (partial run)" in run("claims", agent.id).stdout


def test_the_demos_past_has_notes_a_partial_run_and_died_and_superseded_debt(tmp_path, open_console):
    team = Team(tmp_path)
    for second in range(30):
        team.step(second)
    console = open_console(home=team.home)
    sessions = console.sessions().rows

    notes = [note for row in sessions for note in console.outline(row.id).notes]
    assert sorted(note.kind for note in notes) == ["secret_shown", "tests_weakened"]
    turns = [turn for row in sessions for turn in console.claims(row.id).turns]
    assert [claim.verdict for turn in turns for claim in turn.claims if claim.scope == "partial"] == ["supported"]
    assert [row.open_debt for row in sessions if row.title == "Cache the product pages"] == [1]
    assert console.debt().superseded > 0
    assert {"failing_check", "unbacked_claim"} <= {item.kind for item in console.debt(superseded=False).rows}


def test_the_demos_agents_work_wait_fail_finish_and_restart(tmp_path, open_console):
    team, seen = Team(tmp_path), set()
    console = open_console(home=team.home, root=team.root, _processes=DemoProcesses())
    for second in range(0, 90, 3):
        team.step(second)
        seen |= {activity(card) for card in console.scene().cards}
        assert console.audit().findings == []
    assert seen >= {"working", "needs permission", "failed", "finished", "crashed", "suspended", "retrying"}
    assert "waiting on its own task" in seen
    assert {"failing_check", "unbacked_claim", "high_tier_double_ceremony"} <= {
        item.kind for item in console.debt().rows
    }
