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
    for step in steps:
        rid = step.origin.rid
        if step.origin.step is None:
            _take_edit(composer, step, next(told[rid], []), members[rid])
        else:
            composer.run(step.paths, step.origin)
    return Composed(composer.net_changes(), warnings)


def _revisions(member: Member, calls: list[list[EventAddress]], warnings: list[str]) -> Iterator[list[Revision]]:
    try:
        yield from read_revisions(member.records, calls)
    except Unavailable as error:
        warnings.append(f"The record of the session {member.id} could not be read: {error}")


def _take_edit(composer: Composer[Origin], step: Step, revisions: list[Revision], member: Member) -> None:
    if not revisions:
        for path, how in step.paths.items():
            composer.miss(path, how, step.origin)
    for revision in revisions:
        moved_to = revision.moved_to and whole_path(revision.moved_to, member.cwd)
        composer.revise(replace(revision, path=whole_path(revision.path, member.cwd), moved_to=moved_to), step.origin)
    if member.records.indexer.source.rewinds_files and step.origin.link in member.taken_back:
        for path in step.paths:
            composer.take_back(path)
