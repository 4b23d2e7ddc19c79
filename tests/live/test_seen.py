"""Seen: a mark is for one wait, is shared by all processes with the same cache, and can be undone."""

import json
import os
import re
import stat
import time
from html import unescape

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient
from support import eventually, one_turn

from watchfloor import Ambiguous, BadInput, NotFound, create_app
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def finished(home, prompt="Fix the cart"):
    agent = one_turn(ClaudeWriter(home), prompt)
    agent.register("idle")
    return agent


def finish_again(agent):
    agent.clock = lambda: time.time() + 2
    one_turn(agent, "And the total").register("idle")


def needs(console):
    return {card.display_name: card.attention for card in console.scene().cards if card.attention}


def test_a_mark_takes_the_wait_out_of_needs_you_and_undo_brings_it_back(console, home):
    agent = finished(home)
    (before,) = console.scene().cards

    (wait,) = console.seen(agent.id).changed
    (card,) = console.scene().cards
    assert (wait.instance_id, wait.attention) == (agent.id, "finished")
    assert (card.seen, card.attention, card.urgency) == (True, None, None)
    assert (card.need, card.tone, card.attention_since) == ("finished", "idle", before.attention_since)
    assert console.scene().seen == [wait]
    assert console.seen(agent.id).changed == []

    assert console.seen(agent.id, undo=True).changed == [wait]
    assert (console.scene().cards, console.scene().seen) == ([before], [])


def test_neither_a_mark_nor_a_stale_click_hides_the_next_turn(console, home):
    agent = finished(home)
    (first,) = console.scene().cards
    console.seen(agent.id)
    finish_again(agent)

    assert console.seen(agent.id, attention_since=first.attention_since).changed == []
    assert needs(console) == {"Fix the cart": "finished"}


def test_marking_all_spares_a_turn_that_ended_after_the_list_was_drawn(console, home):
    finished(home, "Shown")
    (shown,) = console.scene().cards
    finish_again(finished(home, "Later"))

    console.seen(until=shown.attention_since)
    assert needs(console) == {"Later": "finished"}


def test_a_crash_that_was_seen_has_no_card_passes_the_audit_and_can_be_undone(console, home, sleeper, run):
    agent = ClaudeWriter(home)
    agent.prompt("Dies")
    agent.register("busy", pid=sleeper.pid)
    sleeper.kill()
    sleeper.wait()
    finished(home)

    assert {wait.attention for wait in console.seen().changed} == {"crashed", "finished"}
    assert [card.display_name for card in console.scene().cards] == ["Fix the cart"]
    assert console.audit().findings == []
    assert run("seen", agent.id[:8], "--undo").stdout == "Needs you again: Dies (crashed)\n"
    assert needs(console) == {"Dies": "crashed"}


def test_a_mark_outlasts_a_restart_and_a_rebuild_in_files_for_the_owner_only(open_console, home, cache):
    agent = finished(home)
    open_console(cache=cache).seen(agent.id)

    restarted = open_console(cache=cache)
    restarted.index(rebuild=True)
    assert needs(restarted) == {}
    (file,) = (cache / "seen").iterdir()
    assert json.loads(file.read_text())["format"] == 1
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]


def test_a_console_without_a_cache_keeps_its_marks_in_memory(open_console, home):
    console = open_console()
    assert console.seen(finished(home).id).error is None
    assert (needs(console), console.scene().warnings) == ({}, [])


def test_a_question_stays_unless_it_is_only_inferred(console, home):
    asking = finished(home, "Asks")
    asking.register("waiting", waitingFor="permission prompt")
    guessed = CodexWriter(home, clock=lambda: time.time() - 120)
    guessed.prompt("May ask")
    guessed.call("exec_command", cmd="git push", sandbox_permissions="require_escalated")
    assert needs(console) == {"Asks": "permission", "May ask": "permission"}

    with pytest.raises(BadInput, match="waits for an answer"):
        console.seen(asking.id)
    console.seen()
    assert needs(console) == {"Asks": "permission"}


def test_undo_without_an_id_walks_back_one_request_at_a_time(console, home):
    first = finished(home, "First")
    finished(home, "Second")
    finished(home, "Third").fail("API Error: 500")
    console.seen(first.id)
    assert len(console.seen().changed) == 2

    console.seen(undo=True)
    assert needs(console) == {"Second": "finished", "Third": "failed"}
    console.seen(undo=True)
    assert len(needs(console)) == 3
    assert console.seen(undo=True).changed == []


def test_only_a_whole_id_of_a_live_agent_is_taken(console, home):
    agent = finished(home)
    for wrong in ("", agent.id[:8], "../../x"):
        with pytest.raises(NotFound):
            console.seen(wrong)
    assert needs(console) == {"Fix the cart": "finished"}


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "is damaged"), (b"\xff[", "is damaged"), (b'{"format": 1}', "is damaged"), (b'{"format": 2}', "version")],
)
def test_a_mark_that_cannot_be_read_gets_a_notice_and_spares_the_others(console, home, cache, content, reason):
    agent = finished(home)
    console.seen()
    (file,) = (cache / "seen").iterdir()
    console.seen(finished(home, "Another").id)
    file.write_bytes(content)

    (warning,) = console.scene().warnings
    assert str(file) in warning and reason in warning
    assert needs(console) == {"Fix the cart": "finished"}
    console.seen(agent.id)
    assert (needs(console), console.scene().warnings) == ({}, [])


def test_a_mark_that_cannot_be_saved_holds_in_memory_with_a_notice(console, home, cache, run):
    agent = finished(home)
    console.scene()
    (cache / "seen").write_text("in the way")

    assert "cannot be saved" in console.seen(agent.id).error
    assert needs(console) == {}
    assert "until this watchfloor stops" in console.scene().warnings[0]
    refused = run("seen")
    assert refused.returncode == 2 and "cannot be saved" in refused.stderr


def test_old_marks_are_pruned_unless_their_agent_is_still_live(console, home, cache):
    finished(home, "Stays open")
    departed = finished(home, "Departed")
    console.seen()
    departed.leave()
    departed.path.unlink()
    for file in (cache / "seen").iterdir():
        os.utime(file, (0, 0))

    console.seen(finished(home, "New").id)
    assert len(list((cache / "seen").iterdir())) == 2
    assert needs(console) == {}


def test_a_running_server_and_the_command_agree(serve, run, home):
    agent = finished(home)
    server = serve().ready()

    def attention_on_the_server():
        return server.get("scene")["cards"][0]["attention"]

    assert run("seen", agent.id[:8]).stdout == "Seen: Fix the cart (finished)\n"
    eventually(lambda: attention_on_the_server() is None)
    assert run("seen", "--undo").stdout == "Needs you again: Fix the cart (finished)\n"
    eventually(lambda: attention_on_the_server() == "finished")

    assert server.http.post("api/seen", json={"session": agent.id}).json()["changed"]
    assert json.loads(run("cards", "--json").stdout)["cards"][0]["seen"] is True
    assert run("seen").stdout == "Nothing to mark as seen.\n"
    assert [run("seen", id).returncode for id in ("nobody", "")] == [1, 2]


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"content": b""}, 400),
        ({"json": {"id": "a typo must not mean all"}}, 400),
        ({"json": {}, "params": {"session": "in the wrong place"}}, 400),
        ({"json": {"attention_since": "soon"}}, 400),
        ({"json": {"session": "nobody"}}, 404),
        ({"content": b" " * 20_000}, 413),
        ({"json": {}, "headers": {"origin": "http://other.example"}}, 403),
    ],
)
def test_the_route_refuses_a_wrong_request_and_marks_nothing(client, console, home, request_, status):
    finished(home)
    answer = client.post("/api/seen", **request_)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])
    assert eventually(lambda: needs(console)) == {"Fix the cart": "finished"}


def test_the_floors_form_works_under_a_prefix_and_for_any_id(console, home):
    agent = one_turn(ClaudeWriter(home, id='a&b=c #"ü'))
    agent.register("idle")
    client = TestClient(Starlette(routes=[Mount("/agents", create_app(console))]), base_url="http://localhost")
    action = eventually(lambda: re.search(r'action="(seen[^"]*)"', client.get("/agents/").text)).group(1)

    floor = client.post(f"/agents/{unescape(action)}")
    assert (floor.url.path, floor.status_code) == ("/agents/", 200)
    assert [wait.instance_id for wait in console.scene().seen] == [agent.id]


def test_an_id_that_two_machines_have_needs_the_machine(open_console, home, far, url):
    agent = finished(home)
    for machine in ("box", "laptop"):
        open_console().push(url, machine)
    viewer = open_console(home=far, team=url)

    with pytest.raises(Ambiguous, match="box and laptop"):
        viewer.seen(agent.id)
    viewer.seen(agent.id, machine="box")
    assert {card.machine: card.seen for card in viewer.scene().cards} == {"box": True, "laptop": False}


def test_each_viewer_of_a_team_has_marks_of_its_own(open_console, home, far, url):
    agent = finished(home)
    box = open_console()
    viewer = open_console(home=far, team=url)

    box.seen(agent.id)
    box.push(url, "box")
    assert needs(viewer) == {"Fix the cart": "finished"}

    viewer.seen(agent.id, machine="box")
    box.seen(undo=True)
    box.push(url, "box")
    assert (needs(viewer), needs(box)) == ({}, {"Fix the cart": "finished"})


def test_a_mark_holds_when_the_correction_for_another_machines_clock_changes(open_console, home, far, url):
    import psycopg

    agent = finished(home)
    box = open_console()
    box.push(url, "box")
    viewer = open_console(home=far, team=url)
    (wait,) = viewer.seen(agent.id).changed

    with psycopg.connect(url) as connection:
        connection.execute("UPDATE watchfloor.machines SET skew = 600")
    (card,) = viewer.scene().cards
    assert card.seen and card.attention_since > wait.attention_since

    finish_again(agent)
    box.push(url, "box")
    assert needs(viewer) == {"Fix the cart": "finished"}
