"""Marking waits as seen, and taking those that are marked out of a scene."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from watchfloor.live.mark_files import FORMAT, MarkFiles
from watchfloor.model.cards import Card, SeenWait
from watchfloor.model.errors import Unavailable
from watchfloor.model.seen import Mark, Seen, SeenRequest
from watchfloor.rules.cards.seen import as_seen, can_be_seen, covers, requested_cards, wait_name


class MarkedCards(NamedTuple):
    """The parts of a scene that the marks decide."""

    cards: list[Card]
    seen: list[SeenWait]
    warnings: list[str]


class _MarkedWait(NamedTuple):
    card: Card
    mark: Mark


class SeenMarks:
    """What the user has marked as seen. Its methods take cards as the rules made them, with no mark applied."""

    def __init__(self, cache: Path | None) -> None:
        self.files = MarkFiles(cache) if cache else None
        self._unsaved: dict[tuple[str | None, str], Mark | None] = {}
        """By machine and id, the changes that no file holds. None stands for a mark that was undone."""
        self._save_error: str | None = None

    def is_seen(self, card: Card) -> bool:
        """Whether the card's wait is marked. A mark that cannot be read counts as none."""
        marked, _ = self._marked_waits([card])
        return bool(marked)

    def apply(self, cards: list[Card]) -> MarkedCards:
        """The cards as the Floor shows them, in the same order."""
        marked, warnings = self._marked_waits(cards)
        seen_agents = {_agent(wait.card) for wait in marked}
        shown = []
        for card in cards:
            if _agent(card) not in seen_agents:
                shown.append(card)
            elif seen_card := as_seen(card):
                shown.append(seen_card)
        if self._unsaved and self._save_error:
            warnings.append(f"{self._save_error}. It is kept until this watchfloor stops, and no other knows of it.")
        return MarkedCards(shown, [_describe(wait) for wait in marked], warnings)

    def change(self, cards: list[Card], request: SeenRequest) -> Seen:
        """Mark the waits that the request names, or bring them back."""
        requested = requested_cards(cards, request)
        waits = self._marks_to_undo(requested) if request.undo else self._new_marks(requested)
        errors = []
        for card, mark in waits:
            if error := self._keep(card, None if request.undo else mark):
                errors.append(error)
        if self.files and waits:
            self.files.prune(cards)
        return Seen([_describe(wait) for wait in waits], error=next(iter(errors), None))

    def _new_marks(self, cards: list[Card]) -> list[_MarkedWait]:
        # By the real clock, since `--now` would give all marks one time, and Undo goes by their order.
        now = time.time()
        waits = []
        for card in cards:
            if self.is_seen(card):
                continue
            mark = Mark(
                format=FORMAT, machine=card.machine, instance_id=card.instance_id, wait=wait_name(card), seen_at=now
            )
            waits.append(_MarkedWait(card, mark))
        return waits

    def _marks_to_undo(self, cards: list[Card]) -> list[_MarkedWait]:
        """Of these cards' marks, those that the latest request made."""
        marked, _ = self._marked_waits(cards)
        latest = max((wait.mark.seen_at for wait in marked), default=None)
        return [wait for wait in marked if wait.mark.seen_at == latest]

    def _marked_waits(self, cards: list[Card]) -> tuple[list[_MarkedWait], list[str]]:
        """The cards whose waits are marked, the latest mark first, and a warning if any mark cannot be read."""
        marked = []
        warnings: list[str] = []
        for card in filter(can_be_seen, cards):
            try:
                mark = self._mark_of(card)
            except Unavailable as error:
                # One warning stands for all, because an unreadable folder would give one for each card.
                warnings = [f"What was seen cannot be read ({error}), so “{card.display_name}” is in Needs you."]
                continue
            if mark and covers(mark, card):
                marked.append(_MarkedWait(card, mark))
        marked.sort(key=lambda wait: wait.mark.seen_at, reverse=True)
        return marked, warnings

    def _mark_of(self, card: Card) -> Mark | None:
        if self.files is None or _agent(card) in self._unsaved:
            return self._unsaved.get(_agent(card))
        return self.files.read(card)

    def _keep(self, card: Card, mark: Mark | None) -> str | None:
        """Put the mark in its file, or else in memory. Gives the reason if the file could not be written."""
        if self.files is None:
            self._unsaved[_agent(card)] = mark
            return None
        try:
            self.files.write(card, mark)
        except OSError as error:
            self._save_error = f"What was seen cannot be saved in {self.files.folder} ({error.strerror})"
            self._unsaved[_agent(card)] = mark
            return self._save_error
        self._unsaved.pop(_agent(card), None)
        return None


def _agent(card: Card) -> tuple[str | None, str]:
    return card.machine, card.instance_id


def _describe(wait: _MarkedWait) -> SeenWait:
    card = wait.card
    assert card.attention is not None
    seen_at = datetime.fromtimestamp(wait.mark.seen_at, UTC)
    return SeenWait(
        instance_id=card.instance_id,
        machine=card.machine,
        display_name=card.display_name,
        attention=card.attention,
        attention_since=card.attention_since,
        name=wait.mark.wait,
        seen_at=seen_at.isoformat().replace("+00:00", "Z"),
    )
