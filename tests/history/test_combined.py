"""What only a history with a team has: ids, kinds and sources that exist on another machine alone."""

import json

import pytest
from support import FAILING, one_turn
from team_database import sql

from watchfloor import Ambiguous, BadInput, NotFound
from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

NOBODY_LISTENS = "postgresql://nobody@%2Fno%2Fsuch%2Ffolder/none"


@pytest.fixture
def remote(open_console, url, far):
    agent = one_turn(ClaudeWriter(far), output=FAILING)
    open_console(home=far).push(url, "box")
    return agent


def test_the_commands_take_the_short_id_that_the_list_prints(run, url, remote):
    _header, line = run("sessions", "--team", url).stdout.splitlines()
    short_id, *_ = line.split()
    assert short_id != remote.id

    timeline = run("timeline", short_id, "--team", url)
    assert timeline.returncode == 0 and remote.id in timeline.stdout and "run this command on box" in timeline.stdout
    for command, total in (("debt", 2), ("evidence", 1)):
        done = run(command, "--session", short_id, "--team", url, "--json")
        assert (done.returncode, json.loads(done.stdout)["total"]) == (0, total)


@pytest.mark.parametrize("command", [["claims"], ["export"], ["search", "cart", "--session"]], ids=str)
def test_a_command_that_needs_the_transcript_says_where_it_is(run, url, remote, command):
    done = run(*command, remote.id[:8], "--team", url)
    assert done.returncode == 1 and "is on the machine box" in done.stderr


def test_a_mistyped_kind_is_a_wrong_call(run, url, remote):
    done = run("debt", "--kind", "typo", "--team", url)
    assert done.returncode == 2 and "failing_check" in done.stderr


def test_a_kind_that_only_another_machines_ledger_has_is_found(open_console, url, home, root):
    ledger = MilpaWriter(root)
    ledger.write("m", "started")
    ledger.write("m", "debt_signaled", signal="house_rule")
    open_console(home=None, root=root).push(url, "box")
    one_turn(ClaudeWriter(home), output=FAILING)
    console = open_console(team=url)

    found = console.debt(kind="house_rule")
    assert [item.machine for item in found.rows] == ["box"]
    assert found.hidden == 2
    with pytest.raises(BadInput, match="house_rule"):
        console.evidence(kind="house_rule")


def test_a_source_that_only_another_machine_has_is_found(open_console, url, home, remote):
    for table in ("sessions", "tallies", "evidence", "debt", "usage"):
        sql(url, f"UPDATE {table} SET source = 'tiny'")
    one_turn(ClaudeWriter(home))
    console = open_console(team=url)

    assert [row.id for row in console.sessions(source="tiny").rows] == [remote.id]
    assert console.evidence(source="tiny").total == 1
    assert console.usage(source="tiny").total.tokens_out == 30
    assert console.resolve(remote.id[:8], "tiny") == remote.id
    assert console.timeline(remote.id, source="tiny").found


def test_a_whole_id_wins_over_longer_ones_on_either_side(open_console, url, home, far):
    for folder, id in ((far, "job"), (home, "job-1"), (home, "job-2"), (home, "task"), (far, "task-1")):
        one_turn(ClaudeWriter(folder, id=id))
    open_console(home=far).push(url, "box")
    console = open_console(team=url)
    assert [console.resolve("job"), console.resolve("task")] == ["job", "task"]
    with pytest.raises(Ambiguous):
        console.resolve("job-")


def test_an_id_in_two_sources_of_another_machine_needs_its_source(open_console, url, far):
    for writer in (ClaudeWriter, CodexWriter):
        one_turn(writer(far, id="twin"))
    open_console(home=far).push(url, "box")
    console = open_console(team=url)
    with pytest.raises(Ambiguous, match="name its source"):
        console.timeline("twin")
    assert console.timeline("twin", source="codex").row.agent == "codex"

    sql(
        url, """UPDATE sessions SET source = 'harnery', item = item || '{"source": "harnery"}' WHERE source = 'codex'"""
    )
    assert console.timeline("twin").row.agent == "claude-code"


def test_with_the_database_down_local_answers_come_and_name_the_outage(open_console, home):
    agent = one_turn(ClaudeWriter(home), output=FAILING)
    console = open_console(team=NOBODY_LISTENS)

    for found in (console.sessions(), console.evidence(), console.debt(), console.usage()):
        assert found.rows and "cannot be used" in found.error
    assert console.resolve(agent.id[:8]) == agent.id
    # The team may have these, so each refusal names the outage.
    assert "cannot be used" in console.timeline("elsewhere").error
    with pytest.raises(BadInput, match=r"house_rule.*cannot be used"):
        console.debt(kind="house_rule")
    with pytest.raises(NotFound, match="cannot be used"):
        console.resolve("elsewhere")


def test_a_page_too_far_into_a_merged_list_is_refused(open_console, url):
    console = open_console(team=url)
    assert console.sessions(offset=50_000).rows == []
    with pytest.raises(BadInput, match="50,000"):
        console.sessions(offset=50_001)


def test_a_viewer_without_agents_of_its_own_names_the_team_as_what_it_read(run, url, remote):
    assert run("debt", "--team", url).stderr == "Read: the team database (1 machine)\n"
