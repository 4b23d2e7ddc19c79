"""A launchd agent, for macOS."""

import plistlib

from watchfloor.autostart.job import Job, Printout, private_file

_LABEL = "watchfloor"
_FOLDER = "~/Library/LaunchAgents"
_PATH = f"{_FOLDER}/{_LABEL}.plist"
_LOG = "Library/Logs/watchfloor.log"


def printout(job: Job) -> Printout:
    """The property list, which restarts the job after a failure."""
    agent = {
        "Label": _LABEL,
        "ProgramArguments": [job.python, *job.arguments],
        "WorkingDirectory": job.folder,
        "EnvironmentVariables": job.environment(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "StandardOutPath": f"{job.home}/{_LOG}",
        "StandardErrorPath": f"{job.home}/{_LOG}",
    }
    return Printout(
        text=plistlib.dumps(agent, sort_keys=False).decode(),
        path=_PATH,
        before=[f"mkdir -p {_FOLDER}", *private_file(job, _PATH)],
        install=[f"launchctl bootstrap gui/$(id -u) {_PATH}"],
        log=f"tail ~/{_LOG}",
        remove=f"launchctl bootout gui/$(id -u)/{_LABEL} && rm {_PATH}",
    )
