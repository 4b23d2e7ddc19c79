"""`watchfloor statusline`, run as Claude Code runs it."""

import json
import os
import subprocess
import sys
import time

import pytest
from support import WATCHFLOOR, eventually, is_private, one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import DAY, HOUR, iso

START = int(time.time())


def payload(used=62, resets_at=START + 2 * HOUR, replied_at=None, **more):
    fields = {
        "session_id": "abc123",
        "cwd": "/work/secret-project",
        "model": {"id": "claude-sonnet-4-5", "display_name": "Sonnet 4.5"},
        "cost": {"total_cost_usd": 1.234},
        "context_window": {"used_percentage": 10},
        "rate_limits": {"five_hour": {"used_percentage": used, "resets_at": resets_at}},
    }
    if replied_at:
        fields["prompt_cache"] = {"ttl": "1h", "expires_at": replied_at + HOUR}
    return json.dumps(fields | more).encode()


@pytest.fixture
def words(cache):
    return [str(WATCHFLOOR), "statusline", "--cache", str(cache)]


@pytest.fixture
def line(words):
    def line(data):
        done = subprocess.run(words, input=data, capture_output=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    return line


def kept(console):
    return [(limit.agent, limit.window_minutes, limit.used_percent) for limit in console.scene().limits]


def test_it_prints_a_line_and_keeps_the_limits_alone_for_their_owner(line, console, cache):
    assert line(payload()).startswith("Sonnet 4.5 · context 10% · $1.23 · 5h 62% resets ")
    assert kept(console) == [("claude-code", 300, 62)]
    assert console.usage().plans[0].limits[0].resets_at == iso(START + 2 * HOUR)
    (file,) = (cache / "limits").iterdir()
    assert is_private(file) and is_private(file.parent)
    assert json.loads(file.read_text())["format"] == 1
    assert not any(word in file.read_text() for word in ("abc123", "secret-project", "Sonnet"))


def test_the_captured_payloads_are_understood(line, corpus):
    before, after = (corpus / "moments" / "statusline.jsonl").read_bytes().splitlines()
    assert line(before) == "Sonnet 5.6\n"
    fields = json.loads(after)
    for window in fields["rate_limits"].values():
        window["resets_at"] = START + DAY
    printed = line(json.dumps(fields).encode())
    assert "5h 62%" in printed and "7d 31%" in printed


@pytest.mark.parametrize(
    ("first", "second", "used"),
    [
        (payload(62), payload(70), 70),
        (payload(62), payload(20), 62),
        (payload(62), payload(rate_limits=None), 62),
        (payload(62), payload(99, resets_at=START - 5), 62),
        (payload(62), payload(3, resets_at=START + 5 * HOUR), 3),
        (payload(3, resets_at=START + 5 * HOUR), payload(62), 3),
        (payload(62, replied_at=START - 600), payload(20, replied_at=START - 60), 20),
        (payload(20, replied_at=START - 60), payload(62, replied_at=START - 600), 20),
    ],
    ids=["grown", "idle", "none", "reset", "next window", "last window", "upgraded", "idle since the upgrade"],
)
def test_only_a_newer_figure_replaces_the_kept_one(line, console, first, second, used):
    line(first)
    line(second)
    assert kept(console) == [("claude-code", 300, used)]


def test_an_idle_session_shows_the_newer_figure_and_does_not_renew_its_age(line, console):
    line(payload(70, replied_at=START - HOUR))
    assert "5h 70% resets" in line(payload(20, replied_at=START - 2 * HOUR))
    assert "(as of " in line(payload(70, replied_at=START - HOUR))
    assert console.scene().limits[0].seen_at == iso(START - HOUR)


def test_a_window_that_has_reset_is_not_printed_and_a_full_one_is_yellow(line):
    assert "5h" not in line(payload(100, resets_at=START - 1))
    assert "\x1b[33m5h 95%" in line(payload(95))


@pytest.mark.posix("a lock on a folder")
def test_runs_at_once_keep_the_newest(words, console, stack):
    runs = [
        stack.enter_context(subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)) for _ in range(6)
    ]
    for used, process in zip((10, 60, 30, 20, 50, 40), runs, strict=True):
        process.stdin.write(payload(used))
        process.stdin.close()
    assert [process.wait(60) for process in runs] == [0] * 6
    assert kept(console) == [("claude-code", 300, 60)]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[1]",
        b"\xff\x00{",
        b"[" * 100_000,
        b'{"model": 5, "cost": {"total_cost_usd": NaN}, "rate_limits": [], "context_window": "x"}',
        payload(used="62"),
        payload(used=-1),
        payload(used=10**400),
        payload(resets_at=START * 1000),
        payload(rate_limits=None, model={"display_name": "\x1b]0;x\x07\n\ud800"}),
    ],
    ids=range(10),
)
def test_any_input_gives_one_plain_line_and_keeps_nothing(line, cache, data):
    (printed,) = line(data).splitlines()
    assert printed.isprintable()
    assert not cache.exists()


@pytest.mark.posix("an alarm")
def test_a_pipe_that_stays_open_is_not_waited_for(words, stack):
    process = stack.enter_context(subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    process.stdin.write(payload())
    process.stdin.flush()
    assert b"5h 62%" in process.stdout.read()


def test_a_cache_that_cannot_be_used_still_gives_the_line(line, cache):
    cache.write_text("a file")
    assert "5h 62%" in line(payload())


def test_a_damaged_file_is_replaced_and_a_later_releases_is_left(line, console, cache):
    file = cache / "limits" / "claude-code.json"
    file.parent.mkdir()
    file.write_text('{"format": 1, "windows": [5')
    assert kept(console) == []
    line(payload())
    assert kept(console) == [("claude-code", 300, 62)]
    file.write_text('{"format": 2}')
    assert "5h 62%" in line(payload())
    assert file.read_text() == '{"format": 2}'


def test_a_running_console_gets_the_limits_and_tells_who_else_needs_the_user(line, open_console, home, cache):
    one_turn(ClaudeWriter(home, id="abc123"))
    one_turn(ClaudeWriter(home, id="other"))
    console = open_console(cache=cache)
    console.start()
    eventually(lambda: "1 other agent needs you" in line(payload()))
    eventually(lambda: kept(console) == [("claude-code", 300, 62)])
    assert "2 other agents need you" in line(payload(session_id="third"))
    console.seen("other")
    eventually(lambda: "other agent" not in line(payload()))
    console.close()
    assert "other agent" not in line(payload(session_id="third"))


def printed_command(words, *options):
    done = subprocess.run([*words, "--print", *options], capture_output=True, check=True)
    return json.loads(done.stdout)["statusLine"]["command"]


def test_the_printed_settings_work_in_a_project_with_its_own_json_module(words, home):
    (home / "json.py").write_text("raise SystemExit(9)")
    done = subprocess.run(printed_command(words), shell=True, input=payload(), capture_output=True)
    assert b"5h 62%" in done.stdout


@pytest.mark.posix("a POSIX shell")
def test_the_users_own_line_is_kept_even_once_watchfloor_is_gone(words, console):
    command = printed_command(words, "--keep", "grep -o 'Sonnet 4.5'; echo \"it's mine\" # A comment")
    for variant in (command, command.replace(sys.executable, "/no/such/python")):
        done = subprocess.run(variant, shell=True, input=payload(), capture_output=True)
        assert done.stdout == b"Sonnet 4.5\nit's mine\n"
    assert kept(console) == [("claude-code", 300, 62)]


def test_it_loads_no_library(words):
    def loaded_by(command):
        timed = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run(command, input=payload(), capture_output=True, env=timed)
        return {row.rpartition("|")[2].strip() for row in done.stderr.decode().splitlines()}

    loaded = loaded_by(words) - loaded_by([sys.executable, "-c", ""])
    assert "watchfloor.cli.statusline" in loaded
    assert not loaded & {"msgspec", "click", "sqlite3", "psutil", "platformdirs"}
