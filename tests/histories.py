"""Whole histories in each format, plain or random, and the forks and copies that agents make of them."""

import json
import random
from pathlib import Path
from typing import NamedTuple

from hypothesis import strategies as st
from support import FAILING, PASSING, append_bytes, one_turn, ticking
from writers import LINE_WRITERS, WRITERS

from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import CodexWriter

LEDGER_KINDS = ["milpa", "harnery"]
LINE_KINDS = [*LINE_WRITERS, *LEDGER_KINDS]
"""The kinds of source whose records are lines in a file."""
ALL_KINDS = [*WRITERS, *LEDGER_KINDS]


class Written(NamedTuple):
    id: str
    path: Path


def plain_session(kind, home, turns=1):
    """Write a session in that format. Each turn has a text of 3 kB that starts with "cart x"."""
    text = "cart" + " x" * 1500
    if kind == "milpa":
        ledger = MilpaWriter(home, ticking())
        ledger.write("m", "started", goal=text)
        for _ in range(turns * 4 - 1):
            ledger.write("m", "goal_changed", goal=text)
        return Written("m", ledger.path)
    if kind == "harnery":
        ledger = HarneryWriter(home, ticking())
        ledger.start("h", "Reviewer")
        for _ in range(turns * 2):
            ledger.tool("h", "Read", text)
        return Written("h", ledger.path)
    agent = WRITERS[kind](home, clock=ticking())
    for _ in range(turns):
        one_turn(agent, text)
    return Written(agent.id, agent.path)


def block(agent, id, out, text="Part", **usage):
    """Write one line of the Claude Code reply `id`, which says that the reply has `out` output tokens."""
    message = {
        "id": id,
        "model": agent.model,
        "content": [{"type": "text", "text": text}],
        "usage": {"input_tokens": 5, "output_tokens": out, **usage},
    }
    agent.line("assistant", message=message)


def copy_history(original, fork, change=lambda record: record):
    """Repeat a Claude Code session's lines in `fork`, under the fork's id, each after `change`."""
    for line in original.path.read_text().splitlines():
        record = change(json.loads(line) | {"sessionId": fork.id})
        append_bytes(fork.path, json.dumps(record).encode() + b"\n")


def fork_of(parent, copied):
    """A fork of a Codex session, with one turn of 40 output tokens. Before that it may have `copied` the parent."""
    fork = CodexWriter(parent.home, clock=parent.clock, meta={"forked_from_id": parent.id})
    if copied:
        for line in parent.path.read_text().splitlines():
            record = json.loads(line)
            fork.line(record["type"], **record["payload"])
        fork.total = parent.total
    fork.prompt("Go on from there")
    fork.scale = 4
    fork.say("Done.")
    return fork


STEPS = {
    "prompt": lambda agent: agent.prompt("Fix the cart"),
    "edit": lambda agent: agent.edit("cart.py"),
    "pass": lambda agent: agent.run("pytest -q", PASSING),
    "fail": lambda agent: agent.run("pytest -q | tail", FAILING),
    "hang": lambda agent: agent.start("make check"),
    "todo": lambda agent: agent.todos({"Cart": "in_progress"}),
    "claim": lambda agent: agent.say("All tests pass. Naïve café."),
    "stop": lambda agent: agent.interrupt(),
    "junk": lambda agent: append_bytes(agent.path, b'{"cut": \n'),
}
"""What a coding agent can do next in a random history."""

MILPA_EVENTS = "started turn question_asked debt_signaled evidence_recorded model_returned ended".split()

chances = st.integers(0, 10**6).map(random.Random)
"""A strategy for seeded random generators."""


def write(kind, home, names, chance):
    """Write a file in that format with something for each of the named `STEPS`, and give its path."""
    if kind == "milpa":
        return _random_milpa(home, 2 * len(names), chance)
    if kind == "harnery":
        ledger = HarneryWriter(home, ticking())
        for name in names:
            ledger.start(name, "Reviewer")
            ledger.tool(name, "Read", "cart.py")
        return ledger.path
    agent = LINE_WRITERS[kind](home, clock=ticking())
    for name in names:
        STEPS[name](agent)
        if kind == "claude-code" and chance.random() < 0.4:
            # The same two replies keep coming back, with other counts.
            reply_id = chance.choice(("msg_aaaaaaaaaaaa", "msg_bbbbbbbbbbbb"))
            block(agent, reply_id, out=chance.randrange(9))
    return agent.path


def _random_milpa(home, events, chance):
    ledger = MilpaWriter(home, ticking())
    for _ in range(events):
        # Now and then a number is used again, or the numbers step back.
        ledger.seq += chance.choice((0, 0, 0, 0, -1, -3))
        stream = chance.choice("ab")
        ledger.write(stream, chance.choice(MILPA_EVENTS), goal="cart", usage={"prompt_tokens": 3})
    return ledger.path
