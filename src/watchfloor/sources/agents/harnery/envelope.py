"""A Harnery event. Fields and types that we do not know are tolerated, since the contract keeps growing."""

from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.values import dig, string


class Contract(Struct):
    name: str
    major: int


class Time(Struct):
    observed_at: str
    clock_id: str
    skew: str
    monotonic_ns: str | None = None


class Producer(Struct):
    producer_id: str
    boot_id: str
    sequence: int


class Scope(Struct):
    instance_id: str
    generation_id: str = ""
    turn_id: str | None = None


class Links(Struct):
    caused_by: list[str]
    span_id: str = ""
    parent_generation_id: str | None = None


class Envelope(Struct):
    contract: Contract
    event_id: str
    event_type: str
    time: Time
    producer: Producer
    scope: Scope
    links: Links
    provenance: dict[str, Any]
    payload: dict[str, Any]
    attestation_id: str | None = None

    @property
    def subject(self) -> str:
        return string(self.payload.get("subject_instance_id")) or self.scope.instance_id

    def attested(self, name: str) -> str | None:
        return string(dig(observed(dig(self.payload, "runtime_attestation", name)), "id")) or None

    def tool(self) -> tuple[str, str]:
        """The tool's name and the paths that it was given."""
        targets = self.payload.get("targets")
        paths = [string(dig(target, "display")) for target in targets] if isinstance(targets, list) else []
        return string(dig(self.payload, "tool", "name")), ", ".join(filter(None, paths))


decode = msgspec.json.Decoder(Envelope).decode


def observed(observation: object) -> Any:
    return dig(observation, "value") if dig(observation, "state") == "observed" else None


def native(instance: str) -> str:
    return instance.removeprefix("inst_")
