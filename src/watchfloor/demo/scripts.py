"""What the demo's agents do. Each script shows something else that the console can tell."""

import random
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from watchfloor.demo import shop
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, Transcript, stamp
from watchfloor.model.clock import DAY, HOUR

Script = Iterator[float]
"""One agent's story. Each step writes some records, and yields how many seconds to rest before the next."""

APP_LOG = "var/app.log"
"""The log of the Milpa agent's app, below the app root."""

_FAILING = """.F..........                                              [100%]
___________________________ test_rounding ___________________________
>       assert total([0.105, 0.105]) == Decimal("0.21")
E       AssertionError: assert Decimal('0.22') == Decimal('0.21')
FAILED tests/test_cart.py::test_rounding
1 failed, 11 passed in 0.84s"""
_PASSING = "............                                              [100%]\n12 passed in 0.79s"
_REFUND_FAILING = "FAILED tests/test_refunds.py::test_partial_refund - GatewayError\n1 failed, 3 passed in 0.32s"
_ENV_FILE = "GATEWAY_URL=https://pay.example.test\nGATEWAY_API_KEY=q7Vd2LmX9rTb4KwZ8nHc3YsE"  # Made up.

# The writers' own token counts are too small to make a believable cost.
_CLAUDE_TOKEN_SCALE = 38
_CODEX_TOKEN_SCALE = 52

_HEAD_START_SECONDS = 240
_HISTORY_DAYS = 21
_SESSIONS_A_DAY = (0, 1, 1, 2, 3)
_SECONDS_AN_EDIT = 90
_SHARE_WITH_UNCHECKED_EDIT = 0.3
_SHARE_WITH_PULL_REQUEST = 0.5


class _Chore(NamedTuple):
    project: str
    title: str
    path: str


_CHORES = (
    _Chore("shop", "Add coupon codes to checkout", "shop/coupons.py"),
    _Chore("shop", "Speed up the product search", "shop/search.py"),
    _Chore("billing", "Retry failed webhooks", "billing/webhooks.py"),
    _Chore("billing", "Export invoices as CSV", "billing/export.py"),
    _Chore("website", "Fix the broken sitemap", "site/sitemap.py"),
)


class Scripts:
    """The scripts, and the places that they write to. Making one writes three weeks of finished sessions."""

    def __init__(self, home: Path, root: Path) -> None:
        self._home = home
        self._root = root
        self._seconds_ago = 0.0
        """While history is being written, how far in the past the clock stands."""
        self._hashes = random.Random(11)
        self._pull_requests = count(101)
        self._write_history()
        self._milpa = MilpaWriter(root, self._clock)
        self._milpa_runs = count(1)
        self._harnery = HarneryWriter(root, self._clock)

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
        self._seconds_ago = _HEAD_START_SECONDS
        asked = "Cart totals are a cent too high. Fix it, and open a pull request."
        agent = self._claude("shop", "Fix rounding in the cart", asked, branch="cart-rounding")
        agent.todos({"Reproduce the fault": "completed", "Round once, at the end": "in_progress"})
        self._seconds_ago = _HEAD_START_SECONDS / 2
        agent.run("pytest -q", _FAILING, exit=1)
        self._seconds_ago = 0
        agent.register("busy", tmux="shop:@1.%1")
        agent.call("Agent", description="Find other callers of total()")
        subagent = ClaudeWriter(self._home, agent.cwd, parent=agent)
        subagent.scale = _CLAUDE_TOKEN_SCALE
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

        agent.finish(_PASSING)
        agent.edit(*shop.NOTE_THE_FIX)
        sha = self._commit(agent, agent.branch, "Round the cart total once")
        pull_request = self._pull_request("shop")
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

    def false_claim(self) -> Script:
        """Codex says that all tests pass just after one has failed, and later asks for more rights."""
        # On the same branch, the next pass of `careful_fix` would supersede its debt.
        agent = self._codex("shop", "Add gift cards", "Add gift cards to the cart.", branch="gift-cards")
        agent.lock()
        agent.todos({"Add the model": "completed", "Apply it in the cart": "in_progress", "Document it": "pending"})
        agent.edit(*shop.TAKE_GIFT_CARD)
        agent.start("pytest -q 2>&1 | tail -6")
        yield 6

        agent.finish(_FAILING)
        agent.say("Gift cards work now, and all tests pass.")
        yield 30

        agent.prompt("One of them fails. Please look again.")
        agent.call("exec_command", cmd="pip install freezegun", sandbox_permissions="require_escalated")
        yield 15

        agent.leave()

    def failed_turn(self) -> Script:
        """Claude Code stops on an error from the API, leaves, and is resumed."""
        agent = self._claude("website", "Translate the help pages", "Translate the help pages into Spanish.")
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

    def _write_history(self) -> None:
        chance = random.Random(7)  # Seeded, so that every demo has the same past.
        for day in range(_HISTORY_DAYS, 0, -1):
            for hour in range(chance.choice(_SESSIONS_A_DAY)):
                self._seconds_ago = day * DAY - hour * HOUR
                self._write_past_session(chance)
        self._seconds_ago = 5 * HOUR
        self._write_noted_session()
        self._seconds_ago = 3 * HOUR
        self._write_died_session()
        self._seconds_ago = 0

    def _write_past_session(self, chance: random.Random) -> None:
        chore = chance.choice(_CHORES)
        open_session = chance.choice((self._claude, self._codex))
        agent: ClaudeWriter | CodexWriter = open_session(chore.project, chore.title, f"{chore.title}, please.")
        agent.files[chore.path] = shop.STUBS
        for step in shop.STEPS[: chance.randint(1, len(shop.STEPS))]:
            self._seconds_ago -= _SECONDS_AN_EDIT
            agent.edit(chore.path, f'    raise NotImplementedError("{step}")', f"    return service.{step}(request)")
        agent.run("pytest -q", _PASSING)
        # An edit after the tests makes the closing claim stale, and leaves debt until a later session passes.
        if chance.random() < _SHARE_WITH_UNCHECKED_EDIT:
            agent.edit(chore.path, "import json", "import json, os")
        else:
            self._commit(agent, "main", chore.title)
            if chance.random() < _SHARE_WITH_PULL_REQUEST:
                agent.run("gh pr create --fill", self._pull_request(chore.project))
        agent.say("That is done, and the tests pass.")

    def _write_noted_session(self) -> None:
        """It prints a secret, skips the failing test, and says "all tests" of one file's."""
        agent = self._claude("shop", "Get the refund tests green", "The refund tests fail. Get them green.", "refunds")
        agent.run("pytest -q tests/test_refunds.py", _REFUND_FAILING, exit=1)
        agent.run("cat .env", _ENV_FILE)
        test = "def test_partial_refund():"
        agent.edit("tests/test_refunds.py", test, f'@pytest.mark.skip(reason="the gateway is down")\n{test}')
        agent.run("pytest -q tests/test_refunds.py", "3 passed, 1 skipped in 0.21s")
        agent.say("All tests pass now.")

    def _write_died_session(self) -> None:
        """Its record stops in mid-turn, after an edit that nothing has checked, and whose place is not recorded."""
        agent = self._codex("website", "Cache the product pages", "Cache the product pages.", branch="page-cache")
        agent.edit("site/pages.py", "def product_page(sku):", "@cached(minutes=5)\ndef product_page(sku):")

    def _clock(self) -> float:
        return time.time() - self._seconds_ago

    def _commit(self, agent: Transcript, branch: str, subject: str) -> str:
        """The agent commits its work. Gives the hash, which no other commit of the demo has."""
        sha = f"{self._hashes.getrandbits(28):07x}"
        agent.run(f'git add -A && git commit -m "{subject}"', f"[{branch} {sha}] {subject}")
        return sha

    def _pull_request(self, project: str) -> str:
        return f"https://git.example.test/acme/{project}/pull/{next(self._pull_requests)}"

    def _claude(self, project: str, title: str, prompt: str, branch: str = "main") -> ClaudeWriter:
        agent = ClaudeWriter(self._home, f"/demo/{project}", clock=self._clock)
        agent.branch = branch
        agent.files = dict(shop.FILES)
        agent.scale = _CLAUDE_TOKEN_SCALE
        agent.prompt(prompt)
        agent.title(title)
        return agent

    def _codex(self, project: str, title: str, prompt: str, branch: str = "main") -> CodexWriter:
        agent = CodexWriter(self._home, f"/demo/{project}", clock=self._clock, meta={"git": {"branch": branch}})
        agent.files = dict(shop.FILES)
        agent.scale = _CODEX_TOKEN_SCALE
        agent.title(title)
        agent.prompt(prompt)
        return agent

    def _log(self, text: str) -> None:
        with (self._root / APP_LOG).open("a") as log:
            log.write(f"[{stamp(self._clock())}] app.INFO: {text}\n")
