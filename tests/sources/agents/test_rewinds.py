"""A turn that the user took back is marked, spends its tokens, and neither owes nor claims anything."""

import json

import pytest
from support import FAILING, PASSING, answers, append_bytes, fresh_answers, one_turn, row_of, ticking
from writers import LINE_WRITERS, OpenCodeWriter, QwenWriter

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, append


def records(agent):
    return [json.loads(line) for line in agent.path.read_text().splitlines()]


def rewind(agent, prompts, then="Paint it teal"):
    """Go back to before the last so many prompts, as each agent records that, and type another."""
    if isinstance(agent, ClaudeWriter):
        typed = [line for line in records(agent) if isinstance(line["message"]["content"], str)]
        agent.line("user", message={"content": then}, parentUuid=typed[-prompts]["parentUuid"])
        return
    if isinstance(agent, CodexWriter):
        agent.line("event_msg", type="thread_rolled_back", num_turns=prompts)
    elif isinstance(agent, QwenWriter):
        agent.leaf = [line for line in records(agent) if line["type"] == "user"][-prompts]["parentUuid"]
        agent.system("rewind")
    else:
        typed = [line for line in records(agent) if line.get("type") == "user" and "text" in line["content"][0]]
        append(agent.path, {"$rewindTo": typed[-prompts]["id"]})
    agent.prompt(then)


def taken_back(console, agent):
    return [row.detail for row in console.timeline(agent.id).events if "taken back" in row.flags]


def debt_kinds(console):
    return [item.kind for item in console.debt().rows]


@pytest.fixture(params=["claude-code", "codex", "gemini-cli", "qwen-code"])
def agent(request, home):
    return LINE_WRITERS[request.param](home, clock=ticking())


def test_a_turn_that_was_taken_back_is_marked_and_leaves_only_its_tokens(console, agent):
    one_turn(agent)
    agent.prompt("Paint it red")
    agent.todos({"Paint": "pending"})
    agent.run("pytest -q", FAILING, exit=1)
    agent.edit("shop/paint.py")
    agent.say("It is red. All tests pass.")
    assert len(debt_kinds(console)) == 4

    rewind(agent, prompts=1)
    agent.say("It is teal.")

    marked = taken_back(console, agent)
    assert (marked[0], marked[-1], len(marked)) == ("Paint it red", "It is red. All tests pass.", 5)
    turns = console.claims(agent.id).turns
    assert [(turn.taken_back, len(turn.claims)) for turn in turns] == [(False, 1), (True, 0), (False, 0)]
    assert debt_kinds(console) == []
    assert row_of(console, agent.id).tokens_out == 80
    assert "taken back" in "".join(console.export(agent.id))


def test_what_was_owed_before_the_rewound_turns_is_still_owed(console, agent):
    agent.prompt("Fix the cart")
    agent.edit("shop/cart.py")
    agent.say("Done.")
    agent.prompt("Paint it red")
    agent.edit("shop/cart.py", "a", "b")
    agent.say("Red.")
    agent.prompt("Darker")
    agent.say("Darker.")

    rewind(agent, prompts=2)
    agent.say("It is teal.")

    assert len(taken_back(console, agent)) == 5
    assert debt_kinds(console) == ["unchecked_edits"]


def test_a_pass_that_was_taken_back_supports_no_later_claim(console, agent):
    one_turn(agent, output=FAILING, exit=1, reply="It fails.")
    one_turn(agent, "Mend it", output=PASSING)

    rewind(agent, prompts=1)
    agent.say("All tests pass.")

    assert [claim.verdict for claim in console.claims(agent.id).turns[-1].claims] == ["unknown"]


def test_a_rewind_reads_alike_however_the_file_grows(console, agent, home, root):
    agent.prompt("Fix the cart")
    agent.say("Done.")
    agent.prompt("Paint it red")
    agent.say("All tests pass.")
    rewind(agent, prompts=1)
    whole = agent.path.read_bytes()
    agent.path.write_bytes(b"")

    for line in whole.splitlines():
        for piece in (line, b"\n"):
            append_bytes(agent.path, piece)
            console.sessions()

    assert answers(console) == fresh_answers(home, root)
    assert taken_back(console, agent) == ["Paint it red", "All tests pass."]


def test_a_session_is_named_by_the_prompt_that_replaced_its_first(console, home):
    agent = one_turn(CodexWriter(home, clock=ticking()), "Paint it red")

    rewind(agent, prompts=5)

    row = row_of(console, agent.id)
    assert (row.title, row.goal) == ("Paint it teal", "Paint it teal")


def test_a_subagent_of_a_rewound_turn_leaves_no_debt(console, home):
    agent = one_turn(ClaudeWriter(home, clock=ticking()))
    agent.prompt("Paint it red")
    agent.call("Agent", description="Paint")
    one_turn(ClaudeWriter(home, clock=agent.clock, parent=agent), output=FAILING, exit=1, reply="It fails.")
    agent.result("It fails.")
    agent.say("It fails.")
    assert debt_kinds(console) == ["failing_check"]

    rewind(agent, prompts=1)
    agent.say("It is teal.")

    assert debt_kinds(console) == []


def test_a_broken_chain_of_lines_is_no_rewind(console, home):
    agent = one_turn(ClaudeWriter(home, clock=ticking()))

    agent.line("user", message={"content": "Go on"}, parentUuid=None)

    assert taken_back(console, agent) == []


def test_opencode_s_undo_marks_its_turn_until_it_is_redone(console, home):
    agent = one_turn(OpenCodeWriter(home, clock=ticking()))
    agent.sql("ALTER TABLE session ADD COLUMN revert")
    agent.prompt("Paint it red")
    undone = json.dumps({"messageID": agent.message})
    agent.say("It is red.")

    agent.sql("UPDATE session SET revert = ?", undone)
    assert taken_back(console, agent) == ["Paint it red", "It is red."]

    agent.sql("UPDATE session SET revert = NULL")
    assert taken_back(console, agent) == []
