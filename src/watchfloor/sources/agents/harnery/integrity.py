"""The checks that an epoch must pass, line by line, before it can serve as the authority."""

import unicodedata
from zlib import crc32

import msgspec

from watchfloor.model.clock import instant
from watchfloor.model.values import dig
from watchfloor.sources.agents.harnery.envelope import Envelope


def _number(text: str) -> msgspec.Raw:
    """A fraction stays as it is written, unless JavaScript would have written it shorter."""
    mantissa = text.partition("e")[0]
    padded = "E" in text or ("." in mantissa and mantissa.endswith("0"))
    return msgspec.Raw(b"0" if padded else text.encode())


_decode_exactly = msgspec.json.Decoder(float_hook=_number).decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Integrity:
    def __init__(self) -> None:
        self.findings: dict[str, int] = {}
        """Each code, with the number of the first line that earned it."""
        self.lines = 0
        self.opening: list[object] = []
        self._seen: dict[str, int] = {}
        self._sequences: dict[tuple[str, str], int] = {}
        self._clocks: dict[str, tuple[float, int | None]] = {}
        self._attestations: set[object] = set()

    def find(self, code: str) -> None:
        self.findings.setdefault(code, self.lines)

    def admit(self, line: bytes | None) -> Envelope | None:
        """The line's event, or None if the line must be skipped."""
        self.lines += 1
        blank = line is not None and line.isspace()  # An editor's doing, which hides no event.
        line = (line or b"").removeprefix(b"\xef\xbb\xbf").removesuffix(b"\n").removesuffix(b"\r")
        if blank:
            return None
        try:
            value = _decode_exactly(line)
            if dig(value, "contract", "major") not in (3, None):
                self.find("unsupported_major")
                return None
            event = msgspec.convert(value, Envelope)
            at = instant(event.time.observed_at)
            monotonic = None if event.time.monotonic_ns is None else int(event.time.monotonic_ns)
        except (ValueError, RecursionError) as error:
            malformed = isinstance(error, msgspec.DecodeError | UnicodeError | RecursionError)
            self.find(
                "malformed_json" if malformed and not isinstance(error, msgspec.ValidationError) else "invalid_contract"
            )
            return None
        scoped = event.event_type.startswith("ledger.") or (event.scope.generation_id and event.attestation_id)
        if at is None or not scoped or event.contract.name != "harnery.event":
            self.find("invalid_contract")
        elif _encode_sorted(value) != line or not (line.isascii() or unicodedata.is_normalized("NFC", line.decode())):
            self.find("noncanonical_frame")
        elif event.event_id in self._seen:
            if self._seen[event.event_id] != crc32(line):
                self.find("conflicting_event_id")
        else:
            if len(self.opening) < 2:
                self.opening.append(msgspec.json.decode(line))
            self._check(event, at, monotonic)
            self._seen[event.event_id] = crc32(line)
            return event
        return None

    def _check(self, event: Envelope, at: float, monotonic: int | None) -> None:
        kind = event.event_type
        if (kind == "ledger.genesis") != (not self._seen):
            self.find("multiple_genesis" if self._seen else "missing_genesis")
        if any(cause not in self._seen for cause in event.links.caused_by):
            self.find("causal_parent_missing")
        producer = event.producer.producer_id, event.producer.boot_id
        if event.producer.sequence != self._sequences.get(producer, 0) + 1:
            self.find("producer_sequence_gap")
        self._sequences[producer] = event.producer.sequence
        before, ticks = self._clocks.get(event.time.clock_id, (at, None))
        if at < before and event.time.skew != "regressed":
            self.find("wall_clock_regression_unmarked")
        if monotonic is not None and ticks is not None and monotonic < ticks:
            self.find("monotonic_clock_regression")
        self._clocks[event.time.clock_id] = at, monotonic
        changed = kind == "session.attestation_changed"
        needed = str(event.payload.get("prior_attestation_id")) if changed else event.attestation_id
        if kind != "session.started" and needed is not None and needed not in self._attestations:
            self.find("unresolved_attestation")
        if changed or kind == "session.started":
            self._attestations.add(event.attestation_id)
