"""What settles a failure."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

from watchfloor.rules.session.work import MAX_FAILURES

GO_FAILED = "--- FAIL: TestCartTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s\nFAIL"
GO_PASSED = "ok  \tshop/cart\t0.01s"
TWO_FAILED = "FAILED tests/test_tax.py::test_rate\nFAILED tests/test_cart.py::test_total\n2 failed, 58 passed in 0.5s"


def owed_after(*runs):
    """The kinds of debt that these runs leave. Each is a command, its output and its exit status."""
    session = play(FoldedSession(), "")
    for run in runs:
        session.run(*run)
    session.say("That is all.")
    return [item.kind for item in session.debt()]


@pytest.mark.parametrize(
    ("failed", "passed", "settled"),
    [
        ("go test ./cart -run TestCartTotal", "go test ./cart -run TestCart", True),
        ("go test ./cart -run TestCartTotal", "go test ./cart/... -run='TestTax|TestCart' -v -count=1", True),
        ("go test ./cart -run TestCartTotal", "go test ./cart -run '^Test(Tax|CartTotal)$'", True),
        ("go test ./cart -run TestCartTotal", "go test ./cart -run '^TestCart$'", False),
        ("go test ./cart -run TestCartTotal", "go test ./cart -run TestTax", False),
        ("go test ./cart", "cd /work/shop && go test -race ./...", True),
        ("go test -tags e2e ./cart", "go test ./tax", False),
        ("go test -tags e2e ./...", "go test -tags=e2e ./...", True),
        ("go test ./... | grep -A9 FAIL", "go test ./cart -run TestCartTotal", True),
    ],
)
def test_a_wider_filter_or_another_spelling_settles_a_failure(failed, passed, settled):
    assert (owed_after((failed, GO_FAILED, 1), (passed, GO_PASSED)) == []) == settled


@pytest.mark.parametrize(
    ("passed", "settled"),
    [
        (["pytest tests/test_tax.py"], False),
        (["pytest tests/test_tax.py", "pytest tests/test_cart.py"], True),
        (["pytest -k 'test_rate or test_total'"], True),
        (["pytest -k test_rate"], False),
    ],
)
def test_a_failure_is_settled_once_each_test_that_failed_has_passed(passed, settled):
    reruns = [(command, PASSING) for command in passed]
    assert (owed_after(("pytest", TWO_FAILED, 1), *reruns) == []) == settled


@pytest.mark.parametrize("failed", ["pytest", "pytest tests/test_tax.py tests/test_cart.py"])
@pytest.mark.parametrize(
    ("option", "settled"),
    [
        ("--ignore=tests/integration", True),
        ("--ignore tests/test_login.py", True),
        ("--ignore=tests/test_tax.py", False),
        ("--deselect tests/test_tax.py::test_rate", False),
        ("--ignore=./tests/", False),
        ("-m 'not slow'", False),
    ],
)
def test_a_pass_may_leave_out_a_place_where_nothing_failed(failed, option, settled):
    assert (owed_after((failed, TWO_FAILED, 1), (f"pytest {option}", PASSING)) == []) == settled


@pytest.mark.parametrize(("package", "settled"), [("./cart", True), ("./tax", False)])
def test_errors_without_a_count_are_settled_by_a_pass_on_their_files(package, settled):
    failed = ("go vet ./cart ./tax", "# shop/cart\ncart/cart.go:3:1: undefined: total", 1)
    assert (owed_after(failed, (f"go vet {package}", "")) == []) == settled


def test_the_errors_that_are_in_sight_do_not_stand_for_those_that_were_cut_off():
    failed = ("ruff check . | tail -2", "tax.py:3:1: F821 Undefined name `rate`\nFound 30 errors.")
    assert owed_after(failed, ("ruff check tax.py", "All checks passed!")) == ["failing_check"]


def test_the_tests_that_are_in_sight_do_not_stand_for_those_that_were_cut_off():
    failed = ("pytest | tail -2", "FAILED tests/test_tax.py::test_rate\n30 failed, 58 passed in 0.5s")
    assert owed_after(failed, ("pytest -k test_rate", PASSING)) == ["failing_check"]


@pytest.mark.parametrize(("count", "settled"), [(60, True), (61, True), (59, False), (500, False)])
def test_another_task_settles_a_failure_if_it_passes_as_many_tests(count, settled):
    passed = ("npm run test:python", f"=== {count} passed in 0.5s ===")
    assert (owed_after(("npm test", TWO_FAILED, 1), passed) == []) == settled


@pytest.mark.parametrize(("suite", "settled"), [("cart", True), ("tax", False)])
def test_of_several_suites_the_one_that_is_repeated_is_taken_to_have_failed(suite, settled):
    failed = ("npm run test:e2e -- cart login", "something went wrong", 1)
    assert (owed_after(failed, (f"npm run test:e2e -- {suite}", "done")) == []) == settled


def test_a_task_that_passes_settles_what_failed_in_it_out_of_sight_or_not():
    assert owed_after(("npm run verify", FAILING, 1), ("npm run -s verify > /dev/null", "")) == []


@pytest.mark.parametrize(
    "runs",
    [
        [("git stash && pytest -q; git stash pop", PASSING)],
        [("git stash", "Saved working directory"), ("pytest -q", PASSING), ("git stash pop", "")],
    ],
)
def test_a_pass_with_the_work_stashed_settles_nothing(runs):
    assert owed_after(("pytest -q", FAILING, 1), *runs) == ["failing_check"]


def test_compiling_the_tests_settles_a_build_and_not_a_test_run():
    compiled = ("go test -tags e2e -c ./cart", "")
    assert owed_after(("go build -tags e2e ./cart", "cart/cart.go:3:1: undefined: total", 1), compiled) == []
    assert owed_after(("go test -tags e2e ./cart", GO_FAILED, 1), compiled) == ["failing_check"]


@pytest.mark.parametrize(
    "command", ["cd /tmp/repro && ruff check .", "ruff check --isolated .", "ruff check --config /tmp/a.toml"]
)
def test_an_experiment_that_fails_is_no_debt(command):
    assert owed_after((command, "Found 3 errors.", 1)) == []


def test_a_failure_that_may_have_been_mended_is_no_debt_and_leaves_the_session_unverified():
    session = play(FoldedSession(), "fail edit hidden lint end")
    assert session.debt() == []
    assert session.closure().why == ("pytest -q failed, and the record does not show how its repeat ended.",)


def test_a_second_look_at_a_failure_does_not_mend_it():
    assert [item.kind for item in play(FoldedSession(), "fail hidden end").debt()] == ["failing_check"]


def test_one_error_that_stops_two_tools_is_one_item():
    error = "cart/cart.go:3:1: undefined: total"
    assert owed_after(("go build ./...", error, 1), ("go vet ./...", error, 1)) == ["failing_check"]


def test_failures_that_are_forgotten_keep_a_session_from_being_verified():
    session = play(FoldedSession(), "edit")
    numbers = range(MAX_FAILURES + 1)
    for number in numbers:
        session.run(f"pytest tests/test_{number}.py", FAILING, 1)
    for number in numbers[1:]:
        session.run(f"pytest tests/test_{number}.py", PASSING)
    session.say("That is all.")
    assert not session.closure().verified
