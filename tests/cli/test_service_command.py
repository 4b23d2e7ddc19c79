"""`watchfloor service`: each system's file is read back as that system would, and its command line is run."""

import os
import plistlib
import re
import shlex
import shutil
import socket
import subprocess
import sys
from typing import NamedTuple
from xml.etree import ElementTree

import httpx2
import pytest
from msgspec.structs import replace
from receivers import Recorder
from support import WATCHFLOOR, eventually, fingerprint, harnery_at_work, one_turn

from watchfloor.autostart import systemd, windows
from watchfloor.autostart.job import Job
from watchfloor.demo.transcripts import ClaudeWriter

AWKWARD = "my 100%h ${HOME} & <é> 'a' \"b\" \\n;"
SECRET = "q7Vd2LmX9rTb4KwZ8nHc3YsE"
JOB = Job(python="/bin/true", arguments=[], variables={}, secrets={}, folder="/", home="/", user="me")


class Start(NamedTuple):
    words: list[str]
    variables: dict[str, str]
    folder: str


def read_unit(text):
    lines = [line.partition("=")[::2] for line in text.splitlines()]
    assert not re.search("%", text.replace("%%", "")), "a specifier would be expanded"
    settings = {name: value.replace("%%", "%") for name, value in lines}
    assert "$" not in settings["ExecStart"].replace("$$", ""), "a variable would be expanded"
    assigned = [shlex.split(value.replace("%%", "%"))[0] for name, value in lines if name == "Environment"]
    words = shlex.split(settings["ExecStart"].replace("$$", "$"))
    return Start(words, dict(each.split("=", 1) for each in assigned), settings["WorkingDirectory"])


def read_plist(text):
    agent = plistlib.loads(text.encode())
    assert agent["RunAtLoad"]
    return Start(agent["ProgramArguments"], agent["EnvironmentVariables"], agent["WorkingDirectory"])


def read_task(text):
    task = ElementTree.fromstring(text.encode("ascii"))
    assert task.find("{*}Triggers/{*}LogonTrigger/{*}UserId").text
    command, arguments, folder = (element.text for element in task.find("{*}Actions/{*}Exec"))
    # A POSIX shell's double quotes read as Windows' do, unless backslashes come in a row.
    return Start(shlex.split(f"{command} {arguments}"), {}, folder)


READERS = {"systemd": read_unit, "launchd": read_plist, "windows": read_task}


def service(*arguments, cwd=None, **variables):
    words = [WATCHFLOOR, "service", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=60, cwd=cwd, env=os.environ | variables)


@pytest.mark.posix("POSIX file names and quoting")
@pytest.mark.parametrize("system", READERS)
def test_the_printed_command_line_serves_and_notifies_from_awkward_paths(home, tmp_path, stack, system):
    place = tmp_path / AWKWARD
    recorder = Recorder(place / "tell")
    one_turn(ClaudeWriter(place, id="a"))
    options = ("--home", ".", "--cache", "cache", "--port", 0, "--notify-command", "./tell")
    before = fingerprint(tmp_path)
    done = service("--system", system, *options, cwd=place, WATCHFLOOR_NOTIFY_AFTER="0")
    assert done.returncode == 0 and "Nothing was installed" in done.stderr and fingerprint(tmp_path) == before

    start = READERS[system](done.stdout)
    environment = {"HOME": str(home), "PATH": os.defpath} | start.variables
    server = stack.enter_context(subprocess.Popen(start.words, cwd=start.folder, env=environment))
    stack.callback(server.terminate)
    assert eventually(recorder.ids, 60) == ["a"] and (place / "cache").is_dir()
    assert "--no-browser" in start.words and start.folder == str(home)


@pytest.mark.posix("POSIX file names and quoting")
@pytest.mark.parametrize("system", ["systemd", "launchd"])
def test_the_folder_variables_go_along_and_no_others(home, system):
    variables = {"CODEX_HOME": AWKWARD, "CLAUDE_CONFIG_DIR": "~/work", "XDG_CACHE_HOME": "/c", "API_TOKEN": SECRET}
    start = READERS[system](service("--system", system, **variables, PYTHONPATH="").stdout)
    assert start.variables == {
        "CODEX_HOME": str(home / AWKWARD),
        "CLAUDE_CONFIG_DIR": str(home / "work"),
        "XDG_CACHE_HOME": "/c",
    }


def test_windows_is_told_to_set_the_variables_and_runs_without_a_window():
    job = replace(JOB, python=r"C:\Program Files\Python\python.exe", arguments=["--home", "C:\\a b\\", "%TEMP%"])
    printout = windows.printout(replace(job, variables={"CODEX_HOME": "C:\\it's"}))
    assert r'<Command>"C:\Program Files\Python\pythonw.exe"</Command>' in printout.text
    assert r'<Arguments>--home "C:\a b\\" %TEMP%</Arguments>' in printout.text
    assert printout.before == [r"[Environment]::SetEnvironmentVariable('CODEX_HOME', 'C:\it''s', 'User')"]
    assert "% signs" in printout.notes[-1]


def test_serve_runs_with_no_standard_streams_as_under_pythonw(home, stack):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        _, port = probe.getsockname()
    code = "import sys; sys.stdout = sys.stderr = None; from watchfloor.cli import main; main()"
    words = [sys.executable, "-c", code, "serve", "--no-browser", "--port", str(port)]
    server = stack.enter_context(subprocess.Popen(words))
    stack.callback(server.terminate)

    def answers():
        assert server.poll() is None
        try:
            return httpx2.get(f"http://127.0.0.1:{port}/api/status", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    assert eventually(answers, 60)


@pytest.mark.parametrize("system", READERS)
@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--token", SECRET),
        ("--team", f"postgresql://me:{SECRET}@localhost/agents"),
        ("--notify-command", f"/bin/curl -d @- http://localhost/{SECRET}"),
    ],
)
def test_a_secret_comes_with_a_warning_and_stays_off_a_command_line_that_others_see(system, flag, value):
    done = service("--system", system, flag, value)
    assert f"holds a secret, the value of {flag}" in done.stderr and SECRET not in done.stderr
    if system != "windows":
        start = READERS[system](done.stdout)
        assert SECRET not in str(start.words) and SECRET in str(start.variables) and "chmod 600" in done.stderr


@pytest.mark.posix("POSIX file names and quoting")
def test_the_steps_repeat_a_call_that_holds_no_secret():
    done = service("--system", "systemd", "--port", 7000)
    assert "watchfloor service --system systemd --port 7000 > ~/.config/systemd/user/watchfloor.service" in done.stderr


def test_the_configs_secrets_stay_in_the_config(home):
    config = home / ".config" / "watchfloor" / "watchfloor.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f'token = "{SECRET}"\n[notify]\naddresses = "ntfy://{SECRET}"')
    done = service("--host", "0.0.0.0", "--team", "postgresql://me@localhost:5432/agents")
    assert done.returncode == 0 and SECRET not in done.stdout and "holds a secret" not in done.stderr


def test_it_runs_in_the_app_that_serve_would_find(root):
    harnery_at_work(root)
    done = service("--system", "systemd", cwd=root)
    assert read_unit(done.stdout).folder == str(root) and f"It runs in {root}" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--log", "a\nExecStartPre=/bin/true"], "line break"),
        (["--host", "0.0.0.0"], "not loopback"),
        (["--root", "nowhere"], "no such folder"),
        (["--system", "cron"], "launchd"),
    ],
)
def test_what_could_not_run_is_refused(arguments, cause):
    done = service(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.posix("systemd")
@pytest.mark.parametrize("name", ["plain", "a b 100%h &", AWKWARD])
def test_systemd_accepts_the_unit(tmp_path, name):
    program = tmp_path / name / "python"
    program.parent.mkdir()
    program.symlink_to(sys.executable)
    job = replace(JOB, python=str(program), arguments=[AWKWARD, ";"], variables={"A": AWKWARD}, folder=f"/{AWKWARD}")
    unit = tmp_path / "watchfloor.service"
    unit.write_text(systemd.printout(job).text)
    assert read_unit(unit.read_text()).words[-3:] == [str(program), AWKWARD, ";"]
    # Containers seldom have systemd, and the line above holds without it.
    if shutil.which("systemd-analyze"):
        done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
        assert done.returncode == 0 and "watchfloor.service" not in done.stderr, done.stderr
