"""Turns that the user took back, by rewinding the conversation to an earlier prompt.

Their rows stay, and their tokens were spent. But the agent no longer knows of them, and the record does not say whether
their edits were undone. So they can neither owe anything nor vouch for anything.
"""

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.events import Event
from watchfloor.rules.session.edits import Edits
from watchfloor.rules.session.moments import Moment
from watchfloor.rules.session.work import Work

_MAX_PROMPTS = 100
_MAX_SPANS = 16


class Prompt(Struct, array_like=True):
    """A point to which the conversation can be rewound."""

    anchor: str
    start: Moment
    """Where its turn starts."""
    gave_goal: bool
    gave_topic: bool


class Prompts(Struct, omit_defaults=True):
    """The latest prompts that still stand, oldest first."""

    standing: list[Prompt] = []

    def add(self, prompt: Prompt) -> None:
        self.standing.append(prompt)
        del self.standing[:-_MAX_PROMPTS]

    def last_position(self) -> int:
        """Where the latest prompt stands, or 0 if there is none."""
        return self.standing[-1].start.position if self.standing else 0

    def take_back(self, event: Event) -> list[Prompt]:
        """Remove and return the prompts that a `rewind`, or a prompt in the place of an earlier one, takes back."""
        first = len(self.standing)
        anchors = [prompt.anchor for prompt in self.standing]
        if event.prompts_back:
            first = max(0, first - event.prompts_back)
        elif event.anchor and event.anchor in anchors:
            first = anchors.index(event.anchor)
        taken = self.standing[first:]
        del self.standing[first:]
        return taken


def forget_words(work: Work, start: Moment) -> None:
    """Strike from the work what was planned and claimed from `start` on."""
    work.claims = {kind: claim for kind, claim in work.claims.items() if claim.at.position < start.position}
    if work.todos_at.position >= start.position:
        work.todos = []
        work.todos_owed_since = 0


def forget_work(work: Work, start: Moment, now: Moment) -> None:
    """Strike from the work what was run and edited from `start` on."""
    kept = [check for check in work.checks if check.at.position < start.position]
    if len(kept) < len(work.checks):
        # Those runs have replaced earlier ones, so it must not look as if none had been made.
        work.note_hidden_check(now)
    work.checks = kept
    work.edits = _edits_before(work.edits, start)
    work.owed_edits = _edits_before(work.owed_edits, start)
    if work.last_delegation.position >= start.position:
        work.taken_back = [*work.taken_back[1 - _MAX_SPANS :], (start.time, now.time)]


def _edits_before(edits: Edits, start: Moment) -> Edits:
    files = {}
    for path, edited in edits.files.items():
        if edited.at.moment.position < start.position:
            files[path] = edited
        elif edited.earlier and edited.earlier.moment.position < start.position:
            files[path] = replace(edited, at=edited.earlier, earlier=None, removed=False, before=0, after=0)
    return Edits(files, edits.last_forgotten)
