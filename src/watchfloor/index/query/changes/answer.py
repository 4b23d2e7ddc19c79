"""Putting together the answer: the files with their patches and checks, the commits and the pull requests."""

from collections.abc import Mapping, Sequence
from itertools import compress
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.query import gaps
from watchfloor.index.query.changes.checks import Pass, covering, passes_of
from watchfloor.index.query.changes.composing import Composed, Origin, Step, compose, steps_of
from watchfloor.index.query.changes.family import Member, Turns, member
from watchfloor.index.store import produced
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.changes import ChangedFile, Changes, ChangesFilter, CoveringCheck, EditingTurn, EditPlace
from watchfloor.model.clock import instant, iso
from watchfloor.model.errors import BadInput
from watchfloor.model.evidence import RunPlace
from watchfloor.model.values import plural
from watchfloor.rules.changes import patches
from watchfloor.rules.changes.net import NetChange, is_file_of_its_own
from watchfloor.rules.session.paths import is_outside, is_source, project_path

_KEPT_ANSWERS = 4


class _Kept(Struct):
    """A result, with all that it follows from."""

    steps: list[Step]
    rewinds: list[list[range]]
    composed: Composed


class ChangeReader:
    """It keeps what it composed last, since a page asks for the list of files and then for one patch after another."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._kept: list[_Kept] = []

    def read(self, rid: int, wanted: ChangesFilter) -> Changes:
        """Raises BadInput for a turn that the session does not have."""
        with self._catalog.database.read() as connection:
            members = {each: member(self._catalog, connection, each) for each in produced.family(connection, rid)}
            main = members[rid]
            turns = Turns(connection, rid, main.id)
            if wanted.turn is not None and wanted.turn > len(turns.starts):
                raise BadInput(f"turn: the session has {plural(len(turns.starts), 'turn')}; given {wanted.turn}")

            def is_wanted(session: str, position: int, at: float | None) -> bool:
                return wanted.turn is None or turns.number(session, position, at) == wanted.turn

            edits = produced.edits_of(connection, members)
            steps = steps_of(
                connection, [each for each in edits if is_wanted(members[each.rid].id, each.link, each.at)]
            )
            passes = passes_of(connection, members)
            commits = produced.commits_of(connection, members)
            pull_requests = produced.pull_requests_of(connection, members)
            editing_turns = _editing_turns(connection, turns, edits, members)

        composed = self._compose(steps, members)
        passes = [each for each in passes if is_wanted(members[each.rid].id, each.link, each.at)]
        shown = _FileShower(main, members, passes, with_patch=wanted.patches)
        files = [shown.file(change) for change in _named(composed.changes, wanted.file, main.cwd)]
        return Changes(
            session=main.id,
            source=main.records.indexer.source.kind,
            folder=main.cwd or None,
            files=sorted(files, key=lambda file: (file.outside, file.path)),
            commits=[each for each in commits if is_wanted(each.session, each.position, instant(each.when))],
            pull_requests=[
                each for each in pull_requests if is_wanted(each.session, each.position, instant(each.when))
            ],
            added=sum(file.added for file in files),
            removed=sum(file.removed for file in files),
            turn=wanted.turn,
            turns=editing_turns,
            warnings=[*gaps.session_warnings(self._catalog, rid), *composed.warnings],
        )

    def _compose(self, steps: list[Step], members: Mapping[int, Member]) -> Composed:
        rewinds = [each.taken_back.spans for each in members.values()]
        for kept in self._kept:
            if (kept.steps, kept.rewinds) == (steps, rewinds):
                return kept.composed
        composed = compose(steps, members)
        if not composed.warnings:
            # The list is replaced and never changed, so several threads can share it.
            self._kept = [_Kept(steps, rewinds, composed), *self._kept[: _KEPT_ANSWERS - 1]]
        return composed


def _named(changes: list[NetChange[Origin]], file: str | None, cwd: str) -> list[NetChange[Origin]]:
    """The file with this very path or, if there is none, those whose paths end in it or lie in it."""
    if file is None:
        return changes
    name = project_path(file, cwd).rstrip("/")
    paths = [project_path(change.path, cwd) for change in changes]
    matches = [path == name for path in paths]
    if not any(matches):
        matches = [path.endswith(f"/{name}") or path.startswith(f"{name}/") for path in paths]
    return list(compress(changes, matches))


def _editing_turns(
    connection: Connection, turns: Turns, edits: Sequence[produced.StoredEdit], members: Mapping[int, Member]
) -> list[EditingTurn]:
    if not turns.starts:
        return []
    paths: dict[int, set[str]] = {}
    for edit in edits:
        if not edit.by_shell or is_file_of_its_own(edit.path, edit.how):
            paths.setdefault(turns.number(members[edit.rid].id, edit.link, edit.at), set()).add(edit.path)
    return [
        EditingTurn(
            number=number,
            position=turns.starts[number - 1],
            prompt=turns.prompt(connection, number),
            files=len(paths[number]),
        )
        for number in sorted(paths)
    ]


class _FileShower(Struct):
    main: Member
    members: Mapping[int, Member]
    passes: Sequence[Pass]
    with_patch: bool

    def file(self, change: NetChange[Origin]) -> ChangedFile:
        cwd = self.main.cwd
        path = project_path(change.path, cwd)
        old_path = change.old_path and project_path(change.old_path, cwd)
        new_path = change.new_path and path
        needs_check = is_source(path)
        return ChangedFile(
            path=path,
            status=change.status,
            added=sum(section.count("+") for section in change.sections),
            removed=sum(section.count("-") for section in change.sections),
            exact=change.reason is None,
            patch=patches.write(old_path, new_path, change.sections) if self.with_patch else None,
            reason=change.reason.value if change.reason else None,
            formatter_ran=change.formatter_ran,
            old_path=old_path if change.status == "renamed" else None,
            outside=is_outside(path),
            edits=list(dict.fromkeys(map(self._place, change.origins))),
            needs_check=needs_check,
            check=self._check(change) if needs_check else None,
            check_unknown=needs_check and self.main.lacks_results,
        )

    def _place(self, origin: Origin) -> EditPlace:
        session = self.members[origin.rid].id
        return EditPlace(session=session, position=origin.link, when=iso(origin.at), by_command=origin.step is not None)

    def _check(self, change: NetChange[Origin]) -> CoveringCheck | None:
        found = covering(change.path, change.origins[-1], self.passes)
        if found is None:
            return None
        place = RunPlace(self.members[found.rid].id, self.main.records.indexer.source.kind, found.link)
        return CoveringCheck(kind=found.check.kind, command=found.check.command or found.check.runner, place=place)
