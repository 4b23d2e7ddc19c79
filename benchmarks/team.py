"""A team of 200 simulated machines, with 2,000 cards and a million session rows, on a private PostgreSQL.

python benchmarks/team.py
"""

import random
import re
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measure import (
    Result,
    describe_machine,
    median_and_95th,
    milliseconds,
    print_table,
    sleep_until,
    start_watchfloor,
    time_in_turn,
    wait_for_index,
)
from postgres import Postgres

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.team.database import Address
from watchfloor.team.writes import send_cards, tally

MACHINES = 200
CARDS_A_MACHINE = 10
SESSIONS_A_MACHINE = 5000
CHANGES_A_SECOND = 20
CHANGING_SECONDS = 30
LIST_REQUESTS = 11

# Copies the one pushed session for each machine. The columns that a list filters or sorts by are varied.
COPY_SESSIONS = """
    INSERT INTO sessions
    SELECT
        name,
        source,
        md5(name || n),                                 -- id
        agent,
        'project-' || (hashtext(name) & 63) + n %% 5,   -- A machine works on five of 68 projects.
        'branch-' || n %% 10,
        n %% 4 = 0,                                     -- One in four is a subagent.
        state,
        state,
        at,
        at,
        (random() * 1e7)::int,                          -- tokens
        n %% 300,                                       -- tool calls
        (n %% 9 = 0)::int,                              -- debt
        digest,
        item
    FROM
        (SELECT source, agent, digest, item FROM sessions) template,
        machines,
        LATERAL (
            SELECT
                n,
                now() - random() * interval '1 year' AS at,
                CASE WHEN n %% 50 = 1 THEN 'failed' ELSE 'done' END AS state
            FROM generate_series(1, %s) n
            WHERE name <> 'template'
        ) made
"""
LIST_QUERIES = (
    "",
    "machine=machine-7",
    "project=project-30",
    "state=failed",
    "debt=true",
    "sort=tokens",
    "offset=1000",
    "since={week_ago}",
)


def fill_database(connection, url, home):
    """Really push one session and its card, and copy them for every machine. Return the cards, by machine."""
    ClaudeWriter(home).prompt("Fix the cart")
    with Console(home) as console:
        console.push(url, "template")
    (pushed_cards,) = connection.execute("SELECT cards FROM machines").fetchone()
    (card,) = pushed_cards

    names = [f"machine-{number}" for number in range(MACHINES)]
    connection.execute("INSERT INTO machines (name) SELECT unnest(%s::text[])", (names,))
    connection.execute(COPY_SESSIONS, (SESSIONS_A_MACHINE,))
    connection.execute("DELETE FROM machines WHERE name = 'template'")
    connection.execute("VACUUM ANALYZE")
    for name in names:
        tally(connection, name)

    # The cards come after the slow steps, so that the machines are still online when the measuring begins.
    cards = {}
    for name in names:
        cards[name] = [card | {"instance_id": f"{name}-{number}"} for number in range(CARDS_A_MACHINE)]
        send_cards(connection, name, cards[name])
    connection.execute("VACUUM ANALYZE tallies")
    return cards


def change_delays(server, connection, cards):
    """The seconds from each change of a card to an open tab, while the machines take turns to send one."""
    sent_at = {}  # Of each change that the tab has not seen yet, by the word on its card.
    delays = []

    def heard(event, data):
        now = time.perf_counter()
        for word in re.findall(rb"change-\d+", data):
            if word in sent_at:
                delays.append(now - sent_at.pop(word))

    machines = random.Random(1).sample(list(cards), MACHINES)
    with server.listening("/part/stream", heard):
        time.sleep(3)
        began = time.perf_counter()
        for number in range(CHANGES_A_SECOND * CHANGING_SECONDS):
            sleep_until(began + number / CHANGES_A_SECOND)
            name = machines[number % MACHINES]
            word = f"change-{number}"
            cards[name][0]["doing"] = word
            sent_at[word.encode()] = time.perf_counter()
            send_cards(connection, name, cards[name])
        time.sleep(3)
    assert not sent_at, "a change never reached the tab"
    return delays


def time_list(server, query):
    week_ago = datetime.now(UTC).date() - timedelta(days=7)
    route = f"/api/sessions?{query.format(week_ago=week_ago)}"
    (seconds,) = time_in_turn(LIST_REQUESTS, server.getter(route))
    described = query.format(week_ago="a week ago") or "unfiltered"
    return Result(f"List of 50, `{described}`", milliseconds(seconds), aim="100 ms")


def main():
    with Postgres() as postgres, tempfile.TemporaryDirectory() as scratch:
        url = postgres.url("postgres")
        connection = Address(url).connect()
        connection.execute("SET search_path = watchfloor")
        cards = fill_database(connection, url, Path(scratch, "template"))

        viewer_home = Path(scratch, "viewer")
        viewer_home.mkdir()
        with start_watchfloor(viewer_home, viewer_home / "cache", "--team", url) as server:
            wait_for_index(server, "sessions_ready")
            delays = change_delays(server, connection, cards)
            lists = [time_list(server, query) for query in LIST_QUERIES]
        (rows,) = connection.execute("SELECT count(*) FROM sessions").fetchone()

    delay = Result(
        f"Change to open tab, at {CHANGES_A_SECOND} a second: median, 95th percentile",
        median_and_95th(delays),
        aim="1 s",
    )
    print(f"{rows:,} session rows; {describe_machine()}, shared with the database")
    print_table([delay, *lists])


if __name__ == "__main__":
    main()
