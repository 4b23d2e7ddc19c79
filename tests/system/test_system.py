"""What differs by operating system, on real processes and files."""

import os
import shutil
import subprocess
import sys
from pathlib import PurePath

import pytest
from support import PROJECT, eventually

from watchfloor.system import files, shell
from watchfloor.system.processes import Process, Processes


def printed_by(code):
    """Limits and priority cannot be taken back, so they are changed in a process of their own."""
    script = f"import os, resource\nfrom watchfloor.system import files, programs\n{code}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.parametrize("find", [Processes.find, Processes.find_portably])
def test_a_process_that_has_ended_is_not_found_even_before_it_is_waited_for(sleeper, find):
    processes = Processes()
    assert find(processes, sleeper.pid).pid == sleeper.pid
    sleeper.kill()
    eventually(lambda: find(processes, sleeper.pid) is None)


def test_a_process_with_the_same_id_and_another_start_time_is_another(sleeper):
    processes = Processes()
    found = processes.find(sleeper.pid)
    assert processes.alive(found)
    assert not processes.alive(Process(found.pid, found.started_at - 10))


@pytest.mark.posix("`sh` and `cat`")
def test_a_script_that_a_javascript_runtime_runs_is_found_by_the_scripts_name(tmp_path, stack):
    node = shutil.copy(shutil.which("sh"), tmp_path / "node")
    program = f"agent{os.getpid()}"
    (tmp_path / f"{program}.js").write_text("read line")
    process = stack.enter_context(subprocess.Popen([node, "-e", f"{program}.js"], cwd=tmp_path, stdin=subprocess.PIPE))
    (found,) = Processes().named(program)
    assert found.pid == process.pid
    assert found.runs_in(str(tmp_path))


@pytest.mark.posix("`sh` and `cat`")
def test_a_launcher_and_the_process_that_it_starts_count_once(tmp_path, stack):
    program = shutil.copy(shutil.which("sh"), tmp_path / f"agent{os.getpid()}")
    words = [program, "-c", f"{program} -c 'echo $$; read line'; exit"]
    launcher = stack.enter_context(subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    child_pid = int(launcher.stdout.readline())
    assert [process.pid for process in Processes().named(program.name)] == [child_pid]


@pytest.mark.posix("`sh` and `cat`")
def test_a_listing_is_reused_until_it_is_forgotten(tmp_path, stack, monkeypatch):
    monkeypatch.setattr("watchfloor.system.processes._LISTING_LASTS_SECONDS", 600)
    program = shutil.copy(shutil.which("cat"), tmp_path / f"agent{os.getpid()}")
    processes = Processes()
    assert processes.named(program.name) == []
    stack.enter_context(subprocess.Popen([program], stdin=subprocess.PIPE))
    assert processes.named(program.name) == []
    processes.forget()
    assert len(processes.named(program.name)) == 1


@pytest.mark.posix("limits on resources")
@pytest.mark.parametrize(("wanted", "allowed"), [(100, 256), (400, 400), (4096, 512)])
def test_the_limit_on_open_files_is_only_raised_and_only_up_to_the_ceiling(wanted, allowed):
    code = (
        "resource.setrlimit(resource.RLIMIT_NOFILE, (256, 512))\n"
        f"files.allow_open_files({wanted})\n"
        "print(resource.getrlimit(resource.RLIMIT_NOFILE))"
    )
    assert printed_by(code) == f"({allowed}, 512)"


@pytest.mark.posix("limits on resources")
def test_a_worker_can_give_way_to_other_processes():
    lowest = 19
    assert int(printed_by("programs.lower_priority(); print(os.nice(0))")) == min(os.nice(0) + 5, lowest)


@pytest.mark.posix("a POSIX shell")
def test_a_shell_takes_a_commands_words_and_folder_as_they_are(tmp_path):
    folder = tmp_path / "it's $HOME"
    folder.mkdir()
    line = shell.shell_command(["sh", "-c", 'pwd; echo "$0"', "a; b"], str(folder))
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.stdout.splitlines() == [str(folder), "a; b"]


@pytest.mark.posix("links and FIFOs")
@pytest.mark.parametrize("step_by_step", [True, False])
def test_a_file_is_opened_within_its_root_and_never_through_a_link(root, monkeypatch, step_by_step):
    if not step_by_step:
        monkeypatch.setattr(os, "supports_dir_fd", set())  # As on Windows.
    (root / "real").mkdir()
    (root / "real" / "a.log").write_text("ours")
    (root / "link").symlink_to("real")
    with open(files.open_within(str(root), PurePath(root, "real", "a.log"))) as file:
        assert file.read() == "ours"
    with pytest.raises(OSError):
        files.open_within(str(root), PurePath(root, "link", "a.log"))


def test_only_this_package_asks_which_system_it_is_on():
    source = PROJECT / "src" / "watchfloor"
    asking = {
        path.relative_to(source).parts[0] for path in source.rglob("*.py") if "sys.platform" in path.read_text("utf-8")
    }
    # The demo imitates the lock that Codex takes.
    assert asking == {"system", "demo"}
