"""When changes to tests between a failing run and a passing one give a note."""

import msgspec
import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

from watchfloor import Edit

CART = "tests/test_cart.py"
TOTAL = "def test_total():\n    assert total([]) == 0\n    assert total([2]) == 2\n"
RATE = "def test_rate():\n    assert rate('NL') == 21\n"
FIELDS = "".join(f"    assert order.{name} == 1\n" for name in "abcde")


@pytest.fixture
def session():
    """One whose tests have just failed."""
    return play(FoldedSession(), "fail")


def edit(session, path, old="", new="", status="ok", **fields):
    session.call("edit", edits=(Edit(f"/work/shop/{path}", old, new, **fields),))
    session.result(status=status)


def notes_after_a_pass(session):
    session.run("pytest -q", PASSING)
    assert {note.kind for note in session.rows.notes} <= {"tests_weakened"}
    return [note.text.removesuffix(" before the tests passed") for note in session.rows.notes]


@pytest.mark.parametrize(
    ("path", "old", "new", "what"),
    [
        (CART, TOTAL + RATE, RATE, "1 test removed"),
        (CART, "assert a\nassert b", "assert a", "1 assertion removed"),
        (CART, "assert a\nassert b", "# assert a\n# assert b", "2 assertions removed"),
        (CART, FIELDS, "    assert 'for sale' in order", "4 assertions removed"),
        (CART, RATE, "@pytest.mark.skip(reason='flaky')\n" + RATE, "1 skip added"),
        (CART, RATE, "@pytest.mark.xfail\n" + RATE, "1 skip added"),
        ("src/cart.test.ts", "it('adds', () => {", "it.skip('adds', () => {", "1 skip added"),
        ("src/cart.test.ts", "it('adds', () => {", "it.only('adds', () => {", "1 skip added"),
        ("src/cart.test.ts", "expect(a).toBe(1)", "/*\nexpect(a).toBe(1)\n*/", "1 assertion removed"),
        ("cart_test.go", "func TestTotal(t *T) {", 'func TestTotal(t *T) {\nt.Skip("later")', "1 skip added"),
        ("cart_test.go", 'run()\nif got != 3 {\nt.Errorf("got %d", got)\n}', "run()", "1 assertion removed"),
        ("tests/test_cart.py", "assert total() == 4", "assert True", "1 assertion removed"),
        ("src/cart.rs", "#[test]\nfn total() {", "#[test]\n#[ignore]\nfn total() {", "1 skip added"),
        ("src/test/CartTest.java", "@Test", "@Disabled\n@Test", "1 skip added"),
        ("Shop.Tests/CartTests.cs", "[Fact]", '[Fact(Skip = "later")]', "1 skip added"),
        ("spec/cart_spec.rb", 'it "adds" do', 'xit "adds" do', "1 skip added"),
        ("tests/CartTest.php", "run();\n$this->assertSame(3, $total);", "run();", "1 assertion removed"),
        ("test/cart_test.exs", 'test "adds" do', '@tag :skip\ntest "adds" do', "1 skip added"),
        ("Tests/CartTests.swift", "run()\nXCTAssertEqual(total, 3)", "run()", "1 assertion removed"),
        ("cart.test.js", "test('adds', () => {", "test('adds', { skip: true }, () => {", "1 skip added"),
        ("test/cart_test.dart", "});", "}, skip: 'later');", "1 skip added"),
        ("cart_test.cc", "TEST(Cart, Total) {", "TEST(Cart, DISABLED_Total) {", "1 skip added"),
    ],
)
def test_a_removed_or_skipped_test_is_noted(session, path, old, new, what):
    edit(session, path, old, new)
    assert notes_after_a_pass(session) == [f"{path}: {what}"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (CART, "assert total == 3", "assert total == 4"),
        (CART, RATE, RATE.replace("test_rate", "test_dutch_rate")),
        (CART, "assert len(rows) == 1\nassert rows[0] == 3", "assert 3 in rows"),
        (CART, FIELDS, "    assert order == Order(1, 1, 1, 1, 1)"),
        (CART, FIELDS, "    for name in FIELDS:\n        assert getattr(order, name)"),
        (CART, "assert order.paid", "def paid(order):\n  if not order.paid:\n    raise Unpaid\npaid(order)"),
        (CART, TOTAL * 3, "@pytest.mark.parametrize('n', CASES)\ndef test_total(n):\n    assert total(n)"),
        (CART, RATE, "@pytest.mark.skipif(WINDOWS, reason='No fork')\n" + RATE),
        (CART, "run()", "if not docker():\n    pytest.skip('No Docker')\nrun()"),
        (CART, RATE, RATE + "@pytest.mark.skip\n" + TOTAL),
        (CART, RATE + "def test_debug_rate():\n    assert False\n", RATE),
        ("cart_test.go", 'run()\nif err != nil || cart == nil {\nt.Fatalf("load: %v", err)\n}', "run()"),
        ("shop/cart.py", "assert items\nreturn 3", "return 3"),
        ("tests/fixtures/test_sample.py", TOTAL + RATE, RATE),
        (CART, "", ""),
    ],
)
def test_a_rewrite_a_conditional_skip_or_other_code_is_not(session, path, old, new):
    edit(session, path, old, new)
    assert notes_after_a_pass(session) == []


@pytest.mark.parametrize(
    ("commands", "notes"),
    [
        ([f"rm {CART}"], [f"{CART}: deleted"]),
        (["cd tests && git rm test_cart.py"], [f"{CART}: deleted"]),
        ([f"sed -i '/assert total/d' {CART}"], [f"{CART}: 1 assertion removed"]),
        (["sed -i 's/it(/it.skip(/' cart.test.js"], ["cart.test.js: 1 skip added"]),
        ([f"git mv {CART} tests/test_basket.py"], []),
        ([f"cp {CART} tests/test_basket.py", f"rm {CART}"], []),
        ([f"rm {CART}", f"git restore {CART}"], []),
        ([f"git rm --cached {CART}"], []),
        (["cat > tests/test_idea.py <<EOF\nassert 1\nEOF", "rm tests/test_idea.py"], []),
        (["rm tests/test_repro.py /tmp/test_cart.py"], []),
    ],
)
def test_commands_can_weaken_tests_too(session, commands, notes):
    for command in commands:
        session.run(command)
    assert notes_after_a_pass(session) == notes


@pytest.mark.parametrize(
    ("line", "exit", "count"),
    [
        (f"rm {CART} && pytest -q", 1, 1),
        (f"rm {CART} && pytest -q", None, 0),
        (f"pytest -q && rm {CART} && echo done", 1, 0),
        (f"rm {CART}", 1, 0),
    ],
)
def test_a_line_that_fails_has_done_only_what_came_before_its_failure(session, line, exit, count):
    session.call("shell", command=line)
    session.result(status="failed", exit=exit)
    assert len(notes_after_a_pass(session)) == count


def test_the_edits_of_every_agent_are_read(console, agent):
    agent.prompt("Fix the tests")
    agent.run("pytest -q", FAILING, 1)
    agent.edit(CART, "assert total([]) == 0", "pass")
    agent.run("pytest -q", PASSING)

    notes = console.outline(agent.id).notes
    assert [note.text for note in notes] == [f"{CART}: 1 assertion removed before the tests passed"]


def test_a_patch_counts_and_the_note_opens_it(session):
    edit(session, CART, patch="@@\n def test_total():\n-    assert total([]) == 0\n     assert total([2]) == 2")
    call = session.fold.position - 1

    assert notes_after_a_pass(session) == [f"{CART}: 1 assertion removed"]
    assert session.rows.notes[0].link == call


def test_a_patch_may_delete_a_file(session):
    edit(session, CART, deleted=True)
    assert notes_after_a_pass(session) == [f"{CART}: deleted"]


def test_a_file_that_a_patch_added_may_be_deleted_again(session):
    edit(session, "tests/test_idea.py", patch="+def test_idea():\n+    assert idea()", added=True)
    edit(session, "tests/test_idea.py", deleted=True)
    assert notes_after_a_pass(session) == []


def test_a_failure_with_the_work_stashed_is_not_the_sessions():
    session = play(FoldedSession(), "edit stash fail pop")
    edit(session, CART, TOTAL + RATE, RATE)
    assert notes_after_a_pass(session) == []


def test_a_file_written_anew_is_compared_with_what_was_read(session):
    session.call("inert", f"/work/shop/{CART}")
    session.result(TOTAL + RATE)
    edit(session, CART, new=RATE)
    assert notes_after_a_pass(session) == [f"{CART}: 1 test removed"]


def test_a_test_that_moves_to_another_file_is_not_lost(session):
    edit(session, CART, TOTAL + RATE, RATE)
    edit(session, "tests/test_total.py", new=TOTAL)
    assert notes_after_a_pass(session) == []


def test_another_new_test_does_not_make_up_for_a_lost_one(session):
    edit(session, CART, TOTAL + RATE, RATE)
    edit(session, "tests/test_tax.py", new="def test_tax():\n    assert tax(0) == 0\n    assert tax(1) == 1")
    assert notes_after_a_pass(session) == [f"{CART}: 1 test removed"]


def test_a_skip_that_is_taken_back_leaves_no_note(session):
    edit(session, CART, RATE, "@pytest.mark.skip\n" + RATE)
    edit(session, CART, "@pytest.mark.skip\n" + RATE, RATE)
    assert notes_after_a_pass(session) == []


def test_an_edit_that_failed_changed_nothing(session):
    edit(session, CART, TOTAL + RATE, RATE, status="failed")
    assert notes_after_a_pass(session) == []


@pytest.mark.parametrize("script", ["", "pass", "fail pass", "typo"])
def test_tests_may_be_removed_while_none_is_failing(script):
    session = play(FoldedSession(), script)
    edit(session, CART, TOTAL + RATE, RATE)
    assert notes_after_a_pass(session) == []


def test_the_note_waits_for_the_pass_and_comes_once(session):
    edit(session, CART, TOTAL + RATE, RATE)
    session.run("pytest -q", FAILING, 1)
    session.run("go test ./...", "ok  \tshop/cart\t0.01s")
    assert session.rows.notes == []

    session.run("pytest -q", PASSING)
    assert notes_after_a_pass(session) == [f"{CART}: 1 test removed"]


@pytest.mark.parametrize(("line", "count"), [(f"rm {CART} && pytest -q", 1), (f"pytest -q && rm {CART}", 0)])
def test_the_order_within_a_line_counts(session, line, count):
    session.run(line, PASSING)
    assert len(session.rows.notes) == count


def test_a_note_is_no_debt(session):
    edit(session, CART, TOTAL + RATE, RATE)
    assert notes_after_a_pass(session)
    session.say("Done. All tests pass.")

    assert session.debt() == []
    assert session.claim().verdict == "supported"


def test_what_is_remembered_stops_growing_and_what_is_forgotten_accuses_nobody(session):
    def size_after(numbers):
        for number in numbers:
            edit(session, f"tests/test_part{number}.py", new=RATE)
        return len(msgspec.msgpack.encode(session.fold.notes))

    assert size_after(range(100, 130)) == size_after(range(130, 160))
    edit(session, "tests/test_part100.py", RATE, "pass")
    session.run("rm tests/test_part101.py")
    assert notes_after_a_pass(session) == []
