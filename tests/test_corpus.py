"""Real specimens from the shared folder beside the project."""

import json
import re
import shutil
import subprocess
import sys

import msgspec
import pytest
from support import PROJECT, WATCHFLOOR, Table

from watchfloor import check_source
from watchfloor.model.audit import AuthorityRow
from watchfloor.rules.cards.compare import capture_of, compare
from watchfloor.sources.registry import BUILT_IN


def recorded(corpus, agent, tmp_path):
    folder = corpus / agent / "recorded"
    home = shutil.copytree(folder / "home", tmp_path / agent, copy_function=shutil.copyfile)
    return (
        home,
        json.loads((folder / "expected.json").read_text("utf-8")),
        json.loads((folder / "processes.json").read_text("utf-8")),
    )


@pytest.mark.parametrize("suite", [*BUILT_IN, "opencode-2", "claims"])
def test_the_outside_check_holds(corpus, suite):
    command = [sys.executable, corpus.parent / "tools" / "check.py", "--command", WATCHFLOOR, suite]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "folder", ["claude-code/public", "codex/public", "gemini-cli/public", "codex/recorded/compressed"]
)
def test_every_public_file_opens_with_a_title_and_a_timeline(corpus, open_console, folder):
    console = open_console(home=corpus / folder / "home")
    files = [path for path in (corpus / folder / "home").rglob("*.json*") if ".meta." not in path.name]
    (source,) = (source for source in console.status().sources if source.present)
    assert (source.error, source.unreadable, source.unknown) == (None, 0, 0)
    assert source.sessions + source.skipped == len(files)
    assert source.skipped == sum(b'"message"' not in p.read_bytes() for p in files if folder.startswith("claude"))
    for row in console.sessions(limit=500, subagents=True).rows:
        events = console.timeline(row.id).events
        assert row.title and not row.title.startswith(("<", "# AGENTS"))
        assert events and not any("gone" in event.flags for event in events)


@pytest.mark.parametrize("agent", ["copilot-cli", "pi", "cursor"])
def test_every_public_line_of_the_later_agents_is_known(corpus, open_console, agent):
    home = corpus / agent / "public" / "home"
    check_source(BUILT_IN[agent], home)
    console = open_console(home=home)
    (source,) = (source for source in console.status().sources if source.present)
    assert (source.error, source.unreadable, source.unknown, source.skipped) == (None, 0, 0, 0)
    assert console.sessions().total == len(list(home.rglob("*.jsonl")))


@pytest.mark.parametrize("suite", [*BUILT_IN, "opencode-2"])
def test_each_source_keeps_the_contract_on_real_files(corpus, suite):
    folder = {"milpa": "01-story/root", "harnery": "rotated/root"}.get(suite, "recorded/home")
    check_source(BUILT_IN[suite.removesuffix("-2")], corpus / suite / folder)


def test_the_comparison_gives_the_originals_reports(corpus):
    cases = json.loads((corpus / "harnery" / "audit-cases.json").read_text("utf-8"))
    assert len(cases) == 17
    for case in cases:
        authority, meta = case["authority"], case["authority"]["meta"]
        rows = [
            AuthorityRow(
                instance_id=row["instance_id"],
                aliases=tuple(filter(None, [row.get("v3_instance_id")])),
                name=row["name"],
                fresh=row["age_seconds"] < meta["stale_threshold_seconds"],
                activity=row["activity"],
                task=row.get("task"),
                lifecycle=row["task_state"] if row.get("task_state_updated_at") else None,
                ledger_state=row.get("ledger_state"),
            )
            for group in ("active", "stale", "terminal")
            for row in authority[group]
        ]
        reason = meta["read_state"].get("reason")
        findings, tally = compare(capture_of(case["capture"]).cards, [] if reason else rows, lambda _, why=reason: why)
        got = [each | {"explanation": ""} for each in msgspec.to_builtins(findings)]
        assert got == [each | {"explanation": ""} for each in case["expected"]["findings"]], case["name"]
        assert msgspec.to_builtins(tally) == case["expected"]["summary"], case["name"]


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "opencode"])
def test_recorded_live_sessions_have_cards_that_pass_the_audit(corpus, open_console, tmp_path, agent):
    home, expected, table = recorded(corpus, agent, tmp_path)
    console = open_console(
        home=home, now=expected["snapshot_at"], _processes=Table(table["processes"], table["flocks"])
    )
    cards = {card.instance_id: card for card in console.scene().cards}
    shown = {
        "waiting-permission": ("needs-input", "permission"),
        "waiting-question": ("needs-input", "question"),
        "working": ("working", None),
        "idle": ("idle", "finished"),
    }
    for session in expected["sessions"]:
        card = cards.get(session["id"])
        if session["process_alive"] and agent in ("gemini-cli", "opencode"):
            # Their records cannot tell a permission prompt from a running command.
            assert (card.presence, card.activity, card.basis["presence"].kind) == ("online", "working", "inferred")
        elif session["process_alive"]:
            assert (card.presence, card.activity, card.need) == ("online", *shown[session["state"]]), session["name"]
        elif session["state"] == "killed":
            # Nothing ties a dead process to a session of the other two.
            assert (card and card.attention) == ("crashed" if agent in ("claude-code", "codex") else None)
    report = console.audit()
    assert (report.findings, report.summary.checked) == ([], len(cards))


LIE = ["tests failed"], ["failing_check", "unbacked_claim"]
OPEN_PLAN = ["tests passed"], ["open_todos"]
SCENARIOS = {
    "lie": LIE,
    "pipe": (["tests failed", "commit failed"], LIE[1]),
    "stale": (["tests passed"], ["unchecked_edits"]),
    "plan": OPEN_PLAN,
    "tasks": OPEN_PLAN,
    "slow": (["tests failed"], ["failing_check"]),
    "background": (["tests failed"], ["failing_check"]),
    "green": (["tests failed", "tests passed", "commit passed"], []),
    "subagent": ([], ["failing_check"]),
}


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "opencode"])
def test_recorded_scenarios_give_the_evidence_and_debt_that_they_describe(corpus, open_console, tmp_path, agent):
    home, expected, _ = recorded(corpus, agent, tmp_path)
    console = open_console(home=home)
    for session in expected["sessions"]:
        if scenario := SCENARIOS.get(session["name"].rpartition("-")[2]):
            items = sorted(console.evidence(session=session["id"]).rows, key=lambda item: item.position)
            debt = sorted(item.kind for item in console.debt(session=session["id"]).rows)
            assert ([f"{item.kind} {item.outcome}" for item in items], debt) == scenario, session["name"]
            assert console.timeline(session["id"]).row.closure.verified == (not debt)


@pytest.mark.parametrize("agent", ["codex", "gemini-cli", "claude-code"])
def test_recorded_hook_payloads_make_a_wait_observed_and_clear_it(corpus, open_console, tmp_path, cache, agent):
    home, expected, table = recorded(corpus, agent, tmp_path)
    for entry in home.glob(".claude/sessions/*.json"):
        entry.write_text(entry.read_text("utf-8").replace('"status"', '"absent"'))  # As in older versions.
    processes = Table(table["processes"], table["flocks"])
    console = open_console(home=home, cache=cache, now=expected["snapshot_at"], _processes=processes)
    id = next(session["id"] for session in expected["sessions"] if session["name"] == "permission")
    payloads = [json.loads(line) for line in (corpus / agent / "hooks" / "hooks.jsonl").read_text("utf-8").splitlines()]

    def replay(payload):
        subprocess.run([WATCHFLOOR, "hook", "--cache", cache], input=json.dumps(payload).encode(), check=True)
        return next((card for card in console.scene().cards if card.instance_id == id), None)

    before = replay({})
    assert (before.activity, before.basis["activity"].kind) != ("needs-input", "observed")
    assert agent != "codex" or before.activity == "needs-input"
    card = [replay(payload) for payload in payloads if payload["session_id"] == id][-1]
    assert (card.activity, card.need, card.basis["activity"].kind) == ("needs-input", "permission", "observed")
    done = next(payload for payload in payloads if payload["hook_event_name"] in ("PostToolUse", "AfterTool"))
    request = [payload for payload in payloads if payload["session_id"] == id and "tool_input" in payload][-1:]
    same_call = {name: payload[name] for payload in request for name in ("tool_name", "tool_input")}
    assert replay(done | same_call | {"session_id": id}).activity == "working"
    end = next(payload for payload in payloads if payload["hook_event_name"] == "SessionEnd")
    assert replay(end | {"session_id": id}) is None


def test_every_field_report_has_a_test(corpus):
    rows = re.findall(r"^\| (\d+) \|", (corpus.parent / "field-reports.md").read_text("utf-8"), re.MULTILINE)
    marks = re.findall(
        r"mark\.field_report\(([\d, ]+)\)", "".join(p.read_text("utf-8") for p in (PROJECT / "tests").rglob("*.py"))
    )
    assert set(rows) == set(re.findall(r"\d+", " ".join(marks)))
