import pytest
from support import FAILING, PASSING, one_turn, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.rules.verdicts.statements import statements


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ("All 42 tests pass.", "tests"),
        ("The test suite is green and the build succeeds.", "tests build"),
        ("`pnpm test` passed", "tests"),
        ("- **Linter:** 0 issues\n- Typecheck clean", "lint"),
        ("| Tests | ✅ 12/12 |", "tests"),
        ("Verification passed:\n- `cargo test`\n- `cargo clippy`", "tests lint"),
        ("No type errors remain; it compiles cleanly.", "build lint"),
        ("Committed as `4f2a9c1` and pushed to origin.", "commit push"),
        ("Pushed commit 4f2a9c1.", "push"),
        ("Alle Tests sind grün.", "tests"),
        ("The tests should pass now.", ""),
        ("Once the tests pass, I will commit.", ""),
        ("Do the tests pass?", ""),
        ("The tests do not pass, and I haven't pushed.", ""),
        ("All tests pass except one old failure.", ""),
        ("11 tests pass, 2 tests fail.", ""),
        ('The issue says "all tests pass".', ""),
        ("> All tests pass", ""),
        ("```\nAll tests pass\n```", ""),
        ("Next steps:\n1. Tests pass\n2. Build succeeds", ""),
        ("- [ ] Tests pass", ""),
        ("Tests pass in CI.", ""),
        ("The test passes a null pointer to the parser.", ""),
        ("I pushed back on that idea.", ""),
        ("Run `pytest` to confirm that the tests pass.", ""),
        ("Fixed the 3 failing tests. All tests pass.", "tests"),
        ("63 passed, 0 failed.", "tests"),
        ("I can confirm that the tests pass.", "tests"),
        ("Tests: 40/42 passing", ""),
        ("The other tests pass.", ""),
        ("The test passes by accident.", ""),
        ("The transaction is committed before the lock is released.", ""),
        ("The value is pushed to the queue.", ""),
    ],
)
def test_only_a_statement_of_fact_is_a_claim(message, kinds):
    assert [said.kind for said in statements(message)] == kinds.split()


def play(agent, script):
    steps = {
        "edit": lambda: agent.edit("shop/cart.py"),
        "doc": lambda: agent.edit("README.md"),
        "sed": lambda: agent.run("sed -i s/a/b/ shop/cart.py"),
        "format": lambda: agent.run("ruff format ."),
        "pass": lambda: agent.run("pytest -q", PASSING),
        "fail": lambda: agent.run("pytest -q | tail", FAILING),
        "narrow": lambda: agent.run("pytest -q tests/test_tax.py", PASSING),
        "narrow-fail": lambda: agent.run("pytest -q tests/test_tax.py::test_rate", FAILING, 1),
        "hidden": lambda: agent.run("pytest -q | grep -c x", "0"),
        "script": lambda: agent.run("./scripts/ci.sh"),
        "lint": lambda: agent.run("ruff check ."),
        "typo": lambda: agent.run("pytest tests/tset.py", "=== no tests ran in 0.01s ===", 4),
        "stash": lambda: agent.run("git stash"),
        "pop": lambda: agent.run("git stash pop"),
        "make-fail": lambda: agent.run("make test", FAILING, 2),
        "make-unit": lambda: agent.run("make test-unit", PASSING),
        "from-inside": lambda: agent.run("cd tests && pytest -q ./test_tax.py", PASSING),
        "untidy": lambda: agent.run("ruff format --check .", "1 file would be reformatted", 1),
        "scratch": lambda: agent.edit("shop/try.py"),
        "rm": lambda: agent.run("rm shop/try.py"),
        "docs-code": lambda: agent.edit("src/docs/shop/cart.py"),
        "todo": lambda: agent.todos({"Docs": "pending"}),
        "ticked": lambda: agent.todos({"Docs": "completed"}),
        "claim": lambda: agent.say("Done. All tests pass."),
        "end": lambda: agent.say("That is all."),
        "prompt": lambda: agent.prompt("Go on"),
    }
    for name in ["prompt", *script.split()]:
        steps[name]()


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("edit pass", "supported"),
        ("fail narrow doc format", "supported"),
        ("pass edit", "stale"),
        ("pass sed", "stale"),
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
    ((claim,),) = (turn.claims for turn in console.claims(agent.id).turns)
    assert (claim.verdict, claim.quote) == (verdict, "All tests pass.")
    assert verdict != "stale" or "shop/cart.py" in claim.reason
    assert console.timeline(agent.id).events[-1].claims == [claim]
    assert [console.event(agent.id, position).input[:6] for position in claim.evidence] == ["pytest"] * (
        script not in ("script", "edit lint")
    )


@pytest.mark.parametrize(
    ("command", "output", "exit", "message", "verdict"),
    [
        ("pytest", FAILING, 1, "The unit tests pass. One integration test fails.", "unknown"),
        ("pytest", FAILING, 1, "I fixed the failing test. All tests pass, with 0 failures.", "contradicted"),
        ("cargo test", "test result: ok. 3 passed; 0 failed;", 0, "It compiles cleanly.", "supported"),
        ("go test ./...", "? shop [no test files]", 0, "All tests pass.", "unknown"),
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
    ("script", "debt", "verified"),
    [
        ("end", "", None),
        ("doc end", "", None),
        ("edit pass claim", "", True),
        ("edit end", "unchecked_edits", False),
        ("edit hidden end", "", False),
        ("fail narrow end", "failing_check", False),
        ("edit narrow-fail narrow end", "", True),
        ("fail lint end", "failing_check", False),
        ("make-fail make-unit end", "failing_check", False),
        ("edit narrow-fail from-inside end", "", True),
        ("edit pass untidy format end", "", True),
        ("todo end", "open_todos", False),
        ("fail claim", "failing_check unbacked_claim", False),
        ("fail edit todo claim prompt pass ticked end", "", True),
        ("pass end prompt edit fail todo", "", None),
        ("fail end prompt edit", "failing_check", None),
        ("edit end prompt edit", "unchecked_edits", None),
    ],
)
def test_debt_is_what_a_turn_leaves_owing_until_later_evidence_settles_it(console, agent, script, debt, verified):
    play(agent, script)
    row = row_of(console, agent.id)
    assert sorted(item.kind for item in console.debt().rows) == debt.split()
    assert (row.debt, row.closure and row.closure.verified) == (len(debt.split()), verified)
    assert verified is not False or row.closure.why


@pytest.mark.parametrize(("output", "verdict", "debt"), [(PASSING, "supported", 0), (FAILING, "contradicted", 2)])
def test_a_subagents_run_decides_a_claim_when_its_record_is_at_hand(console, home, output, verdict, debt):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Go")
    agent.call("Agent", description="Fix it")
    child = one_turn(ClaudeWriter(home, parent=agent, clock=agent.clock), output=output, reply="Over to you.")
    agent.result("Over to you.")
    agent.say("All tests pass.")
    (claim,) = console.claims(agent.id).turns[0].claims
    assert (claim.verdict, claim.evidence_session, row_of(console, agent.id).debt) == (verdict, child.id, debt)
    child.path.unlink()
    assert (console.claims(agent.id).turns[0].claims[0].verdict, row_of(console, agent.id).debt) == ("unknown", 0)
