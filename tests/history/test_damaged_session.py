"""A session whose record is damaged says so wherever its verdicts are given."""

import os

from support import LONG_AGO, append_bytes, one_turn

from watchfloor.demo.transcripts import ClaudeWriter


def test_lost_lines_are_told_beside_the_verdicts(console, run, home):
    claude = one_turn(ClaudeWriter(home))
    assert console.timeline(claude.id).warnings == []

    append_bytes(claude.path, b'{"type":"user","mess\n{"type":"assi\n')
    expected = "2 lines of the record could not be read, so a verdict may be wrong."
    assert console.timeline(claude.id).warnings == console.claims(claude.id).warnings == [expected]
    assert expected in run("claims", claude.id).stderr
    assert expected in run("timeline", claude.id).stderr


def test_a_record_is_cut_off_only_once_nobody_is_writing_it(console, home):
    claude = one_turn(ClaudeWriter(home))
    append_bytes(claude.path, b'{"type":"user","mess')
    assert console.timeline(claude.id).warnings == []

    os.utime(claude.path, (LONG_AGO, LONG_AGO))
    assert "cut off" in "".join(console.timeline(claude.id).warnings)
    assert "cut off" in "".join(console.export(claude.id, "markdown"))
