"""A team of 200 simulated machines, with 2,000 cards and a million session rows, on a private PostgreSQL.

python benchmarks/team.py
"""

import random
import re
import tempfile
import time
from pathlib import Path

from measure import in_turn, machine, ours, percentile, ready, table
from postgres import Postgres

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.team.database import Address
from watchfloor.team.writes import send_cards, tally

MACHINES, CARDS, SESSIONS, CHANGES_A_SECOND, SECONDS = 200, 10, 5000, 20, 30
COPY = """INSERT INTO sessions SELECT name, source, md5(name || n), agent, 'project-' || (hashtext(name) & 63) + n %% 5,
    'branch-' || n %% 10, n %% 4 = 0, state, state, at, at, (random() * 1e7)::int, n %% 300, (n %% 9 = 0)::int,
    digest, item
    FROM (SELECT source, agent, digest, item FROM sessions) template, machines, LATERAL (SELECT n,
        now() - random() * interval '1 year' AS at, CASE WHEN n %% 50 = 1 THEN 'failed' ELSE 'done' END AS state
        FROM generate_series(1, %s) n WHERE name <> 'template') made"""
LISTS = (
    "",
    "machine=machine-7",
    "project=project-30",
    "state=failed",
    "debt=true",
    "sort=tokens",
    "offset=1000",
    "since={week}",
)


def fill(connection, url, home):
    """Copies of one really pushed session and card."""
    agent = ClaudeWriter(home)
    agent.prompt("Fix the cart")
    with Console(home) as console:
        console.push(url, "template")
    ((card,),) = connection.execute("SELECT cards FROM machines").fetchone()
    names = [f"machine-{number}" for number in range(MACHINES)]
    connection.execute("INSERT INTO machines (name) SELECT unnest(%s::text[])", (names,))
    connection.execute(COPY, (SESSIONS,))
    connection.execute("DELETE FROM machines WHERE name = 'template'")
    connection.execute("VACUUM ANALYZE")
    cards = {name: [card | {"instance_id": f"{name}-{index}"} for index in range(CARDS)] for name in names}
    for name in names:
        tally(connection, name)
    for name in names:
        send_cards(connection, name, cards[name])
    connection.execute("VACUUM ANALYZE tallies")
    return cards


def delays(server, connection, cards):
    sent, taken, chance = {}, [], random.Random(1)

    def heard(event, data):
        now = time.perf_counter()
        taken.extend(now - sent.pop(word) for word in re.findall(rb"change-\d+", data) if word in sent)

    close = server.listen("/part/stream", heard)
    time.sleep(3)
    began, order = time.perf_counter(), chance.sample(list(cards), MACHINES)
    for number in range(CHANGES_A_SECOND * SECONDS):
        time.sleep(max(0, began + number / CHANGES_A_SECOND - time.perf_counter()))
        name = order[number % MACHINES]
        cards[name][0] = cards[name][0] | {"doing": f"change-{number}"}
        sent[f"change-{number}".encode()] = time.perf_counter()
        send_cards(connection, name, cards[name])
    time.sleep(3)
    close()
    assert not sent, "a change never reached the tab"
    return taken


def main():
    with Postgres() as postgres, tempfile.TemporaryDirectory() as scratch:
        url, viewer = postgres.url("postgres"), Path(scratch, "viewer")
        viewer.mkdir()
        connection = Address(url).connect()
        cards = fill(connection, url, Path(scratch, "template"))
        with ours(viewer, viewer / "cache", "--team", url) as server:
            ready(server)
            taken = delays(server, connection, cards)
            week = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 7 * 86400))
            lists = {query: in_turn(11, server.asker(f"/api/sessions?{query.format(week=week)}"))[0] for query in LISTS}
        (rows,) = connection.execute("SELECT count(*) FROM sessions").fetchone()
    print(f"{rows:,} session rows; {machine()}, shared with the database")
    delay = f"{percentile(taken, 0.5) * 1e3:.0f} ms, {percentile(taken, 0.95) * 1e3:.0f} ms"
    results = [[f"Change to open tab, at {CHANGES_A_SECOND} a second: median, 95th percentile", delay, "1 s"]]
    results += [
        [f"List of 50, `{query.format(week='a week ago') or 'unfiltered'}`", f"{seconds * 1e3:.0f} ms", "100 ms"]
        for query, seconds in lists.items()
    ]
    table(["Measure", "Result", "Aim"], results)


if __name__ == "__main__":
    main()
