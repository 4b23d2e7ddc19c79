"""Exports are whole, are masked, and keep what the records hold as text."""

import json
import shlex

import pytest
from hostile import HOSTILE
from markdown_it import MarkdownIt
from scripted import play
from support import one_turn, show_a_secret

from watchfloor.demo.transcripts import ClaudeWriter

KEY = "sk-" + "a1B2" * 8


def exported(console, agent, format, secrets=False):
    return "".join(console.export(agent.id, format, secrets=secrets))


@pytest.mark.parametrize("format", ["markdown", "html", "json"])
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


@pytest.mark.parametrize("format", ["markdown", "html", "json"])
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
