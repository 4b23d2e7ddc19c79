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


def test_a_stream_that_is_no_session_has_a_page_with_its_debt_and_evidence(serve, open_page, root, run):
    events = [("debt_signaled", {"signal": "unpaid"}), ("evidence_recorded", {"kind": "receipt", "reference": "r-7"})]
    for seq, (kind, payload) in enumerate(events):
        line = {"stream_id": "order:1001", "type": f"session.{kind}", "seq": seq, "payload": payload}
        append_bytes(root / "var/agent-sessions.jsonl", json.dumps(line).encode() + b"\n")
    server = serve("--root", root).ready()
    page = open_page(server.url + "overview")

    for link in ("#debt .ids a", "#evidence .item"):
        page.click(link)
        expect(page.locator("h1")).to_have_text("order:1001")
        expect(page.locator("#debt")).to_contain_text("Unpaid")
        expect(page.locator("main")).to_contain_text("r-7")
        page.go_back()

    assert "order:1001" in run("debt", "--session", "order:1001", "--root", root, "--json").stdout
    assert server.get("timeline", session="order:1001")["found"] is False
    assert server.http.get("session?id=order:1002").status_code == 404
