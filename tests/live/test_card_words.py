"""What a card says that its agent is doing: plain words, but the exact command where it asks leave."""

import pytest

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.rules.text.prose import plain_line

SCRIPT = "python3 - <<'EOF'\nprint({\"a\":  1})\nEOF\nrm -rf **/build"


def doing(console):
    (card,) = console.scene().cards
    return card.doing


@pytest.fixture
def claude(home):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    return agent


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("## Summary\n\n- **One** fix\n- _Two_ tests\n\nDone.", "Summary · One fix · Two tests · Done."),
        ("Opened [#7](https://shop.test/7) for `__init__.py`.", "Opened #7 for __init__.py."),
        (
            "It scans src/**/*.py, and 2 * 3 * 4 is snake_case_name.",
            "It scans src/**/*.py, and 2 * 3 * 4 is snake_case_name.",
        ),
        ("<proposed_plan>\n# Round once\nUse cents.\n</proposed_plan>", "Round once · Use cents."),
        ("<thinking>Hm.</thinking>It gives a Vec<String> in `<div>`.", "It gives a Vec<String> in <div>."),
        (
            'API Error: 401 {"type":"error","error":{"message":"Token expired"}} · Log in',
            "API Error: 401 Token expired · Log in",
        ),
        ('{"findings": [], "summary": "No faults in the ca', "No faults in the ca"),
        ("Results:\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n---\nAll good.", "Results: All good."),
        ("| Tests | pass |\n|---|---|", "Tests pass"),
        ("`★ Insight ─────────`\nIt is cached.\n`─────────`", "It is cached."),
        ('Pushed.\n\n::git-push{cwd="/work/shop" branch="main"}', "Pushed."),
        ("```\nBuild: PASSED\n```", "Build: PASSED"),
        ("Before:\n```py\nx = 1\n```\nNow it rounds.", "Before: Now it rounds."),
    ],
)
def test_a_message_becomes_plain_words(message, line):
    assert plain_line(message, 200) == line


@pytest.mark.parametrize(
    ("tool", "given", "words"),
    [
        ("Read", {"file_path": "/work/shop/shop/__init__.py"}, "Read: shop/__init__.py"),
        ("Read", {"file_path": "/work/shop-old/cart.py"}, "Read: /work/shop-old/cart.py"),
        ("Grep", {"pattern": "<b> *x* => y"}, "Grep: <b> *x* => y"),
        ("WebFetch", {"url": "https://shop.test/a_b_c"}, "Web fetch: https://shop.test/a_b_c"),
        ("Bash", {"command": SCRIPT}, "Bash: python3 - <<'EOF' …"),
        ("Bash", {"command": "git status\nmake \\\n  test"}, "Bash: git status ↵ make test"),
        (
            "mcp__linear__create_issue",
            {"description": "## Rounding\n\nIt is **off**."},
            "Create issue (linear): Rounding · It is off.",
        ),
        ("mcp__plugin_web_chrome__evaluate_script", {"function": "() => { return 1 }"}, "Evaluate script (chrome)"),
        ("mcp__db__insert", {"row": '{"id": 7}'}, "Insert (db)"),
        ("TaskOutput", {"task_id": "bd7df0c"}, "Waiting for a task that it started"),
    ],
)
def test_an_open_call_is_told_in_words(console, claude, tool, given, words):
    claude.call(tool, **given)
    assert doing(console) == words


def test_codex_runs_a_command_without_naming_its_tool(console, home):
    codex = CodexWriter(home)
    codex.prompt("Go")
    codex.start("pytest -q")
    assert doing(console) == "Run: pytest -q"


def test_a_permission_prompt_shows_a_command_of_several_lines_exactly(console, claude):
    padding = "x" * 300
    claude.start(f"echo {padding}\n{SCRIPT}")
    claude.register("waiting", waitingFor="permission prompt")
    assert doing(console) == f"Bash: echo {padding} ↵ " + SCRIPT.replace("\n", " ↵ ")


def test_a_permission_prompt_shows_the_script_that_a_tool_was_given(console, claude):
    claude.call("mcp__chrome__evaluate_script", function="() => localStorage.clear()")
    claude.register("waiting", waitingFor="permission prompt")
    assert doing(console) == "Evaluate script (chrome): () => localStorage.clear()"


def test_a_failed_turn_gives_the_errors_message_without_its_json(console, claude):
    claude.fail('API Error: 529 {\n  "type": "error",\n  "error": {"message": "Overloaded"}\n}')
    assert doing(console) == "API Error: 529 Overloaded"
