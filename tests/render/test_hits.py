"""The words of a search hit are marked, and all else stays as it was."""

from markupsafe import Markup

from watchfloor.render.markdown import to_html
from watchfloor.render.views.hits import marked


def test_text_stays_text():
    assert marked("<b>Cart</b> & cartoon", "cart") == "&lt;b&gt;<mark>Cart</mark>&lt;/b&gt; &amp; cartoon"


def test_neither_a_tag_nor_an_escape_is_taken_for_a_word():
    drawn = Markup('<a title="amp">a &amp; b</a>')
    assert marked(drawn, "amp title") == drawn


def test_a_phrase_is_marked_across_tags():
    expected = "<p>It is <mark>not a </mark><code><mark>git</mark></code><mark> repository</mark>.</p>\n"
    assert marked(to_html("It is not a `git` repository."), "not a git repository") == expected
