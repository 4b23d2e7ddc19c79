"""When a card comes and goes, by the processes and locks behind it."""

import shutil
import subprocess
import sys
import time

import pytest
from support import Table, later, one_turn, only_card
from writers import GeminiWriter

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.render.figures import activity
from watchfloor.system.processes import Processes


@pytest.mark.field_report(9)
def test_with_no_process_to_check_a_card_fades_and_leaves(open_console, agent):
    def shown_after(seconds):
        return [(card.presence, card.activity) for card in later(open_console, seconds).scene().cards]

    agent.prompt("Go")
    assert shown_after(290) == [("online", "working")]
    assert shown_after(310) == [("unknown", "unknown")]
    assert shown_after(3610) == []


@pytest.mark.field_report(11)
def test_a_checked_process_is_online_however_long_it_is_silent(open_console, claude):
    claude.prompt("Go")
    claude.register("busy")
    card = only_card(later(open_console, 3 * 86400))
    assert (card.presence, card.activity) == ("online", "working")


@pytest.mark.field_report(12)
@pytest.mark.parametrize("fields", [{"procStart": "1"}, {"startedAt": 1_000_000}])
def test_a_reused_process_id_is_not_the_agent(console, claude, sleeper, fields):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid, **fields)
    assert only_card(console).attention == "crashed"


def test_the_portable_check_uses_the_start_time(open_console, claude, sleeper):
    class Portable(Processes):
        find = Processes.find_portably

    console = open_console(_processes=Portable())
    claude.register("busy", sleeper.pid, procStart="Fri Dec 25 11:53:06 2026")
    assert only_card(console).basis["presence"].kind == "observed"
    claude.register("busy", sleeper.pid, startedAt=int(time.time() - 60) * 1000)
    assert console.scene().cards == []


def test_a_session_at_work_that_the_registry_never_had_is_not_taken_for_dead(console, home, claude):
    (home / ".claude" / "sessions").mkdir(parents=True)
    claude.prompt("Go")
    card = only_card(console)
    assert (card.activity, card.basis["presence"].kind) == ("working", "inferred")


def test_a_process_in_another_namespace_is_not_judged(open_console, claude):
    claude.prompt("Go")
    claude.register("busy", 2**22 + 1, pidDomain="linux:other:pid:[1]")
    card = only_card(later(open_console, 400))
    assert card.presence == "unknown"
    assert "namespace" in card.basis["presence"].why


@pytest.mark.field_report(10)
def test_a_cleared_session_leaves_when_its_successor_takes_the_process(console, claude, home):
    one_turn(claude).register("idle")
    successor = ClaudeWriter(home)
    successor.entry = claude.entry
    successor.register("idle")
    assert only_card(console).instance_id == successor.id


@pytest.mark.field_report(10)
def test_one_process_in_a_folder_stands_for_its_newest_session(open_console, home):
    table = Table([{"pid": 7, "cmdline": "gemini", "cwd": "/work/shop"}])
    console, first = open_console(_processes=table), one_turn(GeminiWriter(home))
    assert only_card(console).instance_id == first.id
    time.sleep(0.01)
    second = one_turn(GeminiWriter(home))
    assert only_card(console).instance_id == second.id
    table.entries.clear()
    assert console.scene().cards == []


def test_a_real_process_is_found_by_its_name_and_folder(console, home, root):
    shutil.copy(shutil.which("sleep"), home / "gemini")
    with subprocess.Popen([home / "gemini", "600"], cwd=root) as process:
        try:
            one_turn(GeminiWriter(home, str(root)))
            assert str(process.pid) in only_card(console).basis["presence"].why
        finally:
            process.kill()
    assert console.scene().cards == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists who holds a lock")
def test_codex_is_live_while_its_lock_is_held_and_a_guess_reads_as_a_guess(console, home):
    agent = CodexWriter(home)
    agent.prompt("Push it")
    agent.call("exec_command", cmd="git push", sandbox_permissions="require_escalated")
    agent.lock()
    card = only_card(console)
    assert card.basis["presence"].kind == "observed"
    assert activity(card) == "probably waiting"
    assert card.context_limit == 258_400
    agent.leave()
    assert only_card(console).attention == "crashed"
