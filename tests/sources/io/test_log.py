"""The declared log: only its tail is read, and only inside the app root."""

import os

import pytest

from watchfloor.sources.io import log
from watchfloor.sources.io.log import read_log


def test_the_last_200_lines_are_given(root):
    (root / "a.log").write_text("".join(f"{number}\n" for number in range(300)) + "\n\n", newline="")
    found = read_log(" ./x/../a.log\n", root)
    assert found.path == str(root / "a.log")
    assert found.lines == [str(number) for number in range(100, 300)]
    assert found.truncated


def test_only_the_last_mebibyte_is_read(root):
    ending = b"\n\xff\r\n"
    (root / "a.log").write_bytes(b"x" * (2 << 20) + ending)
    found = read_log("a.log", root)
    cut_line, last_line = found.lines
    assert len(cut_line) == (1 << 20) - len(ending)
    assert last_line == "\ufffd\r"
    assert found.truncated


def test_an_empty_log_has_no_lines(root):
    (root / "a.log").write_bytes(b"\n")
    found = read_log("a.log", root)
    assert found.lines == []
    assert found.error is None


@pytest.mark.posix("links and FIFOs")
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
    assert found.declared
    assert found.error == error
    assert found.lines == []


def test_without_a_root_the_working_folder_is_not_used(home):
    (home / "a.log").write_text("here")
    assert read_log("a.log", None).error == "missing"
    assert read_log(str(home / "a.log"), None).error == "outside"


def test_a_blank_setting_declares_no_log(home):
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
    assert found.error == "unreadable"
    assert found.lines == []
