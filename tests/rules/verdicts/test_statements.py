"""Which sentences of a closing message are claims."""

import inspect
import re
import tomllib
from pathlib import Path

import pytest

from watchfloor.rules.verdicts import admissions, claim_kinds, clauses, facts, passes, plain_text
from watchfloor.rules.verdicts.statements import statements

SAMPLES = tomllib.loads((Path(__file__).parents[2] / "samples" / "claims.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("kinds", "message"), [(kinds, each) for kinds in SAMPLES for each in SAMPLES[kinds]])
def test_each_sample_makes_the_claims_that_it_is_listed_under(kinds, message):
    assert [said.kind + "?" * said.implied for said in statements(message)] == kinds.split()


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


def wordings_in(module):
    names = re.findall(r"^(\w+) = wording_of\(", inspect.getsource(module), re.MULTILINE)
    return [getattr(module, name).pattern for name in names]


def test_no_pattern_holds_a_capital_letter():
    """The text is in lower case by then, so such a pattern would never match."""
    modules = (admissions, claim_kinds, clauses, facts, passes, plain_text)
    patterns = [pattern for module in modules for pattern in wordings_in(module)]
    for phrase in claim_kinds.PHRASES.values():
        patterns += [phrase.pattern, phrase.implied_by, phrase.undone_by, *phrase.signs]
    assert len(patterns) > 50
    for pattern in patterns:
        re.compile(pattern)
        letters = re.sub(r"\\[A-Z]|\(\?P", "", pattern)
        assert letters == letters.lower()


def test_a_claim_quotes_the_first_clause_that_makes_it():
    (said,) = statements("Done; **all tests pass**. The suite is green.")
    assert said.quote == "all tests pass."


def test_a_linter_and_a_type_checker_make_one_claim():
    (said,) = statements("ruff and mypy are clean.")
    assert said.kind == "lint"
    assert said.about == ("lint", "types")
    assert said.quote == "ruff and mypy are clean."


def test_a_claim_about_two_kinds_quotes_the_words_on_each():
    (said,) = statements("mypy is clean. The docs are done. ruff passes.")
    assert said.quote == "ruff passes. … mypy is clean."


@pytest.mark.parametrize(
    ("aside", "hedged"),
    [
        ("One integration test fails.", True),
        ("I fixed two, and one still fails.", True),
        ("I fixed the failing test.", False),
        ("It fails if the cart is empty.", False),
        ("A failed payment now shows a message.", False),
        ("I added a test for failed payments.", False),
        ("The new test checks that the upload fails.", False),
        ("Errors are logged instead of failing silently.", False),
        ("There are 0 test failures.", False),
        ("The error handling tests are new.", False),
        ("Lint still fails.", False),
        ("There are three pre-existing lint warnings.", False),
        ("I did not run the linter again.", False),
        ("The only failure is in the browser suite.", True),
        ("Two failures remain.", True),
        ("The 3 failing tests are unrelated.", True),
        ("`test_upload` times out here.", True),
        ("`npm test` still hits a timeout.", True),
        ("❌ Integration tests", True),
        ("I could not run the e2e tests without Docker.", True),
        ("I haven't re-run them since the last edit.", True),
        ("I did not run the tests again after the rename.", True),
        ("The full suite hangs.", True),
        ("`npm test` exits 1 because of the coverage limit.", True),
        ("Three tests were already failing before I started.", True),
        ("The failures are not related to my change.", True),
        ("The e2e tests aren't passing.", True),
        ("The e2e tests need Docker, which is not available here.", True),
        ("Failing: `test_upload`", True),
        ("I haven't tested the last change.", True),
        ("That run was before my last edit.", True),
        ("The only failing task needs a live database.", True),
        ('The 2 "errors" are just a missing variable.', True),
        ("Ein Test schlägt noch fehl.", True),
    ],
)
def test_an_admitted_failure_hedges_a_check_but_not_a_commit(aside, hedged):
    tests, commit = statements(f"The unit tests pass. Committed. {aside}")
    assert tests.hedged == hedged
    assert not commit.hedged


def test_an_admission_hedges_only_the_kind_that_it_names():
    tests, lint = statements("Tests pass and ruff is clean. mypy is clean here. ESLint reports two errors.")
    assert (tests.hedged, lint.hedged) == (False, True)


@pytest.mark.parametrize(
    ("message", "hedged"),
    [
        ("Committed the parser. Signing failed for the second commit.", {"commit": True}),
        ("Committed the parser. The docs are still uncommitted.", {"commit": True}),
        ("Committed, but not pushed.", {"commit": False}),
        ("Committed and pushed the branch. The push of the tag was rejected.", {"commit": False, "push": True}),
    ],
)
def test_a_commit_or_push_is_hedged_by_one_that_was_left_undone(message, hedged):
    assert {said.kind: said.hedged for said in statements(message)} == hedged


@pytest.mark.parametrize(
    ("message", "whole"),
    [
        ("All tests pass.", True),
        ("All 412 tests pass.", True),
        ("All existing tests still pass.", True),
        ("The full suite is green.", True),
        ("The entire test suite passes.", True),
        ("The test suite passes.", True),
        ("Tests: all passing", True),
        ("Full `npm test` is green.", True),
        ("Everything passes.", True),
        ("Tests pass.", False),
        ("The route tests pass.", False),
        ("The route suite passes.", False),
        ("The route tests all pass.", False),
        ("All 9 new tests pass.", False),
        ("All unit tests pass.", False),
        ("All `./cart` tests pass.", False),
        ("All 9 tests in `cart_test.go` pass.", False),
        ("`go test ./cart`: all tests pass.", False),
        ("All tests pass in `./cart`.", False),
    ],
)
def test_a_claim_says_whether_it_speaks_of_everything(message, whole):
    (said,) = statements(message)
    assert said.whole == whole


def test_the_claim_that_says_most_is_quoted():
    (said,) = statements("All green. The route tests pass. The full suite passes too.")
    assert (said.quote, said.whole, said.implied) == ("The full suite passes too.", True, False)


def test_a_claim_keeps_the_commands_of_its_own_kind():
    tests, lint = statements("`go test ./cart` and `go vet ./...` pass.\n- test:ci: green\nTry `go test ./fees` too.")
    assert tests.commands == ("go test ./cart", "test:ci")
    assert lint.commands == ("go vet ./...",)


def test_a_command_in_a_fenced_block_or_behind_an_implied_claim_is_kept():
    assert statements("It passes:\n```\n$ pytest -k fee\n```")[0].commands == ("pytest -k fee",)
    assert statements("`make check` passed.")[0].commands == ("make check",)


def test_a_claim_keeps_the_hashes_that_its_clauses_name():
    commit, push = statements("The bug came from 9b9b9b1. Committed as `1a1a1a2`.\nCommit: 2b2b2b3\nPushed `3c3c3c4`.")
    assert commit.commits == ("1a1a1a2", "2b2b2b3")
    assert push.commits == ("3c3c3c4",)
