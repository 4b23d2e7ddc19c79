"""Giving the composer a family's edits in order, each with what its record tells."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.query.changes.family import Member
from watchfloor.index.query.changes.revisions import EventAddress, events_of_edit, read_revisions
from watchfloor.index.store.produced import StoredEdit
from watchfloor.model.errors import Unavailable
from watchfloor.model.revisions import Revision
from watchfloor.rules.changes.net import Composer, NetChange
from watchfloor.rules.produced.edits import How, whole_path
from watchfloor.system.paths import comparable_path


class Origin(Struct, frozen=True, gc=False):
    """The call that touched a file."""

    rid: int
    link: int
    at: float | None
    step: int | None
    """Which step of its command line, or None for a tool that edits."""


class Step(Struct):
    """One call of a tool, or one step of a command line, with the paths that it touched."""

    origin: Origin
    paths: dict[str, How]
    events: list[EventAddress]


class Composed(Struct):
    changes: list[NetChange[Origin]]
    warnings: list[str]


class _Spellings:
    """On Windows, `src/Cart.py` and `src/cart.py` are one file, which must get one patch."""

    def __init__(self) -> None:
        self._by_comparable: dict[str, str] = {}

    def first(self, path: str) -> str:
        return self._by_comparable.setdefault(comparable_path(path), path)

    def of_step(self, paths: dict[str, How]) -> dict[str, How]:
        """`git mv cart.py Cart.py` names one file twice, and both spellings must stay."""
        if len(set(map(comparable_path, paths))) < len(paths):
            return {self.renew(path): how for path, how in paths.items()}
        return {self.first(path): how for path, how in paths.items()}

    def renew(self, path: str) -> str:
        self._by_comparable[comparable_path(path)] = path
        return path


def steps_of(connection: Connection, edits: Sequence[StoredEdit]) -> list[Step]:
    steps = []
    for (rid, position, link, at, step), rows in groupby(edits, _call_of):
        events = events_of_edit(connection, rid, position, link) if step is None else []
        steps.append(Step(Origin(rid, link, at, step), {row.path: row.how for row in rows}, events))
    return steps


def _call_of(edit: StoredEdit) -> tuple[int, int, int, float | None, int | None]:
    return edit.rid, edit.position, edit.link, edit.at, edit.step


def compose(steps: Sequence[Step], members: Mapping[int, Member]) -> Composed:
    """It reads records, so call it outside any transaction. Those that cannot be read make their files inexact."""
    warnings: list[str] = []
    calls: dict[int, list[list[EventAddress]]] = {}
    for step in steps:
        if step.origin.step is None:
            calls.setdefault(step.origin.rid, []).append(step.events)
    told = {rid: _revisions(members[rid], own_calls, warnings) for rid, own_calls in calls.items()}

    composer: Composer[Origin] = Composer()
    spellings = _Spellings()
    for step in steps:
        rid = step.origin.rid
        step = Step(step.origin, spellings.of_step(step.paths), step.events)
        if step.origin.step is None:
            _take_edit(composer, step, next(told[rid], []), members[rid], spellings)
        else:
            composer.run(step.paths, step.origin)
    return Composed(composer.net_changes(), warnings)


def _revisions(member: Member, calls: list[list[EventAddress]], warnings: list[str]) -> Iterator[list[Revision]]:
    try:
        yield from read_revisions(member.records, calls)
    except Unavailable as error:
        warnings.append(f"The record of the session {member.id} could not be read: {error}")


def _take_edit(
    composer: Composer[Origin], step: Step, revisions: list[Revision], member: Member, spellings: _Spellings
) -> None:
    if not revisions:
        for path, how in step.paths.items():
            composer.miss(path, how, step.origin)
    for revision in revisions:
        path = spellings.first(whole_path(revision.path, member.cwd))
        # A rename may change nothing but the case, so its target is kept as it is.
        moved_to = revision.moved_to and spellings.renew(whole_path(revision.moved_to, member.cwd))
        composer.revise(replace(revision, path=path, moved_to=moved_to), step.origin)
    if member.records.indexer.source.rewinds_files and step.origin.link in member.taken_back:
        for path in step.paths:
            composer.take_back(path)
