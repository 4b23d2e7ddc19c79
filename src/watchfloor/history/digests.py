"""Making a digest: choosing its period, gathering what was done in it, and adding that up."""

from collections.abc import Sequence
from datetime import date, tzinfo

from msgspec.structs import replace

from watchfloor.history.base import History
from watchfloor.model.clock import instant, iso
from watchfloor.model.dates import day_at
from watchfloor.model.digest import Digest
from watchfloor.model.filters import DebtFilter, DigestFilter, Filter, SessionFilter
from watchfloor.rules.costs import Pricing
from watchfloor.rules.digest.shares import SessionKey, Share, projects_of, shares_of, totals_of

_MAX_OWED = 50_000
_LATEST_SESSIONS = 50


def digest(history: History, wanted: DigestFilter, now: float, pricing: Pricing) -> Digest:
    """Without `until` it ends now. Without `since`, it covers `days` up to the latest on which there was work."""
    today = day_at(now, wanted.zone())
    until_now = iso(now + 1)  # An instant is the first outside a period, and this second belongs inside.
    narrowing = Filter(**{name: getattr(wanted, name) for name in Filter.__struct_fields__})
    if wanted.since is not None:
        return _of_period(history, replace(narrowing, until=wanted.until or until_now), today, pricing)

    def ending_on(day: date) -> Digest:
        first_day = date.fromordinal(max(1, day.toordinal() - wanted.days + 1))
        end_of_day = until_now if day == today else str(day)
        period = replace(narrowing, since=str(first_day), until=wanted.until or end_of_day)
        return _of_period(history, period, today, pricing)

    _, end = wanted.span()
    if end is not None:
        return ending_on(_last_day(end, wanted.zone()))
    # A session's last record may be bookkeeping, such as a new title, from a day on which no work was done.
    for day in _latest_days(history, narrowing, today):
        found = ending_on(day)
        if found.projects:
            return found
    return ending_on(today)


def _latest_days(history: History, narrowing: Filter, today: date) -> list[date]:
    """The days on which the latest sessions ended or began, newest first. A record from the future has no say."""
    latest = SessionFilter(**replace(narrowing, until=str(today)).keywords(), limit=_LATEST_SESSIONS)
    times = [instant(when) for row in history.sessions(latest).rows for when in (row.last_at, row.started_at)]
    days = {min(day_at(at, narrowing.zone()), today) for at in times if at is not None}
    return sorted(days, reverse=True)


def _of_period(history: History, period: Filter, today: date, pricing: Pricing) -> Digest:
    # The branch is chosen last, since only then is it known what belongs to it.
    on_any_branch = replace(period, branch=None)
    debt = history.debt(DebtFilter(**on_any_branch.keywords(), superseded=False, limit=_MAX_OWED))
    worked = {each.key: each for each in history.worked(on_any_branch)}
    for item in debt.rows:
        if debtor := worked.get(SessionKey(item.machine, item.source, item.session)):
            debtor.owed.append(item)
    shares = [share for share in shares_of(list(worked.values())) if period.branch in (None, share.branch)]

    zone = period.zone()
    start, end = period.span()
    first_day = today if start is None else day_at(start, zone)
    last_day = today if end is None else _last_day(end, zone)
    return Digest(
        since=str(first_day),
        until=str(max(first_day, last_day)),
        tz=str(zone),
        total=totals_of(shares, pricing),
        projects=projects_of(shares, pricing),
        error=debt.error,
        warnings=[*debt.warnings, *_warn_of_gaps(shares)],
    )


def _warn_of_gaps(shares: Sequence[Share]) -> list[str]:
    machines = sorted({share.session.key.machine or "" for share in shares if share.session.partly_sent})
    if not machines:
        return []
    return [
        f"Commits, pull requests and time are missing for sessions of {', '.join(machines)}. They were pushed by an"
        " earlier watchfloor, or the team database awaits its migration."
    ]


def _last_day(end: float, zone: tzinfo) -> date:
    """`end` is the first instant after a period."""
    return day_at(end - 1, zone)
