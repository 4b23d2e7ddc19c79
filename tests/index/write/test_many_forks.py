"""Many forks of one session."""

from support import one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.write import ownership

FORKS = 30


def test_a_forks_new_turn_looks_at_each_other_fork_once(console, home, monkeypatch):
    original = one_turn(ClaudeWriter(home, clock=ticking()))
    forks = [ClaudeWriter(home, clock=original.clock) for _ in range(FORKS)]
    for fork in forks:
        fork.path.write_bytes(original.path.read_bytes().replace(original.id.encode(), fork.id.encode()))
        one_turn(fork)
    assert console.usage().total.tokens_out == 30 * (FORKS + 1)

    looks = []
    precedence = ownership._precedence
    monkeypatch.setattr(ownership, "_precedence", lambda *given: looks.append(given) or precedence(*given))
    one_turn(forks[0])
    assert console.usage().total.tokens_out == 30 * (FORKS + 2)
    assert len(looks) == FORKS + 1
