"""What the tests in this folder share. They drive Chromium against a real server."""

import pytest
from playwright.sync_api import expect
from support import FAILING, one_turn

from watchfloor.demo.transcripts import ClaudeWriter

# The limit only ends a test that has failed, so it leaves room for a busy machine.
expect.set_options(timeout=15_000)


@pytest.fixture
def claude(home):
    """A live agent, "Fix the cart", whose tests failed and which then claimed that they pass."""
    reply = "All tests pass.\n\n```python\nreturn 1\n```"
    agent = one_turn(ClaudeWriter(home), output=FAILING, exit=1, reply=reply)
    agent.register("busy")
    return agent
