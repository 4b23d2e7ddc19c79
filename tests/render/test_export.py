"""Exports are whole, are masked, and keep what the records hold as text."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner
from hostile import HOSTILE
from markdown_it import MarkdownIt
from scripted import play
from support import FAILING, append_bytes, one_turn, show_a_secret

from watchfloor.cli.program import program
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.render import chapters

KEY = "sk-" + "a1B2" * 8
RANDOM = "q7Vd2LmX9rTb4KwZ8nHc3YsE"
FORMATS = pytest.mark.parametrize("format", ["markdown", "html", "json"])


def exported(console, agent, format, secrets=False):
    return "".join(console.export(agent.id, format, secrets=secrets))


@FORMATS
def test_an_export_is_whole_and_masked_unless_asked(console, agent, format):
    longer_than_a_page_shows = f"{'x' * 600_000} middle {'y' * 600_000} {KEY}"
    one_turn(agent, prompt=f"Use {KEY}", output=longer_than_a_page_shows)

    masked = exported(console, agent, format)
    assert KEY not in masked
    assert KEY in exported(console, agent, format, secrets=True)
    for part in (" middle ", "pytest -q", "+new"):
        assert part in masked
    if format == "json":
        events = json.loads(masked)["events"]
        assert [event["kind"] for event in events] == ["prompt", "tool", "tool", "reply"]


@pytest.mark.field_report(32)
def test_text_from_records_stays_text_in_exports(console, agent):
    one_turn(agent, prompt=HOSTILE, output=HOSTILE, reply=HOSTILE)
    agent.prompt("```\nan open fence")
    agent.say("The last words")

    _, _, html_body = exported(console, agent, "html").partition("<body>")
    markdown_in_a_viewer = MarkdownIt("commonmark").render("".join(console.export(agent.id)))
    for page in (html_body, markdown_in_a_viewer):
        for harmful in ("<script", "<style", "<img", 'href="javascript', "\x1b"):
            assert harmful not in page
        assert "&lt;script&gt;" in page
        assert "<p>The last words</p>" in page


def test_ids_and_folders_stay_text_in_headers_and_the_resume_command(client, home):
    agent = one_turn(ClaudeWriter(home, "/work/$(reboot); x'y", id='a"; é$(b)'))

    download = client.get("/api/export", params={"session": agent.id})
    assert download.headers["content-disposition"] == 'attachment; filename="a______b_.md"'

    resume = client.get("/api/timeline", params={"session": agent.id}).json()["resume"]
    assert shlex.split(resume) == ["cd", "--", agent.cwd, "&&", "claude", "--resume", agent.id]


@FORMATS
def test_an_export_has_the_debt_masked_and_the_notes_and_a_claims_scope(console, home, format):
    agent = play(show_a_secret(ClaudeWriter(home)), "narrow claim prompt")
    agent.todos({f"Revoke {KEY}": "pending"})
    agent.say("That is all.")

    text = exported(console, agent, format).replace("\\_", "_")
    (note,) = console.outline(agent.id).notes
    assert note.text in text
    assert "1 todo open: Revoke" in text
    assert KEY not in text
    assert ('"scope":"partial"' if format == "json" else "partial run") in text


@FORMATS
def test_a_secret_is_masked_in_every_part_of_a_row(console, agent, format):
    agent.prompt("Look at the orders")
    agent.call("mcp__db__connect", host="db1", password="swordfish", note=f"first\nghp_{'first' * 5}")
    agent.result('\x1b[34m"token"\x1b[0m: \x1b[32m"coloured-1"\x1b[0m')
    agent.edit("a.txt", old=f"ghp_{'removed' * 5}", new="gone")
    agent.say("**Password:** bold-label-1")

    text = exported(console, agent, format)
    assert [
        word for word in ("swordfish", "firstfirst", "coloured-1", "removedremoved", "bold-l") if word in text
    ] == []
    assert "db1" in text


@FORMATS
def test_a_secret_is_masked_where_it_stands_alone_or_is_cut(console, home, format):
    agent = ClaudeWriter(home)
    agent.prompt(f"Sign in with {RANDOM}")
    for padding in range(275, 295):  # One of these lines is cut in the middle of the secret.
        agent.run(f"login {'x' * padding} {RANDOM}")
    agent.run("gh auth token", RANDOM[::-1])
    subagent = ClaudeWriter(home, parent=agent)
    subagent.prompt("Read the settings")
    subagent.run("cat .env", f"SHOP_PASSWORD={RANDOM}")

    text = exported(console, agent, format)
    assert RANDOM[:6] not in text
    assert RANDOM[::-1] not in text


@pytest.fixture
def family(home):
    agent = one_turn(ClaudeWriter(home))
    for name in ("first", "second"):
        one_turn(ClaudeWriter(home, id=name, parent=agent), prompt=f"The {name} task", output=f"{name} output {KEY}")
    return agent


@FORMATS
def test_an_export_has_the_subagents_masked(console, family, format):
    text = exported(console, family, format)
    for part in ("The first task", "first output", "The second task", "second output"):
        assert part in text
    assert KEY not in text
    assert "leaves out" not in text


def test_a_subagent_in_json_has_the_fields_of_the_session(console, family):
    document = json.loads(exported(console, family, "json"))
    first, second = document.pop("subagents")
    assert first.keys() == second.keys() == document.keys()
    assert (first["depth"], first["session"]["parent"], len(first["events"])) == (1, family.id, 4)


@FORMATS
def test_an_export_without_subagents_says_so(client, family, format):
    text = client.get("/api/export", params={"session": family.id, "format": format, "subagents": "false"}).text
    assert "This export leaves out 2 subagents." in text
    assert "first output" not in text


def test_the_command_can_leave_subagents_out(home, family):
    def run(*options):
        return CliRunner().invoke(program, ["export", family.id, "--home", str(home), *options]).stdout

    assert "first output" in run()
    assert "leaves out 2 subagents" in run("--no-subagents")


def test_each_link_in_an_html_export_has_one_target(console, home, family):
    one_turn(ClaudeWriter(home, parent=family), output=FAILING, exit=1).prompt("Go on")
    page = exported(console, family, "html")
    anchors = re.findall(r' id="(\w+)"', page)
    links = re.findall(r' href="#(\w+)"', page)
    assert len(links) > 3
    assert [link for link in links if anchors.count(link) != 1] == []


@FORMATS
def test_an_export_counts_the_lines_that_could_not_be_read(console, home, format):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    append_bytes(agent.path, b"damaged\n")
    agent.say("Done.")
    assert "1 line of the record could not be read" in exported(console, agent, format)


def test_an_export_has_more_runs_of_a_call_than_a_page_shows(console, home):
    agent = CodexWriter(home)
    agent.prompt("Build each part")
    agent.start("make parts")
    for number in range(250):
        run = {"command": ["make"], "aggregated_output": f"part {number}.", "exit_code": 0}
        agent.line("event_msg", type="exec_command_end", call_id=agent.call_id, **run)
    assert "part 249." in exported(console, agent, "markdown")


def test_an_html_export_keeps_the_words_that_markdown_drops(console, home):
    agent = ClaudeWriter(home)
    agent.prompt("**Compare** them")
    agent.say("| Name |\n|---|\n| `a|b` and the surplus cell |")
    page = exported(console, agent, "html")
    assert "the surplus cell" in page
    assert page.count("As it was written") == 1


def test_an_export_has_the_report_of_a_job_that_is_no_longer_followed(console, home):
    agent = ClaudeWriter(home)
    agent.prompt("Survey each part")
    calls = []
    for number in range(20):
        agent.call("Agent", description=f"Part {number}")
        agent.result("Launched.", status="async_launched", agentId=f"a{number}")
        calls.append(agent.call_id)
    for number, call in enumerate(calls):
        tags = f"<task-id>a{number}</task-id><tool-use-id>{call}</tool-use-id><status>completed</status>"
        agent.prompt(f"<task-notification>{tags}<result>Report {number}.</result></task-notification>")
    text = exported(console, agent, "markdown")
    assert [text.count(f"Report {number}.") for number in range(20)] == [1] * 20


@pytest.mark.parametrize("format", ["markdown", "html", "json"])
def test_an_export_masks_a_secret_that_only_its_request_marks_as_one(console, home, format):
    claude = ClaudeWriter(home)
    claude.prompt("Set up the database")
    printed = {
        "printenv DB_PASSWORD": "swordfish",
        "echo $DB_PASSWORD": "Quartztpbw985",
        "gh auth token": "0f3a" * 10,
        "cat .secrets/db_password": "Quartz!986",
        "op read op://shop/db/password": "Quartztpbw987",
    }
    for command, output in printed.items():
        claude.run(command, output)
    claude.run("echo $TOKEN_FILE", "settings")
    claude.call("mcp__db__connect", args=["--password", "Otterpcqn977"])
    claude.result("Connected")
    claude.call("mcp__browser__fill_form", fields=[{"name": "Password", "type": "textbox", "value": "Otterpuan680"}])
    claude.result("Filled")
    claude.say("What is the admin's password?")
    claude.prompt("Quartzhntm602")

    exported = "".join(console.export(claude.id, format))
    secrets = [*printed.values(), "Otterpcqn977", "Otterpuan680", "Quartzhntm602"]
    assert [secret for secret in secrets if secret in exported] == []
    assert "settings" in exported


def test_an_export_that_is_too_long_to_keep_in_memory_is_the_same(console, home, family, monkeypatch):
    show_a_secret(family)
    kept = "".join(console.export(family.id))
    monkeypatch.setattr(chapters, "_KEPT_CHARACTERS", 1200)

    assert "".join(console.export(family.id)) == kept
    assert "[masked]" in kept
