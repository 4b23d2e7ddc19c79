"""A row leads to the subagent that it started, and a poll names its command."""

from types import SimpleNamespace

import pytest
from support import ticking
from writers import CopilotWriter, CursorWriter, GeminiWriter, OpenCode2Writer, OpenCodeWriter, QwenWriter

from watchfloor.demo.ledgers import HarneryWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

TASKS = {"Survey tests": "Run the suite and list what fails", "Read docs": "Read the manual and sum it up"}


def links(console, id):
    """The id and the task of the subagent of each row that has one."""
    return [(row.subagent.id, row.subagent.task) for row in console.timeline(id).events if row.subagent]


def in_claude(parent, task, prompt):
    parent.call("Agent", description=task, prompt=prompt, subagent_type="general-purpose")
    child = ClaudeWriter(parent.home, clock=parent.clock, parent=parent)
    child.prompt(prompt)
    return child


def in_codex(parent, task, prompt):
    parent.call("spawn_agent", task_name=task, message=prompt)
    parent.result(f'{{"task_name":"/root/{task}"}}')
    meta = {"parent_thread_id": parent.id, "agent_nickname": "Peirce", "agent_path": f"/root/{task}"}
    child = CodexWriter(parent.home, clock=parent.clock, meta=meta)
    child.say("Done.")  # Its task comes as a message between agents, so it has no prompt.
    return child


def in_gemini(parent, task, prompt):
    parent.call("codebase_investigator", description=task, objective=prompt)
    child = GeminiWriter(parent.home, clock=parent.clock)
    child.prompt(f"Your objective is:\n<objective>\n{prompt}\n</objective>")
    folder = parent.path.parent / parent.id
    folder.mkdir(exist_ok=True)
    child.path.rename(folder / f"{child.id}.jsonl")
    parent.result("Done.")
    return child


def in_opencode(parent, task, prompt):
    parent.call("task", description=task, prompt=prompt)
    child = OpenCodeWriter(parent.home, clock=parent.clock, parent=parent.id)
    child.title(f"{task} (@general subagent)")
    child.prompt(prompt)
    parent.result("Done.")
    return child


def in_opencode_2(parent, task, prompt):
    parent.call("subagent", description=task, prompt=prompt)
    child = OpenCode2Writer(parent.home, clock=parent.clock, parent=parent.id)
    child.prompt(f"You are a subagent spawned by another session.\n{prompt}")
    parent.result("Done.", sessionID=child.id)
    return child


def in_copilot(parent, task, prompt):
    parent.call("task", description=task, prompt=prompt)
    child = SimpleNamespace(id=f"agent-{task}")
    parent.subagent = child.id
    parent.prompt(prompt)
    parent.subagent = None
    parent.result("Done.")
    return child


def in_qwen(parent, task, prompt):
    parent.call("agent", description=task, prompt=prompt)
    child = QwenWriter(parent.home, clock=parent.clock, parent=parent)
    child.prompt(prompt)
    parent.result("Done.")
    return child


def in_cursor(parent, task, prompt):
    parent.call("Task", description=task, prompt=prompt)
    child = CursorWriter(parent.home, clock=parent.clock, parent=parent)
    child.prompt(prompt)
    return child


DELEGATE = {
    ClaudeWriter: in_claude,
    CodexWriter: in_codex,
    GeminiWriter: in_gemini,
    OpenCodeWriter: in_opencode,
    OpenCode2Writer: in_opencode_2,
    CopilotWriter: in_copilot,
    QwenWriter: in_qwen,
    CursorWriter: in_cursor,
}


@pytest.mark.parametrize("writer", DELEGATE)
def test_each_call_leads_to_its_own_subagent_by_its_task(console, writer, home):
    parent = writer(home, clock=ticking())
    parent.prompt("Look into it")
    children = [DELEGATE[writer](parent, task, prompt) for task, prompt in TASKS.items()]
    parent.run("ls")

    for (id, named), child, task in zip(links(console, parent.id), children, TASKS, strict=True):
        assert id == child.id
        assert task in named


def test_calls_made_together_are_told_apart_by_the_ends_of_their_prompts(console, home):
    parent = ClaudeWriter(home, clock=ticking())
    parent.prompt("Review it")
    prompts = [f"{'Review this with care. ' * 100}Look at {topic}." for topic in ("speed", "safety")]
    for prompt in prompts:
        parent.call("Task", description="Review", prompt=prompt)
    children = {prompt: ClaudeWriter(home, clock=parent.clock, parent=parent) for prompt in prompts}
    for prompt in reversed(prompts):
        children[prompt].prompt(prompt)

    assert links(console, parent.id) == [(children[prompt].id, "Review") for prompt in prompts]


def test_calls_in_the_same_words_are_told_apart_by_their_results(console, home):
    parent = ClaudeWriter(home, clock=ticking())
    parent.prompt("Get two opinions")
    call_ids = []
    for _ in range(2):
        parent.call("Task", description="Review", prompt="Review the change")
        call_ids.append(parent.call_id)
    children = [ClaudeWriter(home, clock=parent.clock, parent=parent) for _ in call_ids]
    for child in children:
        child.prompt("Review the change")
    for call_id, child in zip(call_ids, children, strict=True):
        parent.call_id = call_id
        parent.result(f"It is fine.\nagentId: {child.id}")

    assert [id for id, _ in links(console, parent.id)] == [child.id for child in children]


def test_a_call_that_was_refused_does_not_take_the_subagent_of_the_next(console, home):
    parent = ClaudeWriter(home, clock=ticking())
    parent.prompt("Look into it")
    parent.call("Agent", description="Survey", prompt="Run the whole suite", subagent_type="nobody")
    parent.result("Agent type 'nobody' not found.", failed=True)
    child = in_claude(parent, "Survey", "Run the whole suite")

    _, refused, accepted = console.timeline(parent.id).events
    assert refused.subagent is None
    assert accepted.subagent.id == child.id


def test_a_ledger_links_by_the_generation_that_it_names(console, root):
    ledger = HarneryWriter(root, clock=ticking())
    ledger.start("lead", "Lead")
    for child in ("first", "second"):
        ledger.start(child, child.title(), parent="lead")
    for child in ("first", "second"):
        generation = ledger.generations[child]
        ledger.write("lead", "agent.started", delegation_id=child, child_generation_id=generation, role="reviewer")

    assert [id for id, _ in links(console, "lead")] == ["first", "second"]


@pytest.mark.parametrize("limit", [None, 1])
def test_a_poll_names_its_command_even_if_that_is_on_an_earlier_page(console, home, limit):
    running = "Wall time: 1 seconds\nProcess running with session ID {}\nOutput:\n"
    agent = CodexWriter(home, clock=ticking())
    agent.prompt("Build and test")
    for job, command in ((7, "make old"), (7, "make test"), (8, "make docs")):
        agent.start(command)
        agent.result(running.format(job))
    for _ in range(40):
        agent.call("write_stdin", session_id=7)
        agent.result(running.format(7))

    polls = [row for row in console.timeline(agent.id, limit).events if row.tool == "write_stdin"]
    assert {row.polled for row in polls} == {"make test"}
