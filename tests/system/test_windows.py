"""The faults of Windows. These tests run on every system, and `scripts/test-wine` runs them on Windows' Python."""

import json
import mimetypes
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import FAILING, WATCHFLOOR, answers, eventually, fresh_answers, one_turn, ticking

from watchfloor import Config, Console
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.sources.io.lines import open_records, zstd
from watchfloor.system import paths, shell
from watchfloor.system.processes import Process


def test_every_static_file_has_its_type_whatever_the_registry_says(client, monkeypatch):
    from watchfloor.render.templates import STATIC

    mimetypes.init()
    files = {path.suffix: path.relative_to(STATIC).as_posix() for path in STATIC.rglob("*.*")}
    for suffix in files:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    types = {
        suffix: client.get(f"/static/{file}").headers["content-type"].split(";")[0] for suffix, file in files.items()
    }
    assert types == {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_the_floor_says_who_waits_before_any_script_has_run(client, home):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.call("AskUserQuestion", questions=[{"question": "Which database?"}])
    eventually(lambda: "Needs you (1)" in client.get("/").text)
    assert " hidden>Nobody is waiting" in client.get("/").text


@pytest.mark.parametrize(
    ("recorded", "of_process", "same"),
    [
        (r"c:\work\shop", "C:\\Work\\Shop\\", True),
        ("C:/Work/Shop", r"C:\Work\Shop", True),
        (r"\\?\C:\Work\Shop", r"C:\Work\Shop", True),
        ("//nas/code/shop", r"\\NAS\code\shop", True),
        (r"\\?\UNC\nas\code\shop", r"\\nas\code\shop", True),
        (r"C:\Work\Shop", r"D:\Work\Shop", False),
        (r"C:\Work\Shop", r"C:\Work\Shop\api", False),
        ("/work/shop", "/work/shopfront", False),
    ],
)
def test_a_folder_matches_its_process_however_it_is_spelled(recorded, of_process, same):
    assert Process(1, 0, cwd=of_process).runs_in(recorded) == same


@pytest.mark.parametrize(("cwd", "found"), [(r"c:\work\shop\api", 1), ("C:/Work/Shop", 1), (r"C:\Work\Shopfront", 0)])
def test_the_checks_of_a_folder_count_in_its_subfolders(open_console, home, cwd, found):
    agent = ClaudeWriter(home, cwd=cwd)
    agent.prompt("Go")
    agent.run("frobnicate all", "ok")
    console = open_console(config=Config(checks={r"C:\Work\Shop": {"tests": "frobnicate all"}}))
    assert len(console.evidence().rows) == found


def test_a_file_lies_in_its_project_though_the_folder_is_in_lower_case(console, home):
    agent = ClaudeWriter(home, cwd=r"c:\work\shop")
    agent.prompt("Go")
    agent.call("Edit", file_path=r"C:\Work\Shop\src\Cart.py", old_string="a", new_string="b")
    agent.result("Done")
    assert [(file.path, file.outside) for file in console.changes(agent.id).files] == [("src/Cart.py", False)]


def test_sqlite_opens_a_path_that_starts_like_that_of_a_share(tmp_path):
    file = tmp_path / "50% #1 é.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 7")
    # Each system has a way to write a local file with two leading slashes.
    doubled = rf"\\.\{file}" if sys.platform == "win32" else f"/{file}"
    for path in (str(file), doubled):
        with closing(sqlite3.connect(f"{paths.sqlite_uri(path)}?mode=ro", uri=True)) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (7,)
    assert paths.sqlite_uri(r"\\nas\me\opencode.db") == "file:////nas/me/opencode.db"


@pytest.mark.parametrize(
    "command",
    [
        '& "python.exe" -m pytest',
        r"& 'C:\Program Files\Python312\python.exe' -m pytest -q",
        r'&"C:\shop\.venv\Scripts\pytest.exe"',
        r".venv\Scripts\python.exe -m pytest",
        r'"C:\Program Files\Python312\python.exe" -m pytest',
        r"cd /d C:\shop && venv\Scripts\pytest.exe",
        r'cmd /c "python -m pytest"',
        'powershell.exe -NoProfile -Command "& python -m pytest"',
    ],
)
def test_a_check_counts_as_windows_shells_spell_it(console, home, command):
    agent = CodexWriter(home)
    agent.prompt("Go")
    agent.run(command, FAILING, exit=1)
    assert [(item.kind, item.outcome) for item in console.evidence().rows] == [("tests", "failed")]


@pytest.mark.parametrize(("name", "pack"), [("会话.jsonl", bytes), ("a.jsonl.zst", zstd.compress)])
def test_an_agent_can_rename_and_delete_a_file_that_is_being_read(tmp_path, name, pack):
    path = tmp_path / name
    path.write_bytes(pack(b"one\r\ntwo\x1a"))
    with open_records(str(path)) as file:
        path.rename(tmp_path / "moved").unlink()
        assert file.read() == b"one\r\ntwo\x1a"
    with pytest.raises(FileNotFoundError):
        open_records(str(path))


@pytest.fixture
def undeletable(monkeypatch):
    """Windows refuses by itself to delete an index that is open. Here other systems are made to."""
    if sys.platform != "win32":

        def refuse(path):
            raise PermissionError(13, "The file is being used by another process", str(path))

        monkeypatch.setattr("watchfloor.index.store.location._delete", refuse)
    return monkeypatch


def test_the_index_is_rebuilt_beside_a_console_that_has_it_open(home, cache, undeletable):
    agent = one_turn(ClaudeWriter(home, clock=ticking()))
    with Console(home, cache=cache) as serving, Console(home, cache=cache) as rebuilding:
        serving.index()
        rebuilding.index(rebuild=True)
        one_turn(agent)
        assert answers(serving) == answers(rebuilding) == fresh_answers(home)
        assert serving.status().index.location == rebuilding.status().index.location == str(cache / "index-2.sqlite")

    undeletable.undo()
    with Console(home, cache=cache) as later:
        later.index()
    assert [path.name for path in cache.glob("index*")] == ["index-2.sqlite"]


def test_a_damaged_index_is_rebuilt_though_another_program_has_it_open(home, cache, open_console, undeletable):
    one_turn(ClaudeWriter(home, clock=ticking()))
    cache.mkdir()
    (cache / "index.sqlite").write_bytes(b"junk" * 999)
    with (cache / "index.sqlite").open("rb"):
        console = open_console(cache=cache)
        assert answers(console) == fresh_answers(home)
        assert "rebuilt" in console.status().warnings[0]


def test_the_command_rebuilds_the_index_beside_a_server(home, run, serve):
    agent = one_turn(ClaudeWriter(home, clock=ticking()))
    served = serve().ready()
    assert "indexed at" in run("index", "--rebuild").stdout
    one_turn(agent)
    eventually(lambda: [row["tool_calls"] for row in served.get("sessions")["rows"]] == [4])


def in_the_systems_shell(line, **options):
    """That is cmd on Windows."""
    return subprocess.run(line, shell=True, capture_output=True, text=True, **options)


def test_the_printed_hook_and_status_line_run_in_the_systems_shell(tmp_path):
    cache = tmp_path / "R&D (old) cache"

    def printed(*words):
        return json.loads(subprocess.run([WATCHFLOOR, *words, "--cache", cache], capture_output=True).stdout)

    hook = printed("hook", "--print", "codex")["hooks"]["Stop"][0]["hooks"][0]["command"]
    done = in_the_systems_shell(hook, input=json.dumps({"session_id": "a", "hook_event_name": "Stop"}))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert json.loads((cache / "heartbeats" / "a.json").read_text())["state"] == "idle"

    status_line = printed("statusline", "--print")["statusLine"]["command"]
    assert "Opus" in in_the_systems_shell(status_line, input=json.dumps({"model": {"display_name": "Opus"}})).stdout


def test_a_hook_for_windows_neither_starts_with_a_quote_nor_has_a_backslash():
    words = [r"C:\Program Files\Python312\python.exe", "-m", "watchfloor", "--cache", r"C:\Users\O'Neil\cache"]
    assert shell.hook_command(words) == (
        'C:/"Program Files"/Python312/python.exe -m watchfloor --cache "C:/Users/O\'Neil/cache" ; exit 0'
    )
    with pytest.raises(shell.Unquotable, match="quote the %"):
        shell.hook_command([r"C:\100%\python.exe"])


def test_a_pasted_command_runs_in_its_folder_with_its_settings(tmp_path):
    folder = tmp_path / "R&D (it's old)"
    folder.mkdir()
    (folder / "show.py").write_text(
        "import os, sys; print(os.getcwd(), os.environ['AGENT_HOME'], *sys.argv[1:], sep='|')"
    )
    words = ["env", f"AGENT_HOME={folder}", sys.executable.replace("\\", "/"), "show.py", "--resume=a-1"]
    done = in_the_systems_shell(shell.pasted_command(words, str(folder)))
    assert done.stdout == f"{folder}|{folder}|--resume=a-1\n"


@pytest.mark.parametrize(
    ("cwd", "line"),
    [
        ("D:/My Work/R&D", r'cmd.exe /c "cd /d D:\My Work\R^&D&& claude --resume a"'),
        ("/work/shop", "cd -- /work/shop && claude --resume a"),
        (r'C:\x" & calc & "', None),
        (r"C:\$(calc)", None),
        (r"C:\%PATH%", None),
    ],
)
def test_the_resume_command_is_for_the_system_on_which_the_session_ran(console, home, cwd, line):
    one_turn(ClaudeWriter(home, cwd=cwd, id="a"))
    assert console.timeline("a").resume == line


def test_piped_output_is_utf_8_with_plain_line_ends(home, cache):
    one_turn(ClaudeWriter(home, id="a"), "修复购物车")
    for words in (["sessions"], ["sessions", "--json"], ["sessions", "--csv"], ["export", "a"]):
        output = subprocess.run([WATCHFLOOR, *words, "--home", home, "--cache", cache], capture_output=True).stdout
        assert "修复购物车".encode() in output
        assert b"\r\r" not in output
        assert "--csv" in words or b"\r" not in output


def test_a_taken_port_is_called_so(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--no-browser", "--port", taken.getsockname()[1])
    assert (done.returncode, "already in use" in done.stderr) == (2, True)


def test_one_file_in_several_spellings_has_one_patch_and_is_found_and_shared(console, home):
    def edit(agent, path, old, new):
        agent.call("Edit", file_path=path, old_string=old, new_string=new)
        agent.result("Done")

    first, second = ClaudeWriter(home, cwd=r"C:\Work\Shop"), ClaudeWriter(home, cwd=r"c:\work\shop")
    for agent in (first, second):
        agent.prompt("Go")
    edit(first, r"\\?\C:\Work\Shop\src\Cart.py", "a", "b")
    edit(first, "C:/Work/Shop/src/cart.py", "b", "c")
    edit(second, r"c:\work\shop\src\cart.py", "c", "d")

    assert [file.path for file in console.changes(first.id).files] == ["src/Cart.py"]
    for spelling in (r"C:\WORK\Shop\src\CART.py", "src/cart.py"):
        assert console.sessions(file=spelling).total == 2
    assert [len(card.shared_files) for card in console.scene().cards] == [1, 1]


@pytest.mark.parametrize(
    ("configured", "command"),
    [
        (r".\gauntlet.ps1", r".\gauntlet.ps1"),
        (r".\gauntlet.ps1", r"& .\Gauntlet.ps1 -Quick"),
        ("./gauntlet.ps1", r"pwsh -File .\gauntlet.ps1"),
        (r"tools\frob.cmd", r".\tools\frob.cmd"),
        ("tools/frob.cmd", r"tools\frob.cmd"),
        ("frobnicate", "frobnicate.exe"),
    ],
)
def test_a_check_of_the_users_counts_however_windows_spells_it(open_console, home, configured, command):
    agent = CodexWriter(home)
    agent.prompt("Go")
    agent.run(command, "ok")
    console = open_console(config=Config(checks={"*": {"tests": configured}}))
    assert [item.kind for item in console.evidence().rows] == ["tests"]
