"""A private PostgreSQL server on loopback, for the team benchmark and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg


class Postgres:
    @staticmethod
    def programs():
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        return found and Path(found).resolve().parent

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="watchfloor-postgres-")
        # The server refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale").wait()
        self.start()

    def _run(self, program, *arguments):
        command = [self.programs() / program, "-D", self.folder, *arguments]
        return psutil.Popen(command, user=self.user, cwd="/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def start(self):
        for _ in range(600):
            if not hasattr(self, "process") or self.process.poll() is not None:
                self.process = self._run(
                    "postgres", "-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-c", "max_connections=300"
                )
            with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
                return
            time.sleep(0.1)
        raise RuntimeError("PostgreSQL did not start")

    def kill(self):
        for process in (*self.process.children(), self.process)[::-1]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)
