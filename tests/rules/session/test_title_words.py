"""Titles that tell sessions apart."""

import pytest

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["/review", "y", "The cart module", "Now the tax"], "/review · The cart module"),
        (["/review the cart", "Now the tax"], "/review the cart"),
        (["/review", "/review"], "/review"),
        (
            ["Fix [https://shop.test/7](https://shop.test/7) in [cart.py](/a/cart.py)"],
            "Fix https://shop.test/7 in cart.py",
        ),
    ],
)
def test_a_title_has_the_words_that_say_most(console, home, prompts, title):
    claude = ClaudeWriter(home)
    for prompt in prompts:
        claude.prompt(prompt)
        claude.say("Done.")
    assert [row.title for row in console.sessions().rows] == [title]
