"""The table of reads: every question that the console answers, with its parameters and its answer.

The JSON routes, the OpenAPI document and the commands' options are made from this table, and the pages check their
queries against it. docs/how-to/add-a-read.md shows how to add one.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from msgspec import Struct

from watchfloor.model import answers, filters
from watchfloor.model.cards import Scene
from watchfloor.model.changes import Changes, ChangesFilter
from watchfloor.model.costs import SessionCost
from watchfloor.model.digest import Digest
from watchfloor.model.evidence import Debt, Evidence, FlaggedClaim
from watchfloor.model.parameters import Given, Parameters, described, parse
from watchfloor.model.sessions import SessionRow

if TYPE_CHECKING:  # `watchfloor --help` needs the table, and should not wait for the console to be imported.
    from watchfloor.console import Console

Answer = TypeVar("Answer")
SessionId = Annotated[str, described("The session's id.")]


@dataclass(frozen=True, kw_only=True)
class Read(Generic[Given, Answer]):
    """One question that the console answers."""

    name: str
    summary: str
    parameters: type[Given]
    answer: type[Answer]
    call: Callable[["Console", Given], Answer]
    row: type[Struct] | None = None
    """The type of the answer's `rows`, if they can be had as CSV."""

    def ask(self, console: "Console", given: Mapping[str, object]) -> Answer:
        """The answer for values that may be text. Raises BadInput for one that the read does not take."""
        return self.call(console, parse(given, self.parameters))


class SourceParameters(Parameters, kw_only=True, frozen=True):
    source: filters.SourceKind = None


class ChoicesParameters(Parameters, kw_only=True, frozen=True):
    project: Annotated[str | None, described("Only this project's branches.", "NAME")] = None


class UnreadableParameters(SourceParameters, kw_only=True, frozen=True):
    limit: filters.Limit = 1000


class SessionParameters(SourceParameters, kw_only=True, frozen=True):
    session: SessionId


class EventParameters(SessionParameters, kw_only=True, frozen=True):
    position: Annotated[filters.Position, described("The row's `position` in its timeline.")]


class ExportParameters(SessionParameters, kw_only=True, frozen=True):
    format: Annotated[Literal["markdown", "md", "html", "json"], described("The kind of file.")] = "markdown"
    secrets: Annotated[bool, described("Do not mask secrets.")] = False
    subagents: Annotated[bool, described("Include the session's subagents. Default: yes.")] = True


class TimelineParameters(filters.Window, kw_only=True, frozen=True):
    session: SessionId
    limit: Annotated[filters.Count | None, described("How many rows: the last, or with `after` the first.")] = 200


class ChangesParameters(ChangesFilter, kw_only=True, frozen=True):
    session: SessionId


class SearchParameters(filters.SearchFilter, kw_only=True, frozen=True):
    q: Annotated[str, described('The words. "Quotes" make a phrase, and `word*` matches a start.')] = ""


def _timeline(console: "Console", given: TimelineParameters) -> answers.Timeline:
    window = given.keywords()
    return console.timeline(window.pop("session"), **window)


def _changes(console: "Console", given: ChangesParameters) -> Changes:
    wanted = given.keywords()
    return console.changes(wanted.pop("session"), **wanted)


def _search(console: "Console", given: SearchParameters) -> answers.Hits:
    narrowing = given.keywords()
    return console.search(narrowing.pop("q"), **narrowing)


def _export(console: "Console", given: ExportParameters) -> Iterator[str]:
    wanted = given.keywords()
    return console.export(wanted.pop("session"), **wanted)


STATUS = Read(
    name="status",
    summary="What is being read, and how far the index is",
    parameters=Parameters,
    answer=answers.Status,
    call=lambda console, _: console.status(),
)
SNAPSHOT = Read(
    name="snapshot",
    summary="Sessions, debt, evidence and the log in one answer",
    parameters=SourceParameters,
    answer=answers.Snapshot,
    call=lambda console, given: console.snapshot(given.source),
)
LOG = Read(
    name="log",
    summary="The tail of the declared log",
    parameters=Parameters,
    answer=answers.Log,
    call=lambda console, _: console.log(),
)
SESSIONS = Read(
    name="sessions",
    summary="Sessions, newest first",
    parameters=filters.SessionFilter,
    answer=answers.SessionList,
    call=lambda console, given: console.sessions(**given.keywords()),
    row=SessionRow,
)
TIMELINE = Read(
    name="timeline",
    summary="A page of one session's timeline",
    parameters=TimelineParameters,
    answer=answers.Timeline,
    call=_timeline,
)
EVENT = Read(
    name="event",
    summary="All of one row, with its raw records",
    parameters=EventParameters,
    answer=answers.Body,
    call=lambda console, given: console.event(given.session, given.position, given.source),
)
OUTLINE = Read(
    name="outline",
    summary="A session's turns, subagents, debt and notes",
    parameters=SessionParameters,
    answer=answers.Outline,
    call=lambda console, given: console.outline(given.session, given.source),
)
CLAIMS = Read(
    name="claims",
    summary="Every turn, with its claims",
    parameters=SessionParameters,
    answer=answers.Claims,
    call=lambda console, given: console.claims(given.session, given.source),
)
COST = Read(
    name="cost",
    summary="A session's cost by turn, model and subagent, and the size of its context",
    parameters=SessionParameters,
    answer=SessionCost,
    call=lambda console, given: console.cost(given.session, given.source),
)
CHANGES = Read(
    name="changes",
    summary="A session's net patches, commits and pull requests",
    parameters=ChangesParameters,
    answer=Changes,
    call=_changes,
)
EVIDENCE = Read(
    name="evidence",
    summary="What was really run: tests, builds, lints, commits and pushes",
    parameters=filters.EvidenceFilter,
    answer=answers.EvidenceList,
    call=lambda console, given: console.evidence(**given.keywords()),
    row=Evidence,
)
DEBT = Read(
    name="debt",
    summary="What was left owing, with the items that later sessions have superseded",
    parameters=filters.DebtFilter,
    answer=answers.DebtList,
    call=lambda console, given: console.debt(**given.keywords()),
    row=Debt,
)
FLAGS = Read(
    name="flags",
    summary="The claims that the record does not back, newest first",
    parameters=filters.FlagFilter,
    answer=answers.FlagList,
    call=lambda console, given: console.flags(**given.keywords()),
    row=FlaggedClaim,
)
SEARCH = Read(
    name="search",
    summary="Titles and rows that hold the words, the exact phrase first",
    parameters=SearchParameters,
    answer=answers.Hits,
    call=_search,
)
USAGE = Read(
    name="usage",
    summary="Tokens and estimated cost",
    parameters=filters.UsageFilter,
    answer=answers.Usage,
    call=lambda console, given: console.usage(**given.keywords()),
    row=answers.UsageRow,
)
DIGEST = Read(
    name="digest",
    summary="What got done in a period, by project and branch",
    parameters=filters.DigestFilter,
    answer=Digest,
    call=lambda console, given: console.digest(**given.keywords()),
)
CHOICES = Read(
    name="choices",
    summary="The values that filters can take",
    parameters=ChoicesParameters,
    answer=answers.Choices,
    call=lambda console, given: console.choices(given.project),
)
UNREADABLE = Read(
    name="unreadable",
    summary="Files and lines that could not be read",
    parameters=UnreadableParameters,
    answer=answers.UnreadableList,
    call=lambda console, given: console.unreadable(given.source, given.limit),
)
SCENE = Read(
    name="scene",
    summary="The live cards",
    parameters=Parameters,
    answer=Scene,
    call=lambda console, _: console.scene(),
)

READS: tuple[Read[Any, Any], ...] = (
    STATUS,
    SNAPSHOT,
    LOG,
    SESSIONS,
    TIMELINE,
    EVENT,
    OUTLINE,
    CLAIMS,
    CHANGES,
    COST,
    EVIDENCE,
    DEBT,
    FLAGS,
    SEARCH,
    USAGE,
    DIGEST,
    CHOICES,
    UNREADABLE,
    SCENE,
)
"""The reads whose answer is one JSON value. Each is the route `/api/NAME`."""

EXPORT: Read[ExportParameters, Iterator[str]] = Read(
    name="export",
    summary="A whole session, as a file",
    parameters=ExportParameters,
    answer=Iterator,  # type: ignore[type-abstract]
    call=_export,
)
"""Not among `READS`, since its answer is a file that comes piece by piece."""
