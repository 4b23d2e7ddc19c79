"""Search says when its hits are not quite what was asked for."""

import pytest

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.mark.parametrize(("words", "is_told"), [("C++", True), ("!=", True), ("in C#", True), ("a != b #7", False)])
def test_search_tells_of_marks_that_it_cannot_look_for(console, words, is_told):
    assert bool(console.search(words).notice) == is_told


def test_the_terminal_says_which_hits_lack_the_phrase(run, home):
    ClaudeWriter(home).prompt("The command was not found")
    assert run("search", "command not found").stdout.startswith("With the words apart:")
