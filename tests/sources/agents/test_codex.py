"""Codex's sessions, as a console shows them."""

import json

import pytest
from histories import fork_of
from support import FAILING, errors, one_turn, row_of, ticking

from watchfloor.demo.transcripts import CodexWriter, append
from watchfloor.sources.io.lines import zstd


@pytest.fixture
def agent(home):
    return CodexWriter(home, clock=ticking())


@pytest.mark.field_report(4, 5)
@pytest.mark.parametrize("copied", [True, False])
def test_a_fork_counts_only_its_own_usage_whether_or_not_it_copied_any(console, agent, copied):
    fork = fork_of(one_turn(agent), copied)

    row = row_of(console, fork.id)
    assert row.tokens_out == 40
    assert row.tokens_uncertain is False
    assert row.tool_calls == 0
    assert row.goal == "Go on from there"
    assert console.usage().total.tokens_out == 70


def test_a_fork_whose_original_is_gone_is_marked_uncertain(console, agent):
    fork = fork_of(one_turn(agent), copied=True)

    agent.path.unlink()

    assert row_of(console, fork.id).tokens_uncertain


def test_unrelated_sessions_with_equal_counters_are_not_copies(console, home):
    one_turn(CodexWriter(home))
    one_turn(CodexWriter(home))

    assert [row.tokens_out for row in console.sessions().rows] == [30, 30]


def test_usage_records_replace_the_running_counters(console, agent):
    usage = {"input_tokens": 50, "cached_input_tokens": 20, "output_tokens": 7}
    agent.line("token_usage_record", thread_id=agent.id, response_id="r1", usage=usage)
    # Neither a repeat nor another thread's record counts.
    agent.line("token_usage_record", thread_id=agent.id, response_id="r1", usage=usage)
    agent.line("token_usage_record", thread_id="another", response_id="r2", usage=usage)
    one_turn(agent)

    row = row_of(console, agent.id)
    assert row.tokens_in == 50
    assert row.tokens_cache_read == 20
    assert row.tokens_out == 7


@pytest.mark.field_report(24)
def test_self_links_and_cycles_among_subagents_are_survived(console, home):
    for session, parent in (("self", "self"), ("a", "b"), ("b", "a")):
        CodexWriter(home, id=session, meta={"parent_thread_id": parent}).prompt("Go")

    assert row_of(console, "self").parent is None
    assert [subagent.row.id for subagent in console.outline("a").subagents] == ["b"]
    assert len(console.scene().cards) == 3


@pytest.mark.field_report(26)
def test_a_rollout_is_followed_when_it_is_archived_and_compressed(console, agent, home):
    one_turn(agent)
    before = console.timeline(agent.id)

    moved = home / ".codex" / "archived_sessions" / agent.path.name
    moved.parent.mkdir()
    agent.path.rename(moved)
    assert console.timeline(agent.id).events == before.events

    packed = moved.with_suffix(".jsonl.zst")
    packed.write_bytes(zstd.compress(moved.read_bytes()))
    assert console.sessions().rows == [before.row]

    moved.unlink()
    assert console.sessions().rows == [before.row]
    assert console.timeline(agent.id).events == before.events

    packed.write_bytes(b"not zstd")
    assert str(packed) in errors(console)["codex"]


def test_the_bare_layout_has_prompts_calls_and_a_folder(console, home):
    def user_message(text):
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}

    arguments = json.dumps({"command": ["bash", "-lc", "pytest"]})
    output = json.dumps({"output": FAILING, "metadata": {"exit_code": 1}})
    for record in (
        {"id": "old", "timestamp": "2025-01-01T00:00:00Z"},
        {"record_type": "state"},
        user_message("<environment_context><cwd>/work/old</cwd></environment_context>"),
        user_message("Run the tests"),
        {"type": "function_call", "name": "shell", "call_id": "c", "arguments": arguments},
        {"type": "function_call_output", "call_id": "c", "output": output},
    ):
        append(home / ".codex/sessions/rollout-2025-01-01T00-00-00-old.jsonl", record)

    timeline = console.timeline("old")
    assert timeline.row.cwd == "/work/old"
    assert timeline.row.goal == "Run the tests"
    assert timeline.row.tokens_in is None
    assert timeline.events[-1].detail == "pytest"
    assert timeline.events[-1].exit == 1


def test_in_code_mode_the_commands_own_record_gives_its_exit_status(console, agent):
    script = (
        'await tools.update_plan({plan: [{step: "Test", status: "pending"}]}); '
        'await tools.exec_command({cmd: "pytest -q"})'
    )
    execution = {
        "type": "CommandExecution",
        "id": "exec-1",
        "command": ["bash", "-lc", "pytest -q"],
        "exit_code": 1,
        "aggregated_output": "boom",
    }
    script_output = [{"text": "Script completed\nOutput:\n"}]
    agent.prompt("Go")
    agent.line("response_item", type="custom_tool_call", name="exec", call_id="c", input=script)
    agent.line("event_msg", type="item_completed", item=execution)
    agent.line("response_item", type="custom_tool_call_output", call_id="c", output=script_output)
    agent.say("It fails.")

    [row] = console.timeline(agent.id, show="tools").events
    assert row.detail == "pytest -q"
    assert row.exit == 1
    assert sorted(item.kind for item in console.debt().rows) == ["failing_check", "open_todos"]
    assert console.evidence().total == 1


def test_a_polled_command_is_judged_when_it_ends(console, agent):
    agent.prompt("Go")
    agent.start("go test ./...")
    agent.result("Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\nok  \tshop/a\t0.1s\n")
    assert [item.outcome for item in console.evidence().rows] == ["unknown"]

    agent.call("write_stdin", session_id=7)
    # The command prints a line that looks like Codex's own header.
    agent.finish("FAIL\tshop/b\t0.1s\nProcess exited with code 0", exit=1)

    [evidence] = console.evidence().rows
    assert evidence.reference == "go test ./..."
    assert evidence.outcome == "failed"


@pytest.mark.field_report(17)
def test_a_bad_byte_in_the_first_lines_instructions_costs_none_of_its_facts(console, home):
    agent = one_turn(CodexWriter(home, meta={"instructions": "beforeXXafter"}))

    agent.path.write_bytes(agent.path.read_bytes().replace(b"XX", b"\xff"))

    assert row_of(console, agent.id).cwd == "/work/shop"
    assert console.unreadable().rows[0].repaired is True
