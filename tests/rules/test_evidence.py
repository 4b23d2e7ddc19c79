import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FAILING, PASSING, PROJECT

from watchfloor import Config
from watchfloor.rules.commands.outcomes import outcomes, plan
from watchfloor.rules.commands.runners import RUNNERS

SAMPLES = tomllib.loads((PROJECT / "tests" / "samples" / "runners.toml").read_text("utf-8"))


def judged(command, output="", exit=0):
    return ", ".join(f"{found.kind} {found.outcome}" for found in outcomes(plan(command), output, exit, True))


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_each_runner_is_judged_by_its_own_output(runner):
    command, passed, failed = SAMPLES[runner.name]
    for output, outcome in ((passed, "passed"), (failed, "failed")):
        assert judged(f"{command} 2>&1 | tail -20", output) == f"{runner.kind} {outcome}"
        if runner.signs and output and any(sign in output for sign in runner.signs):
            assert f"{runner.kind} {outcome}" in judged("./scripts/everything | tail", output)


@pytest.mark.parametrize(
    ("command", "output", "exit", "expected"),
    [
        ("pytest -q", "", 0, "tests passed"),
        ("cd api && timeout 60 env A=1 pytest", "", 1, "tests failed"),
        ("pytest | tail", "", 0, "tests unknown"),
        ("set -o pipefail; pytest | tail", "", 0, "tests passed"),
        ("pytest || true", "", 0, "tests unknown"),
        ("pytest; echo done", "done", 0, "tests unknown"),
        ("pytest && echo fine; ls", "fine", 0, "tests passed"),
        ('go vet ./...; echo "status $?"', "status 0", 0, "lint passed"),
        ("pytest &", "", 0, "tests unknown"),
        ("! pytest", "", 0, "tests unknown"),
        ("pytest", "bash: pytest: command not found", 127, "tests unknown"),
        ("pytest", "\x1b[31m1 failed\x1b[0m, 2 passed in 0.1s\r\n", None, "tests failed"),
        ("pytest", f"error: a line that a test printed\n{PASSING}", 0, "tests passed"),
        ("ruff check . && pytest", "Found 1 error.", 1, "lint failed"),
        ("mypy . && pytest", FAILING, 1, "types passed, tests failed"),
        ("go build ./... && go vet ./...", "", 1, "build unknown, lint unknown"),
        ("go build ./... && pytest 2>&1 | tail -3", FAILING, 0, "build passed, tests failed"),
        ("tsc | grep cart", "", 0, "types unknown"),
        ("bash -lc 'cd a && npm test'", "", 0, "tests passed"),
        ("pnpm --filter web run test:unit", "", 1, "tests failed"),
        ("make lint build", "", 0, "lint passed, build passed"),
        ("npm run check", "> tsc && eslint .\n", 0, "types passed, lint passed"),
        ("git commit -m 'make pytest pass'", f"{PASSING}\n[main 4f2a9c1] x", 0, "commit passed, tests passed"),
        ("git commit -qm \"$(cat <<'EOF'\nrun pytest; git push\nEOF\n)\"", "", 0, "commit passed"),
        ("cat old.log", FAILING, 0, ""),
        ("echo pytest && grep -r pytest .", "", 0, ""),
        ("pytest --collect-only; git push --dry-run", "", 0, ""),
        ("pip install pytest && ruff format .", "", 0, ""),
        ("pytest 'unclosed", PASSING, 0, "tests unknown"),
        ("pytest | tail", "\0\xff" * 9000, 0, "tests unknown"),
    ],
)
def test_each_part_of_a_command_line_is_judged_alone(command, output, exit, expected):
    assert judged(command, output, exit) == expected


def test_evidence_has_its_counts_its_hash_and_its_event(console, agent):
    agent.prompt("Go")
    agent.run("pytest -q", PASSING)
    agent.run("git commit -am fix", "[main 4f2a9c1] fix")
    items = sorted(console.evidence().rows, key=lambda item: item.position)
    assert [(item.kind, item.detail, item.origin) for item in items] == [
        ("tests", PASSING, "derived"),
        ("commit", "main 4f2a9c1", "derived"),
    ]
    assert [item.position for item in items] == [
        row.position for row in console.timeline(agent.id, show="tools").events
    ]


def test_output_that_was_sent_to_a_file_is_judged_when_it_is_read_back(console, agent):
    agent.prompt("Go")
    agent.run("pytest > /tmp/out.log 2>&1; true")
    agent.run("tail -5 /tmp/out.log", FAILING)
    assert [item.outcome for item in console.evidence().rows] == ["failed"]


def test_users_name_their_own_checks_for_each_project(open_console, writer, home, cache):
    for cwd in ("/work/shop/api", "/work/shopfront"):
        agent = writer(home, cwd)
        agent.prompt("Go")
        agent.run("./gauntlet --all", "", 3)
    assert open_console(cache=cache).evidence().total == 0
    console = open_console(cache=cache, config=Config(checks={"/work/shop": {"tests": "gauntlet"}}))
    assert [(item.project, item.kind, item.outcome) for item in console.evidence().rows] == [("api", "tests", "failed")]


def test_no_pattern_backtracks_without_bound():
    """A quadratic pattern would need hours for this input. The limit on CPU time only ends such a failure."""
    script = """
import re, resource
resource.setrlimit(resource.RLIMIT_CPU, (100, 100))
from watchfloor.render.figures import plain
from watchfloor.rules.commands.outcomes import outcomes, plan
from watchfloor.rules.text.secrets import mask
from watchfloor.rules.verdicts.statements import statements
from watchfloor.rules.text.words import Query
from watchfloor.sources.agents.codex.tools import call
for unit in (" ", "\\n", "1", "a", "(", "`", '"', "tests ", "1 passed, ", "Tests  ", "[",
             "cmd:'", "\\x1b[", "sk-", "token=", "://a:", "$(", "a|", "{"):
    text = unit * (300_000 // len(unit))
    outcomes(plan("make check"), text, 0, True), plan(text), plan(text[:15_000]), statements(text[:12_000])
    mask(text), plain(text), Query('"a a b"').snippet(text), call("exec", "update_plan" + text, "", None)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


WORDS = [
    "a.py",
    "-n",
    "-i",
    "'-i'",
    "'1,9p'",
    "1,9p",
    "'a; b'",
    '"a b"',
    '"$(pytest)"',
    "*.py",
    ">",
    "|",
    "&&",
    "pytest",
    "#",
]


@given(
    program=st.sampled_from(["cat", "rg", "sed", "sed -n 1,9p", "git diff", "git", "git status", "ls", "catalog"]),
    words=st.lists(st.sampled_from(WORDS), max_size=4),
)
@settings(max_examples=400)
def test_a_line_that_is_not_parsed_is_one_in_which_parsing_finds_nothing(program, words):
    command = " ".join([program, *words])
    own_check = (("tests", "never used"),)  # With one, every line is parsed.
    assert plan(command) == plan(command, own_check)
