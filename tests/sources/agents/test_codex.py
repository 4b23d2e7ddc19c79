import json

import pytest
from histories import fork_of
from support import FAILING, append_bytes, one_turn, row_of, ticking

from watchfloor.demo.transcripts import CodexWriter
from watchfloor.sources.io.lines import zstd


@pytest.fixture
def agent(home):
    return CodexWriter(home, clock=ticking())


@pytest.mark.field_report(4, 5)
@pytest.mark.parametrize("copied", [True, False])
def test_a_fork_counts_only_its_own_usage_whether_or_not_it_copied_any(console, agent, copied):
    fork = fork_of(one_turn(agent), copied)
    row = row_of(console, fork.id)
    assert (row.tokens_out, row.tool_calls, row.goal, row.tokens_uncertain) == (40, 0, "Go on from there", False)
    assert console.usage().total.tokens_out == 70


def test_a_fork_whose_original_is_gone_is_marked_uncertain(console, agent):
    fork = fork_of(one_turn(agent), True)
    agent.path.unlink()
    assert row_of(console, fork.id).tokens_uncertain


def test_unrelated_sessions_with_equal_counters_are_not_copies(console, home):
    for _ in range(2):
        one_turn(CodexWriter(home))
    assert [row.tokens_out for row in console.sessions().rows] == [30, 30]


def test_usage_records_replace_the_running_counters(console, agent):
    usage = {"input_tokens": 50, "cached_input_tokens": 20, "output_tokens": 7}
    for thread, response in ((agent.id, "r1"), (agent.id, "r1"), ("another", "r2")):
        agent.line("token_usage_record", thread_id=thread, response_id=response, usage=usage)
    row = row_of(console, one_turn(agent).id)
    assert (row.tokens_in, row.tokens_cache_read, row.tokens_out) == (50, 20, 7)


@pytest.mark.field_report(24)
def test_self_links_and_cycles_among_subagents_are_survived(console, home):
    for id, parent in (("self", "self"), ("a", "b"), ("b", "a")):
        CodexWriter(home, id=id, meta={"parent_thread_id": parent}).prompt("Go")
    assert row_of(console, "self").parent is None
    assert [each.row.id for each in console.outline("a").subagents] == ["b"]
    assert len(console.scene().cards) == 3


@pytest.mark.field_report(26)
def test_a_rollout_is_followed_when_it_is_archived_and_compressed(console, agent, home):
    before = console.timeline(one_turn(agent).id)
    moved = home / ".codex" / "archived_sessions" / agent.path.name
    moved.parent.mkdir()
    agent.path.rename(moved)
    assert console.timeline(agent.id).events == before.events
    packed = moved.with_suffix(".jsonl.zst")
    packed.write_bytes(zstd.compress(moved.read_bytes()))
    assert console.sessions().rows == [before.row]
    moved.unlink()
    assert (console.sessions().rows, console.timeline(agent.id).events) == ([before.row], before.events)
    packed.write_bytes(b"not zstd")
    assert str(packed) in next(source.error for source in console.status().sources if source.kind == "codex")


def test_the_bare_layout_has_prompts_calls_and_a_folder(console, home):
    def said(text):
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}

    output = json.dumps({"output": FAILING, "metadata": {"exit_code": 1}})
    records = [
        {"id": "old", "timestamp": "2025-01-01T00:00:00Z"},
        {"record_type": "state"},
        said("<environment_context><cwd>/work/old</cwd></environment_context>"),
        said("Run the tests"),
        {
            "type": "function_call",
            "name": "shell",
            "call_id": "c",
            "arguments": '{"command": ["bash", "-lc", "pytest"]}',
        },
        {"type": "function_call_output", "call_id": "c", "output": output},
    ]
    append_bytes(
        home / ".codex/sessions/rollout-2025-01-01T00-00-00-old.jsonl",
        "".join(json.dumps(r) + "\n" for r in records).encode(),
    )
    timeline = console.timeline("old")
    assert (timeline.row.cwd, timeline.row.goal, timeline.row.tokens_in) == ("/work/old", "Run the tests", None)
    assert (timeline.events[-1].detail, timeline.events[-1].exit) == ("pytest", 1)


def test_in_code_mode_the_commands_own_record_gives_its_exit_status(console, agent):
    agent.prompt("Go")
    script = (
        'await tools.update_plan({plan: [{step: "Test", status: "pending"}]}); await '
        'tools.exec_command({cmd: "pytest -q"})'
    )
    agent.line("response_item", type="custom_tool_call", name="exec", call_id="c", input=script)
    item = {"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-lc", "pytest -q"], "exit_code": 1}
    agent.line("event_msg", type="item_completed", item=item | {"aggregated_output": "boom"})
    agent.line(
        "response_item", type="custom_tool_call_output", call_id="c", output=[{"text": "Script completed\nOutput:\n"}]
    )
    agent.say("It fails.")
    assert [(row.detail, row.exit) for row in console.timeline(agent.id, show="tools").events] == [("pytest -q", 1)]
    assert sorted(item.kind for item in console.debt().rows) == ["failing_check", "open_todos"]
    assert console.evidence().total == 1


def test_a_polled_command_is_judged_when_it_ends(console, agent):
    agent.prompt("Go")
    agent.start("go test ./...")
    agent.result("Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\nok  \tshop/a\t0.1s\n")
    assert [item.outcome for item in console.evidence().rows] == ["unknown"]
    agent.call("write_stdin", session_id=7)
    agent.finish("FAIL\tshop/b\t0.1s\nProcess exited with code 0", 1)
    assert [(item.reference, item.outcome) for item in console.evidence().rows] == [("go test ./...", "failed")]


@pytest.mark.field_report(17)
def test_a_bad_byte_in_the_first_lines_instructions_costs_none_of_its_facts(console, home):
    agent = one_turn(CodexWriter(home, meta={"instructions": "beforeXXafter"}))
    agent.path.write_bytes(agent.path.read_bytes().replace(b"XX", b"\xff"))
    assert (row_of(console, agent.id).cwd, console.unreadable().rows[0].repaired) == ("/work/shop", True)
