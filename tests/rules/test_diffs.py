from hypothesis import given, settings
from hypothesis import strategies as st

from watchfloor.model.events import Edit
from watchfloor.rules.text import diffs

texts = st.lists(st.sampled_from(["a", "b", "c", "}", ""]), max_size=8)


@given(old=texts, new=texts)
@settings(max_examples=300)
def test_a_diff_holds_both_sides_and_as_many_changes_as_are_counted(old, new):
    edit = Edit("cart.py", *("".join(f"{line}\n" for line in side) for side in (old, new)))
    lines = diffs.lines(edit)
    assert [line[1:] for line in lines if line[0] != "+"] == old
    assert [line[1:] for line in lines if line[0] != "-"] == new
    assert diffs.counts(edit) == tuple(sum(line[0] == sign for line in lines) for sign in "+-")


def test_lines_that_stay_are_not_counted_when_another_moves():
    assert diffs.counts(Edit("cart.py", "a\nb\nc\nd", "b\nc\nnew\nd\na")) == (2, 1)
