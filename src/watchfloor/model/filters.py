"""What narrows a list. The library, the routes and the commands take the same names.

Each filter is followed by a TypedDict of the same fields, from which type checkers and editors learn the keyword
arguments of the console's methods. A test keeps the two alike.
"""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal, Self, TypedDict

from msgspec import Meta
from msgspec.structs import replace

from watchfloor.model.clock import instant
from watchfloor.model.dates import WAYS_TO_WRITE, Dates, spelt_out
from watchfloor.model.errors import BadInput
from watchfloor.model.evidence import Outcome
from watchfloor.model.lookups import Kind
from watchfloor.model.parameters import Parameters, described
from watchfloor.model.sessions import State

MAX_ROWS = 5000
MAX_HITS = 500
MAX_DAYS = 3660
Count = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
Position = Annotated[int, Meta(ge=0, le=10**8)]
Sort = Literal["recent", "oldest", "tokens", "calls", "debt", "cost"]
Grouping = Literal["day", "month", "project", "branch", "model", "agent", "machine", "session"]
Stack = Literal["model", "agent"]
Measure = Literal["cost", "tokens"]
FlagVerdict = Literal["stale", "contradicted", "unsupported"]
Show = Literal["default", "conversation", "prompts", "tools", "failures", "all"]

# The parameters that several reads share.
SourceKind = Annotated[str | None, described("Only this kind of source, such as codex or milpa.", "KIND")]
OnlySession = Annotated[str | None, described("Only the session with this id.", "ID")]
Limit = Annotated[Count, described("How many rows.")]
Offset = Annotated[Position, described("How many to skip. Pass `next` from the page before.")]


class Filter(Parameters, kw_only=True, frozen=True):
    """What every list, search and usage can be narrowed by."""

    source: SourceKind = None
    agent: Annotated[str | None, described("Only this agent, such as claude-code.", "NAME")] = None
    project: Annotated[str | None, described("Only this project.", "NAME")] = None
    branch: Annotated[str | None, described("Only sessions that worked on this branch.", "NAME")] = None
    machine: Annotated[str | None, described("Only this machine of the team, or `local`.", "NAME")] = None
    since: Annotated[
        str | None,
        described(
            "From this day or instant on: YYYY-MM-DD, today, yesterday, a weekday, or a span such as 7d.", "DATE"
        ),
    ] = None
    until: Annotated[
        str | None, described("Up to and with this day, or up to this instant. It is written as `since` is.", "DATE")
    ] = None
    tz: Annotated[str | None, described("The time zone in which days are cut. Default: this machine's.", "ZONE")] = None

    def zone(self) -> tzinfo:
        """The zone in which days are cut. Raises BadInput if `tz` names none."""
        if self.tz is None:
            from tzlocal import get_localzone

            return get_localzone()
        from zoneinfo import ZoneInfo

        try:
            return ZoneInfo(self.tz)
        except (KeyError, ValueError, OSError):
            raise BadInput(f"tz: {self.tz!r} is not a time zone; use a name such as Europe/Paris") from None

    def as_of(self, now: float) -> Self:
        """The same filter, with a word such as `monday` or `7d` replaced by the date that it means at this time."""
        if self.since is None and self.until is None:
            return self
        dates = spelt_out(Dates(self.since, self.until), now, self.zone())
        return replace(self, since=dates.since, until=dates.until)

    def span(self) -> tuple[float | None, float | None]:
        """The first instant inside the dates, and the first after them. Raises BadInput for a wrong date."""
        start = self._instant("since", self.since, days_later=0)
        end = self._instant("until", self.until, days_later=1)
        return start, end

    def _instant(self, name: str, text: str | None, days_later: int) -> float | None:
        """The midnight `days_later` after the start of a day, or else the very instant that `text` names."""
        if text is None:
            return None
        zone = self.zone()
        try:
            day = date.fromisoformat(text) + timedelta(days=days_later)
            return datetime.combine(day, time(), zone).timestamp()
        except (ValueError, OverflowError):
            exact = instant(text)
        if exact is None:
            raise BadInput(f"{name}: {text!r} is not a date; {WAYS_TO_WRITE}")
        return exact


class FilterArguments(TypedDict, total=False):
    source: str | None
    agent: str | None
    project: str | None
    branch: str | None
    machine: str | None
    since: str | None
    until: str | None
    tz: str | None


class SessionFilter(Filter, kw_only=True, frozen=True):
    state: Annotated[State | None, described("Only sessions in this state.")] = None
    debt: Annotated[bool | None, described("Only sessions with debt, or only those without.")] = None
    subagents: Annotated[bool, described("List subagents too.")] = False
    sort: Annotated[Sort, described("The order of the rows.")] = "recent"
    limit: Limit = 50
    offset: Offset = 0
    file: Annotated[
        str | None, described("Only sessions that edited this file: its path or the end of that.", "PATH")
    ] = None
    commit: Annotated[str | None, described("Only the session that made this commit: 7 or more digits.", "HASH")] = None
    pr: Annotated[str | None, described("Only sessions with this pull request: its URL or number.", "PR")] = None

    def lookups(self) -> dict[Kind, str]:
        """Those of `file`, `commit` and `pr` that are given."""
        given: dict[Kind, str | None] = {"file": self.file, "commit": self.commit, "pr": self.pr}
        return {kind: text for kind, text in given.items() if text is not None}


class SessionArguments(FilterArguments, total=False):
    state: State | None
    debt: bool | None
    subagents: bool | None
    sort: Sort | None
    file: str | None
    commit: str | None
    pr: str | None
    limit: int | None
    offset: int | None


class ItemFilter(Filter, kw_only=True, frozen=True):
    """What evidence and debt can both be narrowed by."""

    session: OnlySession = None
    kind: Annotated[str | None, described("Only this kind, such as failing_check.", "KIND")] = None
    limit: Limit = 100
    offset: Offset = 0


class ItemArguments(FilterArguments, total=False):
    session: str | None
    kind: str | None
    limit: int | None
    offset: int | None


class DebtFilter(ItemFilter, kw_only=True, frozen=True):
    superseded: Annotated[
        bool | None, described("Only the items that a later session made moot, or only those still owed.")
    ] = None


class DebtArguments(ItemArguments, total=False):
    superseded: bool | None


class EvidenceFilter(ItemFilter, kw_only=True, frozen=True):
    kind: Annotated[str | None, described("Only this kind, such as tests or commit.", "KIND")] = None
    outcome: Annotated[Outcome | None, described("Only runs with this outcome.")] = None


class EvidenceArguments(ItemArguments, total=False):
    outcome: Outcome | None


class FlagFilter(Filter, kw_only=True, frozen=True):
    session: OnlySession = None
    verdict: Annotated[FlagVerdict | None, described("Only claims with this verdict.")] = None
    limit: Limit = 100
    offset: Offset = 0


class FlagArguments(FilterArguments, total=False):
    session: str | None
    verdict: FlagVerdict | None
    limit: int | None
    offset: int | None


class SearchFilter(Filter, kw_only=True, frozen=True):
    session: OnlySession = None
    limit: Annotated[int, Meta(ge=1, le=MAX_HITS), described("How many hits.")] = 20
    offset: Offset = 0


class SearchArguments(FilterArguments, total=False):
    session: str | None
    limit: int | None
    offset: int | None


class UsageFilter(Filter, kw_only=True, frozen=True):
    by: Annotated[Grouping, described("What each row sums up.")] = "day"
    stack: Annotated[Stack | None, described("Give each row its `parts`, one for each model or agent.")] = None
    model: Annotated[str | None, described("Only this model, as the rows by model name it.", "NAME")] = None


class UsageArguments(FilterArguments, total=False):
    by: Grouping | None
    stack: Stack | None
    model: str | None


class DigestFilter(Filter, kw_only=True, frozen=True):
    days: Annotated[
        int, Meta(ge=1, le=MAX_DAYS), described("Without `since`: how many days, up to the latest with any work.")
    ] = 7


class DigestArguments(FilterArguments, total=False):
    days: int | None


class Window(Parameters, kw_only=True, frozen=True):
    """Which rows of a timeline: the last `limit` before `before`, or the first `limit` after `after`."""

    source: SourceKind = None
    limit: Annotated[Count | None, described("How many rows.")] = None
    before: Annotated[Position | None, described("Only rows before this position. Pass `earlier`.")] = None
    after: Annotated[Position | None, described("Only rows after this position. Pass `later`.")] = None
    show: Annotated[Show, described("Which sort of rows.")] = "default"


class WindowArguments(TypedDict, total=False):
    # `limit` is left out, since `Console.timeline` takes it by position too.
    source: str | None
    before: int | None
    after: int | None
    show: Show | None
