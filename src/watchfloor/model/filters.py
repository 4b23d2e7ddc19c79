"""What narrows a list. The library, the routes and the commands take the same names."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal, TypeVar, get_type_hints
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from watchfloor.model.clock import instant
from watchfloor.model.errors import BadInput
from watchfloor.model.evidence import Outcome
from watchfloor.model.sessions import State

MAX_ROWS = 5000
Limit = Annotated[int, Meta(ge=1, le=MAX_ROWS)]
Offset = Annotated[int, Meta(ge=0, le=10**8)]
Show = Literal["default", "conversation", "tools", "failures", "all"]
T = TypeVar("T")


class Filter(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    source: str | None = None
    agent: str | None = None
    project: str | None = None
    branch: str | None = None
    machine: str | None = None
    """A machine's name, or `local`."""
    since: str | None = None
    until: str | None = None
    """Each a date (both days are included) or an instant."""
    tz: str | None = None

    def zone(self) -> tzinfo:
        if self.tz is None:
            from tzlocal import get_localzone

            return get_localzone()
        try:
            return ZoneInfo(self.tz)
        except (KeyError, ValueError, OSError):
            raise BadInput(f"tz: {self.tz!r} is not a time zone; use a name such as Europe/Paris") from None

    def span(self) -> tuple[float | None, float | None]:
        """The first instant inside the dates, and the first after them."""
        return self._edge("since", self.since, 0), self._edge("until", self.until, 1)

    def _edge(self, name: str, text: str | None, days: int) -> float | None:
        if text is None:
            return None
        zone = self.zone()
        try:
            return datetime.combine(date.fromisoformat(text) + timedelta(days), time(), zone).timestamp()
        except (ValueError, OverflowError):
            if (at := instant(text)) is None:
                raise BadInput(f"{name}: {text!r} is not a date; write it as YYYY-MM-DD") from None
            return at


class SessionFilter(Filter, frozen=True):
    state: State | None = None
    debt: bool | None = None
    subagents: bool = False
    sort: Literal["recent", "oldest", "tokens", "calls", "debt"] = "recent"
    limit: Limit = 50
    offset: Offset = 0


class DebtFilter(Filter, frozen=True):
    session: str | None = None
    kind: str | None = None
    limit: Limit = 100
    offset: Offset = 0


class EvidenceFilter(DebtFilter, frozen=True):
    outcome: Outcome | None = None


class SearchFilter(Filter, frozen=True):
    session: str | None = None
    limit: Annotated[int, Meta(ge=1, le=500)] = 20
    offset: Offset = 0


class UsageFilter(Filter, frozen=True):
    by: Literal["day", "month", "project", "branch", "model", "agent", "machine"] = "day"


class Window(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """Which rows of a timeline: the last `limit` before `before`, or the first `limit` after `after`."""

    source: str | None = None
    limit: Limit | None = None
    before: Offset | None = None
    after: Offset | None = None
    show: Show = "default"


def parse(given: dict[str, object], kind: type[T]) -> T:
    """Check and convert values that may be text, as they are in a URL. Empty ones count as not given."""
    values = {name: value for name, value in given.items() if value is not None and value != ""}
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).rstrip("`").partition(" - at `$.")
        if not name:
            raise BadInput(
                str(error)
                .replace("Object missing required field", "missing:")
                .replace("Object contains unknown field", "not a filter here:")
            ) from None
        if choices := re.findall(r"'(\w+)'", str(get_type_hints(kind)[name])):
            problem = f"expected one of {', '.join(choices)}"
        raise BadInput(f"{name}: {problem}; given {values.get(name)!r}") from None
    except UnicodeError:
        raise BadInput("a filter is not valid text") from None
