import os

import pytest

from watchfloor.sources.io import log
from watchfloor.sources.io.log import read_log


def test_the_last_200_lines_within_a_mebibyte(root):
    (root / "a.log").write_text("".join(f"{n}\n" for n in range(300)) + "\n\n")
    found = read_log(" ./x/../a.log\n", root)
    assert (found.lines[0], found.lines[-1], found.truncated, found.path) == ("100", "299", True, str(root / "a.log"))
    (root / "a.log").write_bytes(b"x" * (2 << 20) + b"\n\xff\r\n")
    found = read_log("a.log", root)
    assert (len(found.lines[0]), found.lines[1], found.truncated) == ((1 << 20) - 4, "\ufffd\r", True)


@pytest.mark.parametrize(
    ("declared", "error"),
    [
        ("../secret", "outside"),
        ("../app-old/a.log", "outside"),
        ("leak", "outside"),
        ("nothing", "missing"),
        ("dangling", "missing"),
        ("loop", "missing"),
        ("a\0b", "missing"),
        (".", "unreadable"),
        ("fifo", "unreadable"),
    ],
)
def test_only_a_regular_file_inside_the_root_is_read(root, declared, error):
    (root.parent / "secret").write_text("secret")
    (root / "leak").symlink_to(root.parent / "secret")
    (root / "dangling").symlink_to("nothing")
    (root / "loop").symlink_to("loop")
    os.mkfifo(root / "fifo")
    found = read_log(declared, root)
    assert (found.declared, found.error, found.lines) == (True, error, [])


def test_without_a_root_the_working_folder_is_not_used(home):
    (home / "a.log").write_text("here")
    assert [read_log(path, None).error for path in ("a.log", str(home / "a.log"))] == ["missing", "outside"]
    assert not read_log("  ", home).declared


@pytest.mark.parametrize("swapped", ["var", "var/a.log"])
def test_a_link_swapped_in_between_check_and_open_leads_nowhere(root, home, monkeypatch, swapped):
    for folder, text in ((root, "ours"), (home, "secret")):
        (folder / "var").mkdir()
        (folder / "var" / "a.log").write_text(text)
    really_open = log.open_within

    def swap_first(*arguments):
        (root / swapped).rename(root / "moved")
        (root / swapped).symlink_to(home / swapped)
        return really_open(*arguments)

    monkeypatch.setattr(log, "open_within", swap_first)
    found = read_log("var/a.log", root)
    assert (found.error, found.lines) == ("unreadable", [])
