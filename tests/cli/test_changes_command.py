import json

import pytest
from editors import ClaudeEditor, git_apply

SECRET = "hunter22Xq9zLm4"


@pytest.fixture
def editor(home):
    editor = ClaudeEditor(home, {"cart.py": "total = 1\nrate = 1\n", "tax.py": "rate = 1\n"})
    editor.replace("cart.py", "total = 1", "total = 2")
    editor.agent.run("pytest", "===== 3 passed in 0.05s =====")
    editor.agent.run("git commit -am Round", "[main 4f2a9c1] Round")
    return editor


def test_the_summary_has_files_checks_commits_and_what_is_not_exact(editor, run):
    editor.agent.run("sed -i s/1/2/ tax.py")

    lines = [" ".join(line.split()) for line in run("changes", editor.agent.id[:8]).stdout.splitlines()]

    assert lines[1:4] == [
        "cart.py modified +1 -1 tests passed exact",
        "tax.py modified ? ? no check passed not exact",
        "2 files changed, +1 -1.",
    ]
    assert lines[4].startswith("Not exact: tax.py. Only shell commands")
    assert lines[5].endswith("4f2a9c1 · main · Round")


def test_the_patch_applies_and_says_what_it_leaves_out_or_doubts(editor, run):
    editor.record_write("/home/dev/plan.md", None, "First round.\n")
    editor.files["cart.py"] += "# Formatted\n"
    editor.replace("cart.py", "rate = 1", "rate = 2")

    done = run("changes", editor.agent.id, "--patch")

    assert git_apply(editor.first, done.stdout) == editor.files
    assert done.stdout.startswith("# Not exact.")
    assert "Not exact: cart.py" in done.stderr
    assert "Left out: /home/dev/plan.md" in done.stderr
    assert run("changes", editor.agent.id, "--patch", "--exact").stdout == ""


def test_a_patch_says_that_it_is_masked(editor, run):
    editor.write(".env", f"DB_PASSWORD={SECRET}\n")

    masked = run("changes", editor.agent.id, "--patch")
    whole = run("changes", editor.agent.id, "--patch", "--secrets")

    assert SECRET not in masked.stdout
    assert masked.stdout.startswith("# Secrets are masked")
    assert "Secrets are masked in 1 file" in masked.stderr
    assert git_apply(editor.first, whole.stdout) == editor.files


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_an_export_carries_the_summary(editor, console, format):
    text = "".join(console.export(editor.agent.id, format))

    assert "1 file changed, +1 -1" in text
    assert "modified · +1 -1 · tests passed after its last edit" in text
    assert "Commit: 4f2a9c1 · main · Round" in text


def test_the_summary_in_an_export_is_masked_and_has_no_patches(editor, console):
    editor.agent.run("git commit -am Set", f"[main 5f2a9c1] Set DB_PASSWORD={SECRET}")

    changes = json.loads("".join(console.export(editor.agent.id, "json")))["changes"]

    assert [(file["path"], file["patch"]) for file in changes["files"]] == [("cart.py", None)]
    assert changes["commits"][1]["subject"] == "Set DB_PASSWORD=[masked]"
