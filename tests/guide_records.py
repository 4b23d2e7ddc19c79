"""The made-up sessions whose output the guides show: two days of work on a shop, up to `NOW`."""

from datetime import datetime

from support import FAILING, PASSING

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

NOW = "2026-04-07T11:00:00Z"
_SECONDS_A_RECORD = 20
_TOKEN_SCALE = 100
_CART = "def total(lines):\n    return sum(line.price for line in lines)\n"


def write_guide_records(home):
    _tax_rate(ClaudeWriter(home, id="7c1e90d2-0000-4000-8000-000000000001", clock=_clock_from("2026-04-06T09:00Z")))
    _rounding(ClaudeWriter(home, id="4f2a61b8-0000-4000-8000-000000000002", clock=_clock_from("2026-04-07T10:54Z")))
    _release(ClaudeWriter(home, id="9536bd07-0000-4000-8000-000000000003", clock=_clock_from("2026-04-07T10:56Z")))
    id = "b83d5e44-0000-4000-8000-000000000004"
    _webhooks(CodexWriter(home, "/work/billing", id, _clock_from("2026-04-07T10:56Z")))


def _clock_from(start):
    now = datetime.fromisoformat(start).timestamp()

    def clock():
        nonlocal now
        now += _SECONDS_A_RECORD
        return now

    return clock


def _tax_rate(agent):
    """It ended well, with a commit and a pull request."""
    agent.branch, agent.scale = "tax", _TOKEN_SCALE
    agent.prompt("Add the reduced tax rate")
    agent.create("shop/tax.py", "REDUCED = 0.07\n")
    agent.run("pytest -q", PASSING)
    agent.run("git commit -am 'Tax books at 7%'", "[tax 5d0c3e1] Tax books at 7%\n 1 file changed, 1 insertion(+)")
    agent.open_pull_request("https://github.com/example/shop/pull/12")
    agent.say("The tests pass, and the pull request is open.")


def _rounding(agent):
    """It edits after the tests, so its claim is stale."""
    agent.branch, agent.scale = "cart", _TOKEN_SCALE
    agent.files["shop/cart.py"] = _CART
    agent.prompt("Round the cart")
    agent.run("pytest -q", FAILING, exit=1)
    agent.edit("shop/cart.py", "line.price", "round(line.price, 2)")
    agent.run("pytest -q", PASSING)
    agent.edit("shop/cart.py", "price, 2)", "price * line.count, 2)")
    agent.say("Done. All tests pass.")


def _release(agent):
    """It waits for an answer."""
    agent.scale = _TOKEN_SCALE
    agent.prompt("Publish the release")
    agent.call("AskUserQuestion", questions=[{"question": "Is this 1.4 or 2.0?"}])


def _webhooks(agent):
    """It is at work."""
    agent.scale = _TOKEN_SCALE
    agent.prompt("Retry failed webhooks")
    agent.edit("billing/webhooks.py")
