"""From format 1 to format 2: who may migrate, what is carried over, and how the first release fares afterwards."""

import json
import os
import subprocess
import sys
import tarfile
import uuid

import psycopg
import pytest
from support import PROJECT, one_turn
from team_database import sql

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.team.database import NOT_MIGRATED

FIRST_RELEASE = "b5167e1"
WRITABLE = "machines, sessions, tallies, evidence, debt, usage"
A_ROW = "INSERT INTO work (machine, source, session, kind, position, item) SELECT machine, source, session, '', 0, '{}'"


@pytest.fixture
def url(url):
    """A database in format 1, with one session of the machine `box`."""
    sql(url, (PROJECT / "tests" / "samples" / "team-1.sql").read_text("utf-8"))
    return url


@pytest.fixture
def role(url):
    """Makes a role with these rights, and gives its name and its URL."""

    def make(*grants):
        name = f"Role {uuid.uuid4().hex[:8]}"  # It has to be quoted.
        sql(url, f'CREATE ROLE "{name}" LOGIN')
        for grant in ("USAGE ON SCHEMA watchfloor", "SELECT ON ALL TABLES IN SCHEMA watchfloor", *grants):
            sql(url, f'GRANT {grant} TO "{name}"')
        return name, url.replace("//postgres@", f"//{name.replace(' ', '%20')}@")

    return make


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """Runs a command of that release, from this repository's history, and gives its JSON."""
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "release.tar"
    if subprocess.run(["git", "-C", PROJECT, "archive", "--output", archive, FIRST_RELEASE, "src"]).returncode:
        pytest.skip("the repository's history is not here")
    with tarfile.open(archive) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(files.extractfile(member).read())

    def run(*words):
        command = [sys.executable, "-m", "watchfloor", *map(str, words), "--json"]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder / "src")}, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def is_migrated(url):
    return sql(url, "SELECT to_regclass('work') IS NOT NULL") == [(True,)]


def test_the_first_release_goes_on_pushing_and_viewing(open_console, url, home, far, role, first_release):
    _, laptop = role(f"INSERT, UPDATE, DELETE ON {WRITABLE}")
    agent = one_turn(ClaudeWriter(far))
    open_console().push(url, "owner")
    open_console(home=far).push(laptop, "laptop")
    assert open_console(team=url).sessions(file="cart.py").total == 1

    one_turn(agent)
    assert first_release("push", "--home", far, "--to", laptop, "--machine", "laptop")["sessions"] == 1
    assert sql(url, "SELECT count(*) FROM work WHERE machine = 'laptop'") == [(0,)]
    assert first_release("sessions", "--home", home, "--team", laptop)["total"] == 2
    (warning,) = open_console(team=url).digest(machine="laptop").warnings
    assert "missing for sessions of laptop" in warning
    usage = open_console(team=url).usage(machine="laptop")
    assert (usage.error, usage.total.tokens_in) == (None, open_console(home=far).usage().total.tokens_in)


def test_a_viewer_reads_format_1_as_it_is(open_console, url, role):
    _, viewer = role()
    console = open_console(team=viewer)
    found = console.sessions(sort="tokens")
    assert (found.total, found.error, console.usage().total.tokens_in) == (1, None, 3300)
    assert [project.total.sessions for project in console.digest(since="2000-01-01").projects] == [1]
    by_file = console.sessions(file="cart.py")
    assert (by_file.total, by_file.error, is_migrated(url)) == (0, NOT_MIGRATED, False)


def test_a_machine_that_may_not_migrate_pushes_what_fits_and_the_rest_later(open_console, url, far, role):
    _, laptop = role(f"INSERT, UPDATE, DELETE ON {WRITABLE}")
    one_turn(ClaudeWriter(far))
    machine, said = open_console(home=far), []
    assert machine.push(laptop, "laptop", report=said.append) == 1
    assert (said, is_migrated(url), open_console(team=url).sessions().total) == ([NOT_MIGRATED], False, 2)

    open_console().push(url, "owner")
    assert [machine.push(laptop, "laptop", report=said.append) for _ in range(2)] == [1, 0]
    assert (said, open_console(team=url).sessions(file="cart.py").total) == ([NOT_MIGRATED], 1)


def test_the_new_table_confines_the_roles_as_the_old_ones_do(open_console, url, far, role):
    _, laptop = role(f"INSERT, UPDATE, DELETE ON {WRITABLE}")
    _, viewer = role()
    guest_name, guest = role()
    sql(
        url,
        f"""CREATE POLICY only_box ON evidence AS RESTRICTIVE FOR SELECT TO "{guest_name}"
                 USING (EXISTS (SELECT FROM machines WHERE name = machine AND name = 'box'))""",
    )
    open_console().push(url, "owner")
    one_turn(ClaudeWriter(far))
    open_console(home=far).push(laptop, "laptop")
    sql(url, f"{A_ROW} FROM sessions")

    def machines(url):
        return sql(url, "SELECT DISTINCT machine FROM work ORDER BY 1")

    assert (machines(viewer), machines(guest)) == ([("box",), ("laptop",)], [("box",)])
    for confined, statement in [(viewer, "DELETE FROM work"), (laptop, f"{A_ROW} FROM sessions WHERE machine = 'box'")]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(confined, statement)
    sql(laptop, "DELETE FROM work")
    assert machines(viewer) == [("box",)]


def test_the_new_table_belongs_to_the_schemas_owner_whoever_migrates(open_console, url, role):
    owner, _ = role()
    sql(url, f'ALTER TABLE evidence OWNER TO "{owner}"; GRANT SELECT (kind) ON evidence TO PUBLIC')
    open_console().push(url, "administrator")
    query = "SELECT tableowner, has_column_privilege('public', 'work', 'kind', 'SELECT') FROM pg_tables"
    assert sql(url, f"{query} WHERE tablename = 'work'") == [(owner, True)]


def test_speed_and_searches_leave_the_models_name(open_console, url):
    sql(url, "DELETE FROM usage")
    for model in ("o3 (fast)", "o3 (12 searches)", "o3 (mine)"):
        sql(url, "INSERT INTO usage VALUES ('box', '', '', '', '', '', now(), %s, 0, 0, 0, 0, 0, 0)", (model,))
    open_console().push(url, "owner")
    rows = sql(url, "SELECT model, speed, searches FROM usage")
    assert set(rows) == {("o3", "fast", None), ("o3", None, 12), ("o3 (mine)", None, None)}
