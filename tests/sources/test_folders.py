"""An agent's folders beyond its usual one: those of other apps, and those of other accounts."""

import json
import shutil

import pytest
from support import FAILING, errors, eventually, one_turn

from watchfloor import BadInput, Config
from watchfloor.config import load_config
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, replace_json

USUAL_FOLDERS = {
    "ClaudeWriter": ("claude-code", ".claude"),
    "CodexWriter": ("codex", ".codex"),
    "GeminiWriter": ("gemini-cli", ".gemini"),
    "OpenCodeWriter": ("opencode", ".local/share/opencode"),
    "OpenCode2Writer": ("opencode", ".local/share/opencode"),
    "CopilotWriter": ("copilot-cli", ".copilot"),
    "PiWriter": ("pi", ".pi/agent"),
    "QwenWriter": ("qwen-code", ".qwen"),
}
XCODE = "Library/Developer/Xcode/CodingAssistant"


def ids(console):
    return {row.id for row in console.sessions().rows}


def session_in(folder, writer, scratch):
    """A finished session, in a folder of the agent's that is not called as usual."""
    agent = one_turn(writer(scratch))
    _, usual = USUAL_FOLDERS[writer.__name__]
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(scratch / usual, folder)
    if writer is ClaudeWriter:
        agent.path = folder / agent.path.relative_to(scratch / usual)
    return agent


def test_a_configured_folder_is_read_as_well_as_the_usual_one(open_console, writer, home, far):
    kind, usual = USUAL_FOLDERS[writer.__name__]
    own = one_turn(writer(home))
    other = session_in(home / "work", writer, far)
    console = open_console(config=Config(folders={kind: ["~/work", f"~/{usual}", str(home / "work")]}))
    assert ids(console) == {own.id, other.id}
    assert len([source for source in console.status().sources if source.kind == kind]) == 2
    assert console.usage().total.tokens_out == 60


@pytest.mark.posix("a POSIX path in its resume command")
@pytest.mark.parametrize(
    ("writer", "folder", "variable"),
    [(ClaudeWriter, "ClaudeAgentConfig", "CLAUDE_CONFIG_DIR"), (CodexWriter, "codex", "CODEX_HOME")],
)
def test_xcodes_sessions_are_found_and_resumed_in_its_folder(open_console, home, far, writer, folder, variable):
    agent = session_in(home / XCODE / folder, writer, far)
    assert f"&& env {variable}={home / XCODE / folder} " in open_console().timeline(agent.id).resume


@pytest.mark.parametrize("app", ["Library/Application Support/Claude", "AppData/Roaming/Claude"])
def test_coworks_tasks_are_found_with_their_titles_and_folders(open_console, home, app):
    account = home / app / "local-agent-mode-sessions" / "account" / "team"
    first = one_turn(ClaudeWriter(account / "local_1", "/sessions/quiet-green-otter"))
    shutil.copy(first.path, account / "local_1" / "audit.jsonl")
    one_turn(ClaudeWriter(account / "local_1" / "outputs"))
    console = open_console()
    assert [(row.id, row.project) for row in console.sessions().rows] == [(first.id, "Cowork")]

    task = {"cliSessionId": first.id, "title": "Sort the invoices", "userSelectedFolders": ["/Users/ada/Taxes"]}
    replace_json(account / "local_1.json", task)
    assert [(row.title, row.project) for row in console.sessions().rows] == [("Sort the invoices", "Taxes")]
    assert console.timeline(first.id).resume is None

    console.start()
    console.sessions()
    one_turn(first)
    eventually(lambda: console.usage().total.tokens_out == 60)


def test_another_accounts_folder_is_named_until_the_user_has_chosen(open_console, home, far):
    session_in(home / ".claude-work", ClaudeWriter, far)
    session_in(home / ".claude.backup", ClaudeWriter, far)
    (home / ".claude-tools").mkdir()
    (home / ".claude.json").write_text("{}")
    console = open_console()
    (notice,) = console.status().notices
    assert 'claude-code = ["~/.claude-work"]' in notice
    assert ids(console) == set()
    assert open_console(config=Config(folders={"claude-code": []})).status().notices == []
    assert open_console(variables={"CLAUDE_CONFIG_DIR": str(home / ".claude-work")}).status().notices == []


def test_a_session_in_two_folders_counts_once_by_the_copy_that_went_on(open_console, home):
    agent = one_turn(ClaudeWriter(home), output=FAILING, reply="No.")
    shutil.copytree(home / ".claude", home / "work")
    console = open_console(config=Config(folders={"claude-code": "~/work"}))
    assert (console.sessions().total, console.debt().total, console.evidence().total) == (1, 1, 1)

    agent.path = home / "work" / agent.path.relative_to(home / ".claude")
    one_turn(agent, "Now the okapi")
    assert console.usage().total.tokens_out == 60
    assert console.debt().total == 0
    assert len(console.search("okapi").hits) == 1
    assert console.timeline(agent.id).location == str(agent.path)


def test_accounts_that_share_their_sessions_show_the_one_that_runs(open_console, home, sleeper):
    agent = one_turn(ClaudeWriter(home))
    (home / ".claude" / "sessions").mkdir()
    (home / "work").mkdir()
    (home / "work" / "projects").symlink_to(home / ".claude" / "projects")
    agent.entry = home / "work" / "sessions" / agent.entry.name
    agent.register("idle", sleeper.pid)
    console = open_console(config=Config(folders={"claude-code": "~/work"}))
    assert [(card.instance_id, card.presence) for card in console.scene().cards] == [(agent.id, "online")]
    assert [row.state for row in console.sessions().rows] == ["idle"]


def test_a_missing_folder_is_an_error_of_its_own(open_console, home):
    own = one_turn(CodexWriter(home))
    console = open_console(config=Config(folders={"codex": "~/gone"}))
    assert ids(console) == {own.id}
    assert str(home / "gone") in errors(console)["codex"]


@pytest.mark.parametrize("kind", ["claude", "milpa"])
def test_a_kind_that_takes_no_folders_is_refused_with_those_that_do(open_console, kind):
    with pytest.raises(BadInput, match=f"folders.{kind} .*claude-code, codex, gemini-cli, opencode"):
        open_console(config=Config(folders={kind: "~/work"}))


@pytest.mark.parametrize("path", ['""', r'"C:\temp"'])
def test_an_empty_or_garbled_path_is_refused(home, path):
    (home / "watchfloor.toml").write_text(f"[folders]\ncodex = {path}")
    with pytest.raises(BadInput, match=r"folders\.codex"):
        load_config(home / "watchfloor.toml")


def test_a_command_reads_configured_folders_but_none_outside_a_home_that_it_is_given(run, home, far, tmp_path):
    inside = session_in(home / "work", CodexWriter, far)
    session_in(tmp_path / "elsewhere", CodexWriter, far)
    config = home / ".config" / "watchfloor" / "watchfloor.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f"format = 1\n[folders]\ncodex = ['../../work', '{tmp_path / 'elsewhere'}']")
    assert [row["id"] for row in json.loads(run("sessions", "--json").stdout)["rows"]] == [inside.id]
