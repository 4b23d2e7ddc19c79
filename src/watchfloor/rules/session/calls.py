"""What is remembered of a tool call until its result comes, and of a command that outlasts its result."""

from typing import Self

from msgspec import Struct

from watchfloor.model.events import Action, Event, Flag
from watchfloor.rules.commands.shell import MAX_COMMAND
from watchfloor.rules.produced.edits import FileEdit, file_edits
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.edits import Change
from watchfloor.rules.session.moments import Moment

_SUBJECT_CHARACTERS = 400


class Call(Struct, array_like=True):
    """A tool call. It keeps a time and a position apart, because most calls never need a `Moment` built."""

    position: int
    time: float
    action: Action
    label: str
    """The tool and what it was asked, such as `Read: shop/cart.py`."""
    key: str
    command: str
    changes: list[Change]
    """The edits that it asks for."""
    job: str
    escalated: bool
    cwd: str
    """The folder in which its command starts. Empty if the record does not say."""
    files: list[FileEdit] = []
    """The same edits as `changes`, as the index keeps them."""

    @classmethod
    def from_event(cls, event: Event, position: int, time: float) -> Self:
        label = event.label
        if event.text:
            label = f"{label}: {event.text[:_SUBJECT_CHARACTERS]}"
        # One character too many is kept, so that the parser can tell a line that is too long for it.
        command = event.command[: MAX_COMMAND + 1]
        escalated = Flag.ESCALATED in event.flags
        call = cls(position, time, event.action, label, event.key, command, [], event.job, escalated, event.cwd)
        if event.edits:
            call.changes = [Change.from_edit(edit) for edit in event.edits]
            call.files = file_edits(event.edits)
        return call

    def moment(self) -> Moment:
        return Moment(self.time, self.position)

    def tool(self) -> str:
        """The tool's name, up to any colon in it."""
        tool, _, _ = self.label.partition(":")
        return tool

    def subject(self) -> str:
        """What the tool was asked."""
        _, _, subject = self.label.partition(": ")
        return subject


class Run(Struct, array_like=True):
    """A command or subagent that is still going, or a command whose result a later read of its output may yet tell."""

    call: Call
    names: list[str] = []
    """The job ids and log files by which later calls refer to it."""
    output: str = ""
    exit: int | None = None
    running: bool = False
    undecided: list[Check] = []
    """Its checks that are not evidence yet, because more of the output may tell their outcome or its cause."""
    decided: list[str] = []
    """The step, kind and runner of each check that has been put out as evidence, so that none is put out twice."""
    shown: int = 0
    """The position of the latest poll or read that gave some of its output."""
    unread: bool = False
    """Only a notification has told of its end, so the last of its output has not been seen."""

    def is_read_by(self, command: str) -> bool:
        """Whether the command names a file that holds this run's output, as `tail /tmp/test.log` does."""
        for name in self.names:
            # A job id such as `1` would be found in almost any command.
            is_file = "/" in name or "." in name
            if is_file and name in command:
                return True
        return False
