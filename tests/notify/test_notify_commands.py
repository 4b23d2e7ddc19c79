"""`serve` and `notify`, as real processes, with real notifiers."""

import json
import os
import subprocess
import time

import pytest
from receivers import Inbox, Recorder, script, write_config
from support import WATCHFLOOR, Served, eventually, one_turn

from watchfloor import BadInput, load_config
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import iso
from watchfloor.system.processes import Processes

TOKEN = "q7Vd2LmX9rTb4KwZ8nHc3YsE"
# One child stays in the program's group, and `setsid` takes the other out of it.
HANG = 'sleep 600 & echo $! >> "$0.pids"; setsid sleep 600 & echo $! $$ >> "$0.pids"; wait'


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path / "my bin" / "tell me")


@pytest.fixture
def inbox(stack):
    return stack.enter_context(Inbox())


def notify(*arguments, **options):
    words = [WATCHFLOOR, "notify", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, timeout=100, **options)


def started_by(program, count):
    path = program.with_name(program.name + ".pids")
    eventually(lambda: path.exists() and len(path.read_text().split()) >= count)
    return list(map(int, path.read_text().split()))


def have_ended(pids):
    return not any(map(Processes().find, pids))


def test_two_servers_tell_each_notifier_once_with_the_text_masked_and_no_shell(home, serve, recorder, inbox):
    addresses = [f"json://{inbox.host}/hook", f"ntfy://{inbox.host}/topic?mode=private"]
    write_config(home, addresses=addresses, after=600)
    options = ("--notify-command", recorder.path, "--notify-after", "1")
    servers = [serve(*options).ready(), serve(*options).ready()]
    one_turn(ClaudeWriter(home, id="a"), reply=f"$(touch ran); set API_TOKEN={TOKEN} first")
    eventually(lambda: recorder.ids() and len(inbox.messages) >= 2, 60)
    one_turn(ClaudeWriter(home, id="b"))
    eventually(lambda: "b" in recorder.ids() and len(inbox.messages) >= 4, 60)

    assert (recorder.ids(), len(inbox.messages)) == (["a", "b"], 4)
    assert recorder.cards()[0].keys() == servers[0].get("scene")["cards"][0].keys()
    for text in (recorder.cards()[0]["doing"], inbox.messages[0]["message"], inbox.messages[1]["message"]):
        assert "$(touch ran)" in text and "[masked]" in text and TOKEN not in text
    assert {message["title"] for message in inbox.messages} == {"An agent has finished"}
    assert not (home / "ran").exists()


def test_variables_win_over_the_config_and_an_app_roots_is_ignored(home, root, serve, recorder, tmp_path):
    unwanted = Recorder(tmp_path / "unwanted")
    config = write_config(home, command=str(unwanted.path), after=600, on="failed")
    (root / "watchfloor.toml").write_text(config.read_text())
    one_turn(ClaudeWriter(home, id="a"))
    variables = {"COMMAND": str(recorder.path), "AFTER": "0", "ON": "finished, question"}
    environment = os.environ | {f"WATCHFLOOR_NOTIFY_{name}": value for name, value in variables.items()}
    server = serve("--root", root, env=environment)
    assert eventually(recorder.ids) == ["a"] and "ignored: notify" in server.get("status")["warnings"][0]
    config.unlink()
    assert notify("--test", cwd=root).returncode == 2 and unwanted.ids() == []


def test_a_replay_and_the_demo_leave_the_configs_notifiers_alone(home, serve, recorder, inbox, stack):
    write_config(home, addresses=f"json://{inbox.host}/", after=0)
    stack.enter_context(Served("demo")).ready()
    one_turn(ClaudeWriter(home, id="a"))
    serve("--now", iso(time.time()), "--notify-command", recorder.path, "--notify-after", "4")
    assert eventually(recorder.ids) == ["a"] and inbox.messages == []


def test_a_notifier_that_hangs_holds_up_nothing_and_is_ended_with_the_server(home, cache, inbox, tmp_path):
    hanging = Recorder(tmp_path / "hang", then=HANG)
    write_config(home, command=str(hanging.path), addresses=f"json://{inbox.host}/", after=0, timeout=600)
    with Served("serve", "--home", home, "--cache", cache) as server:
        one_turn(ClaudeWriter(home, id="a"))
        started_by(hanging.path, 3)
        one_turn(ClaudeWriter(home, id="b"))
        pids = started_by(hanging.path, 6)
        eventually(lambda: len(inbox.messages) == 2, 60)
        assert len(server.get("scene")["cards"]) == 2
    assert server.process.returncode == 0
    eventually(lambda: have_ended(pids))


def test_a_hang_is_shown_everywhere_until_the_notifier_works(home, cache, serve, run, open_page, tmp_path, stack):
    program = script(tmp_path / "hang", HANG)
    write_config(home, command=str(program), after=0, timeout=2)
    log = stack.enter_context((tmp_path / "log").open("w"))
    server = serve(stderr=log).ready()
    page = open_page(server.url)
    one_turn(ClaudeWriter(home))

    notice = "Notifying by command hang failed: it had not finished after 2 s, and was ended."
    page.get_by_text(notice).wait_for()
    assert server.get("status")["warnings"] == server.get("scene")["warnings"] == [notice]
    status = run("status")
    assert notice in status.stdout + status.stderr and notice in (tmp_path / "log").read_text()
    eventually(lambda: have_ended(started_by(program, 3)))

    script(program, "exit 0")
    assert notify("--test", "--cache", cache).returncode == 0
    page.get_by_text(notice).wait_for(state="detached")
    assert server.get("status")["warnings"] == json.loads(run("status", "--json").stdout)["warnings"] == []


def test_what_cannot_work_is_shown_before_any_wait(home, serve):
    write_config(home, command="no-such-program", addresses=[f"nonsense://{TOKEN}"])
    server = serve()
    eventually(lambda: len(server.get("status")["warnings"]) == 2, 60)
    missing, wrong = server.get("status")["warnings"]
    assert "no-such-program is not found" in missing and "address 1 (nonsense://…)" in wrong and TOKEN not in wrong


def test_a_test_reports_on_each_notifier_and_shows_no_part_of_an_address(home, recorder, inbox, stack):
    refusing = stack.enter_context(Inbox())
    refusing.status = 403
    addresses = [
        f"json://{inbox.host}/",
        f"ntfy://me:{TOKEN}@{refusing.host}/my-own-topic?mode=private",
        f"slack://{TOKEN}",
        TOKEN,
        "windows://",
    ]
    write_config(home, command=[str(recorder.path), "an argument"], addresses=addresses)
    assert notify().stdout.count("ready") == 3 and inbox.messages == recorder.ids() == []

    done = notify("--test")
    command, sent, refused, incomplete, bare, desktop = done.stdout.splitlines()
    assert (done.returncode, command, sent) == (1, "command tell me: sent", "address 1 (json://…): sent")
    assert "403" in refused and "does not understand" in incomplete and bare.startswith("address 4: failed")
    assert "cannot use this service here" in desktop
    assert TOKEN not in done.stdout + done.stderr and "my-own-topic" not in done.stdout + done.stderr
    assert recorder.ids() == ["test"] and "Did this reach you?" in inbox.messages[0]["message"]


def test_without_apprise_the_command_still_works_and_the_extra_is_named(home, recorder, tmp_path):
    (tmp_path / "apprise.py").write_text("raise ModuleNotFoundError('apprise')")
    write_config(home, command=str(recorder.path), addresses="json://127.0.0.1/")
    done = notify("--test", "--json", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    command, address = json.loads(done.stdout)["notifiers"]
    assert command["error"] is None and "watchfloor[notify]" in address["error"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"echo first >&2; echo 'bad API_TOKEN={TOKEN}' >&2; exit 3", "status 3: bad API_TOKEN=[masked]"),
        ("yes >&2", "had not finished after 2 s"),
        ("kill -9 $$", "ended by signal 9"),
    ],
)
def test_a_failing_program_is_described(home, tmp_path, text, reason):
    write_config(home, command=str(script(tmp_path / "tell", text)), timeout=2)
    assert reason in notify("--test").stdout


def test_what_a_failed_program_leaves_behind_is_ended(tmp_path):
    program = script(tmp_path / "tell", 'sleep 600 & echo $! > "$0.pids"; exit 1')
    assert notify("--test", "--notify-command", program).returncode == 1
    eventually(lambda: have_ended(started_by(program, 1)))


def test_a_command_may_have_arguments_and_a_relative_path(home, tmp_path):
    config = write_config(home, command="./tell 'two words' $HOME;x")
    script(config.parent / "tell", 'printf "%s\\n" "$@" > "$0.arguments"')
    assert notify("--test", cwd=tmp_path).returncode == 0
    assert (config.parent / "tell.arguments").read_text() == "two words\n$HOME;x\n"


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--notify-after", "-1"), ("--notify-after", "nan"), ("--notify-on", "done"), ("--notify-command", "a 'b")],
)
def test_a_wrong_flag_gets_one_line(run, flag, value):
    done = run("serve", "--port", "0", "--no-browser", flag, value)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "notify" in done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"after": "soon"}, "notify.after"),
        ({"on": ["done"]}, "not one of permission"),
        ({"urls": [TOKEN]}, "unknown key `urls`"),
        ({"addresses": [TOKEN, " "]}, "empty"),
        ({"command": "C:\new\\tell.exe"}, "Windows path"),
    ],
)
def test_a_wrong_setting_is_named(home, settings, cause):
    with pytest.raises(BadInput, match=cause) as raised:
        load_config(write_config(home, **settings))
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize("command", ["echo hi | tee log", "cat >> log", "cat >log", "true && true"])
def test_a_command_that_needs_a_shell_is_refused_with_the_remedy(command):
    done = notify("--test", "--notify-command", command)
    assert done.returncode == 2 and "sh -c" in done.stderr


@pytest.mark.parametrize("command", ["sh ~/tell", "$HOME/tell", "sh -c 'cat > ~/told'"])
def test_the_home_folder_may_be_written_as_in_a_shell(tmp_path, command):
    script(tmp_path / "tell", "cat > ~/told")
    assert notify("--test", "--notify-command", command, env=os.environ | {"HOME": str(tmp_path)}).returncode == 0
    assert json.loads((tmp_path / "told").read_text())["instance_id"] == "test"


def test_reasons_may_have_commas_and_a_time_with_a_unit_is_explained(tmp_path):
    path = tmp_path / "watchfloor.toml"
    path.write_text('[notify]\non = "permission, question"')
    assert load_config(path).notify.on == ["permission", "question"]
    path.write_text('[notify]\nafter = "2m"')
    with pytest.raises(BadInput, match="number of seconds"):
        load_config(path)
