"""What Overview and Sources say about what was not read."""

import json

from playwright.sync_api import expect
from support import append_bytes, one_turn

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter


def test_overview_speaks_of_a_ledger_and_a_log_only_to_those_who_name_a_root(serve, open_page, home, root):
    one_turn(ClaudeWriter(home))
    page = open_page(serve().ready().url + "overview")
    expect(page.locator("#sessions")).to_contain_text("Fix the cart")
    assert not {"log", "stream", "streams", "ledger"} & set(page.inner_text("body").lower().split())

    page = open_page(serve("--root", root).ready().url + "overview")
    expect(page.locator("#sessions")).to_contain_text("Fix the cart")
    expect(page.locator(".notice")).to_contain_text(f"{root / 'var/agent-sessions.jsonl'} does not exist")
    expect(page.locator("#log")).to_contain_text("No log is declared")


def test_sources_names_each_faulty_file_with_its_lines(serve, open_page, home):
    damaged, cut, empty = (one_turn(ClaudeWriter(home)).path for _ in range(3))
    damaged.write_bytes(b"\n\njunk\n" + damaged.read_bytes())
    cut.write_bytes(cut.read_bytes()[:-30])
    cut_line = len(cut.read_bytes().splitlines())
    empty.write_bytes(b"")

    page = open_page(serve().ready().url + "sources")

    files = page.locator("#files tr")
    expect(files.filter(has_text=str(damaged))).to_contain_text("Line 3:")
    expect(files.filter(has_text=str(cut))).to_contain_text(f"Line {cut_line}: its last line is not whole")
    expect(files.filter(has_text=str(empty))).to_contain_text("empty")
    expect(page.locator("main")).not_to_contain_text("Every line could be read")


def test_sources_never_contradicts_an_error_or_a_missing_folder(serve, open_page, home, root):
    append_bytes(home / ".codex/sessions/rollout-x.jsonl.zst", b"not zstd")
    (home / ".claude").mkdir()
    (root / "var/agent-sessions.jsonl").mkdir(parents=True)

    page = open_page(serve("--root", root).ready().url + "sources")

    def row_of(label):
        return page.locator("tr", has_text=label)

    expect(row_of("Codex").locator(".mark")).to_have_text("error")
    expect(row_of("Claude Code").locator(".mark")).to_have_text("not found")
    expect(row_of("Claude Code")).to_contain_text("projects does not exist")
    expect(row_of("Milpa").locator(".mark")).to_have_text("not found")
    expect(row_of("Milpa")).to_contain_text("is a folder, not a file")
    expect(page.locator("main")).not_to_contain_text("Every line could be read")


def test_every_page_warns_once_of_a_ledgers_lost_line(serve, open_page, root):
    ledger = MilpaWriter(root)
    ledger.write("a", "started", goal="Ship it")
    line = {"stream_id": "agent-session:a", "type": "session.ended", "seq": 1.0, "payload": {}}
    append_bytes(ledger.path, json.dumps(line).encode() + b"\n")
    url = serve("--root", root).ready().url
    page = open_page(url)
    for path in ("", "overview", "sessions", "debt", "session?id=a"):
        page.goto(url + path)
        expect(page.locator(".notice", has_text="left out 1 unreadable line")).to_have_count(1)
