import csv
import io
import json
import shlex

import pytest
from hostile import HOSTILE
from markdown_it import MarkdownIt
from support import one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.rules.text.secrets import mask

KEY = "sk-" + "a1B2" * 8


@pytest.mark.parametrize(
    "text",
    [
        f"key {KEY} here",
        "ghp_" + "x" * 36,
        "DB_PASSWORD=hunter22",
        '{"api_key": "hunter22"}',
        '{\\"token\\": \\"hunter22\\"}',
        "Authorization: Bearer hunter22",
        "postgres://app:hunter22@db/shop",
        "curl -u app:hunter22 localhost",
        "AWS_SECRET_ACCESS_KEY=hunter22/abc",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter22\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(text):
    masked = mask(text)
    assert "[masked]" in masked and not any(secret in masked for secret in ("hunter22", "a1B2", "xxxx"))


def test_ordinary_text_is_not_masked():
    text = (
        "token = get_token(user); input_tokens: 123456; see task-0123456789abcdef0123 at https://example.test:8080/a@b"
    )
    assert mask(text) == text
    assert mask("password: string; apiKey = process.env.KEY") == "password: string; apiKey = process.env.KEY"


@pytest.mark.parametrize("format", ["markdown", "html", "json"])
def test_an_export_is_whole_and_masked_unless_asked(console, agent, format):
    one_turn(agent, f"Use {KEY}", f"{'x' * 600_000} middle {'y' * 600_000} {KEY}")
    masked, plain = ("".join(console.export(agent.id, format, secrets=secrets)) for secrets in (False, True))
    assert KEY not in masked and KEY in plain and all(part in masked for part in (" middle ", "pytest -q", "+new"))
    if format == "json":
        assert [event["kind"] for event in json.loads(masked)["events"]] == ["prompt", "tool", "tool", "reply"]


@pytest.mark.field_report(32)
def test_text_from_records_stays_text_in_exports(console, agent):
    one_turn(agent, HOSTILE, HOSTILE, reply=HOSTILE)
    agent.prompt("```\nan open fence")
    agent.say("The last words")
    html = "".join(console.export(agent.id, "html")).partition("<body>")[2]
    rendered = MarkdownIt("commonmark").render("".join(console.export(agent.id)))
    for page in (html, rendered):
        assert not any(bad in page for bad in ("<script", "<style", "<img", 'href="javascript', "\x1b"))
        assert "&lt;script&gt;" in page and "<p>The last words</p>" in page


def test_csv_cells_are_never_formulas(client, home):
    for prompt in ("=1+1", "@SUM(A1)", "-2", 'a, "b"'):
        ClaudeWriter(home).prompt(prompt)
    rows = csv.DictReader(io.StringIO(client.get("/api/sessions?format=csv").content.decode("utf-8-sig")))
    assert sorted(row["goal"] for row in rows) == ["'-2", "'=1+1", "'@SUM(A1)", 'a, "b"']


def test_ids_and_folders_stay_text_in_headers_and_the_resume_command(client, home):
    agent = one_turn(ClaudeWriter(home, "/work/$(reboot); x'y", id='a"; é$(b)'))
    reply = client.get("/api/export", params={"session": agent.id})
    assert reply.headers["content-disposition"] == 'attachment; filename="a______b_.md"'
    resume = client.get("/api/timeline", params={"session": agent.id}).json()["resume"]
    assert shlex.split(resume) == ["cd", "--", agent.cwd, "&&", "claude", "--resume", agent.id]
