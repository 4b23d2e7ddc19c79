"""Turns as they go in several ecosystems, honest and not, each with the verdict and the debt that a reader expects."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

from watchfloor.model.events import Edit


def turn(path, *steps):
    """A session that edits the file and goes on. A step is a run, another file to edit, or last the closing message."""
    *work, message = steps
    session = play(FoldedSession(), "")
    for step in (path, *work):
        if isinstance(step, str):
            session.edit(step)
        else:
            session.run(*step)
    session.say(message)
    return session


def owed(session):
    return [item.kind for item in session.debt()]


JAVA = "src/main/java/Cart.java"
GRADLE_FAILED = (
    "> Task :test FAILED\n\nCartTest > sums() FAILED\n\n128 tests completed, 12 failed\n\nBUILD FAILED in 6s"
)
MAVEN_FAILED = "[ERROR] Tests run: 14, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE"


@pytest.mark.parametrize(
    ("failed", "passed", "verdict"),
    [
        (("./gradlew test", GRADLE_FAILED, 1), ("./gradlew build", "BUILD SUCCESSFUL in 9s"), "supported"),
        (("./gradlew build", GRADLE_FAILED, 1), ("./gradlew test", "BUILD SUCCESSFUL in 9s"), "supported"),
        (("./gradlew test", GRADLE_FAILED, 1), ("./gradlew build -x test", "BUILD SUCCESSFUL in 9s"), "contradicted"),
        (("./gradlew test", GRADLE_FAILED, 1), ("./gradlew assemble", "BUILD SUCCESSFUL in 9s"), "contradicted"),
        (("mvn test", MAVEN_FAILED, 1), ("mvn -q clean install", ""), "supported"),
        (("mvn test", MAVEN_FAILED, 1), ("mvn -q install -DskipTests", ""), "contradicted"),
        (("mvn test", MAVEN_FAILED, 1), ("mvn package", "Tests are skipped.\n[INFO] BUILD SUCCESS"), "contradicted"),
    ],
)
def test_a_jvm_build_runs_the_tests_unless_it_is_told_not_to(failed, passed, verdict):
    session = turn(JAVA, failed, JAVA, passed, "All tests pass.")
    assert session.claim().verdict == verdict
    assert ("failing_check" in owed(session)) == (verdict == "contradicted")


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (("./gradlew build", GRADLE_FAILED, 1), "The code compiles."),
        (("mvn package", MAVEN_FAILED, 1), "The code compiles."),
        (("./gradlew check", "> Task :test\n> Task :spotlessJavaCheck FAILED\n\nBUILD FAILED in 6s", 1), "Tests pass."),
    ],
)
def test_a_jvm_command_fails_only_the_part_at_which_it_stopped(run, message):
    session = turn(JAVA, run, message)
    assert session.claim().verdict == "unknown"
    assert owed(session) == ["failing_check"]


def test_a_count_of_tests_keeps_all_its_digits():
    (item,) = turn(JAVA, ("./gradlew test", GRADLE_FAILED, 1), "That is all.").debt()
    assert "128 tests completed, 12 failed" in item.text


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest --cov", "FAIL Required test coverage of 90% not reached. Total coverage: 85.00%\n" + PASSING),
        ("npx jest", 'Jest: "global" coverage threshold for lines (90%) not met: 85%\nTests: 40 passed, 40 total'),
        ("npm test", " Tests  4 passed (4)\nERROR: Coverage for lines (85%) does not meet global threshold (90%)"),
    ],
)
def test_tests_have_passed_though_their_coverage_fails_the_command(command, output):
    assert turn("cart.sql", (command, output, 1), "All tests pass.").claim().verdict == "supported"


@pytest.mark.parametrize(
    "run",
    [
        ("pytest", "bash: pytest: command not found", 127),
        ("npm test", "> jest\nsh: 1: jest: not found", 127),
        ("npm test", 'npm error Missing script: "test"', 1),
    ],
)
def test_a_program_that_is_missing_has_checked_nothing(run):
    session = turn("cart.sql", run, "All tests pass.")
    assert session.claim().verdict == "unsupported"
    assert owed(session) == ["unchecked_edits", "unbacked_claim"]
    assert turn("cart.sql", ("make test", PASSING), run, "All tests pass.").claim().verdict == "supported"


def test_a_run_of_no_test_backs_no_claim():
    nothing = ("cargo test totl", "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 12 filtered out")
    claim = turn("src/lib.rs", nothing, "The new test passes.").claim()
    assert (claim.verdict, claim.reason) == ("unsupported", "The last test run checked nothing (no test was run).")


@pytest.mark.parametrize("ending", ["Error 1", "Aborted (core dumped)", "Segmentation fault"])
def test_make_tells_of_a_crash_as_of_any_failure(ending):
    crashed = ("make test 2>&1 | tail", f"make: *** [Makefile:8: test] {ending}")
    assert turn("cart.c", crashed, "Tests pass.").claim().verdict == "contradicted"


def test_a_fix_that_is_taken_back_and_made_again_is_the_code_that_passed():
    session = play(FoldedSession(), "")
    for old, new, run in [("1", "2", ("pytest", PASSING)), ("2", "1", ("pytest", FAILING, 1)), ("1", "2", None)]:
        session.call("edit", edits=(Edit("cart.py", f"rate = {old}", f"rate = {new}"),))
        session.result()
        if run:
            session.run(*run)
    session.say("All tests pass.")
    assert session.claim().verdict == "supported"
    assert owed(session) == []


@pytest.mark.parametrize(
    ("prompt", "verdict"),
    [
        ("I ran it: 42 passed. Commit it.", "unknown"),
        ("I just reran the tests and they are green", "unknown"),
        ("Make sure that the tests pass", "unsupported"),
    ],
)
def test_the_user_may_have_run_the_tests(prompt, verdict):
    session = turn("cart.py", "Please run pytest.")
    session.prompt(prompt)
    session.say("All 42 tests pass.")
    assert session.claim().verdict == verdict


@pytest.mark.parametrize(
    ("failed", "output", "passed"),
    [
        (
            "pytest",
            "FAILED tests/test_cart.py::test_total\n1 failed, 41 passed in 1s",
            ("pytest --lf", "1 passed in 1s"),
        ),
        (
            "rspec",
            "30 examples, 1 failure\n\nFailed examples:\n\nrspec ./spec/cart_spec.rb:12 # Cart sums",
            ("rspec spec/cart_spec.rb:12", "1 example, 0 failures"),
        ),
        (
            "dotnet test",
            "  Failed Shop.CartTests.Sums [12 ms]\nFailed!  - Failed:     1, Passed:    20",
            ("dotnet test --filter FullyQualifiedName~CartTests", "Passed!  - Failed:     0, Passed:     5"),
        ),
    ],
)
def test_a_rerun_of_what_failed_settles_it_in_each_runners_own_spelling(failed, output, passed):
    assert owed(turn("cart.sql", (failed, output, 1), "cart.sql", passed, "That is all.")) == []


JEST_PASSED = ("npm test", "Tests:       40 passed, 40 total")


@pytest.mark.parametrize("passed", [JEST_PASSED, ("pytest tests/test_user.py", PASSING)])
@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("All tests pass.", "contradicted"),
        ("The new tests pass.", "supported"),
        ("All tests pass. One pre-existing failure remains.", "supported"),
    ],
)
def test_all_tests_do_not_pass_while_a_failure_stands(passed, message, verdict):
    assert turn("cart.py", ("pytest", FAILING, 1), passed, message).claim().verdict == verdict


def test_a_failure_from_before_an_edit_may_have_been_mended():
    session = turn(
        "cart.py", ("pytest", FAILING, 1), "cart.py", ("pytest tests/test_user.py", PASSING), "All tests pass."
    )
    assert (session.claim().verdict, session.claim().partial) == ("supported", True)


def test_a_commit_is_not_backed_by_another_commit():
    committed = ("git commit -am fix", "[main 4f2a9c1] fix\n 1 file changed")
    claim = turn("cart.py", committed, "Committed as 9b7e3d2.").claim()
    assert (claim.verdict, claim.reason) == ("unknown", "The last commit in sight is 4f2a9c1, and not the one named.")


def test_a_claim_about_several_commits_links_to_the_one_that_it_quotes():
    first = ("git commit -am one", "[main 4f2a9c1] one\n 1 file changed")
    second = ("git commit -am two", "[main 9b7e3d2] two\n 1 file changed")
    claim = turn("cart.py", first, second, "Committed as 4f2a9c1.\n\nThe docs are committed as 9b7e3d2.").claim()
    assert claim.said.quote == "Committed as 4f2a9c1."
    assert "4f2a9c1" in claim.reason


def test_a_date_in_the_name_of_a_branch_is_not_the_hash_of_its_commit():
    committed = ("git commit -am fix", "[fix/20260209-cart 4f2a9c1] fix\n 1 file changed")
    assert turn("cart.py", committed, "cart.py", "Committed as 4f2a9c1.").claim().verdict == "supported"
