"""The current epoch, validated and folded, and joined with the small files around it into heartbeats."""

import os
from collections.abc import Iterator, Mapping
from copy import deepcopy
from hashlib import file_digest
from pathlib import Path
from typing import Any

from watchfloor.model.cards import Activity, Declaration, Heartbeat
from watchfloor.model.clock import instant
from watchfloor.model.values import mappings, one_line, string
from watchfloor.sources.agents.harnery.coordination import Coordination, Generation
from watchfloor.sources.agents.harnery.envelope import native
from watchfloor.sources.agents.harnery.integrity import Integrity
from watchfloor.sources.agents.harnery.layout import epoch_files, segment_path, segments
from watchfloor.sources.io import lines
from watchfloor.sources.io.lines import json_object, small_file

_BLOCKED = "ledger route blocked: "
_CACHE_FIELDS = ("instance_id", "v3_instance_id", "v3_generation_id", "last_heartbeat")
_ACTIVITIES: dict[str, Activity] = {
    "working": "working",
    "idle": "idle",
    "needs_input": "needs-input",
    "needs-input": "needs-input",
}


def _objects(folder: Path, pattern: str) -> Iterator[dict[str, Any]]:
    return (json_object(small_file(path)) for path in sorted(folder.glob(pattern)))


def names(folder: Path) -> dict[str, str]:
    entries = (json_object(line) for line in small_file(folder / ".name-history").split(b"\n"))
    return {native(string(e.get("instance_id"))): string(e.get("name")).removeprefix("agent-") for e in entries}


class View:
    """It reads on from where it stopped, and starts over when the epoch is replaced."""

    def __init__(self, folder: Path, cursors: Mapping[str, int] | None = None) -> None:
        self.folder, self.epoch, self.cursors = folder, folder / "ledgers" / "v3", cursors or {}
        self._reset()

    def _reset(self) -> None:
        self.integrity, self.coordination = Integrity(), Coordination()
        self.earlier: dict[str, Generation] = {}
        self._marks: dict[Path, lines.FileCursor] = {}

    def advance(self) -> None:
        paths = epoch_files(self.epoch)
        if list(self._marks) != paths[: len(self._marks)]:
            self._reset()
        for path in paths:
            with lines.open_regular(path) as file:
                found, mark = os.fstat(file.fileno()), self._marks.get(path)
                if mark and not lines.fits(file, mark, found):
                    self._reset()
                    self.advance()
                    return
                offset = mark.offset if mark else 0
                for _, end, line, finished in lines.lines(file, offset):
                    if finished:  # A last line without its newline is a write in flight.
                        self._take(line)
                        offset = end
                self._marks[path] = lines.mark_at(file, offset, found)

    def _take(self, line: bytes | None) -> None:
        if event := self.integrity.admit(line):
            self.coordination.apply(event, self.integrity.lines)
            generation = self.coordination.current.get(event.subject)
            if generation and generation.cursor == self.cursors.get(native(event.subject)):
                self.earlier[event.subject] = deepcopy(generation)

    def refusal(self, thorough: bool) -> str | None:
        """Why this epoch cannot be the authority. Segments are hashed only if `thorough`."""
        findings = dict(self.integrity.findings)
        listed = segments(self.epoch)
        if not listed and any(self.epoch.glob("segments/*.ndjson")):
            findings["catalog_invalid"] = 0
        for segment in listed:
            if not (path := segment_path(self.epoch, segment)).is_file():
                findings["missing_segment"] = 0
            elif thorough:
                with path.open("rb") as file:
                    if f"sha256:{file_digest(file, 'sha256').hexdigest()}" != segment.get("segment_digest"):
                        findings["segment_digest_mismatch"] = 0
        if findings:
            found = ", ".join(f"{code} at line {line}" if line else code for code, line in findings.items())
            return f"{_BLOCKED}invalid:ledger_integrity_failure ({found})"
        for index, name in enumerate(("genesis", "activation")):
            control = json_object(small_file(self.epoch / f"{name}.json"))
            written = self.integrity.opening[index : index + 1]
            if not control and not index:
                return _BLOCKED + ("invalid:control_event_without_manifest" if written else "v3_not_initialized")
            if control and [control.get("event")] != written:
                return f"{_BLOCKED}invalid:{name}_event_mismatch"
        violation = self.coordination.violation
        return violation and f"event_v3_coordination_view:authority_unsafe ({violation})"

    def heartbeats(self, now: float) -> list[Heartbeat]:
        caches = {
            cache["v3_instance_id"]: cache
            for cache in _objects(self.folder / "active", "*.json")
            if cache.get("schema_version") == 2
            and all(isinstance(cache.get(name), str) for name in _CACHE_FIELDS)
            and isinstance(cache.get("files_touched"), list)
        }
        history, states = names(self.folder), self._ledger_states()
        beats = {}
        for instance, generation in self.coordination.current.items():
            cache = caches.get(instance, {})
            beat = beats[instance] = self._heartbeat(generation, cache, history, states)
            beat.doing = self._caption(generation, now) or beat.doing
            if earlier := self.earlier.get(instance):
                beat.earlier = self._heartbeat(earlier, cache, history, states)
        for instance, cache in caches.items():
            known, at = self.coordination.current.get(instance), instant(cache["last_heartbeat"]) or 0
            newer = at > (known.at if known else self.coordination.began_at)
            if (
                newer
                and (not known or known.terminal)
                and cache["v3_generation_id"] not in self.coordination.generations
            ):
                beat = beats[instance] = _stated(cache, history.get(cache["instance_id"]))
                beat.unconfirmed, beat.aliases, beat.cwd = True, (instance,), str(self.folder.parent)
        return list(beats.values())

    def _ledger_states(self) -> dict[str, str]:
        states = {}
        if any(not generation.terminal for generation in self.coordination.current.values()):
            for writer in _objects(self.epoch / "private-producers", "*/hid_*.json"):
                if writer.get("spans") and not writer.get("terminal") and not writer.get("current_turn_id"):
                    states[string(writer.get("generation_id"))] = "recovery-required"
            for request in _objects(self.epoch / "finalization" / "requests", "sfr_*.json"):
                if request.get("status") == "pending":
                    states[string(request.get("generation_id"))] = "ending"
        return states

    def _heartbeat(
        self, generation: Generation, cache: dict[str, Any], history: dict[str, str], states: dict[str, str]
    ) -> Heartbeat:
        session = cache.get("instance_id") or native(generation.instance)
        bound = cache if cache.get("v3_generation_id") == generation.id else {}
        lifecycle = generation.declared.get("coord.lifecycle_changed")
        parent = self.coordination.generations.get(generation.parent or "")
        waits = set(generation.waits.values()) if generation.activity == "needs-input" else set()
        return Heartbeat(
            session=session,
            why="the ledger names no process to check",
            process="gone" if generation.terminal else "unchecked",
            at=generation.at,
            started_at=generation.started_at,
            activity=generation.activity,
            need="permission"
            if waits & {"permission", "approval"}
            else "question"
            if waits - {"scheduled", "rate_limit"}
            else None,
            agent=generation.platform or string(bound.get("platform")) or None,
            cwd=str(self.folder.parent),
            parent=native(parent.instance) if parent and not parent.terminal else None,
            doing=generation.doing,
            aliases=(generation.instance,),
            declared=Declaration(
                string(bound.get("name")) or history.get(session) or session,
                string(bound.get("task")) or None if generation.declared.get("coord.task_changed") == "set" else None,
                lifecycle,
                "terminal" if generation.terminal else states.get(generation.id, "live"),
                one_line(string(bound.get("task_state_reason")), 300) or None if lifecycle == "blocked" else None,
            ),
            cursor=generation.cursor,
        )

    def _caption(self, generation: Generation, now: float) -> str | None:
        if generation.terminal or not generation.tool_event or not generation.id.replace("-", "").isidentifier():
            return None
        for caption in map(
            json_object, small_file(self.folder / "live" / "v3" / f"{generation.id}.ndjson").split(b"\n")[-20:]
        ):
            if caption.get("event_id") == generation.tool_event and now < (instant(caption.get("expires_at")) or 0):
                return string(caption.get("intent_display")) or None
        return None


def _stated(entry: dict[str, Any], name: str | None) -> Heartbeat:
    """An agent as a heartbeat file describes it, with no ledger behind it."""
    session, activity = string(entry.get("instance_id")), _ACTIVITIES.get(string(entry.get("activity")), "unknown")
    task, lifecycle = (string(entry.get(field)).strip() or None for field in ("task", "task_state"))
    return Heartbeat(
        session=session,
        why="only a heartbeat file speaks for it",
        at=instant(entry.get("last_heartbeat")),
        activity=activity,
        need="question" if activity == "needs-input" else None,
        agent=string(entry.get("platform")) or None,
        declared=Declaration(string(entry.get("name")) or name or session[:8], task, lifecycle, None),
    )


def remote_heartbeats(folder: Path) -> list[Heartbeat]:
    beats = []
    for published in _objects(folder / "presence" / "remote", "*.json"):
        machine, at = one_line(string(published.get("machine")), 160), instant(published.get("published_at"))
        for agent in mappings(published.get("agents")) if published.get("v") == 1 and machine and at else ():
            if (beat := _stated(agent, None)).session:
                beat.machine, beat.published_at = machine, at
                beats.append(beat)
    return beats
