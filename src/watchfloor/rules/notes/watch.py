"""What a fold remembers for the sake of notes, and when it puts one out."""

from typing import NamedTuple

from msgspec import Struct, field

from watchfloor.model.events import Event
from watchfloor.rules.notes.exposure import Exposure, exposure_of
from watchfloor.rules.notes.shown_secrets import describe_secrets, secrets_in
from watchfloor.rules.notes.suite_changes import Change
from watchfloor.rules.notes.weakening import Suite
from watchfloor.rules.session.rows import EvidenceRow, NoteRow, Rows

_MAX_AWAITED = 20
_MAX_NAMED_SECRETS = 100
"""After so many, a session gets no further note of a secret."""


class Place(NamedTuple):
    """Where in the session a call's result came."""

    position: int
    link: int
    """The position of the call."""


class Awaited(Struct, array_like=True):
    """Why a call's result matters. It holds no text of the call but names and paths."""

    exposure: Exposure | None
    changes: list[Change]


class Watch(Struct, omit_defaults=True):
    """One session's notes so far."""

    awaited: dict[str, Awaited] = {}
    """The few calls whose results may lead to a note, by key, oldest first."""
    named_secrets: list[str] = []
    """The names that have had their note."""
    suite: Suite = field(default_factory=Suite)

    def call_made(self, key: str, call: Event, cwd: str) -> None:
        exposure = exposure_of(call, cwd)
        changes = self.suite.changes_asked(call, cwd)
        if exposure is None and not changes:
            return
        self.awaited[key] = Awaited(exposure, changes)
        if len(self.awaited) > _MAX_AWAITED:
            del self.awaited[next(iter(self.awaited))]

    def call_returned(self, result: Event, command: str, place: Place, rows: Rows) -> None:
        """`command` is the call's command line, if it has one."""
        awaited = self.awaited.pop(result.key, None)
        if awaited is None:
            return
        if awaited.exposure:
            self._note_secrets(secrets_in(result.text, awaited.exposure, command), place, rows)
        changes = awaited.changes
        if result.status not in ("ok", "running"):
            # A call that a hook or the user has refused has no exit status.
            changes = [change for change in changes if change.despite_failure and result.exit is not None]
        self.suite.apply(changes, result.text, place.link)

    def evidence_came(self, evidence: list[EvidenceRow], rows: Rows) -> None:
        for row in evidence:
            if row.kind == "tests" and row.check:
                rows.notes += self.suite.tests_ran(row.check, row.position)

    def _note_secrets(self, names: list[str], place: Place, rows: Rows) -> None:
        room = _MAX_NAMED_SECRETS - len(self.named_secrets)
        new = [name for name in names if name not in self.named_secrets][:room]
        if new:
            self.named_secrets += new
            rows.notes.append(NoteRow(place.position, place.link, "secret_shown", describe_secrets(new)))
