"""Small files that would cost much time or memory."""

import pytest
from support import append_bytes, errors, one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.sources.io import lines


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
