"""Each ready-made check, used by a plug-in that knows only public names, on real processes."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from distributions import install
from support import append_bytes

from watchfloor import (
    Event,
    Facts,
    FileSource,
    FolderMatch,
    Heartbeat,
    OpenFileMatch,
    Reader,
    child_processes,
    lock_heartbeats,
    lock_holders,
    one_per_session,
    pid_heartbeat,
    processes_named,
    running_process,
)
from watchfloor.system.processes import Processes

if sys.platform != "win32":
    import fcntl


class ToyReader(Reader):
    def parse(self, line):
        record = json.loads(line)
        return [Event("prompt", record["at"], "Go", facts=Facts(cwd=record["cwd"]))]


class Toy(FileSource):
    kind = "toy"
    label = "Toy"
    folder = ".toy"
    reader = ToyReader


class WithPidFiles(Toy):
    def heartbeats(self, look):
        _, namespace = look.pid_domain
        heartbeats = []
        for path in sorted(self.base.glob("*.pid")):
            entry = json.loads(path.read_text())
            heartbeat = pid_heartbeat(
                look.processes,
                entry["session"],
                entry["pid"],
                written_at=entry.get("written_at"),
                start_ticks=entry.get("ticks"),
                elsewhere=entry.get("namespace", namespace) != namespace,
            )
            heartbeats.append(heartbeat)
        return one_per_session(heartbeats)


class WithLocks(Toy):
    def heartbeats(self, look):
        return lock_heartbeats(look.processes, {path.stem: path for path in self.base.glob("*.lock")})


def session_of(base, path):
    return Path(path).stem if Path(path).parent == base else None


class WithOpenFiles(Toy):
    def __init__(self, base, archive=None):
        super().__init__(base, archive)
        self.check = OpenFileMatch("toy", partial(session_of, base))

    def heartbeats(self, look):
        return self.check.heartbeats(look.processes, [summary.id for summary in look.recent])


class InFolder(Toy):
    def __init__(self, base, archive=None):
        super().__init__(base, archive)
        self.check = FolderMatch("toy")

    def heartbeats(self, look):
        return self.check.heartbeats(look.processes, look.recent)


@pytest.fixture
def console_with(tmp_path, monkeypatch, open_console):
    def console_with(source, **given):
        install(tmp_path / "site", {"watchfloor.sources": {"toy": f"{__name__}:{source.__name__}"}})
        monkeypatch.syspath_prepend(tmp_path / "site")
        return open_console(**given)

    return console_with


@pytest.fixture
def start(tmp_path, root, stack):
    """Starts a process of a program called `toy`, in the project's folder unless another is given."""
    shutil.copy(shutil.which("sleep"), tmp_path / "toy")

    def start(cwd=root, **options):
        process = subprocess.Popen([tmp_path / "toy", "600"], cwd=cwd, **options)
        stack.callback(end, process)
        return process

    return start


@pytest.fixture
def write(home, root):
    """Appends a prompt to a session in the project's folder, and gives the transcript's path."""

    def write(session, seconds_from_now=0):
        path = home / ".toy" / f"{session}.jsonl"
        record = {"at": time.time() + seconds_from_now, "cwd": str(root)}
        append_bytes(path, json.dumps(record).encode() + b"\n")
        return path

    return write


@pytest.fixture
def register(home):
    def register(name, **entry):
        (home / ".toy" / f"{name}.pid").write_text(json.dumps({"session": "a", **entry}))

    return register


def end(process):
    process.kill()
    process.wait()


def presences(console):
    """For each session with a card, the basis of its presence. One that is known to have died is left out."""
    cards = [card for card in console.scene().cards if card.attention != "crashed"]
    return {card.instance_id: card.basis["presence"] for card in cards}


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_pid_file_holds_a_card_until_its_process_dies(console_with, start, write, register):
    process = start()
    write("a")
    register("first", pid=process.pid, written_at=time.time())
    console = console_with(WithPidFiles)
    presence = presences(console)["a"]
    assert presence.kind == "observed"
    assert f"process {process.pid} is running" in presence.why
    end(process)
    assert presences(console) == {}


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_process_that_started_after_the_pid_file_was_written_is_another(console_with, start, write, register):
    write("a")
    register("first", pid=start().pid, written_at=time.time() - 60)
    assert presences(console_with(WithPidFiles)) == {}


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_start_ticks_decide_before_the_time_of_writing(console_with, start, write, register):
    process = start()
    ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[21]
    write("a")
    console = console_with(WithPidFiles)
    register("first", pid=process.pid, ticks=ticks, written_at=time.time() - 60)
    assert presences(console)["a"].kind == "observed"
    register("first", pid=process.pid, ticks=str(int(ticks) - 1), written_at=time.time())
    assert presences(console) == {}


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_pid_from_another_namespace_is_not_judged(console_with, start, write, register):
    process = start()
    end(process)
    write("a")
    register("first", pid=process.pid, namespace="pid:[1]")
    assert presences(console_with(WithPidFiles))["a"].kind == "inferred"


@pytest.mark.posix("`sh`, `sleep` or `flock`")
@pytest.mark.parametrize("left_behind", ["before", "later"])
def test_the_pid_file_of_a_killed_process_does_not_speak_for_a_resumed_session(
    console_with, start, write, register, left_behind
):
    killed = start()
    end(killed)
    write("a")
    register(left_behind, pid=killed.pid)
    register("current", pid=start().pid)
    assert presences(console_with(WithPidFiles))["a"].kind == "observed"


def test_among_equal_heartbeats_the_latest_is_kept():
    heartbeats = [Heartbeat(session="a", why="", process="alive", at=at) for at in (None, 2.0, 1.0)]
    assert [heartbeat.at for heartbeat in one_per_session(heartbeats)] == [2.0]


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_lock_holds_a_card_until_its_holder_dies(console_with, start, write):
    with write("a").with_suffix(".lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        holder = start(stdout=lock)
    write("b").with_suffix(".lock").touch()
    console = console_with(WithLocks)
    assert list(presences(console)) == ["a"]
    assert presences(console)["a"].kind == "observed"
    end(holder)
    assert presences(console) == {}


def test_where_the_system_shows_no_locks_a_lock_file_decides_nothing(console_with, write):
    class WithoutLockTable(Processes):
        def locked(self, paths):
            return None

    write("a").with_suffix(".lock").touch()
    assert presences(console_with(WithLocks, _processes=WithoutLockTable()))["a"].kind == "inferred"


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_an_open_file_holds_a_card_and_one_never_seen_open_proves_nothing(console_with, start, write):
    with write("a").open("ab") as transcript:
        writer = start(stdout=transcript)
    write("b")
    console = console_with(WithOpenFiles)
    assert f"process {writer.pid} has its transcript open" in presences(console)["a"].why
    end(writer)
    for _ in range(2):  # The loss is remembered.
        assert list(presences(console)) == ["b"]


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_process_in_the_folder_holds_the_latest_session_until_it_dies(console_with, start, write, home):
    process = start()
    start(cwd=home)
    write("earlier")
    write("latest", seconds_from_now=1)
    console = console_with(InFolder)
    found = presences(console)
    assert f"a toy process ({process.pid})" in found["latest"].why
    assert "a toy process" not in found["earlier"].why
    end(process)
    assert list(presences(console)) == ["earlier"]


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_process_does_not_stand_for_a_session_that_was_last_written_before_it_started(console_with, start, write):
    start()
    write("a", seconds_from_now=-30)
    assert "a toy process" not in presences(console_with(InFolder))["a"].why


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_session_that_goes_on_long_after_its_process_ended_runs_somewhere_else(console_with, start, write):
    process = start()
    write("a")
    console = console_with(InFolder)
    assert "a" in presences(console)
    end(process)
    write("a", seconds_from_now=30)
    assert "a" not in presences(console)
    write("a", seconds_from_now=90)
    assert "a" in presences(console)


@pytest.mark.parametrize("source", [WithOpenFiles, InFolder])
def test_a_source_with_a_check_can_be_sent_to_a_worker(source, home):
    assert pickle.loads(pickle.dumps(source(home))).location == os.fspath(home)


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_lock_names_its_holder(tmp_path):
    held, free = tmp_path / "held", tmp_path / "free"
    free.touch()
    with held.open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert lock_holders(Processes(), [held, free, tmp_path / "missing"]) == {str(held): os.getpid()}
        assert [heartbeat.pid for heartbeat in lock_heartbeats(Processes(), {"a": held})] == [os.getpid()]


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_a_running_process_is_described_and_can_be_ordered_among_records(start, tmp_path, root):
    before = time.time()
    process = start(start_new_session=True)
    after = time.time()
    found = running_process(Processes(), process.pid)
    assert (found.name, found.arguments, found.cwd) == ("toy", (str(tmp_path / "toy"), "600"), str(root))
    assert (found.has_terminal, found.leads_group, found.leads_session) == (False, True, True)
    assert before - 0.05 < found.started_at < after + 0.05
    assert process.pid in [child.pid for child in child_processes(Processes(), os.getpid())]
    end(process)
    assert running_process(Processes(), process.pid) is None
    assert child_processes(Processes(), process.pid) == []


@pytest.mark.posix("`sh`, `sleep` or `flock`")
def test_processes_are_gone_through_again_only_when_one_may_have_come(start):
    processes = Processes()

    def found(**given):
        return [process.pid for process in processes_named(processes, "to", **given)]

    found()
    process = start()
    assert process.pid not in found()
    assert process.pid in found(started_by=time.time())
    end(process)
    assert process.pid not in found()
