"""Agents whose process dies or is stopped with work left to do."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from support import one_turn, only_card, row_of
from writers import GeminiWriter

from watchfloor.demo.transcripts import ClaudeWriter, stamp
from watchfloor.system.processes import Processes


@pytest.fixture
def gemini_process(home, root):
    shutil.copy(shutil.which("sleep"), home / "gemini")
    with subprocess.Popen([home / "gemini", "600"], cwd=root) as process:
        yield process
        process.kill()


def kill(process):
    process.kill()
    process.wait()


def suspend(process):
    os.kill(process.pid, signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)


def resume(process):
    os.kill(process.pid, signal.SIGCONT)
    os.waitpid(process.pid, os.WCONTINUED)


@pytest.mark.parametrize("status", ["busy", "waiting"])
def test_a_crash_in_mid_turn_needs_the_user_for_an_hour(open_console, console, claude, sleeper, status):
    claude.prompt("Go")
    claude.start("make")
    claude.register(status, sleeper.pid)
    kill(sleeper)

    card = only_card(console)
    assert (card.attention, card.presence, card.tone) == ("crashed", "unknown", "failed")
    assert card.basis["activity"].kind == "observed"
    assert row_of(console, claude.id).state == "interrupted"
    assert only_card(open_console(now=stamp(time.time() + 3500))).attention_since == card.attention_since
    assert open_console(now=stamp(time.time() + 3700)).scene().cards == []


def test_a_process_that_dies_at_its_prompt_has_not_crashed(console, claude, sleeper):
    one_turn(claude).register("idle", sleeper.pid)
    kill(sleeper)
    assert console.scene().cards == []


def test_closing_an_agent_in_mid_turn_is_no_crash(console, claude):
    claude.prompt("Go")
    claude.register("busy")
    assert only_card(console).activity == "working"
    claude.leave()
    assert console.scene().cards == []


def test_a_crash_is_over_once_the_session_is_resumed(console, claude, home, sleeper):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid)
    kill(sleeper)
    ClaudeWriter(home, id=claude.id).register("idle")
    assert only_card(console).attention is None


def test_a_suspended_agent_needs_the_user_until_it_goes_on(console, claude, sleeper):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid)
    suspend(sleeper)
    card = only_card(console)
    assert (card.attention, card.activity, card.need, card.tone) == ("suspended", "idle", None, "waiting")
    assert row_of(console, claude.id).state == "waiting"

    resume(sleeper)
    card = only_card(console)
    assert (card.attention, card.activity) == (None, "working")


def test_suspending_an_agent_at_its_prompt_changes_nothing(console, claude, sleeper):
    one_turn(claude).register("idle", sleeper.pid)
    before = only_card(console)
    suspend(sleeper)
    assert only_card(console) == before


def test_an_agent_that_is_known_by_its_folder_can_be_suspended_and_can_crash(console, home, root, gemini_process):
    GeminiWriter(home, str(root)).prompt("Go")
    suspend(gemini_process)
    assert only_card(console).attention == "suspended"
    kill(gemini_process)
    card = only_card(console)
    assert (card.attention, card.basis["activity"].kind) == ("crashed", "inferred")


@pytest.mark.parametrize("check", [Processes.is_suspended, Processes.is_suspended_portably])
def test_a_stopped_process_is_told_from_a_running_or_a_dead_one(sleeper, check):
    assert not check(Processes(), sleeper.pid)
    suspend(sleeper)
    assert check(Processes(), sleeper.pid)
    kill(sleeper)
    assert not check(Processes(), sleeper.pid)


def test_a_crash_after_hours_of_silence_is_shown_by_a_console_that_saw_the_process(console, home, sleeper):
    agent = ClaudeWriter(home, clock=lambda: time.time() - 3 * 3600)
    agent.prompt("Go")
    agent.start("make world")
    agent.register("busy", sleeper.pid, startedAt=int(time.time() * 1000))
    assert only_card(console).activity == "working"
    kill(sleeper)
    assert only_card(console).attention == "crashed"
    assert console.audit().findings == []
