"""Codex's cards, beside real processes that stand in for its daemon, its terminals and its commands."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from watchfloor.demo.transcripts import CodexWriter, stamp

# It takes the lock that a line names, or runs a command for the line `run`.
STAND_IN = """
import fcntl, subprocess, sys
open("/proc/self/comm", "w").write("codex")
held = []
print(flush=True)
for line in sys.stdin:
    if line == "run\\n":
        held.append(subprocess.Popen(["sleep", "600"], start_new_session=True))
        print(held[-1].pid, flush=True)
    else:
        held.append(open(line.strip(), "w"))
        fcntl.flock(held[-1], fcntl.LOCK_EX)
        print(flush=True)
"""
# The kernel counts a process's start in hundredths of a second, and stamps files with a coarse clock.
CLOCK_STEP = 0.05


class Codex:
    """A daemon in one home, with the terminals and commands that a test asks for."""

    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.processes, self.commands, self.ttys = [], [], []
        self.daemon = self._start("app-server", "--listen", "unix://")

    def _start(self, *arguments, tty=None):
        # The first terminal that the leader of a session opens becomes its own.
        script = f"import os; os.open({tty!r}, os.O_RDWR)\n{STAND_IN}" if tty else STAND_IN
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        words = [sys.executable, "-c", script, *arguments]
        process = subprocess.Popen(words, cwd=self.folder, start_new_session=True, **pipes)
        self.processes.append(process)
        process.stdout.readline()
        time.sleep(CLOCK_STEP)
        return process

    def _tell(self, line):
        time.sleep(CLOCK_STEP)
        print(line, file=self.daemon.stdin, flush=True)
        answer = self.daemon.stdout.readline()
        time.sleep(CLOCK_STEP)
        return answer

    def terminal(self):
        master, slave = pty.openpty()
        self.ttys += [master, slave]
        return self._start(tty=os.ttyname(slave))

    def hold(self, thread_id):
        lock = self.home / ".codex" / "thread-writer-locks" / f"{thread_id}.lock"
        lock.parent.mkdir(parents=True, exist_ok=True)
        self._tell(lock)

    def thread(self, thread_id, client="codex-tui"):
        self.hold(thread_id)
        agent = self.rollout(thread_id, client)
        agent.prompt("Go")
        return agent

    def rollout(self, thread_id, client="codex-tui"):
        return CodexWriter(
            self.home, str(self.folder), thread_id, meta={"cli_version": "0.177.3", "originator": client}
        )

    def run_command(self):
        self.commands.append(int(self._tell("run")))

    def close(self):
        for pid in self.commands:
            os.kill(pid, signal.SIGKILL)
        for process in self.processes:
            process.kill()
            process.communicate()
        for descriptor in self.ttys:
            os.close(descriptor)


FIRST, SECOND, THIRD = (f"019a0000-0000-7000-8000-00000000000{number}" for number in (1, 2, 3))


@pytest.fixture
def codex(home, root):
    codex = Codex(home, root)
    yield codex
    codex.close()


@pytest.fixture
def states(open_console):
    """Each card's activity and attention, ten seconds on, as a new console finds them."""

    def states():
        cards = open_console(now=stamp(time.time() + 10)).scene().cards
        return {card.instance_id: (card.activity, card.attention) for card in cards}

    return states


def end(process):
    process.kill()
    process.wait()


def test_a_call_waits_until_its_command_starts_whatever_ran_before(codex, states):
    codex.terminal()
    agent = codex.thread(FIRST)
    codex.run_command()
    time.sleep(0.3)  # A command may start a moment before its call is written.
    agent.call("exec_command", cmd="./deploy", sandbox_permissions="require_escalated")
    assert states() == {FIRST: ("needs-input", "permission")}
    codex.run_command()
    assert states() == {FIRST: ("working", None)}


def test_a_closed_terminal_takes_an_idle_card_away_but_not_a_working_one(codex, states):
    terminal = codex.terminal()
    agent = codex.thread(FIRST)
    agent.start("make")
    codex.run_command()
    end(terminal)
    assert states() == {FIRST: ("working", None)}
    agent.finish("")
    agent.say("Built.")
    assert states() == {}


def test_a_new_thread_replaces_the_one_in_its_terminal(codex, states):
    codex.terminal()
    codex.thread(FIRST).say("Done.")
    codex.thread(SECOND)
    assert states() == {SECOND: ("working", None)}


def test_two_terminals_in_one_folder_keep_a_card_each(codex, states):
    codex.terminal()
    codex.thread(FIRST).say("Done.")
    codex.terminal()
    codex.thread(SECOND)
    assert states() == {FIRST: ("idle", "finished"), SECOND: ("working", None)}


def test_a_thread_of_the_editor_needs_no_terminal(codex, states):
    codex.thread(FIRST, client="codex_vscode").say("Done.")
    assert states() == {FIRST: ("idle", "finished")}


def test_a_question_that_died_with_an_earlier_daemon_is_not_asked_again(codex, states):
    agent = codex.rollout(FIRST)
    agent.prompt("Go")
    agent.call("request_user_input", questions=[{"question": "Which?"}])
    codex.terminal()
    codex.hold(FIRST)
    assert states() == {FIRST: ("idle", None)}


def test_a_daemon_that_dies_in_mid_turn_is_a_crash(codex, states):
    codex.terminal()
    codex.thread(FIRST)
    end(codex.daemon)
    assert states() == {FIRST: ("idle", "crashed")}


def test_a_new_thread_that_either_of_two_terminals_may_have_opened_hides_neither_wait(codex, states):
    for thread in (FIRST, SECOND):
        codex.terminal()
        codex.thread(thread).say("Done.")
    codex.thread(THIRD)
    assert states() == {FIRST: ("idle", "finished"), SECOND: ("idle", "finished"), THIRD: ("working", None)}
