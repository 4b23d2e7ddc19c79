"""The small files beside the ledger. It holds no name, task or other text, so those are found here.

Any of these files may be absent, damaged or half written, and then says nothing.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from watchfloor.model.clock import instant
from watchfloor.model.values import mappings, one_line, string
from watchfloor.sources.agents.harnery.envelope import native_id
from watchfloor.sources.agents.harnery.layout import CURRENT_EPOCH, NAME_HISTORY
from watchfloor.sources.io.lines import json_object, small_file

_CACHE_VERSION = 2
_CACHE_STRINGS = ("instance_id", "v3_instance_id", "v3_generation_id", "last_heartbeat")
_PRESENCE_VERSION = 1
_MAX_MACHINE_CHARACTERS = 160  # An audit accepts no longer name.
_RECENT_CAPTION_LINES = 20


class AgentEntry(Struct, frozen=True, kw_only=True):
    """An agent as its heartbeat cache describes it, or another machine's presence file. What is missing is empty."""

    session: str = ""
    generation: str = ""
    name: str = ""
    platform: str = ""
    activity: str = ""
    task: str = ""
    lifecycle: str = ""
    blocked_reason: str = ""
    at: float | None = None


class RemoteMachine(Struct, frozen=True):
    """What another machine last published about its agents."""

    name: str
    published_at: float
    agents: list[AgentEntry]


def read_names(folder: Path) -> dict[str, str]:
    """The latest name that Harnery gave each agent, such as `Anna`, by session."""
    names = {}
    for line in small_file(folder / NAME_HISTORY).split(b"\n"):
        entry = json_object(line)
        session = native_id(string(entry.get("instance_id")))
        names[session] = string(entry.get("name")).removeprefix("agent-")
    return names


def read_caches(folder: Path) -> dict[str, AgentEntry]:
    """The valid heartbeat caches, by instance.

    A cache is no pulse. Only some events rewrite it, and it outlives its agent's end, a restart and the epoch.
    """
    caches = _json_files(folder / "active", "*.json")
    return {cache["v3_instance_id"]: _agent_entry(cache) for cache in caches if _is_valid_cache(cache)}


def read_ledger_states(folder: Path) -> dict[str, str]:
    """The generations that are `ending` or `recovery-required`, by id. Any other is plainly live, or has ended."""
    epoch = folder / CURRENT_EPOCH
    states = {}
    for writer in _json_files(epoch / "private-producers", "*/hid_*.json"):
        # A span is a tool call that has not returned. Outside a turn there should be none.
        has_stray_call = writer.get("spans") and not writer.get("current_turn_id")
        if has_stray_call and not writer.get("terminal"):
            states[string(writer.get("generation_id"))] = "recovery-required"
    # These come last, since `ending` wins where both apply.
    for request in _json_files(epoch / "finalization" / "requests", "sfr_*.json"):
        if request.get("status") == "pending":
            states[string(request.get("generation_id"))] = "ending"
    return states


def read_caption(folder: Path, generation_id: str, event_id: str, now: float) -> str | None:
    """The few words that say what a tool call is for, unless they have expired."""
    # The id becomes a file's name, so one such as `../x` must not pass.
    if not generation_id.replace("-", "").isidentifier():
        return None
    lines = small_file(folder / "live" / "v3" / f"{generation_id}.ndjson").split(b"\n")
    for line in lines[-_RECENT_CAPTION_LINES:]:
        caption = json_object(line)
        if caption.get("event_id") != event_id:
            continue
        expires_at = instant(caption.get("expires_at")) or 0
        if now < expires_at:
            return string(caption.get("intent_display")) or None
    return None


def read_remote_machines(folder: Path) -> Iterator[RemoteMachine]:
    """The other machines that have a presence file here, however old."""
    for presence in _json_files(folder / "presence" / "remote", "*.json"):
        name = one_line(string(presence.get("machine")), _MAX_MACHINE_CHARACTERS)
        published_at = instant(presence.get("published_at"))
        if presence.get("v") == _PRESENCE_VERSION and name and published_at:
            agents = [_agent_entry(agent) for agent in mappings(presence.get("agents"))]
            yield RemoteMachine(name, published_at, agents)


def _json_files(folder: Path, pattern: str) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob(pattern)):
        yield json_object(small_file(path))


def _is_valid_cache(cache: dict[str, Any]) -> bool:
    return (
        cache.get("schema_version") == _CACHE_VERSION
        and all(isinstance(cache.get(name), str) for name in _CACHE_STRINGS)
        and isinstance(cache.get("files_touched"), list)
    )


def _agent_entry(fields: dict[str, Any]) -> AgentEntry:
    return AgentEntry(
        session=string(fields.get("instance_id")),
        generation=string(fields.get("v3_generation_id")),
        name=string(fields.get("name")),
        platform=string(fields.get("platform")),
        activity=string(fields.get("activity")),
        task=string(fields.get("task")),
        lifecycle=string(fields.get("task_state")),
        blocked_reason=string(fields.get("task_state_reason")),
        at=instant(fields.get("last_heartbeat")),
    )
