"""What the demo's agents do. Each script shows something else that the console can tell."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from watchfloor.demo import shop
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.stage import CLAUDE_TOKEN_SCALE, Script, Stage
from watchfloor.demo.transcripts import ClaudeWriter, stamp

APP_LOG = "var/app.log"
"""The log of the Milpa agent's app, below the app root."""

_HEAD_START_SECONDS = 240


class Scripts:
    """The scripts, and the app root that the ledgers among them write to."""

    def __init__(self, stage: Stage, root: Path) -> None:
        self._stage = stage
        self._root = root
        self._milpa = MilpaWriter(root, self._stage.clock)
        self._milpa_runs = count(1)
        self._harnery = HarneryWriter(root, self._stage.clock)

    def all(self) -> list[Callable[[], Script]]:
        """A way to start each script. Every start is a new session, or a new life of the Harnery agent."""
        return [
            self.careful_fix,
            self.push_with_permission,
            self.false_claim,
            self.failed_turn,
            self.milpa_run,
            self.harnery_review,
        ]

    def careful_fix(self) -> Script:
        """Claude Code reproduces a fault, asks a subagent, fixes it and opens a pull request. Its claims all hold."""
        # It has been at work for some minutes, so that its time and its context have something to show.
        self._stage.seconds_ago = _HEAD_START_SECONDS
        asked = "Cart totals are a cent too high. Fix it, and open a pull request."
        agent = self._stage.claude("shop", "Fix rounding in the cart", asked, branch="cart-rounding")
        agent.todos({"Reproduce the fault": "completed", "Round once, at the end": "in_progress"})
        self._stage.seconds_ago = _HEAD_START_SECONDS / 2
        agent.run("pytest -q", shop.FAILING, exit=1)
        self._stage.seconds_ago = 0
        agent.register("busy", tmux="shop:@1.%1")
        agent.call("Agent", description="Find other callers of total()")
        subagent = ClaudeWriter(self._stage.home, agent.cwd, parent=agent)
        subagent.scale = CLAUDE_TOKEN_SCALE
        subagent.prompt("Find other callers of total()")
        subagent.start("rg -n 'total\\(' shop")
        yield 6

        subagent.finish("shop/checkout.py:41:    due = total(prices)")
        subagent.say("Only `checkout.py` calls it.")
        agent.result("Only checkout.py calls it.")
        agent.think("Each price is rounded before the sum, so the errors add up.")
        agent.edit(*shop.ROUND_ONCE)
        yield 1

        agent.create("shop/money.py", shop.MONEY)
        agent.edit(*shop.ADD_IMPORTS)
        yield 2

        agent.edit(*shop.USE_CENTS)
        agent.start("pytest -q")
        yield 5

        agent.finish(shop.PASSING)
        agent.edit(*shop.NOTE_THE_FIX)
        sha = self._stage.commit(agent, agent.branch, "Round the cart total once")
        pull_request = self._stage.pull_request("shop")
        agent.open_pull_request(pull_request)
        agent.todos({"Reproduce the fault": "completed", "Round once, at the end": "completed"})
        agent.say(
            "Each price was rounded **before** the sum, so the errors added up. "
            "`total` now adds exact amounts, and rounds once with the new `to_cents`.\n\n"
            f"All 12 tests pass. Committed as `{sha}`, and opened {pull_request}."
        )
        agent.register("idle", tmux="shop:@1.%1")
        yield 40

        agent.leave()

    def push_with_permission(self) -> Script:
        """Claude Code waits at a permission prompt before it pushes."""
        agent = self._stage.claude(
            "billing", "Release the webhook fix", "Run the checks, then push the release branch."
        )
        agent.run("ruff check . && pytest -q", f"All checks passed!\n{shop.PASSING}")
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

    def false_claim(self) -> Script:
        """Codex says that all tests pass just after one has failed, and later asks for more rights."""
        # On the same branch, the next pass of `careful_fix` would supersede its debt.
        agent = self._stage.codex("shop", "Add gift cards", "Add gift cards to the cart.", branch="gift-cards")
        agent.lock()
        agent.todos({"Add the model": "completed", "Apply it in the cart": "in_progress", "Document it": "pending"})
        agent.edit(*shop.TAKE_GIFT_CARD)
        agent.start("pytest -q 2>&1 | tail -6")
        yield 6

        agent.finish(shop.FAILING)
        agent.say("Gift cards work now, and all tests pass.")
        yield 30

        agent.prompt("One of them fails. Please look again.")
        agent.call("exec_command", cmd="pip install freezegun", sandbox_permissions="require_escalated")
        yield 15

        agent.leave()

    def failed_turn(self) -> Script:
        """Claude Code stops on an error from the API, leaves, and is resumed."""
        agent = self._stage.claude("website", "Translate the help pages", "Translate the help pages into Spanish.")
        agent.register("busy")
        for page in ("orders", "returns", "shipping"):
            agent.create(f"docs/es/{page}.md", "# Ayuda\n\nEscríbenos si tienes alguna duda.\n")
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

    def milpa_run(self) -> Script:
        """A Milpa agent asks a question, records evidence and debt, and ends with a verified closure."""
        run = f"stock-report-{next(self._milpa_runs)}"
        write = self._milpa.write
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

    def harnery_review(self) -> Script:
        """An agent that only Harnery's ledger knows of reads some files, and ends."""
        ledger = self._harnery
        agent = "demo-reviewer"
        ledger.start(agent, "Reviewer")
        ledger.write(agent, "turn.started")
        ledger.task(agent, "Review the payment changes")
        for path in ("payments/api.py", "payments/refunds.py", "tests/test_refunds.py") * 3:
            ledger.tool(agent, "Read", path, outcome=None)
            yield 6
        ledger.write(agent, "progress.observed", kind="review", evidence_event_ids=[])
        ledger.write(agent, "turn.completed", outcome="succeeded")
        yield 8

        ledger.write(agent, "session.ended", outcome="succeeded", reason="native_clean_exit")

    def _log(self, text: str) -> None:
        with (self._root / APP_LOG).open("a") as log:
            log.write(f"[{stamp(self._stage.clock())}] app.INFO: {text}\n")
