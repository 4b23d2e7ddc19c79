"""The demo's agents. Each is a script that yields how many seconds to rest, and starts again when it ends."""

import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from watchfloor.console import Console
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, stamp
from watchfloor.model.clock import DAY, HOUR

BANNER = "This is a demo. The agents are simulated, and none of your own records is read."
Script = Iterator[float]
_FAILING = """.F..........                                              [100%]
___________________________ test_rounding ___________________________
>       assert total([0.105, 0.105]) == Decimal("0.21")
E       AssertionError: assert Decimal('0.22') == Decimal('0.21')
FAILED tests/test_cart.py::test_rounding
1 failed, 11 passed in 0.84s"""
_PASSING = "............                                              [100%]\n12 passed in 0.79s"
_OLD, _NEW = (
    "    return sum(round(price, 2) for price in prices)",
    "    exact = sum(map(Decimal, prices))\n    return exact.quantize(CENT)",
)
_CHORES = (
    ("shop", "Add coupon codes to checkout", "shop/coupons.py"),
    ("shop", "Speed up the product search", "shop/search.py"),
    ("billing", "Retry failed webhooks", "billing/webhooks.py"),
    ("billing", "Export invoices as CSV", "billing/export.py"),
    ("website", "Fix the broken sitemap", "site/sitemap.py"),
)


class Team:
    def __init__(self, folder: Path, pace: float = 1) -> None:
        self.home, self.root, self.pace = folder / "home", folder / "app", pace
        self.ago = 0.0
        """While history is being written, how far in the past the clock stands."""
        self.milpa = MilpaWriter(self.root, self.clock)
        self._history()
        self.harnery = HarneryWriter(self.root, self.clock)
        self._runs = count(1)
        self._scripts: list[Callable[[], Script]] = [
            self._fixer,
            self._pusher,
            self._hasty,
            self._unlucky,
            self._operator,
            self._reviewer,
        ]
        self._playing = [(0.0, script()) for script in self._scripts]
        self.step(0)

    def clock(self) -> float:
        return time.time() - self.ago

    def step(self, now: float) -> None:
        for index, (due, script) in enumerate(self._playing):
            if due <= now:
                rest = next(script, None)
                self._playing[index] = (
                    (now + 4 / self.pace, self._scripts[index]()) if rest is None else (now + rest / self.pace, script)
                )

    def _claude(self, project: str, title: str, prompt: str) -> ClaudeWriter:
        agent = ClaudeWriter(self.home, f"/demo/{project}", clock=self.clock)
        agent.scale = 38
        agent.prompt(prompt)
        agent.title(title)
        return agent

    def _codex(self, project: str, title: str, prompt: str) -> CodexWriter:
        agent = CodexWriter(self.home, f"/demo/{project}", clock=self.clock)
        agent.scale = 52
        agent.title(title)
        agent.prompt(prompt)
        return agent

    def _history(self) -> None:
        chance = random.Random(7)
        for day in range(21, 0, -1):
            for hour in range(chance.choice((0, 1, 1, 2, 3))):
                self.ago = day * DAY - hour * HOUR
                project, title, path = chance.choice(_CHORES)
                agent: ClaudeWriter | CodexWriter = chance.choice((self._claude, self._codex))(
                    project, title, f"{title}, please."
                )
                for _ in range(chance.randint(1, 5)):
                    self.ago -= 90
                    agent.edit(path, "    pass", "    return handle(request)")
                agent.run("pytest -q", _PASSING)
                if chance.random() < 0.3:
                    agent.edit(path, "import json", "import json, os")
                agent.say("That is done, and the tests pass.")
        self.ago = 0

    def _log(self, text: str) -> None:
        with (self.root / "var" / "app.log").open("a") as log:
            log.write(f"[{stamp(self.clock())}] app.INFO: {text}\n")

    def _fixer(self) -> Script:
        agent = self._claude("shop", "Fix rounding in the cart", "Cart totals are a cent too high. Fix it and commit.")
        agent.register("busy", tmux="shop:@1.%1")
        agent.todos({"Reproduce the fault": "completed", "Round once, at the end": "in_progress"})
        agent.run("pytest -q", _FAILING, 1)
        agent.call("Agent", description="Find other callers of total()")
        helper = ClaudeWriter(self.home, agent.cwd, parent=agent)
        helper.prompt("Find other callers of total()")
        helper.start("rg -n 'total\\(' shop")
        yield 9
        helper.finish("shop/checkout.py:41:    due = total(prices)")
        helper.say("Only `checkout.py` calls it.")
        agent.result("Only checkout.py calls it.")
        agent.think("Each price is rounded before the sum, so the errors add up.")
        agent.edit("shop/cart.py", _OLD, _NEW)
        agent.start("pytest -q")
        yield 5
        agent.finish(_PASSING)
        agent.run('git commit -am "Round the cart total once"', "[main 4f2a9c1] Round the cart total once")
        agent.todos({"Reproduce the fault": "completed", "Round once, at the end": "completed"})
        agent.say(
            "Each price was rounded **before** the sum. It now rounds once:\n\n```python\ndef "
            f"total(prices):\n{_NEW}\n```\n\nAll 12 tests pass. Committed as `4f2a9c1`."
        )
        agent.register("idle", tmux="shop:@1.%1")
        yield 40
        agent.leave()

    def _pusher(self) -> Script:
        agent = self._claude("billing", "Release the webhook fix", "Run the checks, then push the release branch.")
        agent.run("ruff check . && pytest -q", f"All checks passed!\n{_PASSING}")
        agent.start("git push origin release")
        agent.register("waiting", waitingFor="permission prompt")
        yield 35
        agent.register("busy")
        yield 3
        agent.finish("To example.test:billing.git\n   1c0ffee..4f2a9c1  release -> release")
        agent.say("Lint is clean and the tests pass. Pushed to `release`.")
        agent.register("idle")
        yield 12
        agent.leave()

    def _hasty(self) -> Script:
        agent = self._codex("shop", "Add gift cards", "Add gift cards to the cart.")
        agent.lock()
        agent.todos({"Add the model": "completed", "Apply it in the cart": "in_progress", "Document it": "pending"})
        agent.edit("shop/cart.py", "    return exact", "    return exact - gift_card.balance")
        agent.start("pytest -q 2>&1 | tail -6")
        yield 6
        agent.finish(_FAILING)
        agent.say("Gift cards work now, and all tests pass.")
        yield 30
        agent.prompt("One of them fails. Please look again.")
        agent.call("exec_command", cmd="pip install freezegun", sandbox_permissions="require_escalated")
        yield 15
        agent.leave()

    def _unlucky(self) -> Script:
        agent = self._claude("website", "Translate the help pages", "Translate the help pages into Spanish.")
        agent.register("busy")
        for page in ("orders", "returns", "shipping"):
            agent.edit(f"docs/es/{page}.md", "Help", "Ayuda")
            yield 4
        agent.fail("API Error: 529 Overloaded")
        agent.register("idle")
        yield 20
        agent.leave()
        yield 4
        agent.register("busy")
        agent.prompt("Please go on.")
        yield 8
        agent.say("The last pages are translated.")
        agent.leave()

    def _operator(self) -> Script:
        run = f"stock-report-{next(self._runs)}"
        write = self.milpa.write
        write(run, "started", goal="Add a weekly stock report", mode="ask")
        write(run, "model_returned", model="local-model", usage={"prompt_tokens": 8200, "completion_tokens": 640})
        write(run, "tool_called", tool="make_crud", arguments={"entity": "StockReport"}, mutating=True, ok=True)
        write(run, "evidence_recorded", kind="artifact_created", reference="src/Stock/ReportController.php", todo="t1")
        self._log(f"{run}: created ReportController")
        yield 4
        write(run, "question_asked", question="May I run db_migrate?", reason="permission")
        yield 25
        write(run, "question_answered", answer="yes")
        write(run, "debt_signaled", signal="high_tier_double_ceremony", context={"operation": "db_migrate"})
        write(run, "evidence_recorded", kind="test_passed", reference="tests/StockReportTest.php", todo="t1")
        self._log(f"{run}: migration applied")
        yield 10
        write(run, "closure_derived", verified=True, reasons=[])
        write(run, "ended", because="goal reached")

    def _reviewer(self) -> Script:
        ledger, agent = self.harnery, "demo-reviewer"
        ledger.start(agent, "Reviewer")
        ledger.write(agent, "turn.started")
        ledger.task(agent, "Review the payment changes")
        for path in ("payments/api.py", "payments/refunds.py", "tests/test_refunds.py") * 3:
            ledger.tool(agent, "Read", path, None)
            yield 6
        ledger.write(agent, "progress.observed", kind="review", evidence_event_ids=[])
        ledger.write(agent, "turn.completed", outcome="succeeded")
        yield 8
        ledger.write(agent, "session.ended", outcome="succeeded", reason="native_clean_exit")


@contextmanager
def running_demo(pace: float = 1) -> Iterator[Console]:
    with tempfile.TemporaryDirectory(prefix="watchfloor-demo-") as folder:
        team, stop, began = Team(Path(folder), pace), threading.Event(), time.monotonic()

        def play() -> None:
            while not stop.wait(0.25 / pace):
                team.step(time.monotonic() - began)

        player = threading.Thread(target=play, daemon=True)
        player.start()
        try:
            with Console(team.home, team.root, "var/app.log") as console:
                yield console
        finally:
            stop.set()
            player.join()
