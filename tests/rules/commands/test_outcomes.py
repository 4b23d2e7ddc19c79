import pytest
from support import FAILING, PASSING

from watchfloor.rules.commands.findings import DID_NOT_RUN
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.output import hooks_were_cut, is_cut
from watchfloor.rules.commands.plans import plan

CASE = ("command", "output", "exit", "expected")
COMMITTED = "[main 4f2a9c1] Fix the cart"
JEST_PASSING = "Tests:       9 passed, 9 total"
PRETTIER_PASSING = "All matched files use Prettier code style!"
LONG_LOG = "a line of a log\n" * 3000


def judged(command, output, exit, ended=True):
    """The line's checks in a form that reads well in a table, such as "types passed, tests failed"."""
    return ", ".join(f"{check.kind} {check.outcome}" for check in outcomes(plan(command), output, exit, ended))


@pytest.mark.parametrize(
    CASE,
    [
        ("pytest", "\x1b[31m1 failed\x1b[0m, 2 passed in 0.1s\r\n", None, "tests failed"),
        ("pytest", f"error: a line that a test printed\n{PASSING}", 0, "tests passed"),
        ("pytest api; pytest web", f"{PASSING}\n{FAILING}", 1, "tests passed, tests failed"),
        ("pytest; jest", f"{FAILING}\n{JEST_PASSING}", 0, "tests failed, tests passed"),
        pytest.param("pytest | tail", LONG_LOG + FAILING, 0, "tests failed", id="long output"),
        pytest.param("pytest | tail", "\0\xff" * 9000, 0, "tests unknown", id="binary output"),
    ],
)
def test_a_check_is_judged_by_its_own_words_first(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("pytest -q", "", 0, "tests passed"),
        ("set -o pipefail; pytest | tail", "", 0, "tests passed"),
        ("bash -lc 'cd a && npm test'", "", 0, "tests passed"),
        ("make lint build", "", 0, "lint passed, build passed"),
        ("git commit -qm \"$(cat <<'EOF'\nrun pytest; git push\nEOF\n)\"", "", 0, "commit passed"),
        ("cd api && timeout 60 env A=1 pytest", "", 1, "tests failed"),
        ("pnpm --filter web run test:unit", "", 1, "tests failed"),
        ("git add -A && git commit -m fix", "", 1, "commit failed"),
        ("go test ./...", "ok  \tshop/tax\t0.01s", 1, "tests failed"),
        ("pytest && tsc", PASSING, 2, "tests passed, types failed"),
    ],
)
def test_the_exit_status_decides_where_it_is_the_checks_own(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("pytest | tail", "", 0, "tests unknown"),
        ("bash -c pytest | tail", "", 0, "tests unknown"),
        ("pytest || true", "", 0, "tests unknown"),
        ("pytest; echo done", "done", 0, "tests unknown"),
        ("pytest &", "", 0, "tests unknown"),
        ("! pytest", "", 0, "tests unknown"),
        ("pytest", "", None, "tests unknown"),
        ("timeout 60 pytest", "", 124, "tests unknown"),
        ("pytest", "bash: pytest: command not found", 127, "tests unknown"),
        ("npm run build", 'npm error Missing script: "build"', 1, "build unknown"),
        ("go test ./...", "?   \tshop/cart\t[no test files]", 0, "tests unknown"),
        ("go build ./... && go vet ./...", "", 1, "build unknown, lint unknown"),
        ("make lint build", "", 2, "lint unknown, build unknown"),
        ("pytest && ./deploy.sh", "", 1, "tests unknown"),
        ("pytest 'unclosed", "", 0, "tests unknown"),
        ("tsc 'unclosed", "", 0, "types unknown"),
    ],
)
def test_the_exit_status_decides_nothing_elsewhere(command, output, exit, expected):
    assert judged(command, output, exit) == expected


def test_a_line_that_is_still_running_is_judged_only_by_its_words():
    assert judged("mypy . && pytest", FAILING, exit=None, ended=False) == "types unknown, tests failed"


@pytest.mark.parametrize(
    CASE,
    [
        ("mypy . && pytest", FAILING, 1, "types passed, tests failed"),
        ("go build ./... && pytest 2>&1 | tail -3", FAILING, 0, "build passed, tests failed"),
        ("ruff check . && pytest", "Found 1 error.", 1, "lint failed"),
        ("tsc | tail && pytest", FAILING, 1, "types unknown, tests failed"),
        ("bash -c 'tsc; ls' && pytest", FAILING, 1, "types unknown, tests failed"),
        ("pytest && echo fine; ls", "fine", 0, "tests passed"),
        ("pytest && echo fine; ls", "cart.py", 0, "tests unknown"),
        ('go vet ./...; echo "status $?"', "status 0", 0, "lint passed"),
        ('go vet ./...; echo "status $?"', "status 1", 0, "lint failed"),
        ('pytest | tail; echo "status $?"', "status 0", 0, "tests unknown"),
    ],
)
def test_what_ran_next_shows_how_a_check_came_out(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("tsc | head -20", "(Bash completed with no output)", 0, "types passed"),
        ("npm run lint | tail", "\n> shop@1.0.0 lint\n", 0, "lint passed"),
        ("npm test | tail", "", 0, "tests unknown"),
        ("tsc | head -20", "Cannot find tsconfig.json", 0, "types unknown"),
        ("tsc | grep cart", "", 0, "types unknown"),
        ("tsc > out.log | tail", "", 0, "types unknown"),
    ],
)
def test_silence_is_a_pass_only_where_a_complaint_would_have_shown(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("npm run check", "> tsc && eslint .\n", 0, "types passed, lint passed"),
        ("npm run check", "> tsc && eslint .\ncart.ts(1,7): error TS2322: No", 2, "types failed"),
        ("npm test | tail", JEST_PASSING, 0, "tests passed"),
        ("npm run lint", f"{PRETTIER_PASSING}\nsomething else broke", 1, "lint failed, lint passed"),
        ("make check", f"{FAILING}\n{JEST_PASSING}", 2, "tests failed"),
        ("mise run check", "[lint] all is well", 0, "lint passed"),
        ("./deploy.sh", "[lint] all is well", 0, ""),
        ("./deploy.sh", "no error so far", 0, ""),
        ("turbo build | tail", " Tasks:    7 successful, 7 total", 0, "build passed"),
        ("make test; ls missing", "make: *** [Makefile:4: test] Error 1", 2, "tests failed"),
        ("git commit -m 'make pytest pass'", f"{PASSING}\n{COMMITTED}", 0, "commit passed, tests passed"),
        ("git commit -m fix", f"{COMMITTED}\n{PASSING}", 0, "commit passed, tests passed"),
    ],
)
def test_checks_behind_a_task_a_script_or_a_hook_are_known_by_their_output(command, output, exit, expected):
    assert judged(command, output, exit) == expected


def test_a_hosted_check_has_the_step_and_scope_of_its_host():
    (check,) = outcomes(plan("cd web && pnpm --filter cart verify"), JEST_PASSING, exit=0, ended=True)
    assert check.runner == "jest"
    assert check.step == 1
    assert check.scope == ("--filter=cart",)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat old.log", FAILING),
        ("echo pytest && grep -r pytest .", ""),
        ("pytest --collect-only; git push --dry-run", ""),
        ("pip install pytest && ruff format .", ""),
    ],
)
def test_a_line_that_only_mentions_a_check_gives_no_evidence(command, output):
    assert judged(command, output, exit=0) == ""


@pytest.mark.parametrize(
    ("output", "exit", "detail"),
    [
        (f"===== {PASSING} =====", 0, PASSING),
        ("no tests ran in 0.01s", 0, "no test was run"),
        ("Segmentation fault", 3, "exit 3"),
        ("pytest: error: unrecognized arguments: --timeout=60", 4, DID_NOT_RUN),
    ],
)
def test_the_detail_says_what_the_outcome_rests_on(output, exit, detail):
    (check,) = outcomes(plan("pytest"), output, exit, ended=True)
    assert check.detail == detail


def test_output_is_cut_if_it_says_so_or_is_too_long_to_read():
    assert is_cut("... [120 lines truncated] ...")
    assert is_cut(LONG_LOG)
    assert not is_cut(PASSING)


def test_hooks_were_cut_only_if_something_was_printed_before_git():
    assert hooks_were_cut(LONG_LOG + COMMITTED)
    assert not hooks_were_cut(f"{COMMITTED}\n{LONG_LOG}")
    assert not hooks_were_cut(f"{PASSING}\n{COMMITTED}")
