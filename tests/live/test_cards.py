"""What a card says, from real records."""

import time

import pytest
from support import FAILING, later, one_turn, only_card, row_of

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.write import indexer
from watchfloor.live import observer
from watchfloor.render.figures import activity


def test_a_card_says_what_the_agent_is_doing_and_on_what_ground(console, claude):
    one_turn(claude, output=FAILING, exit=1, reply="It fails.")
    claude.prompt("Try again")
    claude.todos({"Round once": "in_progress"})
    claude.start("git push")
    claude.register("waiting", waitingFor="permission prompt", tmux="shop:@1.%2")
    card = only_card(console)

    assert card.display_name == "Fix the cart"
    assert card.task == "Round once"
    assert (card.project, card.branch) == ("shop", "main")
    assert card.tmux == "shop:@1.%2"

    assert (card.presence, card.basis["presence"].kind) == ("online", "observed")
    assert (card.activity, card.basis["activity"].kind) == ("needs-input", "observed")
    assert (card.need, card.doing) == ("permission", "Bash: git push")
    assert (card.tone, card.urgency) == ("waiting", 0)
    assert (card.lifecycle, card.basis["lifecycle"].kind) == ("unknown", "unknown")
    assert card.ledger_state == "live"

    assert card.last_outcome == "failed"
    assert card.debt == 1
    assert card.context_used == 1100
    assert [row.id for row in console.sessions(state="waiting").rows] == [claude.id]


def test_a_reply_is_one_plain_line_on_its_card(console, claude):
    one_turn(claude, reply="It rounds **once**\nnow:\n```python\nround(total)\n```")
    assert only_card(console).doing == "It rounds once now:"


def test_a_live_agent_has_a_card_before_it_writes_anything(console, claude):
    claude.register("idle")
    assert (only_card(console).activity, only_card(console).need) == ("idle", None)


def test_an_agent_that_has_waited_ten_minutes_keeps_its_card_and_is_compared(open_console, root, claude):
    ledger = MilpaWriter(root)
    ledger.write("m", "started", goal="Migrate")
    ledger.write("m", "question_asked", question="May I?")
    claude.prompt("Go")
    claude.register("waiting")
    console = later(open_console, 600, root=root)
    assert [card.activity for card in console.scene().cards] == ["needs-input"] * 2
    report = console.audit()
    assert report.summary.checked == 2
    assert report.findings == []
    assert len(later(open_console, 80_000, root=root).scene().cards) == 2
    assert len(later(open_console, 90_000, root=root).scene().cards) == 1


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


def test_a_subagent_leaves_with_its_killed_parent(console, claude, home, sleeper):
    claude.prompt("Go")
    claude.register("busy", sleeper.pid)
    child = ClaudeWriter(home, parent=claude)
    child.prompt("Look around")
    assert len(console.scene().cards) == 2

    sleeper.kill()
    sleeper.wait()
    assert only_card(console).instance_id == claude.id
    assert row_of(console, child.id).state == "interrupted"


def test_a_subagent_does_not_return_when_its_parent_is_resumed(console, claude, home):
    claude.prompt("Go")
    ClaudeWriter(home, parent=claude, clock=lambda: time.time() - 60).prompt("Look around")
    claude.register("busy")
    assert only_card(console).instance_id == claude.id


@pytest.mark.field_report(19)
def test_far_behind_a_card_is_built_from_the_end_of_the_file(console, claude, monkeypatch):
    for module in (indexer, observer):
        monkeypatch.setattr(module, "NEARLY_CURRENT", 3001)
    claude.prompt("日本語" * 5000)
    claude.start("make deploy")
    claude.register("busy")

    # `console.scene()` would first read the whole file, so its steps are taken one by one without that.
    live = console._live
    (claude_observer,) = [each for each in live.observers if each.indexer.source.kind == "claude-code"]
    claude_observer.indexer.scan()
    claude_observer.look()
    live.rebuild()
    (card,) = live.scene.cards
    assert card.catching_up
    assert card.doing == "Bash: make deploy"
    assert not only_card(console).catching_up
