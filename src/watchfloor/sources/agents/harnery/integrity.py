"""The checks that an epoch must pass, line by line, before it can serve as the authority.

The codes of the findings, such as `producer_sequence_gap`, are Harnery's own.
"""

import unicodedata
from zlib import crc32

import msgspec
from msgspec import Struct

from watchfloor.model.clock import instant
from watchfloor.model.values import dig
from watchfloor.sources.agents.harnery.envelope import Envelope
from watchfloor.sources.io.lines import BOM

_CONTRACT_NAME = "harnery.event"
_CONTRACT_MAJOR = 3
_OPENING_EVENTS = 2


class _ClockReading(Struct, frozen=True):
    wall: float
    monotonic_ns: int | None


class _Boot(Struct, frozen=True):
    """One run of one writer."""

    producer_id: str
    boot_id: str


class _BadLine(Exception):
    """A line that is wrong in itself. It is skipped, and leaves no trace in the checks of later lines."""

    def __init__(self, code: str) -> None:
        self.code = code


class Integrity:
    """Checks the lines of one epoch, which must be given in file order."""

    def __init__(self) -> None:
        self.findings: dict[str, int] = {}
        """Each code, with the number of the first line that earned it."""
        self.line_number = 0
        """Of the line that was given last, counted from 1 through all the epoch's files."""
        self.opening: list[object] = []
        """The first two events as plain JSON. The epoch's control files must repeat them."""
        self._checksums: dict[str, int] = {}
        """Of each admitted line, by its event's id."""
        self._sequences: dict[_Boot, int] = {}
        self._clocks: dict[str, _ClockReading] = {}
        self._attestations: set[str | None] = set()

    def admit(self, line: bytes | None) -> Envelope | None:
        """The line's event, or None if the line must be skipped. A line that is too long to hold is given as None.

        An event that is sound in itself but does not fit those before it earns a finding, and is still returned.
        """
        self.line_number += 1
        if line is None:
            self._find("malformed_json")
            return None
        # Harnery refuses a blank line, a byte-order mark or CRLF. They are an editor's doing, and hide no event.
        if line.isspace():
            return None
        line = line.removeprefix(BOM).removesuffix(b"\n").removesuffix(b"\r")
        try:
            event, clock = _decode_strictly(line)
        except _BadLine as bad:
            self._find(bad.code)
            return None

        checksum = crc32(line)
        if event.event_id in self._checksums:
            # The very same line may be written twice.
            if self._checksums[event.event_id] != checksum:
                self._find("conflicting_event_id")
            return None

        if len(self.opening) < _OPENING_EVENTS:
            self.opening.append(msgspec.json.decode(line))
        self._check_genesis(event)
        self._check_causes(event)
        self._check_sequence(event)
        self._check_clock(event, clock)
        self._check_attestation(event)
        self._checksums[event.event_id] = checksum
        return event

    def _find(self, code: str) -> None:
        self.findings.setdefault(code, self.line_number)

    def _check_genesis(self, event: Envelope) -> None:
        """The first event, and no other, is the genesis."""
        is_first = not self._checksums
        is_genesis = event.event_type == "ledger.genesis"
        if is_first and not is_genesis:
            self._find("missing_genesis")
        elif is_genesis and not is_first:
            self._find("multiple_genesis")

    def _check_causes(self, event: Envelope) -> None:
        """An event comes after those that caused it."""
        for cause in event.links.caused_by:
            if cause not in self._checksums:
                self._find("causal_parent_missing")

    def _check_sequence(self, event: Envelope) -> None:
        """A writer's events are numbered without a gap, so a lost line shows."""
        producer = event.producer
        boot = _Boot(producer.producer_id, producer.boot_id)
        if producer.sequence != self._sequences.get(boot, 0) + 1:
            self._find("producer_sequence_gap")
        self._sequences[boot] = producer.sequence

    def _check_clock(self, event: Envelope, now: _ClockReading) -> None:
        """No clock goes backwards, except a wall clock whose event says so."""
        before = self._clocks.get(event.time.clock_id)
        self._clocks[event.time.clock_id] = now
        if before is None:
            return
        if now.wall < before.wall and event.time.skew != "regressed":
            self._find("wall_clock_regression_unmarked")
        if now.monotonic_ns is None or before.monotonic_ns is None:
            return
        if now.monotonic_ns < before.monotonic_ns:
            self._find("monotonic_clock_regression")

    def _check_attestation(self, event: Envelope) -> None:
        """An attestation says which program and model an agent runs. An event may cite only one that is known."""
        if event.event_type == "session.started":
            self._attestations.add(event.attestation_id)
        elif event.event_type == "session.attestation_changed":
            if str(event.payload.get("prior_attestation_id")) not in self._attestations:
                self._find("unresolved_attestation")
            self._attestations.add(event.attestation_id)
        elif event.attestation_id is not None and event.attestation_id not in self._attestations:
            self._find("unresolved_attestation")


def _decode_strictly(line: bytes) -> tuple[Envelope, _ClockReading]:
    """The event in a trimmed line, and its time. Raises `_BadLine` unless Harnery could have written the line."""
    try:
        value = _decode_exactly(line)
        # Another major may have other fields, so this comes first. A missing one is an invalid contract, below.
        if dig(value, "contract", "major") not in (_CONTRACT_MAJOR, None):
            raise _BadLine("unsupported_major")
        event = msgspec.convert(value, Envelope)
        monotonic_ns = None if event.time.monotonic_ns is None else int(event.time.monotonic_ns)
    except msgspec.ValidationError as error:  # A kind of DecodeError, so it must come first.
        raise _BadLine("invalid_contract") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _BadLine("malformed_json") from error
    except ValueError as error:  # `monotonic_ns` is not a number.
        raise _BadLine("invalid_contract") from error

    wall = instant(event.time.observed_at)
    if wall is None or event.contract.name != _CONTRACT_NAME or not _has_its_scope(event):
        raise _BadLine("invalid_contract")
    if not _is_canonical(line, value):
        raise _BadLine("noncanonical_frame")
    return event, _ClockReading(wall, monotonic_ns)


def _has_its_scope(event: Envelope) -> bool:
    """Every event but the ledger's own must name a generation and an attestation."""
    if event.event_type.startswith("ledger."):
        return True
    return bool(event.scope.generation_id and event.attestation_id)


def _is_canonical(line: bytes, value: object) -> bool:
    """Whether the line is spelt as Harnery spells it: sorted keys, no spaces, the shortest numbers, and NFC."""
    if _encode_sorted(value) != line:
        return False
    return line.isascii() or unicodedata.is_normalized("NFC", line.decode())


def _respell_float(text: str) -> msgspec.Raw:
    """A float's own text, unless JavaScript would not have written it so. Then any other, so that the lines differ.

    Going through Python's float would not do: JavaScript writes 0.000001 and 1e+21, and msgspec 1e-6 and 1e21.
    """
    mantissa, _, _ = text.partition("e")
    has_trailing_zero = "." in mantissa and mantissa.endswith("0")  # As in 1.0 or 0.50.
    if has_trailing_zero or "E" in text:
        return msgspec.Raw(b"0")
    return msgspec.Raw(text.encode())


_decode_exactly = msgspec.json.Decoder(float_hook=_respell_float).decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode
