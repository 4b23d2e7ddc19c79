"""The demo's past: three weeks of finished sessions."""

import random
from typing import NamedTuple

from watchfloor.demo import shop
from watchfloor.demo.stage import Stage
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.model.clock import DAY, HOUR

_REFUND_FAILING = "FAILED tests/test_refunds.py::test_partial_refund - GatewayError\n1 failed, 3 passed in 0.32s"
_ENV_FILE = "GATEWAY_URL=https://pay.example.test\nGATEWAY_API_KEY=q7Vd2LmX9rTb4KwZ8nHc3YsE"  # Made up.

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


def write_history(stage: Stage) -> None:
    chance = random.Random(7)  # Seeded, so that every demo has the same past.
    for day in range(_HISTORY_DAYS, 0, -1):
        for hour in range(chance.choice(_SESSIONS_A_DAY)):
            stage.seconds_ago = day * DAY - hour * HOUR
            _write_past_session(stage, chance)
    stage.seconds_ago = 5 * HOUR
    _write_noted_session(stage)
    stage.seconds_ago = 3 * HOUR
    _write_died_session(stage)
    stage.seconds_ago = 0


def _write_past_session(stage: Stage, chance: random.Random) -> None:
    chore = chance.choice(_CHORES)
    open_session = chance.choice((stage.claude, stage.codex))
    agent: ClaudeWriter | CodexWriter = open_session(chore.project, chore.title, f"{chore.title}, please.")
    agent.files[chore.path] = shop.STUBS
    for step in shop.STEPS[: chance.randint(1, len(shop.STEPS))]:
        stage.seconds_ago -= _SECONDS_AN_EDIT
        agent.edit(chore.path, f'    raise NotImplementedError("{step}")', f"    return service.{step}(request)")
    agent.run("pytest -q", shop.PASSING)
    # An edit after the tests makes the closing claim stale, and leaves debt until a later session passes.
    if chance.random() < _SHARE_WITH_UNCHECKED_EDIT:
        agent.edit(chore.path, "import json", "import json, os")
    else:
        stage.commit(agent, "main", chore.title)
        if chance.random() < _SHARE_WITH_PULL_REQUEST:
            agent.run("gh pr create --fill", stage.pull_request(chore.project))
    agent.say("That is done, and the tests pass.")


def _write_noted_session(stage: Stage) -> None:
    """It prints a secret, skips the failing test, and says "all tests" of one file's."""
    agent = stage.claude("shop", "Get the refund tests green", "The refund tests fail. Get them green.", "refunds")
    agent.run("pytest -q tests/test_refunds.py", _REFUND_FAILING, exit=1)
    agent.run("cat .env", _ENV_FILE)
    test = "def test_partial_refund():"
    agent.edit("tests/test_refunds.py", test, f'@pytest.mark.skip(reason="the gateway is down")\n{test}')
    agent.run("pytest -q tests/test_refunds.py", "3 passed, 1 skipped in 0.21s")
    agent.say("All tests pass now.")


def _write_died_session(stage: Stage) -> None:
    """Its record stops in mid-turn, after an edit that nothing has checked, and whose place is not recorded."""
    agent = stage.codex("website", "Cache the product pages", "Cache the product pages.", branch="page-cache")
    agent.edit("site/pages.py", "def product_page(sku):", "@cached(minutes=5)\ndef product_page(sku):")
