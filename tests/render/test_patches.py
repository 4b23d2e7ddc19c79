"""A patch as numbered lines of coloured code."""

from watchfloor.render.views.patches import patch_lines
from watchfloor.rules.changes.patches import UNPLACED

HEADER = "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n"


def shown(patch, path="cart.py"):
    return [(line.style, line.old, line.new, line.code.striptags()) for line in patch_lines(patch, path)]


def test_each_side_counts_its_own_lines_and_a_line_that_looks_like_a_header_stays():
    patch = f"{HEADER}@@ -7,3 +9,3 @@\n a\n--- b\n+++ c\n d\n\\ No newline at end of file\n"
    assert shown(patch) == [
        ("hunk", None, None, "@@ -7,3 +9,3 @@"),
        ("same", 7, 9, "a"),
        ("removed", 8, None, "-- b"),
        ("added", None, 10, "++ c"),
        ("same", 9, 11, "d"),
        ("hunk", None, None, "\\ No newline at end of file"),
    ]


def test_a_hunk_whose_place_is_not_known_has_no_numbers_and_a_second_header_is_left_out():
    patch = f"{HEADER}@@ -1,1 +1,0 @@\n-a\n{HEADER}@@ -2,0 +2,1 @@ {UNPLACED}\n+b\n"
    assert shown(patch)[1:] == [
        ("removed", 1, None, "a"),
        ("hunk", None, None, f"@@ {UNPLACED} @@"),
        ("added", None, None, "b"),
    ]


def test_a_changed_line_that_opens_a_string_opens_it_once():
    patch = f'{HEADER}@@ -1,3 +1,3 @@\n-a = """\n+b = """\n """\n return\n'
    *_, last = patch_lines(patch, "cart.py")
    assert last.code == '<span class="k">return</span>'


def test_odd_line_breaks_and_empty_lines_leave_each_line_in_its_place():
    patch = f"{HEADER}@@ -0,0 +1,4 @@\n+\n+a\r\n+b\u2028c\x0cd\n+e\n"
    assert [code for *_, code in shown(patch)[1:]] == ["", "a", "b cd", "e"]
