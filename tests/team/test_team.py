import contextlib
import subprocess
import sys
import threading

import psycopg
import pytest
from support import FAILING, PROJECT, WATCHFLOOR, eventually, one_turn, ticking
from team_database import sql

from watchfloor import BadInput, WatchfloorError
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.model.clock import instant
from watchfloor.team import database, publisher


def counts(url):
    return [sql(url, f"SELECT count(*) FROM {table}")[0][0] for table in ("sessions", "evidence", "debt")]


def test_another_machine_appears_in_every_view(open_console, url, home, far):
    near, distant = (
        one_turn(ClaudeWriter(home, clock=ticking())),
        one_turn(CodexWriter(far, "/work/api"), output=FAILING),
    )
    assert open_console(home=far).push(url, "box") == 1
    console = open_console(team=url)
    assert [(row.id, row.machine) for row in console.sessions().rows] == [(distant.id, "box"), (near.id, None)]
    assert [row.id for row in console.sessions(limit=1, offset=1).rows] == [near.id]
    for narrowed, expected in (
        ({"machine": "box"}, distant),
        ({"machine": "local"}, near),
        ({"project": "api"}, distant),
        ({"state": "done", "debt": False}, near),
    ):
        found = console.sessions(**narrowed)
        assert ([row.id for row in found.rows], found.total, found.hidden) == ([expected.id], 1, 1)
    assert [(item.machine, item.outcome) for item in console.evidence().rows] == [("box", "failed"), (None, "passed")]
    assert [item.machine for item in console.debt().rows] == ["box", "box"]
    assert {row.key: row.tokens_out for row in console.usage(by="machine").rows} == {"box": 30, "local": 30}
    assert console.usage(machine="box").total == open_console(home=far).usage().total
    assert [(card.machine, card.presence) for card in console.scene().cards] == [("box", "online")]
    assert "box" in console.timeline(distant.id).location and console.choices().machines == ["local", "box"]
    report = console.audit()
    assert (report.summary.checked, report.findings, report.remote[0].summary.checked) == (0, [], 1)


def test_a_push_sends_only_changes_and_rows_outlive_their_transcript(open_console, url, far):
    first, second = one_turn(ClaudeWriter(far)), one_turn(ClaudeWriter(far))
    assert [open_console(home=far).push(url, "box") for _ in range(2)] == [2, 0]
    one_turn(first)
    second.path.unlink()
    assert (open_console(home=far).push(url, "box"), counts(url)) == (1, [2, 3, 0])


def test_debt_is_sent_again_once_a_later_session_supersedes_it(open_console, url, far):
    clock = ticking()
    one_turn(ClaudeWriter(far, clock=clock), output=FAILING, reply="No.")
    pusher = open_console(home=far)
    pusher.push(url, "box")
    later = one_turn(ClaudeWriter(far, clock=clock))
    assert pusher.push(url, "box") == 2

    console = open_console(team=url)
    assert [item.superseded_by for item in console.debt().rows] == [later.id]
    still_owed = console.debt(superseded=False)
    assert (still_owed.rows, still_owed.superseded) == ([], 1)


def test_debt_from_a_release_that_knows_no_superseding_is_still_owed(open_console, url, far):
    one_turn(ClaudeWriter(far), output=FAILING, reply="No.")
    open_console(home=far).push(url, "box")
    sql(url, "UPDATE debt SET item = item - 'superseded_by' - 'superseding_run'")
    assert open_console(team=url).debt(superseded=False).total == 1


def test_a_local_session_and_card_win_over_their_echo(open_console, url, home):
    kept, deleted = one_turn(ClaudeWriter(home)), one_turn(ClaudeWriter(home, clock=ticking()))
    open_console().push(url, "laptop")
    deleted.path.unlink()
    console = open_console(team=url)
    found = console.sessions()
    assert ([(row.id, row.machine) for row in found.rows], found.total) == (
        [(kept.id, None), (deleted.id, "laptop")],
        2,
    )
    assert (
        [card.machine for card in console.scene().cards],
        console.usage().total.tokens_out,
        console.evidence().total,
    ) == ([None], 60, 2)


def test_no_body_or_secret_leaves_and_odd_text_does(open_console, url, far):
    agent = ClaudeWriter(far)
    agent.prompt("Use sk-" + "a1B2" * 8 + " on \0 LONE")
    agent.think("private thoughts")
    agent.edit("a.py", "private old", "private new")
    agent.run("API_TOKEN=hunter22 pytest", f"private output\n{FAILING}", 1)
    agent.prompt("private second prompt")
    agent.say("private reply")
    agent.path.write_bytes(agent.path.read_bytes().replace(b"LONE", rb"\ud800"))
    open_console(home=far).push(url, "box")
    stored = str(
        [
            sql(url, f"SELECT t::text FROM {table} t")
            for table in ("machines", "sessions", "evidence", "debt", "usage", "work")
        ]
    )
    assert not any(text in stored for text in ("private", "a1B2", "hunter22"))
    assert open_console(team=url).sessions().rows[0].goal == "Use [masked] on \ufffd \ufffd"


def test_a_tools_password_argument_reaches_no_card(open_console, url, far):
    agent = ClaudeWriter(far)
    agent.prompt("Look at the orders")
    agent.call("mcp__db__connect", host="db1", password="swordfish")
    open_console(home=far).push(url, "box")
    (card,) = open_console(team=url).scene().cards
    assert card.doing.endswith('db1 password="[masked]"')
    assert "swordfish" not in str([sql(url, f"SELECT t::text FROM {table} t") for table in ("machines", "sessions")])


def test_the_docs_list_every_field_that_is_sent(open_console, url, far):
    one_turn(ClaudeWriter(far), output=FAILING)
    open_console(home=far).push(url, "box")
    items = [sql(url, f"SELECT item FROM {table}")[0][0] for table in ("sessions", "evidence", "debt")]
    names = {name for item in (*items, sql(url, "SELECT cards FROM machines")[0][0][0]) for name in item}
    assert {name for name in names if f"`{name}`" not in (PROJECT / "docs" / "team.md").read_text()} == set()


@pytest.mark.parametrize(
    ("age", "cards", "health", "state"),
    [(110, ["online"], "online", "running"), (130, ["unknown"], "silent", "running"), (610, [], "gone", "interrupted")],
)
def test_a_silent_machines_cards_turn_unknown_and_leave(open_console, url, far, age, cards, health, state):
    ClaudeWriter(far).prompt("Go")
    open_console(home=far).push(url, "box")
    sql(url, f"UPDATE machines SET seen_at = now() - interval '{age} seconds'")
    console = open_console(team=url, now="2001-01-01T00:00:00Z")
    assert ([card.presence for card in console.scene().cards], console.status().machines[0].health) == (cards, health)
    assert [row.state for row in console.sessions(state=state).rows] == [state]


def test_the_times_on_a_card_are_corrected_for_its_machines_clock(open_console, url, far):
    ClaudeWriter(far).prompt("Go")
    open_console(home=far).push(url, "box")
    console = open_console(team=url)
    (as_sent,) = console.scene().cards
    sql(url, "UPDATE machines SET skew = 3605")  # Its clock is an hour slow. The odd seconds are the network's.
    (corrected,) = console.scene().cards
    assert instant(corrected.updated_at) - instant(as_sent.updated_at) == 3600
    assert instant(corrected.doing_since) - instant(as_sent.doing_since) == 3600


def test_a_following_machine_keeps_reporting_while_nothing_changes(open_console, url, far, monkeypatch):
    class Stop(Exception):
        pass

    def stop_at_a_failure(message):
        if "Trying again" in message:
            raise Stop

    def follow():
        with contextlib.suppress(Stop):
            console.push(url, "box", follow=True, report=stop_at_a_failure)

    monkeypatch.setattr(publisher, "_CARDS_AT_LEAST_EVERY", 0.1)
    console = open_console(home=far)
    console.push(url, "box")
    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    for _ in range(3):
        sql(url, "UPDATE machines SET seen_at = '2001-01-01'")
        eventually(lambda: sql(url, "SELECT 1 FROM machines WHERE seen_at > '2002-01-01'"))
    sql(url, "DELETE FROM machines")
    eventually(lambda: not follower.is_alive())


def test_a_kill_in_mid_push_loses_and_doubles_nothing_and_the_console_shows_the_outage(
    postgres, url, far, home, serve, stack, open_console
):
    open_console(home=far).push(url, "box")
    for _ in range(250):
        one_turn(ClaudeWriter(far, clock=ticking()))
    one_turn(ClaudeWriter(home))
    viewer = serve("--team", url).ready()
    with psycopg.connect(url) as blocker, contextlib.suppress(psycopg.OperationalError):
        # The push stops inside its transaction, after the sessions and before their evidence.
        blocker.execute("LOCK watchfloor.evidence IN SHARE MODE")
        words = [WATCHFLOOR, "push", "--follow", "--to", url, "--machine", "box", "--home", far]
        pusher = stack.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
        stack.callback(pusher.terminate)
        eventually(lambda: sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        postgres.kill()
        blocker.close()
    eventually(lambda: viewer.get("status")["warnings"])
    assert viewer.get("sessions")["total"] == 1 and "team database cannot be used" in viewer.http.get("sessions").text
    assert any("Trying again" in line for line in pusher.stderr)
    postgres.start()
    eventually(lambda: counts(url) == [250, 250, 0] and viewer.get("sessions")["total"] == 251, 60)
    scenes = viewer.scenes()
    ClaudeWriter(far).prompt("A new one")
    assert next(card for scene in scenes for card in scene["cards"] if card["machine"])["task"] == "A new one"
    assert viewer.get("usage", machine="box")["total"]["tokens_out"] == 250 * 30


def test_migrations_run_once_in_order_under_a_lock_and_a_newer_schema_is_refused(
    open_console, url, far, tmp_path, monkeypatch
):
    (later := tmp_path / "004.sql").write_text("SELECT pg_sleep(0.2); ALTER TABLE machines ADD COLUMN later text")
    with monkeypatch.context() as newer:
        newer.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, later])
        threads = [threading.Thread(target=open_console(home=far).push, args=(url, f"box{n}")) for n in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert (sql(url, "SELECT version FROM migrations ORDER BY 1"), sql(url, "SELECT count(*) FROM machines")) == (
        [(1,), (4,)],
        [(4,)],
    )
    with pytest.raises(WatchfloorError, match="upgrade watchfloor"):
        open_console(home=far).push(url, "box")
    assert "upgrade watchfloor" in open_console(team=url).sessions().error


def test_a_dump_of_version_1_opens_whole_and_takes_a_push(open_console, url, far):
    sql(url, (PROJECT / "tests" / "samples" / "team-1.sql").read_text("utf-8"))
    open_console(home=far).push(url, "new")
    console = open_console(team=url)
    (row,) = console.sessions().rows
    assert (row.machine, row.title, row.debt, console.evidence().rows[0].outcome) == (
        "box",
        "Fix the cart",
        2,
        "failed",
    )
    assert (console.debt().total, console.usage().total.tokens_in) == (2, 3300)


def test_the_documented_roles_confine_viewers_and_machines(open_console, postgres, url, far):
    one_turn(ClaudeWriter(far))
    open_console().push(url, "setup")
    sql(url, (PROJECT / "docs" / "team.md").read_text().split("```sql")[1].split("```")[0])
    laptop, box, viewer = (url.replace("//postgres@", f"//{role}@") for role in ("laptop", "buildbox", "viewer"))
    open_console(home=far).push(laptop, "laptop")
    assert open_console(team=viewer).sessions().total == 1
    with pytest.raises(BadInput, match="another database role"):
        open_console(home=far).push(box, "laptop")
    assert [
        sql(box, s) for s in ("DELETE FROM sessions", "UPDATE machines SET owner = 'buildbox'", "DELETE FROM machines")
    ] == [0, 0, 0]
    for role, statement in (
        (viewer, "DELETE FROM sessions"),
        (
            box,
            "INSERT INTO debt (machine, source, session, kind, position, item) VALUES ('laptop', '', '', '', 0, '{}')",
        ),
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(role, statement)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://nobody:hunter22@127.0.0.1:{port}/none",
        "postgresql://a:hunter22@x@[/b",
        "postgresql://a:hunter22/x@b/c",
        "hunter22",
    ],
)
def test_a_wrong_url_gets_one_line_without_the_password(run, postgres, address):
    done = run("push", "--to", address.format(port=postgres.port), "--machine", "box")
    assert (done.returncode, done.stderr.count("\n"), "hunter22" in done.stderr) == (2, 1, False)


def test_a_missing_extra_gets_one_line():
    script = "import sys; sys.modules['psycopg'] = None; from watchfloor.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "push", "--to", "postgresql:///a", "--machine", "m"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "[team]" in done.stderr


def test_the_pages_show_machines_and_say_where_a_transcript_is(open_console, url, far, serve, open_page):
    agent = one_turn(CodexWriter(far), output=FAILING)
    open_console(home=far).push(url, "box")
    page = open_page(serve("--team", url).ready().url)
    page.click("#audit")
    page.get_by_text("Its own last audit").wait_for()
    page.select_option("#machine", "local")
    assert not page.is_visible(".card")
    page.select_option("#machine", "box")
    page.click(".card h3 a")
    page.get_by_text(f"watchfloor timeline {agent.id}” on box").wait_for()
