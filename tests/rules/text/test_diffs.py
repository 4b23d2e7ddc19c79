from hypothesis import given, settings
from hypothesis import strategies as st

from watchfloor.model.events import Edit
from watchfloor.rules.text import diffs
from watchfloor.rules.text.diffs import LineCounts

some_lines = st.lists(st.sampled_from(["a", "b", "c", "}", ""]), max_size=8)


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


@given(old=some_lines, new=some_lines)
@settings(max_examples=300)
def test_a_diff_holds_both_sides_and_as_many_changes_as_are_counted(old, new):
    edit = Edit("cart.py", text_of(old), text_of(new))

    diff = diffs.lines(edit)
    counts = diffs.counts(edit)

    assert [line[1:] for line in diff if not line.startswith("+")] == old
    assert [line[1:] for line in diff if not line.startswith("-")] == new
    assert counts.added == sum(line.startswith("+") for line in diff)
    assert counts.removed == sum(line.startswith("-") for line in diff)


def test_lines_that_stay_are_not_counted_when_another_moves():
    edit = Edit("cart.py", old="a\nb\nc\nd", new="b\nc\nnew\nd\na")
    assert diffs.counts(edit) == LineCounts(added=2, removed=1)


def test_a_ready_patch_is_shown_and_counted_as_it_is():
    edit = Edit("cart.py", patch="-a\n+b\n+c\n d\n")
    assert diffs.lines(edit) == ["-a", "+b", "+c", " d"]
    assert diffs.counts(edit) == LineCounts(added=2, removed=1)


def test_a_change_that_is_too_long_to_compare_replaces_every_line():
    old = text_of(range(1500))
    assert diffs.counts(Edit("cart.py", old, new=f"{old}more\n")) == LineCounts(added=1501, removed=1500)
