"""Small files that would cost much time or memory."""

import pytest
from support import append_bytes, errors, one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.sources.io import bookmarks, lines


def compress(path, more=b""):
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(lines.zstd.compress(path.read_bytes() + more))
    path.unlink()
    return packed


def test_a_compressed_file_of_endless_short_lines_is_refused_by_name(console, home):
    packed = compress(one_turn(ClaudeWriter(home)).path, b"\n" * 50_000_000)
    assert f"{packed}: unpacks to more lines" in errors(console)["claude-code"]


@pytest.mark.parametrize("value", [b"{}", b'"a"'])
def test_a_line_of_a_million_values_is_unreadable(console, home, value):
    append_bytes(one_turn(ClaudeWriter(home)).path, b'{"type":"user","x":[' + (value + b",") * 1_100_000 + b"0]}\n")
    assert [row.reason for row in console.unreadable().rows] == ["more than 1,000,000 values"]


def test_a_million_commas_in_an_output_are_no_values(console, home):
    one_turn(ClaudeWriter(home)).run("cat data.csv", '"a",' * 1_100_000)
    assert console.unreadable().all_read


def test_an_export_unpacks_a_compressed_session_a_few_times_and_not_for_each_page(console, home, monkeypatch):
    agent = ClaudeWriter(home)
    for _ in range(60):
        one_turn(agent)
    plain = "".join(console.export(agent.id, secrets=True))
    compress(agent.path)

    openings = []
    monkeypatch.setattr("watchfloor.history.exports._PAGE_ROWS", 10)
    monkeypatch.setattr(bookmarks, "_WORTH_KEEPING_BYTES", 0)
    monkeypatch.setattr(bookmarks, "_bookmarks", [])
    monkeypatch.setattr(bookmarks, "open_records", lambda path: openings.append(path) or lines.open_records(path))
    assert "".join(console.export(agent.id, secrets=True)).replace(".zst", "") == plain
    assert len(openings) < 8
