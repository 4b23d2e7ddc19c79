import shutil
import subprocess
import sys
import time

import psutil
import pytest
from support import FAILING, Table, eventually, one_turn, row_of
from writers import GeminiWriter

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, stamp
from watchfloor.index.write import indexer
from watchfloor.live import observer
from watchfloor.render.figures import activity
from watchfloor.system import Processes


@pytest.fixture
def claude(home):
    return ClaudeWriter(home)


def only_card(console):
    (card,) = console.scene().cards
    return card


def later(open_console, seconds, **given):
    return open_console(now=stamp(time.time() + seconds), **given)


def test_a_card_says_what_the_agent_is_doing_and_on_what_ground(console, claude):
    one_turn(claude, output=FAILING, exit=1, reply="It fails.")
    claude.prompt("Try again")
    claude.todos({"Round once": "in_progress"})
    claude.start("git push")
    claude.register("waiting", waitingFor="permission prompt", tmux="shop:@1.%2")
    card = only_card(console)
    assert (card.display_name, card.task, card.project, card.branch, card.tmux) == (
        "Fix the cart",
        "Round once",
        "shop",
        "main",
        "shop:@1.%2",
    )
    assert (card.presence, card.activity, card.need, card.doing) == (
        "online",
        "needs-input",
        "permission",
        "Bash: git push",
    )
    assert (card.last_outcome, card.debt, card.context_used, card.lifecycle, card.ledger_state) == (
        "failed",
        1,
        1100,
        "unknown",
        "live",
    )
    assert [card.basis[name].kind for name in ("presence", "activity", "lifecycle")] == [
        "observed",
        "observed",
        "unknown",
    ]
    assert [row.id for row in console.sessions(state="waiting").rows] == [claude.id]


def test_a_reply_is_one_plain_line_on_its_card(console, claude):
    one_turn(claude, reply="It rounds **once**\nnow:\n```python\nround(total)\n```")
    assert only_card(console).doing == "It rounds once now:"


def test_a_live_agent_has_a_card_before_it_writes_anything(console, claude):
    claude.register("idle")
    assert (only_card(console).activity, only_card(console).need) == ("idle", None)


@pytest.mark.field_report(9)
def test_with_no_process_to_check_a_card_fades_and_leaves(open_console, agent):
    agent.prompt("Go")
    shown = [
        [(card.presence, card.activity) for card in later(open_console, age).scene().cards] for age in (290, 310, 3610)
    ]
    assert shown == [[("online", "working")], [("unknown", "unknown")], []]


@pytest.mark.field_report(11)
def test_a_checked_process_is_online_however_long_it_is_silent(open_console, claude):
    claude.prompt("Go")
    claude.register("busy")
    card = only_card(later(open_console, 3 * 86400))
    assert (card.presence, card.activity) == ("online", "working")


def test_an_agent_that_has_waited_ten_minutes_keeps_its_card_and_is_compared(open_console, root, claude):
    ledger = MilpaWriter(root)
    ledger.write("m", "started", goal="Migrate")
    ledger.write("m", "question_asked", question="May I?")
    claude.prompt("Go")
    claude.register("waiting")
    console = later(open_console, 600, root=root)
    assert [card.activity for card in console.scene().cards] == ["needs-input"] * 2
    assert (console.audit().summary.checked, console.audit().findings) == (2, [])
    assert len(later(open_console, 80_000, root=root).scene().cards) == 2
    assert len(later(open_console, 90_000, root=root).scene().cards) == 1


def test_a_killed_process_takes_its_card_away_with_no_file_changing(console, claude, sleeper):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid)
    console.start()
    eventually(lambda: console.scene().cards)
    sleeper.kill()
    eventually(lambda: not console.scene().cards)
    assert row_of(console, claude.id).state == "interrupted"
    ClaudeWriter(claude.home, id=claude.id).register("idle")
    eventually(lambda: console.scene().cards)


@pytest.mark.field_report(12)
@pytest.mark.parametrize("fields", [{"procStart": "1"}, {"startedAt": 1_000_000}])
def test_a_reused_process_id_is_not_the_agent(console, claude, sleeper, fields):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid, **fields)
    assert console.scene().cards == []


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
    assert card.presence == "unknown" and "namespace" in card.basis["presence"].why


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


@pytest.mark.field_report(13)
def test_an_agent_that_waits_on_its_own_task_does_not_need_you(console, claude):
    one_turn(claude).register("shell")
    assert (only_card(console).need, activity(only_card(console))) == (None, "waiting on its own task")
    claude.register("idle")
    assert only_card(console).need == "finished"


def test_a_subagent_has_a_card_under_its_parent_while_it_works(console, claude, home):
    claude.prompt("Go")
    claude.register("busy")
    child = ClaudeWriter(home, parent=claude)
    child.prompt("Look around")
    assert {card.instance_id: card.parent for card in console.scene().cards} == {claude.id: None, child.id: claude.id}
    child.say("Nothing there.")
    assert only_card(console).instance_id == claude.id


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists who holds a lock")
def test_codex_is_live_while_its_lock_is_held_and_a_guess_reads_as_a_guess(console, home):
    agent = CodexWriter(home)
    agent.prompt("Push it")
    agent.call("exec_command", cmd="git push", sandbox_permissions="require_escalated")
    agent.lock()
    card = only_card(console)
    assert (card.basis["presence"].kind, activity(card), card.context_limit) == (
        "observed",
        "probably waiting",
        258_400,
    )
    agent.leave()
    assert console.scene().cards == []


@pytest.mark.field_report(19)
def test_far_behind_a_card_is_built_from_the_end_of_the_file(console, claude, monkeypatch):
    for module in (indexer, observer):
        monkeypatch.setattr(module, "NEARLY_CURRENT", 3001)
    claude.prompt("日本語" * 5000)
    claude.start("make deploy")
    claude.register("busy")
    watching = next(each for each in console._live.observers if each.indexer.source.kind == "claude-code")
    watching.indexer.scan()
    watching.look()
    console._live.rebuild()
    (card,) = console._live.scene.cards
    assert (card.catching_up, card.doing) == (True, "Bash: make deploy")
    assert not only_card(console).catching_up


def test_the_scene_is_projected_again_with_no_file_changing(console, home):
    ClaudeWriter(home, clock=lambda: time.time() - 297).prompt("Go")
    console.start()
    eventually(lambda: [card.presence for card in console.scene().cards] == ["unknown"])


def test_folders_that_appear_later_are_picked_up_and_pushed(serve, home, root):
    scenes = serve("--root", root).scenes()
    assert next(scenes)["cards"] == []
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    assert next(scene for scene in scenes if scene["cards"])["cards"][0]["activity"] == "working"
    MilpaWriter(root).write("m", "started")
    assert next(scene for scene in scenes if len(scene["cards"]) == 2)


@pytest.mark.field_report(27)
def test_when_watches_run_out_it_polls_and_says_so(console, claude, monkeypatch):
    def exhausted(*_, **__):
        raise OSError(28, "OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", exhausted)
    claude.prompt("Go")
    console.start()
    eventually(lambda: any("polled" in warning for warning in console.status().warnings))
    ClaudeWriter(claude.home, "/work/other").prompt("Go")
    eventually(lambda: len(console.scene().cards) == 2)


@pytest.mark.field_report(27)
def test_thousands_of_folders_cost_no_descriptors(console, home):
    for number in range(3000):
        (home / ".claude" / "projects" / str(number)).mkdir(parents=True)
    before = psutil.Process().num_fds()
    console.start()
    eventually(lambda: console.status().index.sessions_ready)
    assert psutil.Process().num_fds() < before + 40
