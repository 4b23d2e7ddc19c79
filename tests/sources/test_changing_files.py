"""However a file is changed behind a console's back, its answers end like those of a fresh read."""

import os
import sqlite3
import sys
import time
from contextlib import closing

import pytest
from histories import ALL_KINDS, LINE_KINDS, plain_session
from support import answers, fresh_answers

from watchfloor.sources.io import lines

CHANGED_AT_RECORD = 30


def change_file(path, kind, change):
    data = path.read_bytes()
    reworded = data.replace(b"cart", b"card")
    if change == "truncate":
        path.write_bytes(data[:5000])
    elif change == "delete":
        path.unlink()
    elif change == "rotate":
        path.unlink()
        path.write_bytes(reworded)
    elif kind == "opencode":
        with closing(sqlite3.connect(path)) as rival:
            rival.executescript("UPDATE part SET data = replace(data, 'cart', 'card'); VACUUM")
    else:
        path.write_bytes(reworded)


@pytest.mark.parametrize("change", ["truncate", "rewrite", "rotate", "delete"])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_file_that_changes_in_mid_read_ends_like_a_fresh_read(open_console, home, monkeypatch, kind, change):
    if sys.platform == "win32" and kind == "opencode" and change in ("rotate", "delete"):
        pytest.skip("Windows does not let a database go that SQLite has open")
    path = plain_session(kind, home, turns=12).path
    really_take = lines.take
    taken = 0

    def take(*arguments):
        nonlocal taken
        taken += 1
        if taken == CHANGED_AT_RECORD:
            time.sleep(0.02)  # A file's time moves in ticks, and the change must fall in a later one.
            change_file(path, kind, change)
        really_take(*arguments)

    # With small batches, some have been stored by the time of the change.
    monkeypatch.setattr(lines, "BATCH_RECORDS", 7)
    monkeypatch.setattr(lines, "take", take)
    monkeypatch.setattr("watchfloor.sources.agents.opencode.v1.messages.take", take)
    console = open_console(root=home)
    console.sessions()

    assert taken >= CHANGED_AT_RECORD
    assert answers(console) == fresh_answers(home, home)


@pytest.mark.parametrize("kind", LINE_KINDS)
def test_a_file_that_an_editor_replaces_is_read_anew_whatever_its_size_and_time(open_console, home, kind):
    path = plain_session(kind, home, turns=12).path
    console = open_console(root=home)
    before = answers(console)

    # One byte differs, far from both ends, where no checksum looks.
    data = path.read_bytes()
    middle = len(data) // 2
    draft = home / "draft"
    draft.write_bytes(data[:middle] + data[middle:].replace(b"cart x", b'cart"x', 1))
    status = path.stat()
    os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
    draft.replace(path)

    after = answers(console)
    assert after != before
    assert after == fresh_answers(home, home)
