"""What single calls and outputs of Codex's tools are taken to mean."""

import json

import pytest

from watchfloor.sources.agents.codex import tools

PATCH = "*** Begin Patch\n*** Update File: cart.py\n-old\n+new\n*** End Patch"
SCRIPT_COMPLETED = "Script completed\nWall time 0.4 seconds\nOutput:\n"


@pytest.mark.parametrize(
    ("name", "arguments", "action", "text"),
    [
        ("exec_command", {"cmd": "pytest"}, "shell", "pytest"),
        ("shell", {"command": ["bash", "-lc", "pytest -q"]}, "shell", "pytest -q"),
        ("shell", {"command": ["grep", "a b"]}, "shell", "grep 'a b'"),
        ("shell", {"command": ["apply_patch", PATCH]}, "edit", "cart.py"),
        ("write_stdin", {"session_id": 7, "chars": "y"}, "poll", "7 y"),
        ("wait", {"cell_id": "18"}, "poll", "cell 18"),
        ("spawn_agent", {"message": "Survey"}, "delegate", "Survey"),
        ("view_image", {"path": "a.png"}, "inert", "a.png"),
    ],
)
def test_a_call_has_the_action_and_text_of_its_tool(name, arguments, action, text):
    event = tools.call(name, json.dumps(arguments), "key", None)

    assert event.action == action
    assert event.text == text


@pytest.mark.parametrize(
    ("script", "action", "text"),
    [
        ("""tools.exec_command({"cmd": "ls"}); tools.exec_command({cmd: `pwd`})""", "shell", "ls\npwd"),
        (r"""tools.exec_command({cmd: "echo \x1b"})""", "shell", r"echo \x1b"),
        (r"""tools.exec_command({cmd: "echo \ud83d"})""", "shell", "echo ?"),
        (f"tools.apply_patch({json.dumps(PATCH)})", "edit", "cart.py"),
        ("""tools.update_plan({plan: [{status: "completed", step: "Test"}]})""", "inert", "1 of 1 done"),
        ("""tools.write_stdin({session_id: 7, chars: ""})""", "poll", "7"),
        ("tools.exec_command({cmd: computed})", "other", "tools.exec_command({cmd: computed})"),
    ],
)
def test_a_script_does_what_its_literals_show(script, action, text):
    event = tools.call("exec", script, "key", None)

    assert event.action == action
    assert event.text == text


@pytest.mark.parametrize(
    ("output", "status", "exit"),
    [
        ("Exit code: 1\nWall time: 1 seconds\nOutput:\nboom", "failed", 1),
        ("Wall time: 1 seconds\nProcess exited with code -1\nOutput:\n", "stopped", None),
        ("aborted by user after 2.9s", "stopped", None),
        ("apply_patch verification failed: no such file", "failed", None),
        ("Script failed\nWall time 0.2 seconds\nOutput:\n", "stopped", None),
        (SCRIPT_COMPLETED + "Exit code: 1", "ok", None),
        (SCRIPT_COMPLETED + '{"exit_code": 2, "output": "boom"}', "failed", 2),
    ],
)
def test_the_start_of_an_output_says_how_its_call_ended(output, status, exit):
    event = tools.result(output, "key", None)

    assert event.status == status
    assert event.exit == exit


@pytest.mark.parametrize(
    ("output", "job"),
    [
        ("Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n", "7"),
        ("Script running with cell ID 18\nWall time 10.0 seconds\nOutput:\n", "cell 18"),
        (SCRIPT_COMPLETED + '{"session_id": 7, "output": ""}', "7"),
        (SCRIPT_COMPLETED + "building\nSESSION_ID=7", "7"),
    ],
)
def test_an_output_names_the_job_that_is_still_running(output, job):
    event = tools.result(output, "key", None)

    assert event.status == "running"
    assert event.job == job


@pytest.mark.parametrize(
    ("printed", "text", "exit", "job"),
    [
        (
            'one\n{"chunk_id":"a","exit_code":0,"output":"a\\nb\\n"}\n{"exit_code":1,"output":"c"}',
            "one\na\nb\nc",
            1,
            "",
        ),
        (
            '{"chunk_id":"a","session_id":7,"output":"a"}\n{"chunk_id":"b","exit_code":0,"output":"b"}',
            "a\nb",
            None,
            "7",
        ),
        ('{"session_id": "of the app"}', '{"session_id": "of the app"}', None, ""),
        ("boom\n\nexit=2", "boom\n\nexit=2", 2, ""),
        ("exit=2\nand more", "exit=2\nand more", None, ""),
    ],
)
def test_the_results_that_a_script_prints_are_unwrapped(printed, text, exit, job):
    event = tools.result(SCRIPT_COMPLETED + printed, "key", None)

    assert event.text == text
    assert event.exit == exit
    assert event.job == job


def test_a_part_with_no_text_adds_none():
    parts = [{"type": "input_text", "text": ""}, {"type": "input_image"}]
    assert tools.result(parts, "key", None).text == "\n[input_image]"


def test_a_patch_that_is_sent_through_the_shell_keeps_its_quotes_and_its_verbs():
    patch = "*** Begin Patch\n*** Add File: a.py\n+a = 'b'\n*** Delete File: c.py\n*** End Patch"
    added, deleted = tools.call("shell", {"command": ["apply_patch", patch]}, "key", None).edits

    assert added.patch == "+a = 'b'"
    assert added.added
    assert deleted.deleted


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("exec_command", '{"cmd": "ls", "workdir": "/work/api"}'),
        ("exec", 'await tools.exec_command({cmd: "ls", workdir: "/work/api"})'),
    ],
)
def test_a_command_has_the_folder_that_its_call_gives(name, given):
    assert tools.call(name, given, "key", None).cwd == "/work/api"


@pytest.mark.parametrize("before", ['tools.update_goal({status: "active"});', "tools.exec_command({cmd: 'ls'});"])
def test_each_step_of_a_script_s_plan_keeps_its_own_status(before):
    steps = '[{step: "Fix {id}", status: "completed"}, {step: "Docs"}, {"status": "pending", "step": "Test"}]'

    event = tools.call("exec", f"{before} tools.update_plan({{plan: {steps}}})", "key", None)

    assert [(todo.text, todo.status) for todo in event.todos] == [
        ("Fix {id}", "completed"),
        ("Docs", ""),
        ("Test", "pending"),
    ]
