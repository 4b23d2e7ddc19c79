"""Short scripts of what an agent does, and a session that folds events with no record or index between."""

import msgspec
from support import FAILING, PASSING, ticking

from watchfloor import Edit, Event, Todo
from watchfloor.model.sessions import Summary
from watchfloor.rules.session.fold import Fold
from watchfloor.rules.session.rows import Rows
from watchfloor.rules.verdicts.claims import Subagent
from watchfloor.rules.verdicts.debt import assess

STEPS = {
    "prompt": lambda agent: agent.prompt("Go on"),
    "claim": lambda agent: agent.say("Done. All tests pass."),
    "end": lambda agent: agent.say("That is all."),
    "todo": lambda agent: agent.todos({"Docs": "pending"}),
    "ticked": lambda agent: agent.todos({"Docs": "completed"}),
    # Changes to files
    "edit": lambda agent: agent.edit("shop/cart.py"),
    "doc": lambda agent: agent.edit("README.md"),
    "docs-code": lambda agent: agent.edit("src/docs/shop/cart.py"),
    "scratch": lambda agent: agent.run("echo 'print(1)' > shop/try.py"),
    "rm": lambda agent: agent.run("rm shop/try.py"),
    "sed": lambda agent: agent.run("sed -i s/a/b/ shop/cart.py"),
    "format": lambda agent: agent.run("ruff format ."),
    "stash": lambda agent: agent.run("git stash"),
    "rebase": lambda agent: agent.run("git pull --rebase && git push"),
    "pop": lambda agent: agent.run("git stash pop"),
    # Checks
    "pass": lambda agent: agent.run("pytest -q", PASSING),
    "fail": lambda agent: agent.run("pytest -q | tail", FAILING),
    "narrow": lambda agent: agent.run("pytest -q tests/test_tax.py", PASSING),
    "narrow-fail": lambda agent: agent.run("pytest -q tests/test_tax.py::test_rate", FAILING, 1),
    "from-inside": lambda agent: agent.run("cd tests && pytest -q ./test_tax.py", PASSING),
    "typo": lambda agent: agent.run("pytest tests/tset.py", "=== no tests ran in 0.01s ===", 4),
    "hidden": lambda agent: agent.run("pytest -q | grep -c x", "0"),
    "script": lambda agent: agent.run("./scripts/ci.sh"),
    "make-fail": lambda agent: agent.run("make test", FAILING, 2),
    "make-unit": lambda agent: agent.run("make test-unit", PASSING),
    "lint": lambda agent: agent.run("ruff check ."),
    "untidy": lambda agent: agent.run("ruff format --check .", "1 file would be reformatted", 1),
    # A check and a change on one command line
    "pass-then-sed": lambda agent: agent.run("pytest -q && sed -i s/a/b/ shop/cart.py", PASSING),
    "pass-then-write": lambda agent: agent.run("pytest -q; echo 'x = 1' >> shop/cart.py", PASSING),
    "sed-then-pass": lambda agent: agent.run("sed -i s/a/b/ shop/cart.py && pytest -q", PASSING),
}


def play(agent, script):
    """Prompt the agent, and have it take the steps that the script names."""
    for name in ["prompt", *script.split()]:
        STEPS[name](agent)
    return agent


class FoldedSession:
    """Acts like a transcript's writer, but gives its events straight to a fold."""

    def __init__(self, clock=None):
        self.clock = clock or ticking()
        self.fold = Fold(Summary("session", cwd="/work/shop"))
        self.rows = Rows()
        self.key = ""

    def add(self, kind, text="", **fields):
        self.fold.apply(Event(kind, self.clock(), text, **fields), self.rows)
        # The index may store a fold after any event, so no rule may rest on what storing loses.
        self.fold = self._stored_fold()

    def prompt(self, text):
        self.add("prompt", text)

    def say(self, text):
        self.add("reply", text, final=True)

    def call(self, action, text="", **fields):
        self.key = f"call-{self.fold.position}"
        self.add("call", text, key=self.key, action=action, **fields)

    def result(self, text="", status="ok", **fields):
        self.add("result", text, key=self.key, status=status, **fields)

    def run(self, command, output="", exit=0):
        self.call("shell", command=command)
        self.result(output, "failed" if exit else "ok", exit=exit)

    def run_in_background(self, command, job, output=""):
        self.call("shell", command=command)
        self.result(output, "running", job=job)

    def edit(self, path):
        self.call("edit", edits=(Edit(path),))
        self.result()

    def todos(self, items):
        self.call("inert", todos=tuple(Todo(text, status) for text, status in items.items()))
        self.result()

    def summary(self):
        fold, _ = self._finished()
        return fold.summary

    def turns(self):
        _, last_rows = self._finished()
        return self.rows.turns + last_rows.turns

    def evidence(self):
        _, last_rows = self._finished()
        return self.rows.evidence + last_rows.evidence

    def outcomes(self):
        return [row.outcome for row in self.evidence()]

    def claim(self):
        """The only claim of the last turn."""
        (claim,) = self.turns()[-1].claims
        return claim

    def debt(self, subagents=(), first_own_position=0):
        debt, _ = self._assess(subagents, first_own_position)
        return debt

    def closure(self, subagents=(), first_own_position=0):
        _, closure = self._assess(subagents, first_own_position)
        return closure

    def as_subagent(self):
        fold, _ = self._finished()
        return Subagent("subagent", fold.summary.started_at, fold.summary.last_at, fold.tracker.work)

    def _assess(self, subagents, first_own_position):
        fold, _ = self._finished()
        return assess(fold.summary, fold.tracker.work, subagents, first_own_position)

    def _finished(self):
        fold = self._stored_fold()
        rows = Rows()
        fold.finish(rows)
        return fold, rows

    def _stored_fold(self):
        return msgspec.msgpack.decode(msgspec.msgpack.encode(self.fold), type=Fold)
