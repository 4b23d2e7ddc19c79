"""The demo's agents that are held up: by a crash, by Ctrl+Z, by the API, or by a subagent's prompt."""

import os

from watchfloor.demo import shop
from watchfloor.demo.stage import Script, Stage
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.system.processes import Process, Processes

# No system gives out these ids: Linux's end at 2**22, and Windows' are multiples of four.
_DEAD_PID = 5_000_001
_SUSPENDED_PID = 5_000_003


class DemoProcesses(Processes):
    """The real processes and a made-up one that is stopped. A real one would be left behind if the demo were killed."""

    def find(self, pid: int) -> Process | None:
        return super().find(os.getpid() if pid == _SUSPENDED_PID else pid)

    def is_suspended(self, pid: int) -> bool:
        return pid == _SUSPENDED_PID


def crash(stage: Stage) -> Script:
    """Claude Code is killed in mid-turn, and is resumed later."""
    agent = stage.claude("billing", "Migrate the invoice tables", "Run the invoice migration.", branch="invoices")
    agent.start("python manage.py migrate billing")
    agent.register("busy", _DEAD_PID)
    yield 45

    agent.register("busy")
    agent.prompt("You were killed. Please go on.")
    yield 6

    agent.say("The migration had already been applied.")
    agent.leave()


def retry_then_suspend(stage: Stage) -> Script:
    """Claude Code retries a request that fails, until the user presses Ctrl+Z."""
    agent = stage.claude("website", "Compress the product images", "Compress the product images.", branch="images")
    agent.register("busy")
    for _ in range(4):
        agent.note("api-request", requestDigest=agent.id)
        agent.note("api-request", requestDigest=agent.id)
        yield 5
    agent.register("busy", _SUSPENDED_PID)
    yield 25

    agent.register("busy")
    agent.run("./scripts/compress-images", "212 images, 38% smaller")
    agent.say("The images are compressed.")
    agent.leave()


def beside_a_server(stage: Stage) -> Script:
    """Claude Code waits on its own tests, finishes while its dev server runs, and has a subagent that asks."""
    agent = stage.claude("shop", "Restyle the checkout", "Restyle the checkout, and let me try it.", branch="checkout")
    agent.start_in_background("npm run dev")
    agent.create("web/checkout.css", ".checkout {\n  display: grid;\n}\n")
    tests = agent.start_in_background("pytest -q")
    agent.say("The tests are running. I will report when they end.")
    agent.register("shell")
    yield 12

    agent.call("TaskOutput", task_id=tests)
    agent.result(f"<status>completed</status>\n<exit_code>0</exit_code>\n<output>\n{shop.PASSING}\n</output>")
    agent.say("The new checkout is at http://localhost:3000. Please try it.")
    yield 20

    agent.prompt("Good. Have a subagent clear out the old styles.")
    agent.call("Agent", description="Clear out the old styles")
    subagent = ClaudeWriter(stage.home, agent.cwd, parent=agent)
    subagent.prompt("Clear out the old styles")
    subagent.start("rm -r web/legacy")
    agent.register("waiting", waitingFor="permission prompt")
    yield 25

    subagent.finish("")
    subagent.say("The old styles are gone.")
    agent.result("The old styles are gone.")
    agent.say("The old styles are gone.")
    agent.leave()


SCRIPTS = (crash, retry_then_suspend, beside_a_server)
