"""Writers of Milpa's and Harnery's ledgers, for the demo and the tests."""

import json
import time
import uuid
from pathlib import Path
from typing import Any

from watchfloor.demo.transcripts import Clock, append, stamp


class MilpaWriter:
    def __init__(self, root: Path, clock: Clock = time.time) -> None:
        self.path, self.clock, self.seq = root / "var" / "agent-sessions.jsonl", clock, 0

    def write(self, session: str, event: str, /, **payload: Any) -> None:
        self.seq += 1
        line = {"stream_id": f"agent-session:{session}", "type": f"session.{event}", "payload": payload}
        append(self.path, line | {"seq": self.seq, "recorded_at": stamp(self.clock())})


class HarneryWriter:
    def __init__(self, root: Path, clock: Clock = time.time) -> None:
        self.folder, self.clock = root / ".harnery", clock
        self.path = self.folder / "ledgers" / "v3" / "active.ndjson"
        self.generations: dict[str, str] = {}
        self._begin()

    def _begin(self) -> None:
        self._sequence = 0
        genesis = self.write("init", "ledger.genesis")
        self.path.with_name("genesis.json").write_text(json.dumps({"event": genesis}))

    def rotate(self) -> None:
        archives = self.folder / "ledgers" / "v3-archives"
        archives.mkdir(exist_ok=True)
        self.path.parent.rename(archives / f"epoch-{time.time_ns()}")
        self._begin()

    def write(self, agent: str, event: str, /, links: dict[str, str] | None = None, **payload: Any) -> dict[str, Any]:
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
        self.generations[agent] = f"gen_{uuid.uuid4()}"
        append(self.folder / ".name-history", {"instance_id": agent, "name": name})
        attested = {"adapter": {"state": "observed", "value": {"id": platform}}}
        links = {"parent_generation_id": self.generations[parent]} if parent else None
        self.write(agent, "session.started", links, runtime_attestation=attested)

    def heartbeat(self, agent: str, **fields: Any) -> None:
        ids = {"instance_id": agent, "v3_instance_id": f"inst_{agent}", "v3_generation_id": self.generations.get(agent)}
        cache = {"schema_version": 2, "files_touched": [], "last_heartbeat": stamp(self.clock())} | ids | fields
        (self.folder / "active").mkdir(exist_ok=True)
        draft = self.folder / "active" / f"{agent}.tmp"
        draft.write_text(json.dumps(cache))
        draft.replace(draft.with_suffix(".json"))

    def task(self, agent: str, text: str) -> None:
        self.heartbeat(agent, task=text)
        self.write(agent, "coord.task_changed", subject_instance_id=f"inst_{agent}", new_state="set")

    def tool(self, agent: str, name: str, path: str, outcome: str | None = "succeeded") -> None:
        span = {"span_id": f"span_{uuid.uuid4()}"}
        self.write(agent, "tool.requested", span, tool={"name": name}, targets=[{"display": path}])
        if outcome:
            self.write(agent, "tool.completed", span, tool={"name": name}, outcome=outcome)
