"""A machine that runs a later release publishes values that this one does not know."""

import json

import pytest
from starlette.testclient import TestClient
from support import FAILING, one_turn
from team_database import sql

from watchfloor import create_app
from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture(autouse=True)
def pushed(open_console, url, far):
    for id in ("first", "second"):
        one_turn(ClaudeWriter(far, id=id), output=FAILING)
    open_console(home=far).push(url, "box")


@pytest.fixture
def viewer(open_console, url):
    return open_console(team=url)


def change_first_card(url, **fields):
    ((cards,),) = sql(url, "SELECT cards FROM machines")
    changed = [card | fields if card["instance_id"] == "first" else card for card in cards]
    sql(url, "UPDATE machines SET cards = %s", [json.dumps(changed)])


def change_first_item(url, table, **fields):
    sql(url, f"UPDATE {table} SET item = item || %s WHERE session = 'first'", [json.dumps(fields)])


def cards(console):
    return {card.instance_id: card for card in console.scene().cards}


@pytest.mark.parametrize(
    ("field", "word", "shown"),
    [("need", "quota", None), ("activity", "thinking", "unknown"), ("presence", "asleep", "unknown")],
)
def test_an_unknown_word_on_a_card_hides_no_card_and_is_named(viewer, url, field, word, shown):
    change_first_card(url, **{field: word})
    found = cards(viewer)
    assert getattr(found["first"], field) == shown
    assert word in found["first"].warning
    assert found["second"].warning is None


def test_a_card_with_an_unknown_need_still_needs_the_user_until_its_machine_falls_silent(viewer, url):
    change_first_card(url, need="quota", attention="quota", urgency=None)
    assert cards(viewer)["first"].urgency == 0
    change_first_card(url, urgency=1)
    assert cards(viewer)["first"].urgency == 1
    sql(url, "UPDATE machines SET seen_at = now() - interval '3 minutes'")
    assert cards(viewer)["first"].urgency is None


def test_the_status_line_counts_an_unknown_need_as_waiting_even_in_a_subagent(run, url):
    change_first_card(url, need="quota", attention="quota", parent="second")
    assert run("cards", "--line", "--team", url).stdout == "1 waiting · 1 idle (1 finished)\n"


def test_unknown_fields_and_nested_words_are_passed_over(viewer, url):
    change_first_card(url, cost=1.5, basis={"activity": {"kind": "foreseen", "why": "a guess"}})
    assert cards(viewer)["first"].basis["activity"].kind == "unknown"


def test_a_card_that_cannot_be_read_is_counted_and_hides_no_other(viewer, url):
    change_first_card(url, debt={"open": 2})
    assert list(cards(viewer)) == ["second"]
    (warning,) = viewer.scene().warnings
    assert warning.startswith("1 card of the machine box cannot be read")


def test_an_audit_that_cannot_be_read_hides_no_card(viewer, url):
    sql(url, """UPDATE machines SET audit = '{"checked": "all"}'""")
    assert len(cards(viewer)) == 2
    assert viewer.status().machines[0].audit is None


def test_unknown_words_in_rows_hide_no_row(viewer, url):
    sql(url, "UPDATE sessions SET state = 'crashed' WHERE session = 'first'")
    change_first_item(url, "sessions", origin="imported", closure={"verified": True, "reasons": 0, "origin": "new"})
    change_first_item(url, "evidence", outcome="flaky")
    change_first_item(url, "debt", origin="imported")

    row = viewer.timeline("first").row
    assert (row.state, row.origin, row.closure.origin) == ("idle", "derived", "derived")
    assert viewer.evidence(session="first").rows[0].outcome is None
    for found, count in ((viewer.sessions(), 2), (viewer.evidence(), 2), (viewer.debt(), 4)):
        assert (len(found.rows), found.error) == (count, None)


def test_a_row_that_cannot_be_read_is_counted_and_hides_no_other(viewer, url):
    change_first_item(url, "sessions", debt=[])
    found = viewer.sessions()
    assert [row.id for row in found.rows] == ["second"]
    assert found.error.startswith("1 row of other machines cannot be read")


def test_pages_and_commands_say_that_a_row_cannot_be_read(viewer, url, run):
    change_first_item(url, "sessions", debt=[])
    warning = "1 row of other machines cannot be read"
    assert warning in TestClient(create_app(viewer)).get("/sessions").text
    for command in (["sessions"], ["sessions", "--csv"], ["timeline", "fir"]):
        assert run(*command, "--team", url).stderr.count(warning) == 1
