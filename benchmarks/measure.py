"""What the benchmarks share: generated input, servers in scratch homes, their cost, and the table of results."""

import http.client
import json
import os
import platform
import socket
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).parent
WATCHFLOOR = Path(sys.executable).with_name("watchfloor")
MEMORY_SAMPLE_SECONDS = 0.2


class Result(NamedTuple):
    """One row of a benchmark's table, in words."""

    measure: str
    result: str
    aim: str


def generate(script, folder, megabytes):
    """Fill the folder with one of the two generators, unless an earlier run has. Return the folder."""
    if not folder.exists():
        command = [sys.executable, HERE / script, folder, "--megabytes", str(megabytes), "--seed", "1"]
        subprocess.run(command, check=True)
    return folder


def time_in_turn(rounds, *steps):
    """Each step's median seconds. They take turns, so that a machine whose speed drifts treats them alike."""
    taken = [[] for _ in steps]
    for _ in range(rounds):
        for step, seconds in zip(steps, taken, strict=True):
            began = time.perf_counter()
            step()
            seconds.append(time.perf_counter() - began)
    return [statistics.median(seconds) for seconds in taken]


def sleep_until(moment):
    """Sleep until a time by `perf_counter`. A loop that is paced so does not slow down by the time of its own work."""
    time.sleep(max(0, moment - time.perf_counter()))


class Server:
    """A running server, ours or the peer's. Its costs are those of all its processes. Leaving `with` ends it.

    It gets an empty environment but for `home` and `variables`, so it sees nothing of the user's own records.
    """

    def __init__(self, command, home, port, **variables):
        self.port = port
        self.peak_memory = 0
        self._began = time.perf_counter()
        environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **variables}
        self._process = psutil.Popen(list(map(str, command)), env=environment, cwd=home, stdout=subprocess.DEVNULL)
        threading.Thread(target=self._sample_memory, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait(60)

    def _family(self):
        return [self._process, *self._process.children(recursive=True)]

    def _sample_memory(self):
        while self._process.poll() is None:
            with suppress(psutil.Error):
                self.peak_memory = max(self.peak_memory, self.memory())
            time.sleep(MEMORY_SAMPLE_SECONDS)

    def age(self):
        """Seconds since it was started."""
        return time.perf_counter() - self._began

    def memory(self):
        """Resident bytes."""
        return sum(process.memory_info().rss for process in self._family())

    def cpu(self):
        """CPU seconds so far, with those of children that run and of children that have ended."""
        while True:
            # A worker may end in mid-count. Its time has then passed to its parent, so the count starts again.
            with suppress(psutil.NoSuchProcess):
                times = [process.cpu_times() for process in self._family()]
                return sum(each.user + each.system + each.children_user + each.children_system for each in times)

    def is_idle(self):
        """Whether it uses less than a tenth of a core in the next second."""
        before = self.cpu()
        time.sleep(1)
        return self.cpu() - before < 0.1

    def _connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def get(self, route, connection=None):
        """The body of the route's answer. Raises OSError unless its status is 200."""
        connection = connection or self._connect()
        connection.request("GET", route)
        reply = connection.getresponse()
        body = reply.read()
        if reply.status != 200:
            raise OSError(f"{route}: {reply.status} {body[:200]}")
        return body

    def get_json(self, route):
        return json.loads(self.get(route))

    def getter(self, route):
        """A function that gets the route, always over the same connection, so that connecting is not timed."""
        return partial(self.get, route, self._connect())

    def wait_until(self, route, test, every=0.01):
        """Ask until the route's JSON passes the test, and return the server's age. It need not be listening yet."""
        while self._process.poll() is None:
            with suppress(OSError, ValueError, http.client.HTTPException):
                if test(self.get_json(route)):
                    return self.age()
            time.sleep(every)
        raise SystemExit(f"the server ended with status {self._process.returncode}")

    @contextmanager
    def listening(self, route, heard=lambda event, data: None):
        """Keep a stream of server-sent events open, as a tab does. A thread calls `heard(event, data)` for each."""
        connection = self._connect()
        connection.request("GET", route)
        stream = connection.sock  # Taken first, since the connection may hand it over to the reply.
        reply = connection.getresponse()

        def read():
            event = ""
            with suppress(OSError, ValueError, http.client.HTTPException):
                for line in reply:
                    if line.startswith(b"event:"):
                        event = line.removeprefix(b"event:").strip().decode()
                    elif line.startswith(b"data:"):
                        heard(event, line.removeprefix(b"data:"))

        threading.Thread(target=read, daemon=True).start()
        try:
            yield
        finally:
            stream.shutdown(socket.SHUT_RDWR)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start_watchfloor(home, cache, *options):
    """Start `watchfloor serve` on a free port."""
    port = free_port()
    command = [WATCHFLOOR, "serve", "--no-browser", "--port", port, "--home", home, "--cache", cache, *options]
    return Server(command, home, port)


def wait_for_index(server, stage):
    """Wait until watchfloor's index is `sessions_ready` or `search_ready`, and return the server's age.

    Each question costs the server CPU time, which is being measured. So a long wait is asked about less often.
    """

    def reached(status):
        index = status["index"]
        if index[stage]:
            return True
        if stage == "sessions_ready":
            # The pauses shrink again as the end comes near, so that the wait does not overshoot it by much.
            share_left = 1 - index["bytes_done"] / (index["bytes_total"] or 1)
            time.sleep(min(2, server.age() * share_left / 3))
        else:
            time.sleep(server.age() / 100)
        return False

    return server.wait_until("/api/status", reached, every=0.03)


def folder_size(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def milliseconds(seconds):
    return f"{seconds * 1e3:.0f} ms"


def median_and_95th(seconds):
    return f"{milliseconds(percentile(seconds, 0.5))}, {milliseconds(percentile(seconds, 0.95))}"


def describe_machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def print_table(rows, headers=("Measure", "Result", "Aim")):
    """Print Markdown, ready for docs/benchmarks.md."""
    rule = ["---"] * len(headers)
    for row in (headers, rule, *rows):
        print("| " + " | ".join(row) + " |")
