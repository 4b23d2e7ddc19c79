"""Nothing that was typed or printed is lost, however the agent laid out its records."""

import json

import pytest
from support import FAILING, answers, append_bytes, fresh_answers, row_of, ticking
from writers import GeminiWriter

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, append, stamp


@pytest.fixture
def claude(home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Fix the cart")
    return agent


@pytest.fixture
def codex(home):
    agent = CodexWriter(home, clock=ticking())
    agent.prompt("Fix the cart")
    return agent


def result_with_text(agent, *texts):
    result = {"type": "tool_result", "tool_use_id": agent.call_id, "content": "ok"}
    agent.line("user", message={"content": [result, *({"type": "text", "text": text} for text in texts)]})


def prompts(console, agent):
    return [(row.detail, row.flags) for row in console.timeline(agent.id).events if row.kind == "prompt"]


def only_tool_row(console, agent):
    [row] = [row for row in console.timeline(agent.id).events if row.kind == "tool"]
    return row


def output_of(console, agent):
    return console.event(agent.id, only_tool_row(console, agent).position).output


def swap_last_two_lines(agent):
    *before, call, result = agent.path.read_bytes().splitlines(keepends=True)
    agent.path.write_bytes(b"".join([*before, result, call]))


def test_words_typed_beside_a_result_are_a_prompt_within_the_turn(console, claude):
    claude.start("ls")
    result_with_text(claude, "<system-reminder>Be brief.</system-reminder>", "and use pagination")
    claude.say("Done.")

    assert prompts(console, claude) == [("Fix the cart", []), ("and use pagination", ["queued"])]
    assert [turn.outcome for turn in console.claims(claude.id).turns] == ["finished"]
    assert len(console.search("pagination").hits) == 1


def test_what_claude_code_itself_writes_beside_a_result_stays_hidden(console, claude):
    claude.call("ToolSearch", query="select:Read")
    result_with_text(claude, "Tool loaded.")

    assert prompts(console, claude) == [("Fix the cart", [])]


def test_words_beside_a_gemini_result_start_no_turn(console, home):
    agent = GeminiWriter(home, clock=ticking())
    agent.prompt("Fix the cart")
    agent.run("ls")
    agent.write("user", content=[{"functionResponse": {}}, {"text": "and the tax"}])
    agent.say("Done.")

    assert prompts(console, agent) == [("Fix the cart", []), ("and the tax", ["queued"])]
    assert len(console.claims(agent.id).turns) == 1


@pytest.mark.parametrize("writer", ["claude", "codex"])
def test_a_result_written_before_its_call_is_joined_to_it(console, request, writer):
    agent = request.getfixturevalue(writer)
    agent.run("pytest -q", FAILING, exit=1)
    *before, result = agent.path.read_bytes().splitlines(keepends=True)
    call = max(index for index, line in enumerate(before) if b"pytest -q" in line)
    before.insert(call, result)
    agent.path.write_bytes(b"".join(before))
    agent.say("All tests pass.")

    row = only_tool_row(console, agent)
    assert (row.detail, row.exit) == ("pytest -q", 1)
    assert FAILING in output_of(console, agent)
    assert [badge.outcome for badge in row.evidence] == ["failed"]
    assert [hit.position for hit in console.search("failed").hits] == [row.position]
    [turn] = console.claims(agent.id).turns
    assert [claim.verdict for claim in turn.claims] == ["contradicted"]


def test_a_late_call_is_joined_alike_however_the_file_grows(console, claude, home, root):
    claude.edit("cart.py")
    swap_last_two_lines(claude)
    whole = claude.path.read_bytes()
    claude.path.write_bytes(b"")

    for line in whole.splitlines():
        for piece in (line, b"\n"):
            append_bytes(claude.path, piece)
            assert answers(console) == fresh_answers(home, root)
    assert only_tool_row(console, claude).status == "ok"


@pytest.mark.parametrize(
    ("recorded", "printed", "shown"),
    [
        ("a.py\n", "a.py", "a.py\n"),
        ("a.py\n", "Files:\na.py\n1 in all", "Files:\na.py\n1 in all"),
        ("a.py", "1 in all", "a.py\n1 in all"),
        ("", "nothing there", "nothing there"),
        ("a.py", json.dumps({"output": "a.py", "count": 1}), 'a.py\n{"count": 1}'),
    ],
)
def test_a_script_keeps_what_it_printed_beyond_its_recorded_command(console, codex, recorded, printed, shown):
    script = 'text(await tools.exec_command({cmd: "ls"}))'
    codex.line("response_item", type="custom_tool_call", name="exec", call_id="c1", input=script)
    run = {"type": "CommandExecution", "id": "r1", "command": ["ls"], "exit_code": 0, "aggregated_output": recorded}
    codex.line("event_msg", type="item_completed", item=run)
    output = f"Script completed\nOutput:\n{printed}"
    codex.line("response_item", type="custom_tool_call_output", call_id="c1", output=output)

    assert output_of(console, codex) == shown


@pytest.mark.parametrize("cut", ["record", "result"])
def test_of_a_cut_output_and_a_whole_one_the_whole_is_shown(console, codex, cut):
    texts = {"record": "one two three", "result": "one two three", cut: "one…5 chars truncated…three"}
    codex.start("cat numbers")
    codex.line("event_msg", type="exec_command_end", call_id=codex.call_id, aggregated_output=texts["record"])
    codex.finish(texts["result"])

    assert output_of(console, codex) == "one two three"


@pytest.mark.parametrize(
    ("footer", "exit"),
    [
        ("Process Group PGID: 57", 0),
        ("Exit Code: 2\nProcess Group PGID: 57", 2),
        ("Exit Code: 0\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 57", 0),
    ],
)
def test_gemini_output_that_looks_like_its_footer_is_kept(console, home, footer, exit):
    printed = "job 1\nExit Code: 137\nSignal: 9\n<untrusted_context>\nSignal: strong\n"
    agent = GeminiWriter(home, clock=ticking())
    agent.start("./status")
    agent.result(f"<untrusted_context>\nOutput: {printed}{footer}\n</untrusted_context>")

    assert output_of(console, agent) == printed
    assert only_tool_row(console, agent).exit == exit


@pytest.mark.parametrize(
    ("content", "output", "status"),
    [
        ({"type": "advisor_result", "text": "Start with the tax table."}, "Start with the tax table.", "ok"),
        ({"type": "advisor_redacted_result", "encrypted_content": "c2VjcmV0"}, "[encrypted]", "ok"),
        ({"type": "advisor_tool_result_error", "error_code": "overloaded"}, "overloaded", "failed"),
    ],
)
def test_the_advisor_s_call_has_a_row_with_its_advice(console, claude, content, output, status):
    claude.reply({"type": "server_tool_use", "id": "s1", "name": "advisor", "input": {}}, stop="end_turn")
    claude.reply({"type": "advisor_tool_result", "tool_use_id": "s1", "content": content}, stop="end_turn")

    row = only_tool_row(console, claude)
    assert (row.tool, row.status) == ("advisor", status)
    assert output_of(console, claude) == output


def test_a_call_with_a_wrong_argument_has_failed_and_is_no_evidence(console, claude):
    claude.start("pytest -q")
    claude.result("<tool_use_error>InputValidationError: Bash failed</tool_use_error>", failed=True)
    claude.say("I could not run it.")

    assert only_tool_row(console, claude).status == "failed"
    assert console.evidence().rows == []
    assert row_of(console, claude.id).debt == 0


def queue(agent, operation, **fields):
    append(agent.path, {"type": "queue-operation", "operation": operation, **fields})


@pytest.mark.parametrize("copy", [None, "attachment", "beside the result"])
def test_a_message_typed_in_mid_turn_is_shown_once_with_or_without_a_copy(console, claude, copy):
    typed = "wait, discuss it first" + " please" * 300
    claude.start("ls")
    queue(claude, "enqueue", content=typed)
    queue(claude, "enqueue", content='{"task_id":"a1"}')
    console.sessions()
    queue(claude, "remove")
    result_with_text(claude, *([typed] if copy == "beside the result" else []))
    if copy == "attachment":
        claude.line("attachment", attachment={"type": "queued_command", "prompt": typed})
    claude.say("Let us discuss it.")

    assert prompts(console, claude) == [("Fix the cart", []), (typed, ["queued"])]
    assert [row.kind for row in console.timeline(claude.id).events] == ["prompt", "tool", "prompt", "reply"]
    assert [hit.kind for hit in console.search("wait").hits] == ["prompt"]
    assert len(console.claims(claude.id).turns) == 1


def test_a_message_that_still_waits_in_the_queue_has_a_row_until_it_is_withdrawn(console, claude):
    queue(claude, "enqueue", content="and the tax")
    assert prompts(console, claude) == [("Fix the cart", []), ("and the tax", ["queued"])]
    assert "and the tax" in "".join(console.export(claude.id, "markdown"))
    assert len(console.search("tax").hits) == 1

    queue(claude, "popAll")
    assert prompts(console, claude) == [("Fix the cart", [])]
    assert console.search("tax").hits == []


@pytest.mark.parametrize("operation", ["dequeue", "popAll"])
def test_a_message_that_was_submitted_or_withdrawn_is_not_delivered_later(console, claude, operation):
    queue(claude, "enqueue", content="and the tax")
    queue(claude, operation)
    queue(claude, "remove")
    claude.say("Done.")

    assert prompts(console, claude) == [("Fix the cart", [])]


def test_a_result_written_after_the_end_of_its_turn_is_joined_to_its_call(console, claude):
    claude.start("pytest -q")
    claude.line("system", subtype="turn_duration")
    claude.finish(FAILING, exit=1)

    row = only_tool_row(console, claude)
    assert (row.exit, [badge.outcome for badge in row.evidence]) == (1, ["failed"])


def test_a_long_output_is_shown_with_what_the_model_saw_of_it(console, claude):
    preview = "<persisted-output>\nFull output saved to: /tmp/b1.txt\n\nPreview:\nline\n</persisted-output>"
    claude.start("cat big.log")
    claude.result(preview, stdout="line\n" * 100)

    output = output_of(console, claude)
    assert output.startswith("line\n" * 100)
    assert output.endswith(preview)


def test_what_a_monitor_saw_is_in_its_row(console, claude):
    claude.prompt("<task-notification><summary>Monitor event</summary><event>disk full</event></task-notification>")

    assert output_of(console, claude) == "Monitor event\n\ndisk full"


def test_a_queued_message_is_not_doubled_by_an_older_reply_that_is_written_after_it(console, claude):
    queue(claude, "enqueue", content="and the tax")
    queue(claude, "remove", timestamp=stamp(claude.clock() + 2))
    claude.run("ls")
    claude.line("attachment", attachment={"type": "queued_command", "prompt": "and the tax"})
    claude.say("Done.")

    assert prompts(console, claude) == [("Fix the cart", []), ("and the tax", ["queued"])]


def test_the_two_streams_of_the_users_own_command_stay_apart(console, claude):
    claude.prompt("<bash-stdout>total 0</bash-stdout><bash-stderr>warn</bash-stderr>")
    assert "total 0\nwarn" in [row.detail for row in console.timeline(claude.id, show="all").events]
