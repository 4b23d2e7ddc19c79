"""Slow is not hung."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import eventually, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.write import catchup, feeds, indexer, stalls

# The reader stops its own process in mid-read, as Ctrl+Z would.
PAUSED_IN_MID_READ = """
import os, signal, time
from watchfloor.cli import main
from watchfloor.index.write import catchup, indexer, stalls

indexer.STALLED_AFTER, stalls._LONGEST_LOOK = 2, 0.2
read = catchup.index_feed

def pause_once(*arguments):
    catchup.index_feed = read
    os.kill(os.getpid(), signal.SIGSTOP)
    time.sleep(0.3)
    read(*arguments)

catchup.index_feed = pause_once
main()
"""


@pytest.mark.posix("SIGSTOP")
def test_a_command_that_was_suspended_finishes_its_reading(home, cache):
    for _ in range(3):
        one_turn(ClaudeWriter(home, clock=ticking()))
    words = [sys.executable, "-c", PAUSED_IN_MID_READ, "usage", "--json", "--home", home, "--cache", cache]
    with psutil.Popen(words, stdout=subprocess.PIPE) as process:
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
        usage = json.load(process.stdout)
    assert (usage["total"]["tokens_out"], usage["incomplete"], process.returncode) == (90, None, 0)


@pytest.mark.posix("another thread's processor time")
def test_a_read_that_computes_for_long_is_waited_for(console, home, monkeypatch):
    read = catchup.index_feed

    def read_slowly(*arguments):
        until = time.monotonic() + 2
        while time.monotonic() < until:
            pass
        read(*arguments)

    monkeypatch.setattr(indexer, "STALLED_AFTER", 1)
    monkeypatch.setattr(stalls, "_SIGN_OF_WORK", 0.01)
    monkeypatch.setattr(catchup, "index_feed", read_slowly)
    one_turn(ClaudeWriter(home, clock=ticking()))
    found = console.sessions()
    assert (found.total, found.incomplete) == (1, None)


def test_forgetting_many_sessions_is_progress(console, home, monkeypatch):
    agents = [one_turn(ClaudeWriter(home, clock=ticking())) for _ in range(31)]
    console.index()
    for agent in agents[1:]:
        agent.path.unlink()
    forget = feeds.forget
    monkeypatch.setattr(feeds, "forget", lambda *arguments: (time.sleep(0.1), forget(*arguments)))
    monkeypatch.setattr(indexer, "_FORGOTTEN_AT_ONCE", 1)
    monkeypatch.setattr(indexer, "STALLED_AFTER", 2)
    found = console.sessions()
    assert (found.total, found.incomplete) == (1, None)
