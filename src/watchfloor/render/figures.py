"""Numbers and labels in the words that pages and terminals share."""

import msgspec

from watchfloor.model.answers import UsageRow
from watchfloor.model.cards import Card
from watchfloor.model.evidence import Claim
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.sessions import SessionRow
from watchfloor.model.values import plural
from watchfloor.rules.text.controls import CONTROL

NO_RESULTS_NOTE = (
    "This agent records what it tried, and not how that went. So its checks and commits are unknown, and its edits are"
    " attempts."
)

_LEFT_UNESCAPED_BY_JSON = lazy_pattern(r"[\x7f-\x9f]")

_TOKEN_UNITS = ((10**9, "B"), (10**6, "M"), (10**3, "k"))
# In three digits, 999,600 tokens would be "1e+03k". So a count that rounds up to a unit takes that unit: "1M".
_ROUNDS_UP_TO_ONE = 0.9995
_HALF_A_CENT = 0.005
_SECONDS_IN_UNIT = ((86400, "d"), (3600, "h"), (60, "min"))

_NEED_WORDS = {
    "permission": "needs permission",
    "question": "has a question",
    "failed": "failed",
    "finished": "finished",
}


def plain(text: str) -> str:
    """The text without the codes that move a cursor, set a colour or turn the writing direction.

    Tabs and newlines stay.
    """
    return CONTROL.sub("", text)


def json_text(value: object) -> str:
    """The value as JSON that is safe to print. JSON escapes only the C0 controls, but terminals obey C1 too."""
    text = msgspec.json.encode(value).decode()
    return _LEFT_UNESCAPED_BY_JSON.sub(lambda found: f"\\u{ord(found.group()):04x}", text)


def thousands(number: int) -> str:
    """A whole number with its thousands set apart: `12,345`."""
    return f"{number:,}"


def tokens(count: int | None) -> str:
    """A count of tokens in at most three digits: `950`, `12.3k`, `1.2M`."""
    if count is None:
        return "not reported"
    for size, suffix in _TOKEN_UNITS:
        if count >= size * _ROUNDS_UP_TO_ONE:
            return f"{count / size:.3g}{suffix}"
    return str(count)


def dollars(cost: float | None) -> str:
    """A cost to the cent. One that would round to nothing is `<$0.01`, so that it does not read as free."""
    if cost is None:
        return "unpriced"
    if 0 < cost < _HALF_A_CENT:
        return "<$0.01"
    return f"${cost:,.2f}"


def cost_text(row: SessionRow | UsageRow | Card) -> str:
    """A row's cost with its marks: `$1.20`, `≥ $1.20` for a lower bound, `$1.20*` if the agent recorded it."""
    if row.cost is None:
        return "in parent" if row.cost_in_parent else "—"
    text = dollars(row.cost)
    if row.cost_lower_bound:
        # "At least less than a cent" would say nothing.
        text = f"≥ ${row.cost:,.2f}"
    return f"{text}*" if row.cost_recorded else text


def missing_tokens_note(sessions: int) -> str:
    """What a total of usage leaves out."""
    return f"Tokens that the agent did not record are missing from {plural(sessions, 'session')}."


def cost_note(row: SessionRow | UsageRow | Card) -> str:
    """What `cost_text` and its marks mean for this row, in sentences."""
    notes = []
    if row.cost_recorded:
        notes.append("It uses the cost that the agent recorded, for a model that has no list price.")
    elif row.cost is not None:
        notes.append("Estimated from tokens and prices.")
    if row.cost_lower_bound:
        notes.append("It is a lower bound: some tokens have no price, or were not recorded.")
    if row.cost_in_parent:
        notes.append("A subagent's cost is part of the figure that its parent recorded.")
    return " ".join(notes) or "The cost is not known."


def duration(seconds: float) -> str:
    """A length of time in its largest whole unit: `45 s`, `3 min`, `2 d`. A negative one is `0 s`."""
    for size, unit in _SECONDS_IN_UNIT:
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"


def work_time(seconds: float) -> str:
    """To the minute, and never in days, since 30 hours of work are more than a day's: `45 min`, `30 h 5 min`."""
    if seconds < 60:
        return "<1 min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def utc_minute(instant: str) -> str:
    """`2026-12-25T11:51:07Z` as `2026-12-25 11:51`."""
    return instant[: len("2026-12-25T11:51")].replace("T", " ")


def utc_clock(instant: str) -> str:
    """`2026-12-25T11:51:07Z` as `11:51:07`."""
    return instant[len("2026-12-25T") : len("2026-12-25T11:51:07")]


def dotted(*facts: str | None) -> str:
    """The facts that are known, on one line: `codex · shop · main`."""
    return " · ".join(filter(None, facts))


def activity(card: Card) -> str:
    """What a card's agent is doing, in a few words. Where that was inferred, the words say "probably".

    The audit reads these words back from the screen, so `static/pages/floor/capture.js` must know each of them.
    """
    basis = card.basis.get("activity")
    inferred = basis is not None and basis.kind == "inferred"

    if card.activity == "needs-input":
        if inferred:
            return "probably waiting"
        return _NEED_WORDS.get(card.need or "", "waiting")
    if card.activity == "idle" and card.background:
        return "waiting on its own task"

    if card.retrying:
        return "retrying"
    if card.suspended:
        return "suspended"

    words: str = card.activity
    if card.attention == "crashed":
        words = "crashed"
    elif card.need:
        words = _NEED_WORDS[card.need]
    return f"probably {words}" if inferred else words


def in_words(kind: str) -> str:
    """A kind as a label: `failing_check` reads `Failing check`."""
    words = kind.replace("_", " ")
    return words[:1].upper() + words[1:]


def with_outcome(kind: str, outcome: str | None) -> str:
    """For example `tests passed`. Evidence that nobody judged has only its kind."""
    if outcome is None:
        return kind
    return f"{kind} {outcome}"


def verdict_in_words(claim: Claim) -> str:
    if claim.scope == "partial":
        return f"{claim.verdict} (partial run)"
    return claim.verdict
