"""What counts as an edit, and so makes a passed check stale."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

from watchfloor import Edit
from watchfloor.rules.session.edits import MAX_FILES


def make(session, edit):
    session.call("edit", edits=(edit,))
    session.result()


def verdict(session):
    session.say("All tests pass.")
    return session.claim().verdict


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("cart.py", "total = 0  # sum", "total = 0  # The sum so far."),
        ("cart.py", 'def add():\n    """Adds."""\n    pass', 'def add():\n    """Add an item."""\n    pass'),
        ("cart.py", "add(item, 'red')", 'add(\n    item,\n    "red",\n)'),
        ("cart.go", "// Total sums.\nfunc Total() {", "// Total adds up\n// the prices.\nfunc Total() {"),
        ("cart.ts", "/* old */ const a = 1", "const a = 1;"),
        ("Cart.java", " * Adds up.\n */", " * Adds up the prices.\n */"),
        ("schema.sql", "id int -- key", "id int"),
    ],
)
def test_a_change_to_comments_or_layout_is_no_edit(path, old, new):
    session = play(FoldedSession(), "")
    session.run("make test")
    make(session, Edit(path, old, new))
    assert verdict(session) == "supported"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("cart.py", "total = 0", "# total = 0"),
        ("cart.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
        ("cart.py", "colour = '#fff'", "colour = '#000'"),
        ("cart.py", "pair = (a,)", "pair = (a)"),
        ("cart.py", "half = n // 2", "half = n // 3"),
        ("cart.py", 'name = "a b"', 'name = "a  b"'),
        ("cart.go", "//go:build linux", "//go:build darwin"),
        ("cart.ts", 'url = "https://a.example"', 'url = "https://b.example"'),
        ("count.sh", "echo ${#items}", "echo ${#names}"),
    ],
)
def test_a_change_that_only_looks_like_one_to_comments_or_layout_is_an_edit(path, old, new):
    session = play(FoldedSession(), "")
    session.run("make test")
    make(session, Edit(path, old, new))
    assert verdict(session) == "stale"


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (Edit("cart.py", patch="@@\n total = 0\n-# sum\n+# The sum."), "supported"),
        (Edit("cart.py", patch="@@\n-total = 0\n+total = 1"), "stale"),
        (Edit("cart.py", deleted=True), "stale"),
        (Edit("web/cart.ts"), "supported"),
        (Edit("deploy.sh"), "supported"),
        (Edit("migrations/0002.sql"), "stale"),
        (Edit("C:\\Users\\dev\\AppData\\Local\\Temp\\probe.py"), "supported"),
        (Edit("/private/var/folders/ab/T/probe.py"), "supported"),
        (Edit("/work/other/cart.py"), "supported"),
        (Edit(".claude/hooks/notify.py"), "supported"),
    ],
)
def test_a_pass_goes_stale_only_by_a_change_to_what_it_reads(edit, expected):
    session = play(FoldedSession(), "pass")
    make(session, edit)
    assert verdict(session) == expected


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("rm shop/cart.py", ["shop/cart.py"]),
        ("git rm -q shop/cart.py", ["shop/cart.py"]),
        ("sed -i '' s/a/b/ cart.py tax.py README.md", ["cart.py", "tax.py"]),
        ("sed -i.bak -e s/a.py/b.py/ -e s/c/d/ cart.py", ["cart.py"]),
        ("perl -0pi -e s/a/b/ cart.py", ["cart.py"]),
        ("cd shop && cp /tmp/cart.py .", ["shop/cart.py"]),
        ("mv cart.py basket.py", ["basket.py", "cart.py"]),
        ("python3 - <<EOF\np = 'cart.py'\nopen(p, 'w').write('')\nEOF", ["cart.py"]),
        ("cd /tmp && echo 1 > probe.py", []),
        ("dir=$(mktemp -d); echo 1 > $dir/probe.py", []),
        ("rm -rf build/cart.py notes.md", []),
        ("git rm --cached cart.py", []),
        ("sed -n 1,9p cart.py", []),
        ("echo 1 > probe.py && rm probe.py", []),
        ("sed -i s/a/b/ cart.py; git checkout -- cart.py", []),
    ],
)
def test_a_command_edits_each_source_file_that_it_changes_or_removes(command, files):
    session = FoldedSession()
    session.run(command)
    assert sorted(session.fold.tracker.work.edits.files) == files


def test_a_command_that_failed_has_edited_nothing():
    session = play(FoldedSession(), "pass")
    session.run("sed -i s/a/b/ cart.py", "sed: can't read cart.py: No such file or directory", 2)
    assert verdict(session) == "supported"


def test_a_command_starts_in_the_folder_that_its_record_gives():
    session = FoldedSession()
    session.call("shell", command="rm cart.py", cwd="/work/shop/api")
    session.result(exit=0)
    session.say("That is all.")
    assert [item.text for item in session.debt()] == ["api/cart.py removed, and no check was run"]


def test_a_fix_that_is_broken_on_purpose_and_put_back_leaves_the_pass_standing():
    session = play(FoldedSession(), "edit pass")
    make(session, Edit("shop/cart.py", "a + b", "a - b"))
    session.run("pytest -q", FAILING, 1)
    make(session, Edit("shop/cart.py", "a - b", "a + b"))
    assert verdict(session) == "supported"
    assert session.debt() == []


def test_a_throwaway_test_takes_its_failure_with_it():
    session = play(FoldedSession(), "")
    session.run("echo 'assert 0' > tests/test_probe.py && pytest tests/test_probe.py", FAILING, 1)
    session.run("rm tests/test_probe.py")
    session.say("That is all.")
    assert session.debt() == []


def test_running_a_script_is_its_check():
    session = play(FoldedSession(), "")
    session.edit("tools/seed.py")
    session.run("python tools/seed.py --dry-run")
    session.say("That is all.")
    assert session.debt() == []


def test_an_edit_that_is_forgotten_never_lets_a_pass_stand():
    session = play(FoldedSession(), "pass edit")
    session.call("edit", edits=tuple(Edit(f"web/page_{number}.ts") for number in range(MAX_FILES)))
    session.result()
    assert verdict(session) == "unknown"


def test_a_probe_that_is_forgotten_is_not_taken_for_removed_source():
    session = play(FoldedSession(), "scratch")
    session.call("edit", edits=tuple(Edit(f"shop/part_{number}.py") for number in range(MAX_FILES)))
    session.result()
    session.run("pytest -q", PASSING)
    session.run("rm shop/try.py")
    assert verdict(session) == "unknown"


@pytest.mark.parametrize(
    ("command", "read", "not_read"),
    [
        ("dart test", "lib/cart.dart", "tool/release.py"),
        ("forge test", "src/Cart.sol", "web/cart.ts"),
        ("busted", "cart.lua", "cart.go"),
    ],
)
def test_a_runner_reads_its_own_language(command, read, not_read):
    session = play(FoldedSession(), "")
    session.run(command)
    make(session, Edit(not_read))
    assert verdict(session) == "supported"
    make(session, Edit(read))
    assert verdict(session) == "stale"
