"""The evidence that a session's commands leave, as the console gives it."""

from support import FAILING, PASSING

from watchfloor import Config


def test_evidence_has_its_counts_its_hash_and_its_event(console, agent):
    agent.prompt("Go")
    agent.run("pytest -q", PASSING)
    agent.run("git commit -am fix", "[main 4f2a9c1] fix")

    evidence = sorted(console.evidence().rows, key=lambda row: row.position)
    calls = console.timeline(agent.id, show="tools").events

    assert [row.kind for row in evidence] == ["tests", "commit"]
    assert [row.detail for row in evidence] == [PASSING, "main 4f2a9c1: fix"]
    assert [row.origin for row in evidence] == ["derived", "derived"]
    assert [row.position for row in evidence] == [call.position for call in calls]


def test_output_that_was_sent_to_a_file_is_judged_when_it_is_read_back(console, agent):
    agent.prompt("Go")
    agent.run("pytest > /tmp/out.log 2>&1; true")
    agent.run("tail -5 /tmp/out.log", FAILING)

    assert [row.outcome for row in console.evidence().rows] == ["failed"]


def test_users_name_their_own_checks_for_each_project(open_console, writer, home, cache):
    for cwd in ("/work/shop/api", "/work/shopfront"):
        agent = writer(home, cwd)
        agent.prompt("Go")
        agent.run("./gauntlet --all", "", exit=3)
    assert open_console(cache=cache).evidence().total == 0

    console = open_console(cache=cache, config=Config(checks={"/work/shop": {"tests": "gauntlet"}}))

    (evidence,) = console.evidence().rows
    assert evidence.project == "api"
    assert evidence.kind == "tests"
    assert evidence.outcome == "failed"
