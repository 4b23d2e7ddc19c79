"""Claude Code's registry, in which each running process keeps an entry: `sessions/PID.json`."""

import os
from collections.abc import Iterator, Mapping

from watchfloor.model.cards import Activity, Basis, Heartbeat
from watchfloor.model.clock import from_millis
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import count, string
from watchfloor.sources.base import Look
from watchfloor.sources.io.lines import json_object, small_file
from watchfloor.sources.liveness import pid_heartbeat
from watchfloor.system.wsl import is_on_windows_drive

# Nothing else there is opened: keys lie beside the entries.
_ENTRY_NAME = lazy_pattern(r"\d+\.json")
_ACTIVITY_OF_STATUS: dict[str, Activity] = {
    "busy": "working",
    "waiting": "needs-input",
    "idle": "idle",
    "shell": "idle",  # The turn is over, and a background command still runs.
}


def read_registry(registry: str, look: Look) -> Iterator[Heartbeat]:
    """One heartbeat for each entry. This runs every few seconds, so paths stay strings, which are cheaper."""
    for name in os.listdir(registry):
        if not _ENTRY_NAME.fullmatch(name):
            continue
        entry = json_object(small_file(f"{registry}{os.sep}{name}"))
        # `claude agents` keeps a process ready for the next session. Nobody has asked anything of it.
        if entry.get("spare") is True:
            continue
        if string(entry.get("sessionId")) and count(entry.get("pid")):
            yield _heartbeat(entry, look, elsewhere=_is_elsewhere(entry, registry, look))


def _heartbeat(entry: Mapping[str, object], look: Look, *, elsewhere: bool) -> Heartbeat:
    """Version 2.1.76 writes only `pid`, `sessionId`, `cwd` and `startedAt`. Later ones add the rest."""
    started_at = from_millis(entry.get("startedAt"))
    heartbeat = pid_heartbeat(
        look.processes,
        session=string(entry["sessionId"]),
        pid=count(entry["pid"]),
        written_at=started_at,
        start_ticks=str(entry.get("procStart", "")),
        elsewhere=elsewhere,
    )
    heartbeat.started_at = started_at
    heartbeat.at = from_millis(entry.get("statusUpdatedAt")) or started_at
    heartbeat.name = string(entry.get("name")) or None
    heartbeat.cwd = string(entry.get("cwd")) or None
    heartbeat.tmux = string(entry.get("tmux")) or None

    status = string(entry.get("status"))
    heartbeat.activity = _ACTIVITY_OF_STATUS.get(status)
    heartbeat.background = status == "shell"
    if status == "waiting":
        _note_wait(heartbeat, entry, look)
    if heartbeat.process == "gone" and status:
        heartbeat.crashed = heartbeat.activity in ("working", "needs-input")
    return heartbeat


def _note_wait(heartbeat: Heartbeat, entry: Mapping[str, object], look: Look) -> None:
    """`waitingFor` is "permission prompt", "input needed" for a question, or "dialog open" for any other dialog."""
    waiting_for = string(entry.get("waitingFor"))
    if waiting_for == "dialog open":
        summary = next((each for each in look.recent if each.id == heartbeat.session), None)
        # At the prompt, it is a menu that the user has opened, such as /model.
        if summary is None or not summary.in_mid_turn:
            heartbeat.activity = "idle"
            heartbeat.background = summary is not None and summary.background > 0
            return
        heartbeat.activity_basis = Basis("inferred", "a dialog is open in mid-turn; it may be only a menu")
    heartbeat.need = "permission" if "permission" in waiting_for else "question"
    heartbeat.need_since = from_millis(entry.get("statusUpdatedAt"))


def _is_elsewhere(entry: Mapping[str, object], registry: str, look: Look) -> bool:
    domain = string(entry.get("pidDomain"))
    if not domain:
        return is_on_windows_drive(registry)
    return not _is_our_domain(domain, look)


def _is_our_domain(domain: str, look: Look) -> bool:
    """Whether process ids mean the same here as in a `pidDomain` such as `linux:MACHINE_ID:pid:[4026531836]`."""
    ours = look.pid_domain
    if ours is None:
        return not domain.startswith("linux:")
    machine_id, namespace = ours
    return domain.startswith(f"linux:{machine_id}") and domain.endswith(namespace)
