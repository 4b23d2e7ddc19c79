import json

import pytest
from editors import (
    CWD,
    EDITORS,
    ClaudeEditor,
    CodexEditor,
    ForgetfulClaudeEditor,
    OpenCodeEditor,
    git_apply,
    tick,
    unified,
)

from watchfloor import BadInput
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.rules.changes.reasons import Reason

CART = "".join(f"line_{number} = {number}\n" for number in range(1, 31))
GO = "package main\n\nfunc main() {\n\tif ready {\n\t\tone()\n\t\ttwo()\n\t\tthree()\n\t}\n\tdone()\n}\n"
PASSED = "===== 3 passed in 0.05s ====="


@pytest.fixture
def claude(home):
    return ClaudeEditor(home, {"cart.py": CART, "tax.py": CART})


@pytest.fixture
def codex(home):
    return CodexEditor(home, {"cart.py": CART, "tax.py": CART})


@pytest.fixture
def files_of(console):
    return lambda editor, **narrowing: console.changes(editor.agent.id, **narrowing).files


def summary(files):
    return [(file.path, file.status, file.added, file.removed, file.exact) for file in files]


def assert_applies(editor, files):
    assert [file.reason for file in files if not file.exact] == []
    assert git_apply(editor.first, "".join(file.patch for file in files)) == editor.files


@pytest.mark.parametrize("kind", EDITORS)
def test_edits_of_one_line_come_to_one_change_and_an_undone_edit_to_none(kind, home, files_of):
    editor = kind(home, {"cart.py": CART, "tax.py": CART})
    editor.replace("cart.py", "8\nline_9 = 9", "8\nline_9 = 90")
    editor.replace("tax.py", "line_2 = 2\n", "")
    editor.replace("cart.py", "line_9 = 90", "line_9 = 900")
    editor.replace("tax.py", "line_3 = 3\n", "line_2 = 2\nline_3 = 3\n")
    editor.write("docs/a note.md", "one\ntwo\n")

    files = files_of(editor)

    assert summary(files) == [("cart.py", "modified", 1, 1, True), ("docs/a note.md", "added", 2, 0, True)]
    assert_applies(editor, files)


def test_each_file_leads_to_the_rows_that_edited_it(claude, console):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.agent.call("Edit", file_path=f"{CWD}/cart.py", old_string="line_1 ", new_string="first ")
    claude.agent.result("<tool_use_error>File has not been read yet.</tool_use_error>", failed=True)
    claude.replace("cart.py", "= 8\n", "= 80\n")

    [file] = console.changes(claude.agent.id).files

    diffs = [console.event(edit.session, edit.position).diff for edit in file.edits]
    assert diffs == [f"@@ {CWD}/cart.py\n-= 9\n+= 90", f"@@ {CWD}/cart.py\n-= 8\n+= 80"]
    assert_applies(claude, [file])


def test_a_subagents_edits_are_composed_with_its_parents(claude, home, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    subagent = ClaudeEditor(home, claude.files, parent=claude.agent)
    subagent.replace("cart.py", "= 90\n", "= 900\n")
    claude.replace("cart.py", "= 900\n", "= 9000\n")

    [file] = files_of(claude)

    assert [edit.session for edit in file.edits] == [claude.agent.id, subagent.agent.id, claude.agent.id]
    assert_applies(claude, [file])


def test_a_fork_has_only_the_changes_that_it_made_itself(claude, home, console):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.agent.say("Done.")
    original = claude.agent
    claude.agent = ClaudeWriter(home, CWD, clock=tick)
    copied = [json.loads(line) | {"requestSessionId": original.id} for line in original.path.read_text().splitlines()]
    claude.agent.path.write_text("".join(json.dumps(line | {"sessionId": claude.agent.id}) + "\n" for line in copied))
    claude.agent.prompt("Now the tax")
    claude.replace("tax.py", "= 9\n", "= 90\n")

    assert [file.path for file in console.changes(claude.agent.id).files] == ["tax.py"]


def test_tabs_come_back_where_a_long_file_was_recorded_with_spaces(home, files_of):
    editor = ForgetfulClaudeEditor(home, {"main.go": GO, "main.c": GO})
    editor.replace("main.go", "two()", "zwei()")
    editor.replace("main.c", "two()\n\t\tthree()", "zwei()\n\t\tdrei()")

    assert_applies(editor, files_of(editor))


def test_indentation_that_nothing_tells_is_not_called_exact(home, files_of):
    editor = ForgetfulClaudeEditor(home, {"main.c": GO})
    editor.replace("main.c", "two()", "zwei()")

    [file] = files_of(editor)

    assert (file.added, file.removed, file.reason) == (1, 1, Reason.INDENTATION.value)


def test_context_whose_indentation_nothing_tells_is_left_out(home, files_of):
    editor = ForgetfulClaudeEditor(home, {"main.c": GO + "int rate;\n\nvoid tax() {\n\tround();\n}\n"})
    editor.replace("main.c", "int rate;", "long rate;")

    assert_applies(editor, files_of(editor))


def test_a_rewind_casts_doubt_only_where_the_agent_may_undo_its_edits(claude, codex, files_of):
    claude.agent.say("Done.")
    claude.agent.line("user", message={"role": "user", "content": "Try this"}, parentUuid="same")
    for editor in (claude, codex):
        editor.replace("cart.py", "= 9\n", "= 90\n")
        editor.agent.say("Done.")
    claude.agent.line("user", message={"role": "user", "content": "No, try that"}, parentUuid="same")
    codex.agent.line("event_msg", type="thread_rolled_back", num_turns=1)

    assert [file.reason for file in files_of(claude)] == [Reason.REWOUND.value]
    assert_applies(codex, files_of(codex))


def test_opencodes_diff_gets_back_the_indentation_that_its_lines_share(home, files_of):
    editor = OpenCodeEditor(home, {"cart.py": "class Cart:\n" + CART.replace("line", "    line")})
    editor.replace("cart.py", "    line_15 = 15", "    line_15 = 150")

    assert_applies(editor, files_of(editor))


def test_opencodes_patch_adds_deletes_and_renames(home, files_of):
    editor = OpenCodeEditor(home, {"cart.py": CART, "tax.py": "rate = 1\n"})
    editor.files = {"new.py": "one\n", "basket.py": CART.replace("line_1 ", "first ")}
    asked = "*** Add File: new.py\n+one\n*** Delete File: tax.py\n*** Update File: cart.py\n*** Move to: basket.py\n"
    editor.agent.call("apply_patch", patchText=f"*** Begin Patch\n{asked}@@\n-line_1 = 1\n+first = 1\n*** End Patch")
    moved = {"movePath": f"{CWD}/basket.py", "patch": unified(CART, editor.files["basket.py"], 4)}
    made = [
        {"filePath": f"{CWD}/new.py", "patch": unified("", "one\n", 4)},
        {"filePath": f"{CWD}/tax.py", "patch": unified("rate = 1\n", "", 4)},
        {"filePath": f"{CWD}/cart.py", **moved},
    ]
    editor.agent.result("Success.", files=made)

    assert_applies(editor, files_of(editor))


def test_a_multi_edit_and_a_notebooks_edit_are_followed(claude, files_of):
    claude.first["plot.ipynb"], claude.files["plot.ipynb"] = '{\n"cells": []\n}', '{\n"cells": [1]\n}'
    claude.files["cart.py"] = CART.replace("= 9\n", "= 90\n").replace("line_2", "row_2")
    edits = [{"old_string": "= 9\n", "new_string": "= 90\n"}, {"old_string": "line_2", "new_string": "row_2"}]
    edits[1]["replace_all"] = True
    details = claude.details(f"{CWD}/cart.py", CART, claude.files["cart.py"])
    claude.agent.call("MultiEdit", file_path=f"{CWD}/cart.py", edits=edits)
    claude.agent.result("Applied.", edits=edits, originalFileContents=details.pop("originalFile"), **details)
    cell = {"notebook_path": f"{CWD}/plot.ipynb", "new_source": "1"}
    claude.agent.call("NotebookEdit", **cell)
    claude.agent.result("Ok", original_file=claude.first["plot.ipynb"], updated_file=claude.files["plot.ipynb"], **cell)

    assert_applies(claude, files_of(claude))


def test_a_file_keeps_its_windows_line_endings_though_an_edit_is_recorded_without(claude, files_of):
    claude.write("run.bat", "one\r\ntwo\r\n")
    claude.record_replace(f"{CWD}/run.bat", "one\ntwo\n", "one\n2\n3\n", "two", "2\n3", False)
    claude.files["run.bat"] = "one\r\n2\r\n3\r\n"

    assert_applies(claude, files_of(claude))


def test_a_line_that_is_emptied_goes_with_its_ending_as_the_hunk_shows(claude, files_of):
    claude.files["cart.py"] = CART.replace("line_9 = 9\n", "")
    claude.record_replace(f"{CWD}/cart.py", CART, claude.files["cart.py"], "line_9 = 9", "", False)

    assert_applies(claude, files_of(claude))


def test_a_renamed_file_is_followed_and_one_that_came_and_went_is_left_out(codex, files_of):
    codex.replace("cart.py", "= 9\n", "= 90\n")
    codex.move("cart.py", "shop/basket.py", "= 20\n", "= 200\n")
    codex.write("probe.py", "print(1)\n")
    codex.delete("probe.py")
    codex.delete("tax.py")

    files = files_of(codex)

    assert summary(files) == [("shop/basket.py", "renamed", 2, 2, True), ("tax.py", "deleted", 0, 30, True)]
    assert files[0].old_path == "cart.py"
    assert_applies(codex, files)


def test_an_unrecorded_change_between_whole_files_is_in_the_patch_and_is_named(claude, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.files["cart.py"] = "# Formatted\n" + claude.files["cart.py"]
    claude.replace("cart.py", "= 90\n", "= 900\n")

    [file] = files_of(claude)

    assert (file.exact, file.reason) == (False, Reason.CHANGED_BETWEEN.value)
    assert git_apply(claude.first, file.patch) == claude.files


def test_where_lines_have_shifted_unseen_the_known_edits_are_still_shown(codex, files_of):
    codex.replace("cart.py", "= 9\n", "= 90\n")
    codex.files["cart.py"] = "# Formatted\n" + codex.files["cart.py"]
    codex.replace("cart.py", "= 8\n", "= 80\n")

    [file] = files_of(codex)

    assert (file.exact, file.reason) == (False, Reason.SHIFTED.value)
    assert git_apply(codex.first, file.patch)["cart.py"] == codex.files["cart.py"].removeprefix("# Formatted\n")


def test_an_edit_without_line_numbers_is_shown_and_not_called_exact(agent, console):
    agent.prompt("Round the totals")
    agent.edit("cart.py", "total = 1", "total = 2")
    agent.edit("cart.py", "total = 2", "total = 3")

    [file] = console.changes(agent.id).files

    assert (file.path, file.reason) == ("cart.py", Reason.UNPLACED.value)
    assert file.patch.endswith("@@ place not recorded\n-total = 1\n+total = 3\n")


def test_an_edit_without_line_numbers_is_exact_in_a_file_that_is_known(claude, files_of):
    claude.write("new.py", "total = 1\nrate = 1\n")
    claude.agent.edit("new.py", "total = 1", "total = 2")
    claude.files["new.py"] = "total = 2\nrate = 1\n"

    assert_applies(claude, files_of(claude))


def test_a_file_is_followed_through_results_that_have_no_details(claude, files_of):
    claude.agent.call("Write", file_path=f"{CWD}/new.py", content="total = 1\nrate = 1\n")
    claude.agent.result(f"File created successfully at: {CWD}/new.py")
    claude.agent.call("Edit", file_path=f"{CWD}/new.py", old_string="1", new_string="2", replace_all=True)
    claude.agent.result("The file has been updated.")
    claude.files["new.py"] = "total = 2\nrate = 2\n"

    assert_applies(claude, files_of(claude))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -i s/a/b/ tax.py", [("cart.py", None), ("new.py", None), ("tax.py", Reason.ONLY_COMMANDS)]),
        ("sed -i s/a/b/ cart.py", [("cart.py", Reason.COMMAND), ("new.py", None)]),
        ("git checkout -- .", [("cart.py", Reason.RESTORED), ("new.py", None)]),
        ("mv new.py shop/", [("cart.py", None), ("shop/new.py", Reason.MOVED)]),
        ("mv cart.py cart.bak; mv tax.py tax.bak; mv tax.bak tax.py", [("cart.bak", Reason.MOVED), ("new.py", None)]),
        ("sort cart.py > x.py && mv x.py cart.py", [("cart.py", Reason.COMMAND), ("new.py", None)]),
        ("cp ../old/.env .env", [(".env", Reason.ONLY_COMMANDS), ("cart.py", None), ("new.py", None)]),
        ("rm new.py", [("cart.py", None)]),
        ("rm *.py", [("cart.py", None)]),
        ("pytest > /tmp/log.txt; rm -r build; echo > x.txt; rm x.txt", [("cart.py", None), ("new.py", None)]),
    ],
)
def test_what_a_command_touched_is_listed_with_its_reason(claude, files_of, command, expected):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.write("new.py", "print(1)\n")
    claude.agent.run(command)

    found = [(file.path, file.reason and Reason(file.reason)) for file in files_of(claude)]

    assert found == expected


def test_a_file_is_followed_through_git_mv_and_a_later_edit_confirms_that(claude, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.agent.run("git mv cart.py basket.py")
    claude.files["basket.py"] = claude.files.pop("cart.py")
    claude.replace("basket.py", "= 8\n", "= 80\n")

    files = files_of(claude)

    assert summary(files) == [("basket.py", "renamed", 2, 2, True)]
    assert_applies(claude, files)


def test_a_file_that_is_set_aside_and_put_back_keeps_its_edits(claude, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.agent.run("mv cart.py /tmp/cart.py; pytest; mv /tmp/cart.py cart.py")

    assert summary(files_of(claude)) == [("cart.py", "modified", 1, 1, False)]


def test_a_command_that_proves_to_have_changed_nothing_leaves_the_patch_exact(claude, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.agent.run("sed -i s/absent/b/ cart.py")
    claude.replace("cart.py", "= 8\n", "= 80\n")

    assert_applies(claude, files_of(claude))


def test_a_formatter_is_noted_until_the_whole_file_is_seen_again(claude, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.replace("tax.py", "= 9\n", "= 90\n")
    claude.write("notes.md", "Rounded.\n")
    claude.agent.run("ruff format .")
    claude.replace("tax.py", "= 8\n", "= 80\n")

    assert [file.path for file in files_of(claude) if file.formatter_ran] == ["cart.py"]


def test_a_file_says_which_check_passed_after_its_last_edit(claude, console):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.replace("tax.py", "= 9\n", "= 90\n")
    claude.write("notes.md", "Rounded.\n")
    claude.write("shop.ts", "let total = 1\n")
    claude.agent.run("pytest", PASSED)
    claude.agent.run("ruff check .", "All checks passed!")
    claude.replace("tax.py", "= 8\n", "= 80\n")
    claude.agent.run("pytest", "===== 1 failed in 0.05s =====", exit=1)

    cart, notes, other_language, tax = console.changes(claude.agent.id).files

    assert (cart.check.kind, cart.check.command) == ("tests", "pytest")
    assert console.event(cart.check.place.session, cart.check.place.position).output == PASSED
    assert [(file.needs_check, file.check) for file in (notes, other_language, tax)] == [
        (False, None),
        (True, None),
        (True, None),
    ]


def test_one_turn_has_its_own_patch_and_commits(claude, console):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    claude.agent.run("git commit -am One", "[main 1111111] One")
    for prompt in ("Why?", "Once more"):
        claude.agent.say("Done.")
        claude.agent.prompt(prompt)
    claude.first = dict(claude.files)
    claude.replace("cart.py", "= 90\n", "= 900\n")
    claude.agent.run("git commit -am Two", "[main 2222222] Two")

    found = console.changes(claude.agent.id, turn=3)

    assert [(turn.number, turn.prompt) for turn in found.turns] == [(1, "Round the totals"), (3, "Once more")]
    assert [commit.sha for commit in found.commits] == ["2222222"]
    assert_applies(claude, found.files)
    with pytest.raises(BadInput, match="the session has 3 turns"):
        console.changes(claude.agent.id, turn=4)


def test_the_list_can_come_without_patches_and_one_file_by_itself(claude, client):
    for path in ("shop/cart.py", "shop/tax.py", "shop/main.py"):
        claude.write(path, "one\n")
    claude.replace("cart.py", "= 9\n", "= 90\n")

    def ask(**query):
        files = client.get("/api/changes", params={"session": claude.agent.id, **query}).json()["files"]
        return [(file["path"], file["added"], bool(file["patch"])) for file in files]

    assert ask(patches="false", file="cart.py") == [("cart.py", 1, False)]
    assert ask(file="main.py") == ask(file=f"{CWD}/shop/main.py") == [("shop/main.py", 1, True)]
    assert len(ask(file="shop/")) == 3


def test_the_answer_follows_a_session_that_grows(claude, files_of):
    claude.replace("cart.py", "= 9\n", "= 90\n")
    assert_applies(claude, files_of(claude))

    claude.replace("cart.py", "= 8\n", "= 80\n")
    assert_applies(claude, files_of(claude))


@pytest.mark.parametrize(
    "patch",
    [[{"oldStart": 10**11, "lines": ["-a", "+b"]}], [{"oldStart": "x", "lines": [1, None, "?"]}], [{"lines": 3}], "x"],
)
def test_damaged_hunks_fall_back_on_the_edits_own_text(claude, files_of, patch):
    claude.agent.call("Edit", file_path=f"{CWD}/cart.py", old_string="a", new_string="b")
    claude.agent.result("Updated.", filePath=f"{CWD}/cart.py", oldString="a", newString="b", structuredPatch=patch)

    assert summary(files_of(claude)) == [("cart.py", "modified", 1, 1, False)]


def test_a_line_break_in_a_name_cannot_add_a_file_to_the_patch(claude, files_of):
    claude.write("a\n+++ other.py", "one\n")

    assert_applies(claude, files_of(claude))
