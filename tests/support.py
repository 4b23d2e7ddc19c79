import json
import subprocess
import sys
import sysconfig
import time
from itertools import count
from pathlib import Path

import httpx2
import msgspec

from watchfloor import Console
from watchfloor.demo.ledgers import HarneryWriter
from watchfloor.demo.transcripts import stamp
from watchfloor.system.processes import Process, Processes

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
WATCHFLOOR = Path(sysconfig.get_path("scripts"), "watchfloor")
PASSING, FAILING = "3 passed in 0.05s", "1 failed, 2 passed in 0.05s"
LONG_AGO = 1_700_000_000.0


def is_private(path):
    """Only its owner may read it. Windows has no such modes: there a user's own folder is private as a whole."""
    return sys.platform == "win32" or path.stat().st_mode & 0o077 == 0


def ticking(start=LONG_AGO):
    """A clock that moves a second each time it is read."""
    seconds = count()
    return lambda: start + next(seconds)


def eventually(probe, seconds=20):
    """What `probe` gives once that is true. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.03)
    return found


def append_bytes(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)


def one_turn(agent, prompt="Fix the cart", output=PASSING, exit=0, reply="Done. All tests pass."):
    agent.prompt(prompt)
    agent.edit("shop/cart.py")
    agent.run("pytest -q", output, exit)
    agent.say(reply)
    return agent


def show_a_secret(agent):
    """One turn that earns the note `secret_shown`, for the variable PAYMENT_API_KEY."""
    agent.prompt("Why do payments fail?")
    agent.run("cat .env", "PAYMENT_API_KEY=q7Vd2LmX9rTb4KwZ8nHc3YsE")
    agent.say("The key is there.")
    return agent


def harnery_at_work(root):
    writer = HarneryWriter(root)
    writer.start("a", "Reviewer")
    writer.write("a", "turn.started")
    writer.task("a", "Review the cart")
    return writer


def errors(console):
    return {source.kind: source.error for source in console.status().sources if source.error}


def only_card(console):
    (card,) = console.scene().cards
    return card


def later(open_console, seconds, **given):
    return open_console(now=stamp(time.time() + seconds), **given)


def row_of(console, id):
    return console.timeline(id, 1).row


def answers(console):
    """All that a console says about history, for comparing two consoles."""
    rows = console.sessions(limit=5000, subagents=True).rows
    return msgspec.to_builtins(
        {
            "sessions": rows,
            "timelines": [console.timeline(row.id, show="all", source=row.source).events for row in rows],
            "claims": [console.claims(row.id, row.source) for row in rows],
            "evidence": console.evidence(limit=5000),
            "debt": console.debt(limit=5000),
            "kinds": console.snapshot().debt,
            "usage": console.usage(tz="UTC").rows,
            "unreadable": console.unreadable(),
            "search": console.search("cart", limit=500).hits,
        }
    )


def fresh_answers(home, root=None, **given):
    with Console(home, root, **given) as console:
        return answers(console)


def fingerprint(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


class Table(Processes):
    """Stands in for the process table, in the shape of the corpus's `processes.json`."""

    domain = ("0123456789abcdef0123456789abcdef", "pid:[4026532179]")

    def __init__(self, processes=(), flocks=()):
        super().__init__()
        self.entries, self.flocks = list(processes), {Path(lock["path"]).name for lock in flocks}

    def find(self, pid):
        found = (Process(pid, 0, each.get("starttime"), each["cwd"]) for each in self.entries if each["pid"] == pid)
        return next(found, None)

    def named(self, program):
        return [self.find(each["pid"]) for each in self.entries if program in each["cmdline"]]

    def open_files(self, process):
        return {path for each in self.entries if each["pid"] == process.pid for path in each.get("open", ())}

    def locked(self, paths):
        return {path for path in paths if Path(path).name in self.flocks}


class Served:
    """A real `watchfloor serve` or `demo` on a free port."""

    def __init__(self, *arguments, program=(WATCHFLOOR,), port=0, **options):
        words = [*program, *arguments, "--no-browser", "--port", port]
        self.process = subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True, **options)
        self.url = self.process.stdout.readline().split()[3]
        self.port = int(self.url.rstrip("/").rpartition(":")[2])
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=30)

    def get(self, route, **query):
        return self.http.get(f"api/{route}", params=query).json()

    def ready(self, stage="sessions_ready"):
        eventually(lambda: self.get("status")["index"][stage], 60)
        return self

    def scenes(self):
        with self.http.stream("GET", "api/stream") as stream:
            lines = stream.iter_lines()
            for line in lines:
                if line == "event: scene":
                    yield json.loads(next(lines).removeprefix("data: "))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=20)
