"""A private PostgreSQL server on loopback, for the team benchmark and the tests."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from measure import free_port

START_ATTEMPTS = 600
SECONDS_BETWEEN_ATTEMPTS = 0.1


class Postgres:
    """Making one starts a server in a temporary folder. Leaving `with` stops it and removes the folder."""

    @staticmethod
    def programs():
        """The folder of PostgreSQL's server programs, or None if they are not installed."""
        initdb = shutil.which("initdb")
        if initdb is None:
            # Debian keeps them off the PATH, in a folder for each version.
            initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if initdb is None:
            return None
        return Path(initdb).resolve().parent

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="watchfloor-postgres-")
        # The server refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.process = None
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync", "--no-locale").wait()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGQUIT)  # Its "immediate shutdown", which waits for no client.
        self.process.wait()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def start(self):
        """Start the server unless it runs, and wait until it takes connections."""
        for _ in range(START_ATTEMPTS):
            # Just after `kill`, a new server gives up if a process of the old one is still there. So it is tried again.
            if self.process is None or self.process.poll() is not None:
                self.process = self._run(
                    "postgres",
                    f"--port={self.port}",
                    "--listen_addresses=127.0.0.1",
                    "--unix_socket_directories=",
                    "--max_connections=300",
                )
            with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
                return
            time.sleep(SECONDS_BETWEEN_ATTEMPTS)
        raise RuntimeError("PostgreSQL did not start")

    def kill(self):
        """End the server as a crash would. `start` brings it back with its data."""
        children = self.process.children()
        # The parent goes first, or it would start new children.
        for process in (self.process, *children):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def _run(self, program, *arguments):
        command = [self.programs() / program, "-D", self.folder, *arguments]
        return psutil.Popen(command, user=self.user, cwd="/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
