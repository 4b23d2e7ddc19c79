"""A timeline's windows and rows, an opened row, and the outline around them."""

import pytest
from support import FAILING, one_turn, ticking

from watchfloor import NotFound
from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture
def claude(home):
    return ClaudeWriter(home, clock=ticking())


def details(timeline):
    return [row.detail for row in timeline.events]


def test_a_window_says_where_the_pages_beside_it_are(console, claude):
    for word in ("one", "two", "three", "four", "five"):
        claude.prompt(word)

    last = console.timeline(claude.id, 2)
    assert details(last) == ["four", "five"]
    assert last.later is None

    middle = console.timeline(claude.id, 2, before=last.earlier)
    assert details(middle) == ["two", "three"]
    assert details(console.timeline(claude.id, 2, after=middle.later)) == ["four", "five"]

    first = console.timeline(claude.id, 2, before=middle.earlier)
    assert details(first) == ["one"]
    assert first.earlier is None


def test_failures_are_the_commands_that_failed_and_the_checks_that_did_behind_a_pipe(console, claude):
    claude.prompt("Check it")
    claude.run("ls", "cart.py")
    claude.run("ls gone", "No such file", exit=2)
    claude.run("pytest -q | tail", FAILING)

    command, check = console.timeline(claude.id, show="failures").events
    assert command.flags == ["failed"]
    assert command.exit == 2
    assert check.status == "ok"
    assert [badge.outcome for badge in check.evidence] == ["failed"]
    (stretch,) = console.outline(claude.id).stretches
    assert stretch.failures == [command.position, check.position]


def test_an_opened_row_has_its_input_its_output_and_its_records(console, claude):
    claude.run("ls", "cart.py")
    (row,) = console.timeline(claude.id).events

    body = console.event(claude.id, row.position)
    assert body.input == "ls"
    assert body.output == "cart.py"
    assert len(body.records) == 2
    assert not body.clipped
    with pytest.raises(NotFound):
        console.event(claude.id, 999)


def test_the_outline_lists_subagents_oldest_first_and_adds_up_their_tokens(console, home, claude):
    one_turn(claude)
    subagents = [one_turn(ClaudeWriter(home, parent=claude, clock=claude.clock)) for _ in range(2)]

    outline = console.outline(claude.id)
    assert [relative.row.id for relative in outline.subagents] == [subagent.id for subagent in subagents]
    assert outline.family_tokens_out == 3 * 30
