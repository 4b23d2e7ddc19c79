"""Random histories, and the forks and copies that agents make of them."""

import json
import random

from hypothesis import strategies as st
from support import FAILING, PASSING, append_bytes, ticking
from writers import LINE_WRITERS

from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import CodexWriter


def block(agent, id, out, text="Part", **usage):
    message = {"id": id, "model": agent.model, "content": [{"type": "text", "text": text}]}
    agent.line("assistant", message=message | {"usage": {"input_tokens": 5, "output_tokens": out, **usage}})


def copy_history(original, fork, change=lambda record: record):
    for line in original.path.read_text().splitlines():
        append_bytes(fork.path, json.dumps(change(json.loads(line) | {"sessionId": fork.id})).encode() + b"\n")


def fork_of(parent, copied):
    fork = CodexWriter(parent.home, clock=parent.clock, meta={"forked_from_id": parent.id})
    for record in map(json.loads, parent.path.read_text().splitlines() if copied else []):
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


MILPA_EVENTS = "started turn question_asked debt_signaled evidence_recorded model_returned ended".split()
chances = st.integers(0, 10**6).map(random.Random)


def write(kind, home, names, chance):
    """The path of a file in that format, holding something for each step."""
    if kind == "milpa":
        ledger = MilpaWriter(home, ticking())
        for _ in names * 2:
            ledger.seq += chance.choice((0, 0, 0, 0, -1, -3))
            ledger.write(chance.choice("ab"), chance.choice(MILPA_EVENTS), goal="cart", usage={"prompt_tokens": 3})
        return ledger.path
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
            block(agent, chance.choice(("msg_aaaaaaaaaaaa", "msg_bbbbbbbbbbbb")), chance.randrange(9))
    return agent.path
