"""What single calls and results of Claude Code's tools are taken to mean."""

import pytest

from watchfloor.model.events import Flag
from watchfloor.sources.agents.claude import tools
from watchfloor.sources.agents.claude.records import Block, ToolDetails


def result_of(text, details=None, is_error=False):
    [event] = tools.result(Block("tool_result", content=text, is_error=is_error), details, None)
    return event


@pytest.mark.parametrize(
    ("name", "arguments", "action", "text"),
    [
        ("Bash", {"command": "pytest"}, "shell", "pytest"),
        ("Bash", {"rerun": "b1"}, "shell", "rerun b1"),
        ("mcp__box__Bash", {"command": "pytest"}, "shell", "pytest"),
        ("Bash", {"command": "tail /tmp/tasks/b1.output"}, "poll", "tail /tmp/tasks/b1.output"),
        ("TaskOutput", {"task_id": "b1"}, "poll", "b1"),
        ("NotebookEdit", {"notebook_path": "a.ipynb"}, "edit", "a.ipynb"),
        ("Agent", {"description": "Survey"}, "delegate", "Survey"),
        ("ExitPlanMode", {}, "question", "Approve the plan?"),
        ("Read", {"file_path": "a.py"}, "inert", "a.py"),
        ("Read", {"file_path": "/tmp/test.log"}, "poll", "/tmp/test.log"),
        ("Hologram", {"colour": "red"}, "other", "red"),
    ],
)
def test_a_call_has_the_action_and_text_of_its_tool(name, arguments, action, text):
    event = tools.call(name, arguments, "key", None)

    assert event.action == action
    assert event.text == text


@pytest.mark.parametrize(
    ("text", "details", "status", "exit"),
    [
        ("Exit code 2\nboom", None, "failed", 2),
        ("boom", None, "failed", None),
        ("boom", "User rejected tool use", "stopped", None),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", None, "stopped", None),
        ("<tool_use_error>Cancelled: parallel tool call Bash errored</tool_use_error>", None, "stopped", None),
        ("<tool_use_error>Blocked: sleep 45 followed by: tail</tool_use_error>", None, "stopped", None),
        ("<tool_use_error>String to replace not found in file.</tool_use_error>", None, "failed", None),
        ("Hook PreToolUse:Bash denied this tool", None, "stopped", None),
        ("Exit code 137\n[Request interrupted by user for tool use]", None, "stopped", None),
    ],
)
def test_an_error_is_a_failure_unless_the_call_was_refused_or_interrupted(text, details, status, exit):
    event = result_of(text, details, is_error=True)

    assert event.status == status
    assert event.exit == exit


def test_a_search_that_finds_nothing_exits_with_1_and_has_not_failed():
    event = result_of("", ToolDetails(return_code_interpretation="No matches found"))

    assert event.status == "ok"
    assert event.exit == 1


def test_a_background_command_is_known_by_its_text_where_the_details_are_missing():
    event = result_of("Command running in background with ID: b1. Output is being written to: /tmp/tasks/b1.output")

    assert event.status == "running"
    assert event.job == "b1"


def test_a_poll_ends_its_job_only_when_it_gives_an_exit_status():
    running = result_of("<status>running</status>")
    ended = result_of("<status>completed</status>\n\n<exit_code>3</exit_code>")

    assert running.exit is None
    assert running.flags == ()
    assert ended.exit == 3
    assert ended.flags == (Flag.JOB_ENDED,)
