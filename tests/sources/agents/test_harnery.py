"""Harnery's history, which is read from every epoch."""

import pytest
from support import answers, errors, fresh_answers, harnery_at_work, ticking

from watchfloor.demo.ledgers import HarneryWriter


def test_sessions_tokens_and_progress_span_archived_epochs(console, root):
    ledger = harnery_at_work(root)
    usage = {"state": "observed", "value": {"input_tokens": 5, "output_tokens": 2, "cache_read_tokens": 10}}
    for _ in range(2):
        ledger.tool("a", "Edit", "cart.py")
        ledger.write("a", "progress.observed", kind="write", evidence_event_ids=["e"])
        ledger.write("a", "turn.completed", outcome="succeeded", usage=usage)
        console.sessions()  # The epoch is indexed before it moves.
        ledger.rotate()
        ledger.start("a", "Reviewer")

    (row,) = console.sessions().rows
    assert row.title == "Reviewer"
    assert row.agent == "cursor"
    assert row.tool_calls == 2
    assert (row.tokens_in, row.tokens_out) == (30, 4)
    assert [(item.kind, item.origin) for item in console.evidence().rows] == [("write", "recorded")] * 2
    assert [row.detail for row in console.timeline("a", show="tools").events] == ["cart.py"] * 2


class Archives:
    """Three archived epochs, of the agents a, b and c, and ways to damage them. That of b is a sealed segment."""

    def __init__(self, root):
        ledger = HarneryWriter(root, ticking())
        for agent in "abc":
            ledger.start(agent, "Reviewer")
            ledger.rotate()
        self.first, second, _ = sorted(root.glob(".harnery/ledgers/v3-archives/*/active.ndjson"))
        (second.parent / "segments").mkdir()
        self.segment = second.rename(second.parent / "segments/1.ndjson")
        self.catalog = second.with_name("catalog.json")
        self.catalog.write_text('{"segments": [{"segment_file": "1.ndjson"}]}')

    def drop_last_newline(self):
        self.first.write_bytes(self.first.read_bytes().rstrip())

    def fill_with_zeros(self):
        self.first.write_bytes(bytes(self.first.stat().st_size))

    def link_to_itself(self):
        self.first.unlink()
        self.first.symlink_to(self.first.name)

    def cut_catalog_short(self):
        self.catalog.write_text('{"segm')

    def lose_segment(self):
        self.segment.unlink()


@pytest.mark.posix("links and FIFOs")
@pytest.mark.parametrize(
    ("damage", "sessions", "unreadable", "complaint"),
    [
        (Archives.drop_last_newline, {"a", "b", "c"}, 0, None),
        (Archives.fill_with_zeros, {"b", "c"}, 1, None),
        (Archives.link_to_itself, {"b", "c"}, 0, "symbolic links"),
        (Archives.cut_catalog_short, {"a", "b", "c"}, 0, "does not list the segments"),
        (Archives.lose_segment, {"a", "c"}, 0, "No such file"),
    ],
)
def test_damage_to_an_archived_epoch_is_told_and_costs_no_other(
    console, home, root, damage, sessions, unreadable, complaint
):
    archives = Archives(root)
    assert console.sessions().total == 3

    damage(archives)

    assert {row.id for row in console.sessions().rows} == sessions
    assert console.unreadable().total == unreadable
    if complaint:
        assert complaint in errors(console)["harnery"]
    else:
        assert not errors(console)
    assert answers(console) == fresh_answers(home, root)
