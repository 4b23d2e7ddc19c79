"""The current epoch, checked and folded in memory, and whether it can serve as the authority."""

import os
from collections.abc import Mapping
from copy import deepcopy
from hashlib import file_digest
from pathlib import Path

from watchfloor.sources.agents.harnery.coordination import Coordination, Generation
from watchfloor.sources.agents.harnery.envelope import native_id
from watchfloor.sources.agents.harnery.integrity import Integrity
from watchfloor.sources.agents.harnery.layout import Segment, epoch_files, listed_segments
from watchfloor.sources.io import lines
from watchfloor.sources.io.lines import json_object, small_file
from watchfloor.system.files import open_without_waiting

# Reasons are worded as Harnery words them, so that they can be looked up there.
_BLOCKED = "ledger route blocked: "


class EpochView:
    """All that one epoch says about its agents. It is kept in memory, since the checks need every event's id.

    An audit also wants to know how each agent stood when its card was drawn. For that, `card_cursors` gives the
    cursor of each card by its session, and `earlier` then holds the answers.
    """

    def __init__(self, epoch: Path, card_cursors: Mapping[str, int] | None = None) -> None:
        self._epoch = epoch
        self._card_cursors = card_cursors or {}
        self._reset()

    def _reset(self) -> None:
        self.coordination = Coordination()
        self.earlier: dict[str, Generation] = {}
        """By instance: a copy of its generation as it stood at its card's cursor."""
        self._integrity = Integrity()
        self._reached: dict[Path, lines.FileCursor] = {}

    def advance(self) -> None:
        """Read on from where the last call stopped, or from the start if the epoch was replaced or rewritten."""
        paths = epoch_files(self._epoch)
        if list(self._reached) != paths[: len(self._reached)]:
            self._reset()
        for path in paths:
            if not self._read_on(path):
                self._reset()
                self.advance()
                return

    def _read_on(self, path: Path) -> bool:
        """Take a file's new lines. Return False if it is no longer the file that was read before."""
        with lines.open_regular(path) as file:
            status = os.fstat(file.fileno())
            reached = self._reached.get(path)
            if reached and not lines.fits(file, reached, status):
                return False
            offset = reached.offset if reached else 0
            for _, end, line, finished in lines.lines(file, offset):
                # Harnery refuses a last line without its newline, but that is usually a write in flight.
                if finished:
                    self._take(line)
                    offset = end
            self._reached[path] = lines.cursor_at(file, offset, status)
        return True

    def _take(self, line: bytes | None) -> None:
        event = self._integrity.admit(line)
        if event is None:
            return
        self.coordination.apply(event, self._integrity.line_number)
        instance = event.subject
        generation = self.coordination.current.get(instance)
        if generation and generation.touched_line == self._card_cursors.get(native_id(instance)):
            self.earlier[instance] = deepcopy(generation)

    def refusal(self, *, hash_segments: bool) -> str | None:
        """Why the epoch cannot be the authority, or None if it can. Hashing reads every sealed segment again."""
        findings = [f"{code} at line {line}" for code, line in self._integrity.findings.items()]
        findings += self._segment_findings(hash_segments)
        if findings:
            return f"{_BLOCKED}invalid:ledger_integrity_failure ({', '.join(findings)})"
        if fault := self._control_file_fault():
            return _BLOCKED + fault
        if violation := self.coordination.violation:
            return f"event_v3_coordination_view:authority_unsafe ({violation})"
        return None

    def _segment_findings(self, hash_segments: bool) -> list[str]:
        segments = listed_segments(self._epoch)
        if not segments and any(self._epoch.glob("segments/*.ndjson")):
            return ["catalog_invalid"]
        codes = []
        for segment in segments:
            if not segment.path.is_file():
                codes.append("missing_segment")
            elif hash_segments and not _has_its_digest(segment):
                codes.append("segment_digest_mismatch")
        return list(dict.fromkeys(codes))  # Each code once.

    def _control_file_fault(self) -> str | None:
        """`genesis.json` must repeat the first event, and `activation.json`, if there is one, the second."""
        opening = self._integrity.opening
        genesis = json_object(small_file(self._epoch / "genesis.json"))
        if not genesis:
            return "invalid:control_event_without_manifest" if opening else "v3_not_initialized"
        # Slices, since the ledger may be too short to have these events.
        if opening[:1] != [genesis.get("event")]:
            return "invalid:genesis_event_mismatch"
        activation = json_object(small_file(self._epoch / "activation.json"))
        if activation and opening[1:2] != [activation.get("event")]:
            return "invalid:activation_event_mismatch"
        return None


def _has_its_digest(segment: Segment) -> bool:
    with open(open_without_waiting(segment.path), "rb") as file:
        return f"sha256:{file_digest(file, 'sha256').hexdigest()}" == segment.digest
