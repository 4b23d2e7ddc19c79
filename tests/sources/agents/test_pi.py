"""pi: a tree of entries in one file, and no sign of life but its process."""

import pytest
from stand_ins import StandIn
from support import FAILING, append_bytes, later, one_turn, only_card, row_of, ticking
from writers import PiWriter
from writers.pi import USAGE

from watchfloor import Config


@pytest.fixture
def agent(home):
    return PiWriter(home, clock=ticking())


def test_a_branch_that_was_left_is_marked_and_its_runs_and_tokens_still_count(console, agent):
    agent.prompt("Look at it")
    agent.say("It is fine.")
    branch_point = agent.leaf
    one_turn(agent, "Change it", FAILING, exit=1)
    agent.leaf = branch_point
    agent.write("branch_summary", summary="It was changed.", usage=USAGE)
    agent.prompt("Explain it")
    agent.say("It adds.")

    marked = [row.detail for row in console.timeline(agent.id).events if "taken back" in row.flags]
    assert marked == ["Change it", "shop/cart.py", "pytest -q", "Done. All tests pass."]
    assert [item.kind for item in console.debt().rows] == ["failing_check"]
    assert (row_of(console, agent.id).tokens_out, row_of(console, agent.id).files_changed) == (60, 1)


def test_a_fork_counts_only_what_is_newer_than_its_header(console, agent, home):
    one_turn(agent)
    fork = PiWriter(home, clock=agent.clock, original=agent)
    _header, _, history = agent.path.read_bytes().partition(b"\n")
    append_bytes(fork.path, history)
    fork.leaf = agent.leaf
    assert row_of(console, fork.id).tool_calls == 0
    fork.prompt("Is it done?")
    fork.say("All tests pass.")

    row = row_of(console, fork.id)
    assert (row.goal, row.continues, row.tool_calls, row.tokens_out) == ("Is it done?", agent.id, 0, 10)
    assert console.claims(fork.id).turns[-1].claims[0].verdict == "supported"


def test_an_error_that_is_retried_neither_needs_the_user_nor_ends_the_turn(console, home):
    agent = PiWriter(home)
    agent.prompt("Go")
    agent.fail("503")
    agent.write("context_edit", targetId=agent.leaf)
    assert (only_card(console).attention, only_card(console).retrying) == (None, True)
    agent.say("Done.")
    assert (only_card(console).attention, len(console.claims(agent.id).turns)) == ("finished", 1)


@pytest.mark.parametrize("text", ["Command aborted", "…\n\nCommand timed out after 5 seconds", "Blocked by policy"])
def test_a_command_without_an_exit_status_is_no_failed_check(console, agent, text):
    agent.prompt("Go")
    agent.start("pytest -q")
    agent.result(text, isError=True)
    assert console.evidence().rows == []


def test_the_users_own_command_is_no_tool_call_and_may_have_been_the_check(console, agent):
    agent.prompt("Fix it")
    agent.edit("cart.py")
    agent.say("Please test it.")
    agent.write("message", message={"role": "bashExecution", "command": "pytest", "output": "ok", "exitCode": 0})
    agent.prompt("And?")
    agent.say("All tests pass.")
    assert (row_of(console, agent.id).tool_calls, console.debt().rows) == (1, [])


@pytest.mark.parametrize(
    "details",
    [{"patch": "@@ -8,3 +8,3 @@\n a\n-b\n+B\n c\n"}, {"diff": "    ...\n  8 a\n- 9 b\n+ 9 B\n 10 c\n    ..."}],
    ids=["newer", "older"],
)
def test_an_edit_by_a_relative_path_has_an_exact_patch(console, agent, details):
    agent.prompt("Go")
    agent.edit("shop/cart.py", "b", "B", **details)
    (file,) = console.changes(agent.id).files
    assert (file.path, file.exact) == ("shop/cart.py", True)
    assert file.patch.endswith("@@ -8,3 +8,3 @@\n a\n-b\n+B\n c\n")


def test_its_own_price_is_used_for_a_model_that_has_none(console, agent):
    agent.prompt("Go")
    agent.reply([], "stop", model="local-model", usage=USAGE | {"cost": {"total": 0.25}})
    assert (row_of(console, agent.id).cost, row_of(console, agent.id).cost_recorded) == (0.25, True)


@pytest.mark.posix("a POSIX path in its resume command")
def test_a_folder_of_sessions_is_found_by_its_variable_or_by_the_config(open_console, home, far):
    agent = one_turn(PiWriter(far))
    folder = agent.path.parent.rename(home / "my-sessions")
    by_variable = open_console(variables={"PI_CODING_AGENT_SESSION_DIR": str(folder)})
    by_config = open_console(config=Config(folders={"pi": str(folder)}))
    for console in (by_variable, by_config):
        assert console.timeline(agent.id).resume.endswith(f"SESSION_DIR={folder} pi --session {agent.id}")


@pytest.mark.posix("a stand-in process, which is named through /proc")
def test_an_open_call_is_known_to_be_work_and_the_card_goes_with_the_process(open_console, home, root):
    with StandIn("pi", root) as process:
        agent = PiWriter(home, str(root))
        agent.prompt("Go")
        agent.call("write", path="cart.py", content="")
        console = later(open_console, 60)
        card = only_card(console)
        assert (card.activity, card.basis["activity"].kind) == ("working", "observed")
        agent.result("Written.")
        agent.say("Done.")
        assert only_card(console).attention == "finished"
        process.kill()
        assert console.scene().cards == []


def test_a_claim_is_unknown_if_the_calls_have_taken_a_new_form(console, agent):
    one_turn(agent)
    agent.path.write_bytes(agent.path.read_bytes().replace(b'"toolCall"', b'"tool_use"'))
    assert [claim.verdict for claim in console.claims(agent.id).turns[0].claims] == ["unknown"]


def test_an_open_turn_without_a_process_is_only_probably_working(console, home):
    PiWriter(home).prompt("Go")
    card = only_card(console)
    assert (card.activity, card.basis["activity"].kind) == ("working", "inferred")
