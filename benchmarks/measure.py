"""What the benchmarks share: servers in scratch homes, their cost over all their processes, and streams."""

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

import psutil

HERE = Path(__file__).parent
WATCHFLOOR = Path(sys.executable).with_name("watchfloor")


def machine():
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def generate(script, folder, megabytes):
    if not folder.exists():
        subprocess.run(
            [sys.executable, HERE / script, folder, "--megabytes", str(megabytes), "--seed", "1"], check=True
        )
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def in_turn(times, *steps):
    """Each step's median time. They take turns, so that a machine whose speed drifts treats them alike."""
    taken = [[] for _ in steps]
    for _ in range(times):
        for step, seconds in zip(steps, taken, strict=True):
            began = time.perf_counter()
            step()
            seconds.append(time.perf_counter() - began)
    return [statistics.median(seconds) for seconds in taken]


class Server:
    def __init__(self, command, home, port, **variables):
        self.port, self.began, self.peak = port, time.perf_counter(), 0
        environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **variables}
        self.process = psutil.Popen(list(map(str, command)), env=environment, cwd=home, stdout=subprocess.DEVNULL)
        self._sampling = threading.Thread(target=self._sample, daemon=True)
        self._sampling.start()

    def _family(self):
        return [self.process, *self.process.children(recursive=True)]

    def _sample(self):
        while self.process.poll() is None:
            with suppress(psutil.Error):
                self.peak = max(self.peak, self.memory())
            time.sleep(0.2)

    def memory(self):
        return sum(process.memory_info().rss for process in self._family())

    def cpu(self):
        """Seconds, with those of children that run and of children that have ended."""
        while True:
            with suppress(psutil.NoSuchProcess):
                return sum(sum(process.cpu_times()[:4]) for process in self._family())

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def get(self, route, connection=None):
        connection = connection or self.connect()
        connection.request("GET", route)
        reply = connection.getresponse()
        body = reply.read()
        if reply.status != 200:
            raise OSError(f"{route}: {reply.status} {body[:200]}")
        return body

    def until(self, route, test, every=0.01):
        """Seconds from the start until the route's answer passes the test."""
        while self.process.poll() is None:
            with suppress(OSError, ValueError, http.client.HTTPException):
                if test(json.loads(self.get(route))):
                    return time.perf_counter() - self.began
            time.sleep(every)
        raise SystemExit(f"the server ended with status {self.process.returncode}")

    def asker(self, route):
        """A function that gets the route, always over the same connection."""
        return partial(self.get, route, self.connect())

    def listen(self, route, heard):
        """Call `heard(event, data)` from a thread for each event of a stream. Gives the function that closes it."""
        connection = self.connect()
        connection.request("GET", route)
        raw, reply = connection.sock, connection.getresponse()

        def read():
            event = b""
            with suppress(OSError, ValueError, http.client.HTTPException):
                for line in reply:
                    if line.startswith(b"event:"):
                        event = line[6:].strip()
                    elif line.startswith(b"data:"):
                        heard(event.decode(), line[5:])

        threading.Thread(target=read, daemon=True).start()
        return lambda: raw.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)


@contextmanager
def ours(home, cache, *options):
    port = free_port()
    command = [WATCHFLOOR, "serve", "--no-browser", "--port", port, "--home", home, "--cache", cache, *options]
    with Server(command, home, port) as server:
        yield server


def ready(server, stage="sessions_ready"):
    """Seconds from the start. Asking costs the server CPU time, so it is asked less often as the wait grows long."""

    def reached(status):
        index, waited = status["index"], time.perf_counter() - server.began
        if not index[stage]:
            share = index["bytes_done"] / (index["bytes_total"] or 1)
            time.sleep(min(2, waited * (1 - share) / 3) if stage == "sessions_ready" else waited / 100)
        return index[stage]

    return server.until("/api/status", reached, every=0.03)


def folder_size(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def table(headers, rows):
    for row in (headers, ["---"] * len(headers), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
