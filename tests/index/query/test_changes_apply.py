"""Whatever an agent does to its files, the patches that are called exact turn the first files into the last."""

from random import Random

import pytest
from editors import EDITORS, CodexEditor, OpenCodeEditor, git_apply, lines_of

SESSIONS = 8
COMMON_LINES = ("}\n", "\n", "-- note\n", "++ count\n", "@@ -1 +1 @@\n", "\\ slash\n", "form\ffeed\n", "naïve\u2028\n")


def some_lines(dice, count, indent):
    def line():
        if dice.random() < 0.3:
            return dice.choice(COMMON_LINES)
        return f"{indent * dice.randrange(3)}value_{dice.getrandbits(32):08x} = tax\n"

    return "".join(line() for _ in range(count))


def indent_of(path):
    return "\t" if path.endswith(".go") else "    "


def replace_some(dice, editor, path):
    text = editor.files[path]
    lines = lines_of(text)
    first = dice.choice([0, len(lines) - 1, *(dice.randrange(len(lines)) for _ in range(4))])
    old = "".join(lines[first : first + dice.randint(1, 4)])
    new = some_lines(dice, dice.randrange(5), indent_of(path))
    if dice.random() < 0.5:  # Agents mostly leave out the last line's ending, and often the first one's indentation.
        old, new = old.strip(), new.strip()
    if not old or old == new or text.count(old) != 1 or text == old:
        return
    editor.replace(path, old, new)
    if dice.random() < 0.2 and new and editor.files[path].count(new) == 1:
        editor.replace(path, new, old)


def act(dice, editor):
    path = dice.choice(sorted(editor.files))
    fresh = f"new/{dice.randrange(4)} é{path[-3:]}"
    roll = dice.random()
    # OpenCode does not record what a file held before it was overwritten.
    may_overwrite = not isinstance(editor, OpenCodeEditor) or path not in editor.first
    if roll < 0.08 and fresh not in editor.files:
        editor.write(fresh, some_lines(dice, 6, indent_of(fresh)))
    elif roll < 0.14 and may_overwrite:
        editor.write(path, some_lines(dice, 3, indent_of(path)) + editor.files[path][40:])
    elif roll < 0.18 and "= tax" in editor.files[path]:
        editor.replace(path, "= tax", "= duty", everywhere=True)
    elif roll < 0.24 and isinstance(editor, CodexEditor) and len(editor.files) > 2:
        editor.delete(path)
    elif roll < 0.32 and isinstance(editor, CodexEditor) and fresh not in editor.files:
        editor.move(path, fresh)
    else:
        replace_some(dice, editor, path)


def play(kind, home, seed):
    dice = Random(seed)
    sizes = {"cart.py": 12, "shop/long.py": 300, "cmd/main.go": 60, 'a "note".md': 4}
    files = {path: some_lines(dice, size, indent_of(path)) for path, size in sizes.items()}
    files["unfinished.txt"] = some_lines(dice, 5, "    ") + "the end"
    editor = kind(home, files)
    for _ in range(dice.randrange(5, 40)):
        act(dice, editor)
    return editor


@pytest.mark.parametrize("kind", EDITORS)
def test_exact_patches_give_the_files_as_they_ended(kind, home, console):
    editors = [play(kind, home, seed) for seed in range(SESSIONS)]

    verdicts = []
    for editor in editors:
        files = console.changes(editor.agent.id).files
        doubted = {path for file in files if not file.exact for path in (file.path, file.old_path)}
        result = git_apply(editor.first, "".join(file.patch for file in files if file.exact))

        assert {path: text for path, text in result.items() if path not in doubted} == {
            path: text for path, text in editor.files.items() if path not in doubted
        }
        verdicts += [file.exact for file in files]
    assert sum(verdicts) > 0.8 * len(verdicts)
