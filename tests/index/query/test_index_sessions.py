"""Lists of sessions."""

from support import one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter


def test_a_list_gives_the_offset_of_its_next_page_until_the_last(console, home):
    clock = ticking()
    oldest, middle, newest = (one_turn(ClaudeWriter(home, clock=clock)) for _ in range(3))

    first = console.sessions(limit=2)
    assert [row.id for row in first.rows] == [newest.id, middle.id]
    assert first.next == 2

    last = console.sessions(limit=2, offset=first.next)
    assert [row.id for row in last.rows] == [oldest.id]
    assert last.next is None
