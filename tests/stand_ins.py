"""Real processes that stand in for an agent's: they have its name, hold its files and start its commands."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

SCRIPT = """
import fcntl, os, subprocess, sys
open("/proc/self/comm", "w").write(os.environ["NAME"])
held = []
print(flush=True)
for line in sys.stdin:
    if line == "run\\n":
        held.append(subprocess.Popen(["sleep", "600"]))
    else:
        held.append(open(line.strip(), "a"))
        fcntl.flock(held[-1], fcntl.LOCK_EX)
    print(flush=True)
"""
# The kernel counts a process's start in hundredths of a second, and stamps files with a coarse clock.
CLOCK_STEP = 0.05


class StandIn:
    """Its command line is the `name` and the `arguments`. Use it as a context manager."""

    def __init__(self, name, folder, *arguments):
        # Python runs the file that its first argument names, so that argument can be any word.
        script, *rest = arguments or ["agent"]
        (folder / script).write_text(SCRIPT)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen([sys.executable, script, *rest, name], cwd=folder, env={"NAME": name}, **pipes)
        self.pid = self.process.pid
        self._await_answer()

    def _await_answer(self):
        self.process.stdout.readline()
        time.sleep(CLOCK_STEP)

    def hold(self, path):
        """Open the file and lock it."""
        print(path, file=self.process.stdin, flush=True)
        self._await_answer()

    def run_a_command(self):
        self.hold("run")

    def kill(self):
        if self.process.returncode is not None:
            return
        for child in psutil.Process(self.pid).children():
            with suppress(psutil.Error):
                child.kill()
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
