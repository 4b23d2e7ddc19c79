"""A task for Windows' Task Scheduler."""

import re
from itertools import chain
from subprocess import list2cmdline
from xml.sax.saxutils import escape

from watchfloor.autostart.job import Job, Printout

_PATH = "watchfloor.xml"
_EXPANDED = re.compile(r"%[^%\s\\]+%")
# Left to its defaults, a task does not run on battery, runs at a low priority, and is ended after three days.
_TASK = """\
<?xml version="1.0"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>watchfloor, a read-only console for AI agents</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>{user}</UserId>
    </LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure>
      <Interval>PT1M</Interval>
      <Count>10</Count>
    </RestartOnFailure>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{command}</Command>
      <Arguments>{arguments}</Arguments>
      <WorkingDirectory>{folder}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
"""


def printout(job: Job) -> Printout:
    """The task's XML. A task has no environment of its own, so its variables become the user's."""
    # `python.exe` would keep a console window open.
    python = re.sub(r"python\.exe$", "pythonw.exe", job.python, flags=re.IGNORECASE)
    # Windows shows a command line only to its owner and to administrators.
    arguments = [*job.arguments, *chain.from_iterable(job.secrets.items())]
    text = _TASK.format(
        user=escape(job.user),
        command=escape(list2cmdline([python])),
        arguments=escape(list2cmdline(arguments)),
        folder=escape(job.folder),
    )
    notes = []
    if any(_EXPANDED.search(word) for word in (python, job.folder, *arguments)):
        notes.append("A value has a name between two % signs. If a variable has that name, Task Scheduler puts it in.")
    return Printout(
        # As ASCII it survives PowerShell's `>`, which decodes by the console's code page.
        text=text.encode("ascii", "xmlcharrefreplace").decode(),
        path=_PATH,
        before=[_set_variable(name, value) for name, value in job.variables.items() if name != "PATH"],
        install=[
            f"Register-ScheduledTask -TaskName watchfloor -Xml (Get-Content -Raw {_PATH})",
            "Start-ScheduledTask -TaskName watchfloor",
            f"Remove-Item {_PATH}",
        ],
        log=None,
        remove="Stop-ScheduledTask -TaskName watchfloor; Unregister-ScheduledTask -TaskName watchfloor",
        notes=["The commands are for PowerShell.", *notes],
    )


def _set_variable(name: str, value: str) -> str:
    # PowerShell also takes typographic quotes for the end of a string.
    quoted = re.sub("['‘’‚‛]", r"\g<0>\g<0>", value)
    return f"[Environment]::SetEnvironmentVariable('{name}', '{quoted}', 'User')"
