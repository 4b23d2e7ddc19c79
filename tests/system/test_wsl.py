"""The faults of WSL, simulated."""

import os
import shutil
import subprocess
import time

import pytest

from watchfloor.system.processes import Processes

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
