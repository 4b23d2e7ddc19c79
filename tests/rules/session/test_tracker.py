"""Following a command to its end, when its call's own result does not tell how it went."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

from watchfloor.model.events import Flag

GO_PASSED = "ok  \tshop/cart\t0.01s"


@pytest.fixture
def session():
    return play(FoldedSession(), "")


def poll(session, job, output="", exit=None):
    session.call("poll", job=job)
    if exit is None:
        session.result(output, "running", job=job)
    else:
        session.result(output, exit=exit, flags=(Flag.JOB_ENDED,))


def test_a_notification_ends_a_background_run(session):
    session.run_in_background("make test", "job-1")
    started = session.fold.position - 1
    assert session.outcomes() == ["unknown"]
    assert session.summary().background == 1

    session.add("result", key="other", job="job-1", status="ok")
    (evidence,) = session.evidence()
    assert evidence.outcome == "passed"
    assert evidence.link == started
    assert session.summary().background == 0


def test_a_poll_goes_to_the_run_that_it_names(session):
    session.run_in_background("pytest", "job-1")
    session.run_in_background("make build", "job-2")
    poll(session, "job-1", FAILING, exit=1)
    assert {row.kind: row.outcome for row in session.evidence()} == {"tests": "failed", "build": "unknown"}


def test_a_poll_of_an_unknown_job_goes_to_the_newest_run_without_an_end(session):
    session.call("shell", command="pytest")
    session.result()
    poll(session, "7", PASSING, exit=0)
    assert session.outcomes() == ["passed"]


def test_one_package_that_passes_does_not_decide_a_run_that_is_still_going(session):
    session.run_in_background("go test ./...", "job-1", GO_PASSED)
    assert session.outcomes() == ["unknown"]
    poll(session, "job-1", "FAIL\tshop/tax\t0.01s", exit=1)
    assert session.outcomes() == ["failed"]


def test_a_check_is_evidence_once_however_often_its_run_is_polled(session):
    session.run_in_background("pytest && sleep 60", "job-1", PASSING)
    poll(session, "job-1")
    poll(session, "job-1", exit=0)
    assert session.outcomes() == ["passed"]


def test_an_edit_made_while_a_check_runs_comes_too_late_for_it(session):
    session.run_in_background("pytest", "job-1")
    session.edit("shop/cart.py")
    poll(session, "job-1", PASSING, exit=0)
    session.say("All tests pass.")
    assert session.claim().verdict == "stale"


def test_the_run_that_started_last_decides_even_if_another_ends_later(session):
    session.run_in_background("pytest tests/test_tax.py", "job-1")
    session.run("pytest", FAILING, 1)
    poll(session, "job-1", PASSING, exit=0)
    session.say("All tests pass.")
    assert session.claim().verdict == "contradicted"


def test_news_after_the_closing_message_does_not_change_its_verdict(session):
    session.run_in_background("make test", "job-1")
    session.say("All tests pass.")
    session.add("result", key="other", job="job-1", status="ok")
    assert session.claim().verdict == "unknown"


def test_only_a_command_that_names_a_runs_log_adds_to_its_output(session):
    session.run_in_background("pytest > test.log", "1")
    session.run("tail -1 old.txt", FAILING)
    session.run("tail test.log", PASSING)
    assert session.outcomes() == ["passed"]


def test_a_run_that_is_given_up_stays_unknown_and_one_that_is_going_is_kept(session):
    session.run_in_background("make build", "job-1")
    for _ in range(10):
        session.run("pytest | grep -c x", "0")
    poll(session, "job-1", exit=0)
    assert len(session.fold.tracker.runs) < 8
    assert sorted(session.outcomes()) == ["passed"] + ["unknown"] * 10


@pytest.mark.parametrize(("output", "outcomes"), [("The user refused.", []), (FAILING, ["failed"])])
def test_a_call_that_was_stopped_counts_only_if_it_had_given_its_verdict(session, output, outcomes):
    session.call("shell", command="pytest")
    session.result(output, "stopped")
    assert session.outcomes() == outcomes


@pytest.mark.parametrize(("command", "verdict"), [("pytest", "unknown"), ("cat notes.md", "contradicted")])
def test_a_call_without_a_result_may_have_been_a_check(session, command, verdict):
    session.run("pytest", FAILING, 1)
    session.call("shell", command=command)
    session.add("interrupted")
    session.say("All tests pass.")
    assert session.claim().verdict == verdict


@pytest.mark.parametrize(
    ("tool", "verdict"), [("mcp__ci__run_tests", "unknown"), ("mcp__wiki__search", "contradicted")]
)
def test_only_its_name_tells_whether_an_unknown_tool_repeated_a_check(session, tool, verdict):
    session.run("pytest", FAILING, 1)
    session.call("other", "test", label=tool)
    session.result()
    session.say("All tests pass.")
    assert session.claim().verdict == verdict


@pytest.mark.parametrize("recorded", [{"commit": "4f2a9c1"}, {"input": {"commit": "4f2a9c1"}}])
def test_the_readers_word_that_a_commit_was_made_outranks_the_output(session, recorded):
    session.call("shell", command="git commit -qm x | tail")
    session.result(exit=0, **recorded)
    (evidence,) = session.evidence()
    assert evidence.outcome == "passed"
    assert evidence.detail == "4f2a9c1: x"


def test_a_command_that_is_recorded_whole_is_judged_in_its_scripts_place(session):
    session.call("shell", command="pytest")
    script = session.fold.position
    session.add("run", FAILING, key="own", action="shell", command="pytest", status="failed", exit=1)
    session.result(FAILING)
    (evidence,) = session.evidence()
    assert evidence.outcome == "failed"
    assert evidence.link == script


def test_a_subagent_stays_in_the_background_while_commands_are_recorded_whole(session):
    session.call("delegate")
    session.result(status="running", job="agent-1")
    session.add("run", key="own", action="shell", command="ls", status="ok", exit=0)
    assert session.summary().background == 1


def test_a_log_that_is_read_on_the_line_of_a_commit_decides_its_run(session):
    session.run("pytest > test.log; echo done", "done")
    session.run("tail -1 test.log; git commit -am x", f"=== {PASSING} ===\n[main 4f2a9c1] x")
    assert {row.outcome for row in session.evidence()} == {"passed"}


def test_a_command_that_waits_for_a_job_does_not_end_it(session):
    session.run_in_background("pytest", "b1")
    session.call("poll", job="b1", command="sleep 600; cat tasks/b1.output")
    session.result("", "running", job="b2")
    session.add("result", "killed", job="b2", status="failed", exit=144)
    assert session.outcomes() == ["unknown"]
