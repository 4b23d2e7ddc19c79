"""`watchfloor jump`, in a real tmux that has a socket of its own."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import psutil
import pytest
from support import WATCHFLOOR, eventually, one_turn

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

if sys.platform != "win32":
    import pty


class Tmux:
    def __init__(self, stack):
        self.stack = stack
        # A socket's path must be short, and pytest's folders are not.
        self.folder = stack.enter_context(tempfile.TemporaryDirectory())
        self.socket = f"{self.folder}/tmux"
        self.first = self("-f", os.devnull, "new-session", "-dP", "-F", "#{pane_id}", "-s", "desk", "sh")
        stack.callback(self, "kill-server")

    def __call__(self, *words):
        done = subprocess.run(["tmux", "-S", self.socket, *words], capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def open(self, *how, command="sleep 600"):
        """A new pane that is not the current one, with its process."""
        pane, pid = self(*how, "-dP", "-F", "#{pane_id} #{pane_pid}", command).split()
        return pane, int(pid)

    def attach(self, command=None):
        """A client on a terminal of its own. Gives that terminal's keyboard."""
        keyboard, terminal = pty.openpty()
        words = shlex.split(command) if command else ["tmux", "-S", self.socket, "attach", "-t", "desk"]
        variables = os.environ | {"TERM": "xterm"}
        client = subprocess.Popen(words, stdin=terminal, stdout=terminal, stderr=terminal, env=variables)
        os.close(terminal)
        self.stack.callback(lambda: (client.kill(), client.wait(), os.close(keyboard)))
        threading.Thread(target=drain, args=(keyboard,), daemon=True).start()
        eventually(self.in_sight)
        return keyboard

    def in_sight(self):
        return self("list-clients", "-F", "#{pane_id}")

    def inside(self):
        return os.environ | {"TMUX": self("display-message", "-p", "#{socket_path},#{pid},0"), "TMUX_PANE": self.first}


def drain(descriptor):
    with suppress(OSError):
        while os.read(descriptor, 4096):
            pass


@pytest.fixture(autouse=True)
def outside_the_developers_tmux(monkeypatch):
    for name in ("TMUX", "TMUX_PANE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def tmux(stack):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not on PATH")
    return Tmux(stack)


@pytest.fixture
def jump(home, cache):
    return shlex.join(map(str, [WATCHFLOOR, "jump", "--home", home, "--cache", cache]))


def claude(home, id, pid, status="waiting", minutes_ago=0, **entry):
    """One that has asked a question, or with `idle` has finished."""
    agent = ClaudeWriter(home, id=id, clock=lambda: time.time() - minutes_ago * 60)
    if status == "idle":
        one_turn(agent)
    else:
        agent.prompt("Fix the cart")
        agent.call("AskUserQuestion", questions=[{"question": "Which cart?"}])
    agent.register(status, pid, startedAt=int(time.time() * 1000), **entry)
    return agent


def test_it_goes_to_the_most_urgent_that_has_waited_longest(tmux, run, home):
    _, finished = tmux.open("new-window")
    _, recent = tmux.open("new-window")
    tmux.open("new-session", "-s", "far away")
    tmux.open("new-window", "-t", "far away:")
    pane, longest = tmux.open("split-window", "-t", "far away:1")
    claude(home, "finished", finished, "idle", minutes_ago=30)
    claude(home, "recent", recent, minutes_ago=1)
    claude(home, "longest", longest, minutes_ago=9)
    tmux.attach()
    done = run("jump", env=tmux.inside())
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert tmux.in_sight() == pane


@pytest.mark.parametrize(("dialog", "reason"), [("input needed", "question"), ("dialog open", "probably question")])
def test_a_reason_that_is_a_guess_says_so(run, home, sleeper, dialog, reason):
    claude(home, "asking", sleeper.pid, waitingFor=dialog)
    assert f": {reason}, for " in run("jump", "--print").stdout


def test_a_key_binding_goes_round_all_that_need_the_user(tmux, jump, home):
    asking, asking_pid = tmux.open("new-session", "-s", "shop")
    finished, finished_pid = tmux.open("new-window", "-t", "desk:")
    claude(home, "asking", asking_pid)
    claude(home, "finished", finished_pid, "idle")
    tmux("bind-key", "j", "run-shell", f"{jump} --next")
    keyboard = tmux.attach()
    for pane in (asking, finished, asking):
        os.write(keyboard, b"\x02j")
        eventually(lambda pane=pane: tmux.in_sight() == pane)
    assert "1" not in tmux("list-panes", "-a", "-F", "#{pane_in_mode}")


def test_typed_in_a_pane_it_goes_to_the_named_agent_whatever_its_record_says(tmux, jump, home):
    pane, pid = tmux.open("new-window")
    decoy, decoy_pid = tmux.open("new-window")
    claude(home, "abc123", pid, "busy", tmux=f"desk:@2.{decoy}", name="#(touch ran) ; kill-server")
    claude(home, "other", decoy_pid)
    tmux.attach()
    tmux("send-keys", "-t", tmux.first, f"{jump} abc", "Enter")
    eventually(lambda: "Switched tmux to desk:1.0." in tmux("capture-pane", "-pJ", "-t", tmux.first))
    assert tmux.in_sight() == pane
    assert not (home / "ran").exists()


def test_a_process_on_another_terminal_inside_a_pane_is_found_by_its_ancestors(tmux, run, home):
    pane, pid = tmux.open("new-window", command="script -qc 'exec sleep 600' /dev/null")

    def sleepers():
        return [child for child in psutil.Process(pid).children(recursive=True) if child.name() == "sleep"]

    (inner,) = eventually(sleepers)
    claude(home, "abc123", inner.pid)
    tmux.attach()
    run("jump", env=tmux.inside())
    assert tmux.in_sight() == pane


def test_a_subagent_leads_to_its_parents_terminal(tmux, run, home):
    pane, pid = tmux.open("new-window")
    parent = claude(home, "abc123", pid, "busy")
    one_turn(ClaudeWriter(home, id="helper1", parent=parent))
    tmux.attach()
    assert "claude --resume abc123" in run("jump", "helper1", "--print", env=tmux.inside()).stdout
    assert tmux.in_sight() == tmux.first
    run("jump", "helper1", env=tmux.inside())
    assert tmux.in_sight() == pane


def test_from_outside_it_switches_a_client_or_says_how_to_attach(tmux, run, home):
    pane, pid = tmux.open("new-session", "-s", "shop")
    other, other_pid = tmux.open("new-window", "-t", "desk:")
    claude(home, "abc123", pid)
    claude(home, "other", other_pid, "idle")
    printed = run("jump").stdout
    assert "tmux pane shop:0.0" in printed and "Switched" not in printed
    (command,) = [row.partition(":")[2] for row in printed.splitlines() if "Attach:" in row]
    tmux.attach(command)
    assert tmux.in_sight() == pane
    assert "Switched tmux to desk:1.0." in run("jump", "other").stdout
    assert tmux.in_sight() == other


def test_a_pane_of_another_server_leaves_ours_as_it_is(tmux, run, home, stack):
    other = Tmux(stack)
    tmux.open("new-window")
    _, pid = other.open("new-window")
    claude(home, "abc123", pid)
    tmux.attach()
    assert f"tmux -S {other.socket} attach -t %1" in run("jump", env=tmux.inside()).stdout
    assert tmux.in_sight() == tmux.first


def test_without_the_tmux_program_it_prints_the_terminal_the_folder_and_the_resume_command(tmux, run, home):
    pane, pid = tmux.open("new-window")
    agent = claude(home, "abc123", pid)
    done = run("jump", env=os.environ | {"PATH": str(home)})
    assert done.returncode == 0
    assert done.stdout.splitlines()[1:] == [
        f"  Terminal: {tmux('display-message', '-p', '-t', pane, '#{pane_tty}')} (process {pid})",
        f"  Folder:   {agent.cwd}",
        f"  Resume:   cd -- {agent.cwd} && claude --resume abc123",
    ]


def test_a_crashed_agent_gets_its_resume_command(run, home, sleeper):
    claude(home, "abc123", sleeper.pid, "busy")
    sleeper.kill()
    sleeper.wait()
    printed = run("jump").stdout
    assert "its process has died" in printed and "claude --resume abc123" in printed
    assert run("cards", "--line").stdout == "1 failed (1 crashed)\n"


def test_a_session_that_has_ended_gets_its_resume_command(run, home):
    agent = one_turn(CodexWriter(home, clock=lambda: time.time() - 9e5))
    assert run("jump").stdout == "Nobody needs you.\n"
    assert f"codex resume {agent.id}" in run("jump", agent.id[:8]).stdout


def test_another_machines_agent_is_named_with_its_machine(run, open_console, far, url):
    one_turn(ClaudeWriter(far, id="abc123"))
    open_console(home=far).push(url, "box")
    printed = run("jump", "--team", url).stdout
    assert "Machine:  box" in printed and "claude --resume abc123" in printed and "process" not in printed


def test_an_unknown_or_unclear_id_is_refused(run, home):
    one_turn(ClaudeWriter(home, id="abc123"))
    one_turn(ClaudeWriter(home, id="abd456"))
    assert [run("jump", id).returncode for id in ("nobody", "", "ab")] == [1, 1, 2]


def test_the_line_and_the_table_agree_with_needs_you(run, home):
    one_turn(ClaudeWriter(home, id="finished"))
    failed = ClaudeWriter(home, id="failed")
    failed.prompt("Fix the cart")
    failed.fail("API Error: 500")
    assert run("cards", "--line").stdout == "1 failed · 1 idle (1 finished)\n"
    run("seen")
    assert run("cards", "--line").stdout == "1 idle · 1 seen\n"
    assert run("cards").stdout.count("(seen)") == 2
    assert run("jump").stdout == "Nobody needs you.\n"
