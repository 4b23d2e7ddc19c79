"""Which threads have a command running.

Codex records neither a request for approval nor its answer, so a call that waits looks like one that runs. Only the
processes tell them apart: a command is a child of the thread's holder that started after the call. All the threads of
a daemon have the same holder, and a command names its thread only in its environment, which is never read.
"""

from collections.abc import Sequence
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.sources.agents.codex.threads import HeldThread
from watchfloor.system.processes import RunningProcess

_RECORD_LAG_SECONDS = 0.25
"""A call's line gets its time as it is written, and its command may have started by then."""
_SCRIPT_HOST = "codex-code-mode"
_LIKENESS_OF_A_FORGOTTEN_CALL = 0.5
"""A call that has returned cannot be compared. An open one beats it only if the command has most of its words."""
_WORD = lazy_pattern(r"[\w.-]+")


class _Claim(NamedTuple):
    """How well a command fits a thread that could have started it. The best claim is the greatest."""

    in_its_folder: bool
    likeness: float
    lacks_a_command: bool
    asked_at: float
    thread: str
    for_open_call: bool


def running_commands(threads: Sequence[HeldThread], children: Sequence[RunningProcess]) -> dict[str, RunningProcess]:
    """By thread, the newest command that runs for an open call. The threads have one holder, with these children."""
    running: dict[str, RunningProcess] = {}
    commands = sorted(filter(_is_command, children), key=lambda command: command.started_at)
    for command in commands:
        claims = [_claim(thread, command, has_command=thread.id in running) for thread in threads]
        best = max(filter(None, claims), default=None)
        if best and best.for_open_call:
            running[best.thread] = command
    return running


def _is_command(child: RunningProcess) -> bool:
    # The host of code mode starts with the first script, and then stays.
    if child.name.startswith(_SCRIPT_HOST):
        return False
    # A command gets a session of its own. An MCP server, as is started for each new thread, gets only a group.
    is_server = child.leads_group and not child.leads_session
    return not is_server


def _claim(thread: HeldThread, command: RunningProcess, *, has_command: bool) -> _Claim | None:
    summary = thread.summary
    if summary is None:
        return None
    in_its_folder = thread.works_in(command.cwd)
    asked_at = summary.command_since
    if thread.in_mid_turn and asked_at and asked_at < command.started_at + _RECORD_LAG_SECONDS:
        likeness = _likeness(summary.doing or "", command)
        return _Claim(in_its_folder, likeness, not has_command, asked_at, thread.id, for_open_call=True)

    # A command outlives its call if it is slow to end, and also when the user stops the turn with Esc.
    left_something_running = summary.background > 0 or summary.phase == "interrupted"
    if left_something_running and thread.opened_at < command.started_at < summary.active_at:
        likeness = _LIKENESS_OF_A_FORGOTTEN_CALL
        return _Claim(in_its_folder, likeness, True, command.started_at, thread.id, for_open_call=False)
    return None


def _likeness(call: str, command: RunningProcess) -> float:
    """The share of the call's words that the process has too. `pytest -q` may run as `python .venv/bin/pytest -q`."""
    _tool, _, command_line = call.partition(": ")
    asked = set(_WORD.findall(command_line))
    if not asked:
        return 0
    found = asked.intersection(_WORD.findall(" ".join(command.arguments)))
    return len(found) / len(asked)
