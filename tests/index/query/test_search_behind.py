"""Words that are in many rows of one old session."""

from support import ticking

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.query import candidates


def test_the_newer_sessions_are_not_all_asked_one_by_one(console, home, monkeypatch):
    clock = ticking()
    old = ClaudeWriter(home, clock=clock)
    old.prompt("Go")
    for _ in range(10):
        old.say("A zebra is coming", final=False)
    for _ in range(60):
        ClaudeWriter(home, clock=clock).prompt("Count the coins")

    asked = []
    ask = candidates.Candidates._ids_within
    monkeypatch.setattr(candidates, "_COMMON_ROWS_FOR_SEVERAL_WORDS", 5)
    monkeypatch.setattr(candidates.Candidates, "_ids_within", lambda *given: asked.append(given) or ask(*given))
    assert [hit.session for hit in console.search("zebra co*").hits] == [old.id] * 10
    assert len(asked) == candidates._SESSIONS_ASKED_IN_VAIN
