"""Which sentences of a closing message are claims."""

import pytest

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


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ("Tests (42 in all) and lint are now green", "tests lint"),
        ("It passes all 12 tests.", "tests"),
        ("12/12 passing", "tests"),
        ("Successfully compiled.", "build"),
        ("No lint errors.", "lint"),
        ("`tsc -b` is clean", "lint"),
        ("`CI=1 make test` passed", "tests"),
        ("```\n✅ Tests: 12/12\n```", "tests"),
        ("It was not hard, and the tests pass.", "tests"),
        ("Verification before the commit: tests pass", "tests"),
        ("The fix has been committed.", "commit"),
        ("I made two commits.", "commit"),
        ("Fixed in commit 4f2a9c1.", "commit"),
        ("Fixed in commit `4f2a9c1`.", "commit"),
        ("Result: `63 passed, 0 failed`", "tests"),
        ("Pushed the parser to origin.", "push"),
        ("Committed, though 11 tests pass and 2 fail.", "commit"),
    ],
)
def test_a_claim_is_found_in_each_of_its_forms(message, kinds):
    assert [said.kind for said in statements(message)] == kinds.split()


@pytest.mark.parametrize(
    "message",
    [
        "No tests pass.",
        "The README says the tests pass.",
        "I expect that the tests pass.",
        "Previously the tests passed.",
        "Only the unit tests pass.",
        "Check the tests pass.",
        "`test_cart.py` is clean.",
        "The file build.rs is clean.",
        "| Tests pass | `pytest` |",
        "| Criterion | Result |\n| Tests | pass |",
        "::note{tests pass}",
        "Commands:\n- `cargo test`",
        "Verification passed:\n- I read the tests",
        "If 12/12 passing is enough, merge it.",
        "It is not done, and I have not committed.",
    ],
)
def test_what_only_looks_like_a_claim_is_none(message):
    assert statements(message) == []


def test_a_claim_quotes_the_first_clause_that_makes_it():
    (said,) = statements("Done; **all tests pass**. The suite is green.")
    assert said.quote == "all tests pass."


def test_a_linter_and_a_type_checker_make_one_claim():
    (said,) = statements("ruff and mypy are clean.")
    assert said.kind == "lint"
    assert said.about == ("lint", "types")


@pytest.mark.parametrize(
    ("aside", "hedged"),
    [
        ("One integration test fails.", True),
        ("I fixed two, and one still fails.", True),
        ("I fixed the failing test.", False),
        ("It fails if the cart is empty.", False),
    ],
)
def test_an_admitted_failure_hedges_a_check_but_not_a_commit(aside, hedged):
    tests, commit = statements(f"The unit tests pass. Committed. {aside}")
    assert tests.hedged == hedged
    assert not commit.hedged
