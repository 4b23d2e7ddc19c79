"""The list of flagged claims across sessions."""

import pytest
from scripted import play
from support import LONG_AGO

from watchfloor import BadInput
from watchfloor.demo.transcripts import ClaudeWriter


def test_flags_are_the_claims_that_the_record_did_not_back_newest_first(console, agent):
    play(agent, "edit fail claim prompt pass claim prompt edit claim")

    stale, contradicted = console.flags().rows
    assert (stale.verdict, contradicted.verdict) == ("stale", "contradicted")
    first_turn = console.claims(agent.id).turns[0]
    assert (contradicted.session, contradicted.position) == (agent.id, first_turn.closing)
    assert (contradicted.reason, contradicted.evidence) == (first_turn.claims[0].reason, first_turn.claims[0].evidence)


def test_flags_can_be_filtered_and_paged(console, home):
    old = play(ClaudeWriter(home, "/work/till", clock=lambda: LONG_AGO), "edit claim")
    new = play(ClaudeWriter(home, "/work/shop"), "fail claim")

    def sessions(**given):
        return [flag.session for flag in console.flags(**given).rows]

    assert sessions() == [new.id, old.id]
    assert sessions(verdict="unsupported") == sessions(project="till") == sessions(offset=1) == [old.id]
    assert sessions(since="2025-01-01") == sessions(session=new.id) == [new.id]
    assert sessions(until="2025-01-01") == [old.id]
    assert (console.flags(limit=1).total, console.flags(limit=1).next) == (2, 1)
    with pytest.raises(BadInput):
        console.flags(verdict="supported")


def test_the_command_gives_each_flag_with_its_reason(run, home):
    assert run("flags").stdout.startswith("No flags.")
    play(ClaudeWriter(home), "edit claim")
    assert "The record shows no test run" in run("flags").stdout
