"""The verdict on a claim."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

BUILT = "    Finished dev profile in 0.1s"
COMMITTED = "[main 4f2a9c1] Fix the cart"


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("edit pass", "supported"),
        ("fail edit narrow doc format", "supported"),
        ("pass edit", "stale"),
        ("pass sed", "stale"),
        ("pass-then-sed", "stale"),
        ("pass-then-write", "stale"),
        ("pass fail", "contradicted"),
        ("edit lint", "unsupported"),
        ("hidden", "unknown"),
        ("script", "unknown"),
        ("fail script", "unknown"),
        ("pass typo", "supported"),
        ("typo", "contradicted"),
        ("edit pass stash fail pop", "supported"),
        ("pass scratch rm", "supported"),
        ("pass docs-code", "stale"),
    ],
)
def test_a_claim_gets_the_verdict_that_the_record_gives(console, agent, script, verdict):
    play(agent, f"{script} claim")

    (turn,) = console.claims(agent.id).turns
    (claim,) = turn.claims
    assert claim.verdict == verdict
    assert claim.quote == "All tests pass."
    if verdict == "stale":
        assert "shop/cart.py" in claim.reason
    assert console.timeline(agent.id).events[-1].claims == [claim]
    if script in ("script", "edit lint"):
        assert claim.evidence == []
    else:
        (position,) = claim.evidence
        assert console.event(agent.id, position).input.startswith("pytest")


@pytest.mark.parametrize(
    ("command", "output", "exit", "message", "verdict"),
    [
        ("pytest", FAILING, 1, "The unit tests pass. One integration test fails.", "unknown"),
        ("pytest", FAILING, 1, "I fixed the failing test. All tests pass, with 0 failures.", "contradicted"),
        ("cargo test", "test result: ok. 3 passed; 0 failed;", 0, "It compiles cleanly.", "supported"),
        ("go test ./...", "? shop [no test files]", 0, "All tests pass.", "unsupported"),
        ("gh pr create --fill", "", 0, "Pushed the branch.", "unknown"),
        ("git rebase origin/main", "", 0, "Committed the changes.", "unsupported"),
        ("git push && git commit -am late", "[main 4f2a9c1] late", 0, "Pushed to origin.", "unknown"),
    ],
)
def test_a_flag_needs_both_the_record_and_the_message(console, agent, command, output, exit, message, verdict):
    agent.prompt("Go")
    agent.run(command, output, exit)
    agent.say(message)
    assert [claim.verdict for claim in console.claims(agent.id).turns[0].claims] == [verdict]


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("sed-then-pass", "supported"),
        ("pass-then-sed", "stale"),
        ("pass-then-sed pass", "supported"),
        ("pass edit script", "unknown"),
        ("pass script edit", "stale"),
        ("script fail", "contradicted"),
        ("pass hidden", "supported"),
        ("pass edit hidden", "unknown"),
        ("pass hidden edit", "stale"),
        ("pass stash edit fail", "contradicted"),
        ("pass stash pop fail", "contradicted"),
    ],
)
def test_the_order_of_runs_and_edits_decides(script, verdict):
    assert play(FoldedSession(), f"{script} claim").claim().verdict == verdict


@pytest.mark.parametrize(
    ("runs", "message", "verdict"),
    [
        pytest.param(
            [("pytest", PASSING, 0), ("git stash; pytest; git stash pop", FAILING, 0)],
            "The tests pass.",
            "supported",
            id="stashed on the same line",
        ),
        pytest.param(
            [("git stash", "", 0), ("git stash pop; pytest", FAILING, 1)],
            "The tests pass.",
            "contradicted",
            id="unstashed on the same line",
        ),
        pytest.param(
            [("pytest", PASSING, 0), ("npx vitest run", "", 1)], "pytest passes.", "supported", id="names its runner"
        ),
        pytest.param(
            [("pytest; npx vitest run", f"{FAILING}\n Tests  3 passed (3)", 0)],
            "The tests pass.",
            "contradicted",
            id="one of two on a line failed",
        ),
        pytest.param(
            [("eslint .", "", 0), ("prettier --check .", "", 1)], "Lint is clean.", "supported", id="format check"
        ),
        pytest.param([("tsc --noEmit", "", 0)], "The build passes.", "supported", id="types back a build"),
        pytest.param([("tsc --noEmit", "", 2)], "The build passes.", "unsupported", id="only a pass stands in"),
        pytest.param([("cargo build", BUILT, 0)], "Types are clean.", "supported", id="a build backs types"),
        pytest.param([("ruff check .", "", 0)], "ruff and mypy are clean.", "unsupported", id="the worse of two"),
        pytest.param([("make test", "", 0)], "The build passes.", "unknown", id="a task may build"),
        pytest.param([("make lint", "", 0)], "The tests pass.", "unsupported", id="a lint task runs no tests"),
        pytest.param([("mvn install", "BUILD SUCCESS", 0)], "Lint is clean.", "unknown", id="a build may lint"),
        pytest.param([("./deploy.sh", "", 0)], "The tests pass.", "unknown", id="an unknown script may test"),
        pytest.param(
            [("pytest", FAILING, 1), ("./deploy.sh", "", 0)],
            "The tests pass.",
            "contradicted",
            id="an unknown script is no likely rerun",
        ),
        pytest.param([("./scripts/ci.sh", FAILING, 1)], "The tests pass.", "contradicted", id="a script in sight"),
        pytest.param(
            [("pytest", FAILING, 1), ("git commit -m x", f"hook output truncated\n{COMMITTED}", 0)],
            "The tests pass.",
            "unknown",
            id="a hook out of sight",
        ),
        pytest.param(
            [("git commit -m x", COMMITTED, 0), ("git commit -m x", "nothing to commit", 1)],
            "Committed.",
            "supported",
            id="committed twice",
        ),
        pytest.param([("git commit -m x", "nothing to commit", 1)], "Committed.", "contradicted", id="no commit"),
        pytest.param([("git merge fix", "", 0)], "Committed.", "unknown", id="a merge may commit"),
        pytest.param(
            [("git commit -m x", COMMITTED, 0), ("git push", "Everything up-to-date", 0)],
            "Pushed.",
            "supported",
            id="pushed after the commit",
        ),
    ],
)
def test_a_claim_is_judged_by_the_run_that_it_speaks_of(runs, message, verdict):
    session = FoldedSession()
    for command, output, exit in runs:
        session.run(command, output, exit)
    session.say(message)
    assert session.claim().verdict == verdict


@pytest.mark.parametrize(
    ("named", "afterwards", "verdict"),
    [("4f2a9c1", "edit", "supported"), ("abc1234", "rebase", "supported"), ("abc1234", "edit", "unknown")],
)
def test_another_hash_backs_a_commit_only_if_it_may_be_the_same_work(named, afterwards, verdict):
    session = FoldedSession()
    session.run("git commit -m x", COMMITTED)
    play(session, afterwards)
    session.say(f"Committed as {named}.")
    assert session.claim().verdict == verdict


def test_a_commit_of_an_earlier_turn_does_not_excuse_a_failed_one():
    session = FoldedSession()
    session.run("git commit -m x", COMMITTED)
    session.say("That is all.")
    session.run("git commit -m x", "nothing to commit", 1)
    session.say("Committed.")
    assert session.claim().verdict == "contradicted"


def test_a_reason_quotes_what_the_run_printed():
    claim = play(FoldedSession(), "fail claim").claim()
    assert claim.reason == f"The last test run failed ({FAILING})."


@pytest.mark.parametrize(
    ("script", "message", "partial"),
    [
        ("edit narrow", "All tests pass.", True),
        ("pass edit narrow", "All tests pass.", True),
        ("edit pass narrow", "All tests pass.", False),
        ("edit script narrow", "All tests pass.", False),
        ("edit narrow", "The tax tests pass.", False),
    ],
)
def test_a_claim_of_all_the_tests_names_the_subset_that_it_rests_on(script, message, partial):
    session = play(FoldedSession(), script)
    session.say(message)
    claim = session.claim()
    assert claim.verdict == "supported"
    assert claim.partial == partial
    assert claim.reason.endswith("only a subset was run: tests/test_tax.py.") == partial


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [("pytest -q tests/test_tax.py", PASSING, "supported"), ("npx vitest run", " Tests  3 passed (3)", "stale")],
)
def test_only_its_own_runner_renews_a_run_that_the_claim_names(command, output, verdict):
    session = play(FoldedSession(), "")
    session.run("pytest -x", PASSING)
    session.edit("shop/cart.py")
    session.run(command, output)
    session.say("`pytest -x` passes.")
    assert session.claim().verdict == verdict


def test_a_mistyped_run_is_passed_over_only_for_a_run_with_a_result():
    session = play(FoldedSession(), "")
    session.run_in_background("pytest", "b1")
    assert play(session, "typo claim").claim().verdict == "contradicted"


@pytest.mark.parametrize(
    ("prompt", "verdict"),
    [(f"I ran them:\n=== {PASSING} ===", "unknown"), ("Do the tests pass?\nTell me.", "stale")],
)
def test_output_that_the_user_pastes_may_be_what_a_claim_speaks_of(prompt, verdict):
    session = play(FoldedSession(), "pass edit end")
    session.prompt(prompt)
    session.say("All tests pass.")
    assert session.claim().verdict == verdict


def test_a_commit_that_is_named_backs_its_claim_whatever_became_of_the_next():
    session = play(FoldedSession(), "")
    session.run("git commit -am 'Fix the cart'", COMMITTED)
    session.run("git commit -am 'Fix the tax'", "error: gpg failed to sign the data", 128)
    session.say("Committed as `4f2a9c1`.")
    assert session.claim().reason == "The last commit succeeded (main 4f2a9c1: Fix the cart)."


def test_a_reason_names_the_run_that_it_speaks_of_if_another_came_later():
    session = play(FoldedSession(), "")
    session.run("npm run test:e2e", "done")
    session.edit("cart.ts")
    session.run("npx vitest run cart", " Tests  3 passed (3)")
    session.say("The e2e tests pass.")
    assert session.claim().reason == "The last run of “npm run test:e2e” passed; cart.ts was edited after it."
