"""Lines that Claude Code writes again under the same `uuid` are the same history."""

import msgspec
import pytest
from support import FAILING, PASSING, answers, append_bytes, ticking

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.sources.agents.claude.replays import SeenLines


@pytest.mark.parametrize("replayed", [slice(0, 3), slice(1, 3), slice(None)])
def test_a_replay_changes_no_answer(console, home, replayed):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Fix the cart")
    agent.run("pytest -q", FAILING, exit=1)
    for _ in range(20):
        agent.edit("cart.py")
    agent.run("pytest -q", PASSING)
    agent.say("All tests pass.")
    before = answers(console)

    append_bytes(agent.path, b"".join(agent.path.read_bytes().splitlines(keepends=True)[replayed]))

    assert answers(console) == before


def test_the_whole_replay_of_a_long_session_is_known_with_bounded_memory():
    lines = [(f"line-{number}", float(number)) for number in range(1, 20_000)]
    seen = SeenLines()

    assert not any(seen.is_replay(*line) for line in lines)
    assert all(seen.is_replay(*line) for line in lines)
    assert not seen.is_replay("new", 20_000)
    assert not seen.is_replay("new, from a clock that was set back", 5)
    assert len(msgspec.msgpack.encode(seen)) < 30_000
