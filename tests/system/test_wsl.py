"""The faults of WSL, simulated."""

import os
import shutil
import subprocess
import time
from types import SimpleNamespace

import psutil
import pytest
import watchfiles
from support import append_bytes, eventually, one_turn, only_card, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.live import duty, service
from watchfloor.system import wsl
from watchfloor.system.processes import Processes

pytestmark = pytest.mark.posix("Linux")
NIGHT = 8 * 3600


def wake_from_sleep(monkeypatch):
    """The virtual machine stood still, so its clock is put forward and its time since boot is not."""
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + NIGHT)


def test_processes_from_before_and_after_a_sleep_are_both_found(tmp_path, stack, monkeypatch):
    program = shutil.copy(shutil.which("cat"), tmp_path / f"agent{os.getpid()}")
    processes = Processes()
    old = stack.enter_context(subprocess.Popen([program], stdin=subprocess.PIPE))
    (before,) = processes.named(program.name)

    wake_from_sleep(monkeypatch)
    new = stack.enter_context(subprocess.Popen([program], stdin=subprocess.PIPE))
    processes.forget()
    started_at = {process.pid: process.started_at for process in processes.named(program.name)}
    assert processes.alive(before)
    assert started_at == {old.pid: before.started_at, new.pid: pytest.approx(time.time(), abs=600)}
    assert processes.describe(old.pid).started_at == before.started_at


@pytest.fixture
def under_wsl(home, monkeypatch):
    """Codex's folder lies on a Windows drive, and the rest of the home on Linux's own disk."""
    mounts = [
        SimpleNamespace(device="/dev/sdc", mountpoint="/", fstype="ext4", opts="rw"),
        SimpleNamespace(device="C:\\", mountpoint=str(home / ".codex"), fstype="9p", opts="rw,aname=drvfs;path=C:\\"),
    ]
    monkeypatch.setattr(wsl, "_kernel_release", lambda: "6.6.87.2-microsoft-standard-WSL2")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    wsl._windows_drives.cache_clear()
    yield mounts
    wsl._windows_drives.cache_clear()


def test_linuxs_own_disk_is_watched_without_polling_and_a_windows_drive_is_scanned(
    console, home, under_wsl, monkeypatch
):
    watches = []
    true_watch = watchfiles.watch

    def watch(*paths, **options):
        watches.append((paths, options["force_polling"]))
        return true_watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", watch)
    monkeypatch.setattr(duty, "_WATCHED_REST_SECONDS", 3600)
    monkeypatch.setattr(service, "TICK", 0.1)
    one_turn(ClaudeWriter(home, clock=ticking()))
    one_turn(CodexWriter(home, clock=ticking()))
    console.start()
    eventually(lambda: console.status().index.search_ready)

    CodexWriter(home).prompt("Go")
    eventually(lambda: console.scene().cards)
    assert watches == [((str(home / ".claude" / "projects"),), False)]


@pytest.mark.parametrize(
    ("on_windows", "presence", "attention"), [(True, "online", None), (False, "unknown", "crashed")]
)
def test_a_codex_lock_that_nobody_holds_here_is_unknown_on_a_windows_drive(
    console, home, under_wsl, on_windows, presence, attention
):
    if not on_windows:
        under_wsl.pop()
    agent = CodexWriter(home)
    agent.prompt("Go")
    append_bytes(home / ".codex" / "thread-writer-locks" / f"{agent.id}.lock", b"")
    card = only_card(console)
    assert (card.presence, card.attention or None) == (presence, attention)


def test_a_process_id_from_windows_is_not_looked_for_in_linux(console, home, under_wsl, sleeper):
    under_wsl[-1].mountpoint = str(home)
    sleeper.kill()
    sleeper.wait()
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("busy", sleeper.pid)
    assert only_card(console).activity == "working"
