"""Writers of Milpa's and Harnery's ledgers, for the demo and the tests."""

import json
import time
import uuid
from pathlib import Path
from typing import Any

from watchfloor.demo.transcripts import Clock, append, replace_json, stamp


class MilpaWriter:
    """Appends to the Milpa ledger of an app root."""

    def __init__(self, root: Path, clock: Clock = time.time) -> None:
        self.path = root / "var" / "agent-sessions.jsonl"
        self.clock = clock
        self.seq = 0

    def write(self, session: str, event: str, /, **payload: object) -> None:
        """Append one event. Its type is given without `session.`, as in `write("run-1", "started", goal="Ship")`."""
        self.seq += 1
        line = {
            "stream_id": f"agent-session:{session}",
            "type": f"session.{event}",
            "payload": payload,
            "seq": self.seq,
            "recorded_at": stamp(self.clock()),
        }
        append(self.path, line)


class HarneryWriter:
    """Writes the `.harnery/` folder of an app root. Making one begins an epoch, whose lines pass the integrity checks.

    An agent is named by its session's id, and must be started before anything else is written for it.
    """

    def __init__(self, root: Path, clock: Clock = time.time) -> None:
        self.folder = root / ".harnery"
        self.path = self.folder / "ledgers" / "v3" / "active.ndjson"
        self.clock = clock
        self.generations: dict[str, str] = {}
        """The id of each agent's latest generation."""
        self._begin_epoch()

    def _begin_epoch(self) -> None:
        self._sequence = 0
        genesis = self.write("init", "ledger.genesis")
        self.path.with_name("genesis.json").write_text(json.dumps({"event": genesis}))

    def rotate(self) -> None:
        """Archive the current epoch, and begin one in which no agent has started."""
        archives = self.folder / "ledgers" / "v3-archives"
        archives.mkdir(exist_ok=True)
        self.path.parent.rename(archives / f"epoch-{time.time_ns()}")
        self._begin_epoch()

    def write(self, agent: str, event: str, /, links: dict[str, str] | None = None, **payload: Any) -> dict[str, Any]:
        """Append one event of the agent's latest generation, and return it as it was written."""
        self._sequence += 1
        record: dict[str, Any] = {
            "contract": {"name": "harnery.event", "major": 3, "schema_digest": "sha256:0"},
            "event_id": f"evt_{uuid.uuid4()}",
            "event_type": event,
            "time": {"observed_at": stamp(self.clock()), "clock_id": "clk_1", "skew": "normal"},
            "producer": {"producer_id": "prd_1", "boot_id": "boot_1", "sequence": self._sequence},
            "scope": {"instance_id": f"inst_{agent}"},
            "links": {"caused_by": [], **(links or {})},
            "provenance": {"attribution": {"state": "verified"}},
            "payload": payload,
        }
        if not event.startswith("ledger."):
            record["scope"]["generation_id"] = self.generations[agent]
            record["attestation_id"] = f"att_{self.generations[agent]}"
        append(self.path, record, sort=True)
        return record

    def start(self, agent: str, name: str, platform: str = "cursor", parent: str | None = None) -> None:
        """Begin a new generation of the agent, as a subagent if it has a `parent`."""
        self.generations[agent] = f"gen_{uuid.uuid4()}"
        append(self.folder / ".name-history", {"instance_id": agent, "name": name})
        attested = {"adapter": {"state": "observed", "value": {"id": platform}}}
        links = {"parent_generation_id": self.generations[parent]} if parent else None
        self.write(agent, "session.started", links, runtime_attestation=attested)

    def heartbeat(self, agent: str, **fields: object) -> None:
        """Replace the agent's heartbeat cache with a valid one. `fields` add to it, or overrule it."""
        cache = {
            "schema_version": 2,
            "files_touched": [],
            "last_heartbeat": stamp(self.clock()),
            "instance_id": agent,
            "v3_instance_id": f"inst_{agent}",
            "v3_generation_id": self.generations.get(agent),
            **fields,
        }
        replace_json(self.folder / "active" / f"{agent}.json", cache)

    def task(self, agent: str, text: str) -> None:
        """Declare a task. Its text goes to the cache, and the ledger says only that it is set."""
        self.heartbeat(agent, task=text)
        self.write(agent, "coord.task_changed", subject_instance_id=f"inst_{agent}", new_state="set")

    def tool(self, agent: str, name: str, path: str, outcome: str | None = "succeeded") -> None:
        """Call a tool on a path. With no `outcome` the call stays open."""
        span = {"span_id": f"span_{uuid.uuid4()}"}
        self.write(agent, "tool.requested", span, tool={"name": name}, targets=[{"display": path}])
        if outcome:
            self.write(agent, "tool.completed", span, tool={"name": name}, outcome=outcome)
