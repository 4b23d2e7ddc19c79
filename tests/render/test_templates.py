"""The layout of the templates never shows in a page."""

from watchfloor.render.templates import environment


def test_a_templates_indentation_is_dropped_and_a_values_is_kept():
    template = environment().from_string("<div>\n    <pre>{{ code }}</pre>\n</div>")
    assert template.render(code="if a:\n    b()") == "<div>\n<pre>if a:\n    b()</pre>\n</div>"


def test_a_diff_shows_exactly_its_own_text():
    diff = environment().get_template("components/diff.html").module.diff
    html = diff("-    old\n+    new").strip()
    assert html == (
        '<pre class="diff"><span class="removed">-    old\n</span><span class="added">+    new\n</span></pre>'
    )
