"""What a reply's Markdown becomes on a page."""

import pytest

from watchfloor.render.markdown import to_html

PULL_REQUEST = "https://example.test/shop/pull/7"
LINK = f'<a href="{PULL_REQUEST}" rel="noreferrer">{PULL_REQUEST}</a>'


@pytest.mark.parametrize("text", ["See {}.", "({})", "**{}**", "- {}, and more"])
def test_a_bare_address_is_a_link_without_the_signs_around_it(text):
    assert LINK in to_html(text.format(PULL_REQUEST))


@pytest.mark.parametrize(
    "text",
    ["cart.py", "me@example.test", "mailto:me@example.test", "//example.com", "ftp://example.com", "`http://a.b`"],
)
def test_nothing_else_is_made_a_link(text):
    assert "<a" not in to_html(text)


def test_directives_read_as_words_and_end_the_paragraph_before_them():
    reply = (
        'Done.\n::git-commit{cwd="/work/shop"}\n::git-push{cwd="/work/shop" branch="fix_cart"}\n'
        f'::git-create-pr{{cwd="/work/shop" branch="fix_cart" url="{PULL_REQUEST}" isDraft=false}}\n'
        "::archive-thread{}"
    )
    assert to_html(reply).splitlines() == [
        "<p>Done.</p>",
        '<p class="directive">Committed</p>',
        '<p class="directive">Pushed <code>fix_cart</code></p>',
        f'<p class="directive">Opened a pull request: {LINK}</p>',
        '<p class="directive">Archive thread</p>',
    ]


def test_a_comment_on_code_keeps_its_finding_and_stays_text():
    html = to_html(r'::code-comment{title="[P1] Off by one" body="It says \"<b>\" {twice}." file="cart.py" start=10}')
    assert "<strong>[P1] Off by one</strong> <code>cart.py:10</code>" in html
    assert "It says &quot;&lt;b&gt;&quot; {twice}." in html


@pytest.mark.parametrize("text", ['```\n::git-commit{cwd="/a"}\n```', 'Emit `::git-commit{cwd="/a"}` last.'])
def test_a_directive_that_is_only_quoted_stays_as_it_is(text):
    assert "::git-commit{" in to_html(text)


@pytest.mark.parametrize("filling", [" " * 9000, " \n" * 4000, "a" * 9000])
def test_code_that_would_take_seconds_to_colour_is_shown_plain(filling):
    assert "<span" in to_html("```c\nint x;\n```")
    assert "<span" not in to_html(f"```c\nint {filling}x;\n```")
