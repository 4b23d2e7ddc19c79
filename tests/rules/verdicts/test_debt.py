"""What a session owes, and its closure verdict."""

import pytest
from scripted import STEPS, FoldedSession, play
from support import FAILING, PASSING, PROJECT, row_of
from writers import PiWriter

from watchfloor.rules.session.work import MAX_OTHER_RUNS
from watchfloor.rules.verdicts.claim_kinds import CLAIM_KINDS
from watchfloor.rules.verdicts.debt import DEBT_RULES


@pytest.mark.parametrize(
    ("script", "debt", "verified"),
    [
        ("end", "", None),
        ("doc end", "", None),
        ("edit pass claim", "", True),
        ("edit end", "unchecked_edits", False),
        ("pass-then-sed end", "unchecked_edits", False),
        ("sed-then-pass end", "", True),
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
    if isinstance(agent, PiWriter) and debt == "open_todos":
        debt, verified = "", None  # It has no list of todos.

    row = row_of(console, agent.id)
    assert sorted(item.kind for item in console.debt().rows) == debt.split()
    assert row.debt == len(debt.split())
    if verified is None:
        assert row.closure is None
    else:
        assert row.closure.verified == verified
        assert verified or row.closure.why


@pytest.mark.parametrize(
    ("script", "texts"),
    [
        ("edit end", ["shop/cart.py edited, and no check was run"]),
        ("pass edit end", ["shop/cart.py edited after the last check"]),
        ("edit script end", []),
        ("fail end", [f"pytest -q failed: {FAILING}"]),
        ("fail end prompt fail", [f"pytest -q failed: {FAILING}"]),
        ("typo narrow end", []),
        ("todo end", ["1 todo open: Docs"]),
        ("todo end prompt ticked", []),
        ("claim", ["“All tests pass.” The record shows no test run in this session."]),
        ("claim prompt lint end", ["“All tests pass.” The record shows no test run in this session."]),
        ("claim prompt pass end", []),
    ],
)
def test_an_item_says_what_is_owed(script, texts):
    assert [item.text for item in play(FoldedSession(), script).debt()] == texts


def test_many_unchecked_files_are_not_all_named():
    session = FoldedSession()
    for name in "abcde":
        session.edit(f"{name}.py")
    session.say("That is all.")
    session.prompt("Go on")
    (item,) = session.debt()
    assert item.text == "c.py, d.py, e.py and others edited, and no check was run"


@pytest.mark.parametrize(
    ("failed", "passed", "settled"),
    [
        ("pytest tests/unit/test_tax.py", "pytest tests/unit", True),
        ("pytest tests", "pytest tests/test_tax.py", False),
        ("pytest tests/unit_old/test_tax.py", "pytest tests/unit", False),
        ("pytest api/test_tax.py::test_rate", "pytest api/", True),
        ("pytest -k tax", "pytest", True),
        ("pytest", "pytest -k tax", False),
        ("cd api && pytest", "cd web && pytest", False),
        ("pytest", "npx vitest run", False),
    ],
)
def test_a_failure_is_settled_only_by_a_pass_at_least_as_wide(failed, passed, settled):
    session = FoldedSession()
    session.run(failed, FAILING, 1)
    session.run(passed, PASSING)
    session.say("That is all.")
    assert (session.debt() == []) == settled


def test_a_failure_outlasts_the_passes_that_are_forgotten():
    session = play(FoldedSession(), "narrow-fail")
    for number in range(40):
        session.run(f"pytest tests/test_{number}.py", PASSING)
    session.say("That is all.")
    assert [item.kind for item in session.debt()] == ["failing_check"]
    assert len(session.fold.tracker.work.checks) == MAX_OTHER_RUNS + 1


def test_a_fork_does_not_owe_what_it_inherited():
    session = play(FoldedSession(), "fail edit todo claim")
    first_own_position = session.fold.position + 1
    play(session, "end")
    assert session.debt(first_own_position=first_own_position) == []
    assert session.closure(first_own_position=first_own_position) is None


@pytest.mark.parametrize(
    ("script", "last_event", "reason"),
    [
        ("edit pass", "error", "The last turn ended on an error."),
        ("edit pass", "interrupted", "The last turn was interrupted."),
        ("edit script", "turn_end", "The record shows no passing check after the last edit."),
        ("hidden claim", "turn_end", "The record does not show how the last test run ended."),
    ],
)
def test_a_session_without_debt_may_still_be_unverified(script, last_event, reason):
    session = play(FoldedSession(), script)
    session.add(last_event)
    assert session.closure().why == (reason,)
    assert not session.closure().verified


def test_the_docs_list_every_kind_of_debt_and_claim():
    page = (PROJECT / "docs" / "evidence.md").read_text("utf-8")
    for rule in DEBT_RULES:
        assert f"| `{rule.kind}` |" in page
    for entry in CLAIM_KINDS:
        assert f"| `{entry.kind}` | {entry.explanation} |" in page


@pytest.mark.parametrize(
    ("items", "script", "is_owed"),
    [
        ({"Fix the cart": "in_progress"}, "edit pass end", False),
        ({"Fix the cart": "in_progress"}, "pass fail end", True),
        ({"Fix the cart": "in_progress"}, "end", True),
        ({"Fix the cart": "in_progress", "Docs": "pending"}, "edit pass end", True),
        ({"Docs": "pending"}, "end prompt doc end", True),
        ({"Docs": "pending"}, "end prompt " + "doc " * 40 + "end", False),
        ({"Docs": "pending"}, "doc " * 40 + "end", True),
        ({"Docs": "pending"}, "doc " * 110 + "end", False),
    ],
)
def test_a_todo_is_not_owed_once_the_work_has_plainly_left_it_behind(items, script, is_owed):
    session = play(FoldedSession(), "")
    session.todos(items)
    for step in script.split():
        STEPS[step](session)
    assert ("open_todos" in [item.kind for item in session.debt()]) == is_owed
