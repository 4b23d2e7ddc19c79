import json
import sqlite3
from contextlib import closing

import msgspec
import pytest
from support import PROJECT, append_bytes, fingerprint, harnery_at_work, one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.store.blobs import decode_summary, encode
from watchfloor.live import audit
from watchfloor.model.audit import NOT_COMPARED, Tally
from watchfloor.model.cards import Card
from watchfloor.rules.cards.compare import capture_of


@pytest.fixture
def ledger(root):
    writer = harnery_at_work(root)
    writer.write("a", "coord.lifecycle_changed", subject_instance_id="inst_a", new_state="active")
    return writer


def capture(console, **changes):
    """The console's cards as a browser would send them, each with these values changed."""
    captured = msgspec.to_builtins(capture_of(console.scene()))
    return captured | {"cards": [card | changes for card in captured["cards"]]}


def found(report):
    return [(finding.field, finding.severity, finding.cause) for finding in report.findings]


@pytest.mark.parametrize("id", ["a", "inst_a"])
def test_a_true_capture_passes_under_either_alias(console, ledger, id):
    report = console.audit(capture(console, instance_id=id))
    assert report.findings == []
    assert report.summary.checked == 1
    assert "context" in report.not_compared


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("presence", "unknown", "wrong"),
        ("activity", "idle", "wrong"),
        ("task", "Other", "wrong"),
        ("lifecycle", "done", "wrong"),
        ("ledger_state", "ending", "unknown"),
    ],
)
def test_each_field_is_found_when_it_alone_differs(console, ledger, name, value, cause):
    assert found(console.audit(capture(console, **{name: value}))) == [(name.replace("_", " "), "mismatch", cause)]


def test_a_card_that_was_right_when_drawn_is_behind(console, ledger, agent):
    agent.prompt("Fix the cart")
    captured = capture(console)
    agent.say("Done.")
    ledger.write("a", "session.ended", outcome="succeeded")
    assert sorted(found(console.audit(captured))) == [
        ("activity", "mismatch", "behind"),
        ("card", "mismatch", "behind"),
    ]


def test_a_dead_process_is_terminal_and_cannot_be_replayed(console, home, sleeper):
    one_turn(ClaudeWriter(home)).register("idle", sleeper.pid)
    captured = capture(console)
    sleeper.kill()
    sleeper.wait()
    assert found(console.audit(captured)) == [("card", "mismatch", "unknown")]


def test_missing_and_unknown_and_remote_cards(console, ledger):
    stranger = capture(console, instance_id="nobody")
    stranger["cards"].append(stranger["cards"][0] | {"machine": "box"})
    report = console.audit(stranger)
    assert [(finding.instance_id, finding.field, finding.severity) for finding in report.findings] == [
        ("nobody", "agent", "unverified"),
        ("a", "card", "mismatch"),
    ]
    assert report.summary == Tally(checked=1, mismatches=1, unverified=1)
    assert len(report.capture.cards) == 2
    assert [remote.machine for remote in report.remote] == ["box"]


def test_an_unavailable_authority_affects_only_its_own_cards(console, ledger, agent):
    agent.prompt("Go")
    append_bytes(ledger.path, b"junk\n")
    report = console.audit(capture(console, presence="unknown"))
    assert sorted((finding.field, finding.severity, finding.instance_id) for finding in report.findings) == [
        ("authority", "unverified", "a"),
        ("presence", "mismatch", agent.id),
    ]
    assert not report.authority_read_state.ok
    assert not report.sources["harnery"].ok
    assert report.sources["codex"].ok


def test_past_the_deadline_the_rest_is_unverified(console, agent, monkeypatch):
    agent.prompt("Go")
    monkeypatch.setattr(audit, "DEADLINE", -1)
    assert found(console.audit()) == [("authority", "unverified", None)]


def test_a_falsified_checkpoint_is_wrong_and_the_audit_changes_nothing(open_console, home, cache):
    ClaudeWriter(home).prompt("Go")
    open_console(cache=cache).index()
    with closing(sqlite3.connect(cache / "index.sqlite")) as database:
        summary = decode_summary(database.execute("SELECT summary FROM summaries").fetchone()[0])
        summary.phase = "finished"
        with database:
            database.execute("UPDATE summaries SET summary = ?", (encode(summary),))
        console = open_console(cache=cache)
        captured = capture(console)
        files_before = fingerprint(home)
        index_before = database.execute("PRAGMA data_version").fetchone()
        assert found(console.audit(captured)) == [("activity", "mismatch", "wrong")]
        assert fingerprint(home) == files_before
        assert database.execute("PRAGMA data_version").fetchone() == index_before


@pytest.mark.parametrize("route", ["/api/audit", "/api/codec-audit"])
def test_a_bad_capture_is_refused_with_its_cause(client, ledger, route):
    good = client.get("/api/scene").json() | {"captured_at": "2026-01-01T00:00:00Z", "scene_generated_at": ""}
    assert client.post(route, json=good).json()["summary"]["checked"] == 1
    card = good["cards"][0]
    for body, status, cause in (
        (b"{", 400, "not JSON"),
        (b'{"a":' * 100_000, 400, "not JSON"),
        (b"[]", 400, "Expected `object`"),
        (good | {"captured_at": "soon"}, 400, "captured_at"),
        (good | {"cards": [card | {"presence": 1}]}, 400, "cards[0].presence"),
        (good | {"cards": [card | {"task": "x" * 513}]}, 400, "cards[0].task"),
        (good | {"cards": [card] * 2001}, 400, "2,000 cards"),
        (b" " * (5 << 20), 413, "4 MiB"),
    ):
        reply = client.post(route, content=body if isinstance(body, bytes) else json.dumps(body))
        assert reply.status_code == status
        assert cause in reply.json()["error"]


def test_the_command_takes_a_downloaded_report_and_exits_1_on_a_mismatch(run, ledger, root, tmp_path):
    first = run("audit", "--root", root, "--json")
    (tmp_path / "report.json").write_text(first.stdout, "utf-8-sig")
    ledger.write("a", "turn.completed", outcome="succeeded")
    second = run("audit", "--root", root, "--capture", tmp_path / "report.json")
    assert first.returncode == 0
    assert second.returncode == 1
    assert "behind" in second.stdout


def test_a_report_in_format_1_still_opens(console, ledger):
    report = console.audit((PROJECT / "tests" / "samples" / "report-1.json").read_bytes())
    assert report.summary.checked == 1
    assert report.findings == []


def test_a_failed_agent_that_is_shown_as_finished_is_a_mismatch(console, home):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.fail("Overloaded")
    report = console.audit(capture(console, need="finished", attention="finished"))
    assert found(report) == [("need", "mismatch", "wrong")]


def test_a_permission_prompt_that_is_shown_as_a_question_is_a_mismatch(console, home):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("waiting", waitingFor="permission prompt")
    (finding,) = console.audit(capture(console, need="question")).findings
    assert (finding.field, finding.card, finding.known) == ("need", "question", "permission")


def test_an_emptied_needs_you_is_a_mismatch_unless_the_wait_was_seen(console, home):
    one_turn(ClaudeWriter(home))
    unseen, emptied = capture(console), capture(console, attention=None)
    assert found(console.audit(emptied)) == [("attention", "mismatch", "unknown")]
    console.seen()
    assert console.audit(emptied).findings == []
    assert found(console.audit(unseen)) == [("attention", "mismatch", "behind")]


def test_a_crash_without_a_card_is_a_mismatch_only_on_a_screen_with_needs_you(console, home, sleeper):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("busy", sleeper.pid)
    sleeper.kill()
    sleeper.wait()
    empty = capture(console) | {"cards": [], "stray_entries": []}
    assert [finding.field for finding in console.audit(empty).findings] == ["card"]
    del empty["stray_entries"]
    report = console.audit(empty)
    assert report.findings == [] and "Needs you" in report.not_compared


def test_a_capture_without_needs_stays_valid_and_its_report_says_what_it_lacks(console, home):
    one_turn(ClaudeWriter(home))
    assert "Needs you" not in console.audit().not_compared
    older = capture(console)
    for card in older["cards"]:
        del card["need"], card["attention"]
    report = console.audit(older)
    assert report.findings == []
    assert "Needs you" in report.not_compared
    assert msgspec.to_builtins(report.capture) == older


def test_each_value_of_a_card_is_compared_or_named_in_the_report():
    compared = {"presence", "activity", "need", "attention", "suspended", "seen", "task", "lifecycle", "ledger_state"}
    identifying = {"instance_id", "machine", "source", "cursor"}
    named = {field for fields in NOT_COMPARED.values() for field in fields}
    assert set(Card.__struct_fields__) == compared | identifying | named
