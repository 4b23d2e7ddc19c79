"""Cursor: a file that is rewritten, and that holds no results, no tokens and few times."""

import json
import os
import subprocess
import time

import pytest
from histories import STEPS
from hypothesis import given
from hypothesis import strategies as st
from support import (
    LONG_AGO,
    WATCHFLOOR,
    answers,
    append_bytes,
    fresh_answers,
    later,
    one_turn,
    only_card,
    row_of,
    ticking,
)
from writers import CursorWriter

from watchfloor import Console
from watchfloor.model.clock import DAY, instant, iso

PLAIN_TEXT = """user:
<user_query>
Fix the cart
</user_query>

assistant:
[Thinking] It is the rounding.
[Tool call] StrReplace
  path: /work/shop/cart.py
  old_string: a
  new_string: b
[Tool result] StrReplace
[Tool call] Shell
  command: pytest -q
[Tool result] Shell

All tests pass.
"""


@pytest.fixture
def agent(home):
    return CursorWriter(home, clock=ticking())


def test_what_the_record_lacks_is_unknown_and_no_flag(console, client, agent):
    one_turn(agent)
    row = row_of(console, agent.id)
    assert (row.tokens_in, row.tokens_out, row.cost, row.active_seconds) == (None, None, None, None)
    assert (row.state, row.debt, row.closure.verified, row.lacks_results) == ("done", 0, False, True)
    assert [item.outcome for item in console.evidence().rows] == ["unknown"]
    assert [claim.verdict for claim in console.claims(agent.id).turns[0].claims] == ["unknown"]
    assert [(file.path, file.exact) for file in console.changes(agent.id).files] == [("shop/cart.py", False)]
    assert console.usage().sessions_lacking_tokens == 1
    assert "records what it tried" in client.get("/session", params={"id": agent.id}).text
    assert "records what it tried" in "".join(console.export(agent.id, "md"))


@given(names=st.lists(st.sampled_from([name for name in STEPS if name != "junk"]), max_size=12))
def test_following_its_rewrites_gives_the_same_as_one_read(tmp_path_factory, names):
    home = tmp_path_factory.mktemp("cursor")
    agent = CursorWriter(home, clock=ticking())
    with Console(home) as console:
        for name in ["prompt", *names]:
            STEPS[name](agent)
            console.sessions()
        assert answers(console) == fresh_answers(home)


def test_a_rewrite_far_from_both_ends_is_noticed(console, agent):
    for prompt in ("a " * 3000, "In the middle", "b " * 3000):
        one_turn(agent, prompt)
    assert console.search("middle").hits
    agent.lines = json.loads(json.dumps(agent.lines).replace("middle", "centre"))
    agent.prompt("Go on")
    assert (len(console.search("middle").hits), len(console.search("centre").hits)) == (0, 1)


@pytest.mark.parametrize(("ending", "state"), [("interrupt", "interrupted"), ("fail", "failed"), (None, "interrupted")])
def test_how_the_last_turn_ended_decides_the_state(console, agent, ending, state):
    agent.prompt("Go")
    agent.start("sleep 900")
    if ending == "fail":
        agent.fail("Overloaded")
    elif ending == "interrupt":
        agent.interrupt()
    assert row_of(console, agent.id).state == state


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("Monday, Aug 24, 2026, 3:01 PM (UTC-5)", "2026-08-24T20:01:00Z"),
        ("Monday, August 24, 2026, 12:10\u202fAM (UTC+5:30)", "2026-08-23T18:40:00Z"),
    ],
)
def test_a_prompt_has_its_time_in_its_zone(console, agent, written, utc):
    agent.message("user", {"type": "text", "text": f"<timestamp>{written}</timestamp><user_query>Go</user_query>"})
    assert row_of(console, agent.id).started_at == utc


def test_the_files_time_is_the_last_activity_unless_it_was_copied_long_after(console, agent):
    one_turn(agent)
    os.utime(agent.path, (LONG_AGO + 600,) * 2)
    assert row_of(console, agent.id).last_at == iso(LONG_AGO + 600)
    os.utime(agent.path, (LONG_AGO + 3 * DAY,) * 2)
    assert instant(row_of(console, agent.id).last_at) <= LONG_AGO


@pytest.mark.parametrize("cwd", ["/work/web-shop", "/work/my shop.v2", "c:\\work\\shop"])
def test_the_folder_is_recognised_in_a_path_of_any_session_of_the_project(console, home, cwd):
    working, only_talking = (CursorWriter(home, cwd, clock=ticking()) for _ in range(2))
    only_talking.prompt("Hello")
    working.prompt("Look")
    working.call("Read", path="/etc/hosts")
    working.call("Read", path=f"{cwd}/src/cart.py")
    assert {row.cwd for row in console.sessions().rows} == {cwd}


def test_a_folder_is_not_guessed_from_the_slug_and_the_trust_file_names_it(console, agent):
    agent.prompt("Hello")
    assert row_of(console, agent.id).cwd is None
    (agent.project / ".workspace-trusted").write_text('{"workspacePath": "/work/shop"}')
    agent.say("Hello.")
    assert row_of(console, agent.id).cwd == "/work/shop"


def test_todos_are_replaced_or_merged_by_id(console, agent):
    agent.prompt("Go")
    agent.todos({"Old": "pending"})
    agent.todos({"Cart": "pending", "Tax": "pending"})
    agent.call("TodoWrite", merge=True, todos=[{"id": "Cart", "status": "completed"}])
    agent.say("That is all.")
    assert [item.detail for item in console.debt().rows] == ["1 todo open: Tax"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_oldest_form_is_read_until_the_session_has_the_newer(console, agent, line_end):
    append_bytes(agent.project / "agent-transcripts" / f"{agent.id}.txt", PLAIN_TEXT.replace("\n", line_end).encode())
    timeline = console.timeline(agent.id, show="all")
    details = ["Fix the cart", "It is the rounding.", "/work/shop/cart.py", "pytest -q", "All tests pass."]
    assert ([row.detail for row in timeline.events], timeline.row.cwd) == (details, "/work/shop")
    agent.prompt("Short")
    assert [row.goal for row in console.sessions().rows] == ["Short"]


def test_a_card_goes_by_the_files_time(console, home):
    agent = CursorWriter(home, clock=time.time)
    agent.prompt("Go")
    agent.start("make check")
    assert (only_card(console).activity, only_card(console).basis["presence"].kind) == ("working", "inferred")
    agent.call("AskQuestion", questions=[{"prompt": "Which currency?"}])
    assert (only_card(console).attention, console.audit().findings) == ("question", [])
    agent.say("Done.")
    assert only_card(console).attention == "finished"


def test_its_printed_hook_ends_a_card(console, home, cache):
    agent = one_turn(CursorWriter(home, clock=time.time))
    printed = subprocess.check_output([WATCHFLOOR, "hook", "--print", "cursor", "--cache", cache])
    settings = json.loads(printed)
    (handler,) = settings["hooks"]["sessionEnd"]
    payload = {"conversation_id": agent.id, "hook_event_name": "sessionEnd", "user_email": "someone@example.org"}
    subprocess.run(handler["command"], shell=True, input=json.dumps(payload), text=True, check=True)
    assert (settings["version"], console.scene().cards) == (1, [])
    assert "example.org" not in (cache / "heartbeats" / f"{agent.id}.json").read_text()


def test_the_folder_is_recognised_in_a_patch(console, agent):
    agent.prompt("Go")
    agent.call("ApplyPatch", "*** Begin Patch\n*** Update File: /work/shop/cart.py\n@@\n-a\n+b\n*** End Patch\n")
    assert (row_of(console, agent.id).cwd, row_of(console, agent.id).files_changed) == ("/work/shop", 1)


def test_calls_of_a_new_kind_do_not_vanish_in_silence(console, agent):
    agent.prompt("Go")
    for _ in range(3):
        agent.message("assistant", {"type": "function_call", "name": "Shell"})
    assert "format may have changed" in console.sessions().warnings[0]


def test_an_edit_that_never_returns_is_no_wait(open_console, home):
    agent = CursorWriter(home)
    agent.prompt("Fix the cart")
    agent.edit("cart.py")
    assert only_card(later(open_console, 60)).activity == "working"


EARLY_LINES = [
    {"role": "user", "message": {"content": "Fix it"}},
    {"role": "assistant", "message": {"content": "All tests pass."}},
]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".jsonl", "".join(json.dumps(line) + "\n" for line in EARLY_LINES)),
        (".txt", "user:\nFix it\nassistant:\n[Tool call] Shell\n[Tool result] Shell\nAll tests pass.\n"),
    ],
)
def test_a_record_that_cannot_show_a_run_leaves_a_claim_unknown(console, agent, suffix, text):
    append_bytes(agent.path.with_suffix(suffix), text.encode())
    assert [claim.verdict for claim in console.claims(agent.id).turns[0].claims] == ["unknown"]


def test_a_record_that_would_show_a_run_and_has_none_leaves_it_unsupported(console, agent):
    agent.prompt("Fix it")
    agent.say("All tests pass.")
    assert [claim.verdict for claim in console.claims(agent.id).turns[0].claims] == ["unsupported"]


def test_no_page_says_that_no_check_passed(client, run, agent):
    one_turn(agent)
    pages = [client.get("/part/view", params={"id": agent.id, "view": view}).text for view in ("outcome", "changes")]
    for text in [*pages, run("changes", agent.id).stdout, run("export", agent.id).stdout]:
        assert "check unknown" in text
        assert "no check" not in text.lower()
