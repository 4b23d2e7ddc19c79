"""OpenCode 2: new tables beside the old ones, and one service that runs every turn."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
from stand_ins import StandIn
from support import FAILING, answers, errors, fresh_answers, later, one_turn, only_card, row_of, ticking
from writers import OpenCode2Writer, OpenCodeWriter

from watchfloor import Unavailable
from watchfloor.sources.agents.opencode.database import connect


@pytest.fixture
def clock():
    return ticking()


@pytest.fixture
def agent(home, clock):
    return OpenCode2Writer(home, clock=clock)


def prompts(console, id):
    return [row.detail for row in console.timeline(id).events if row.kind == "prompt"]


def upgraded(old):
    """The session as the upgrade copies it: under the same id, with the old rows left in place."""
    return one_turn(OpenCode2Writer(old.home, id=old.id, clock=old.clock))


def test_every_step_is_followed_like_a_fresh_read(console, agent, home, root):
    turn = [
        lambda: agent.prompt("Fix the cart"),
        lambda: agent.start("pytest"),
        lambda: agent.finish(FAILING, exit=1),
        lambda: agent.say("No."),
        lambda: agent.prompt("Again"),
        lambda: agent.write("assistant", content=[]),
        lambda: agent.complete(finish="error", error={"message": "Overloaded"}),
        lambda: agent.idle("failed", error={"message": "Overloaded"}),
        lambda: agent.title("Cart"),
    ]
    for step in turn * 2:
        step()
        assert answers(console) == fresh_answers(home, root)
    assert [row.kind for row in console.timeline(agent.id).events].count("error") == 2

    agent.sql("DELETE FROM session_message WHERE rowid > 4")
    assert prompts(console, agent.id) == ["Fix the cart"]
    assert answers(console) == fresh_answers(home, root)


def test_an_upgrade_lists_old_and_new_sessions_once_each(console, home, clock):
    copied, deleted = (one_turn(OpenCodeWriter(home, clock=clock)) for _ in range(2))
    assert console.sessions().total == 2

    one_turn(upgraded(copied), "Go on in the new version")
    new = one_turn(OpenCode2Writer(home, clock=clock))
    new.sql("DELETE FROM event_sequence WHERE aggregate_id = ?", deleted.id)
    by_the_old_version = one_turn(OpenCodeWriter(home, clock=clock))

    tokens = [(row.id, row.tokens_out) for row in console.sessions().rows]
    assert tokens == [(by_the_old_version.id, 30), (new.id, 30), (copied.id, 60)]
    assert (errors(console), console.status().warnings) == ({}, [])


def test_turns_that_the_old_version_adds_to_a_copied_session_are_not_lost(console, home, root, clock):
    old = one_turn(OpenCodeWriter(home, clock=clock))
    new = upgraded(old)
    assert prompts(console, old.id) == ["Fix the cart"]
    one_turn(old, "By the old version")
    one_turn(new, "By the new version")
    assert prompts(console, old.id) == ["Fix the cart", "By the old version", "By the new version"]
    assert answers(console) == fresh_answers(home, root)


def test_a_table_that_is_not_known_gets_a_warning_and_is_never_read(console, agent):
    one_turn(agent).sql("CREATE TABLE session_v3 (id, token)")
    (warning,) = console.sessions().warnings
    assert "session_v3" in warning
    assert console.sessions().total == 1
    with pytest.raises(Unavailable, match=r"not authorized|prohibited"), connect(str(agent.path)) as database:
        database.connection.execute("SELECT count(*) FROM session_v3")


@pytest.mark.parametrize("table", ["credential", "account", "control_account", "session_share", "kv"])
def test_no_table_with_logins_can_be_read(agent, table):
    agent.sql(f"CREATE TABLE IF NOT EXISTS {table} (secret)")
    with pytest.raises(Unavailable, match="prohibited"), connect(str(agent.path)) as database:
        database.connection.execute(f"SELECT secret FROM {table}")


def test_a_fork_counts_only_its_own_turns_and_its_claims_rest_on_the_copied_runs(console, agent, home, clock):
    one_turn(agent)
    fork = OpenCode2Writer(home, clock=clock, original=agent.id)
    copy = "INSERT INTO session_message SELECT id || 'c', ?, type, seq, time_created, 0, data FROM session_message"
    fork.sql(copy, fork.id)
    fork.seq = agent.seq
    fork.prompt('"Is it \\"done\\"?"')
    fork.say("All tests pass.")

    row = row_of(console, fork.id)
    assert (row.goal, row.continues, row.tool_calls, row.tokens_out) == ('Is it "done"?', agent.id, 0, 10)
    assert console.claims(fork.id).turns[-1].claims[0].verdict == "supported"


def test_a_declined_permission_interrupts_the_turn_without_an_idle_row(console, agent):
    agent.prompt("Push it")
    agent.start("git push")
    agent.data["content"][0]["state"].update(status="error", error={"type": "aborted", "message": "Declined"})
    agent.complete(finish="error", error={"type": "aborted"})
    assert row_of(console, agent.id).state == "interrupted"
    assert console.evidence().rows == []


def test_a_background_command_is_judged_when_its_report_comes(console, agent):
    agent.prompt("Test it")
    agent.start("pytest -q")
    agent.result("Command moved to the background.", status="running", shellID="sh_1")
    agent.say("It runs.")
    report = f'<shell id="sh_1" state="completed">\n{FAILING}\n</shell>'
    agent.write("synthetic", text=report, metadata={"source": "shell", "shellID": "sh_1", "exit": 1})
    assert [(item.outcome, item.detail) for item in console.evidence().rows] == [("failed", FAILING)]


def test_rows_of_parts_take_the_place_of_a_messages_content(console, agent):
    agent.prompt("Hello")
    agent.write("assistant", content=[{"type": "text", "text": "Outdated"}])
    for ordinal, text in ((1, "Second"), (0, "First")):
        part = json.dumps({"type": "text", "text": text})
        agent.sql("INSERT INTO session_part VALUES (?, ?, ?, ?)", agent.message, agent.id, ordinal, part)
    assert [row.detail for row in console.timeline(agent.id).events] == ["Hello", "First", "Second"]


def test_a_damaged_row_costs_only_itself(console, agent):
    one_turn(agent)
    with closing(sqlite3.connect(agent.path)) as database, database:
        database.execute("UPDATE session_message SET data = '{\"cut' WHERE rowid = 2")
    assert row_of(console, agent.id).tool_calls == 1
    assert console.unreadable().total == 1


def test_an_edit_has_an_exact_patch_and_a_created_file_is_new(console, agent):
    agent.prompt("Go")
    agent.edit("cart.py", "1", "2", files=[{"patch": "@@ -3,2 +3,2 @@\n-    a = 1\n+    a = 2\n     b = 0\n"}])
    agent.call("write", path="tax.py", content="rate = 1\n")
    agent.result("Created file successfully: tax.py")
    files = console.changes(agent.id).files
    assert [(file.path, file.status, file.exact) for file in files] == [
        ("cart.py", "modified", True),
        ("tax.py", "added", True),
    ]
    assert "@@ -3,2 +3,2 @@\n-    a = 1\n+    a = 2\n" in files[0].patch


@pytest.mark.posix("a stand-in process, which is named through /proc")
class TestService:
    @pytest.fixture
    def service(self, stack, home):
        return stack.enter_context(StandIn("opencode", home, "serve", "--service"))

    @pytest.fixture
    def terminal(self, stack, root):
        return stack.enter_context(StandIn("opencode", root))

    @pytest.fixture
    def agent(self, home, root, service, terminal):
        agent = OpenCode2Writer(home, str(root), clock=time.time)
        service.hold(agent.path)
        agent.prompt("Run it")
        agent.start("make check")
        return agent

    def test_a_turn_outlives_its_terminal_and_crashes_with_its_service(self, console, agent, service, terminal):
        service.run_a_command()
        assert only_card(console).activity == "working"
        terminal.kill()
        assert (only_card(console).activity, console.audit().findings) == ("working", [])
        service.kill()
        assert only_card(console).attention == "crashed"

    def test_a_command_that_the_service_has_not_started_probably_waits(self, open_console, agent, service):
        card = only_card(later(open_console, 5))
        assert (card.attention, card.basis["activity"].kind) == ("permission", "inferred")
        service.run_a_command()
        assert only_card(later(open_console, 5)).activity == "working"

    def test_a_finished_session_leaves_with_its_terminal_though_the_service_stays(self, console, agent, terminal):
        agent.finish("")
        agent.say("Done.")
        assert only_card(console).attention == "finished"
        terminal.kill()
        assert console.scene().cards == []

    def test_a_console_that_starts_after_the_service_was_killed_sees_the_crash(self, open_console, agent, service):
        service.kill()
        assert only_card(open_console()).attention == "crashed"
