"""Numbers and labels in the words that pages and terminals share."""

import re

import msgspec

from watchfloor.model.cards import Card

_CONTROL = re.compile(
    r"\x1b\[[0-9;?]{0,40}[ -/]?[@-~]|\x1b\][^\x07\x1b\n]{0,300}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_C1 = re.compile(r"[\x7f-\x9f]")
_NEEDS = {"permission": "needs permission", "question": "has a question", "failed": "failed", "finished": "finished"}


def plain(text: str) -> str:
    """Without the codes that move a cursor, set a colour or turn the writing direction."""
    return _CONTROL.sub("", text)


def json_text(value: object) -> str:
    """JSON escapes the C0 controls itself; a terminal obeys the C1 ones too."""
    return _C1.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode())


def tokens(count: int | None) -> str:
    if count is None:
        return "not reported"
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{suffix}"
    return str(count)


def dollars(cost: float | None) -> str:
    return "unpriced" if cost is None else "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def duration(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"


def activity(card: Card) -> str:
    """A guess reads as a guess."""
    guessed = "activity" in card.basis and card.basis["activity"].kind == "inferred"
    if card.activity == "needs-input":
        return "probably waiting" if guessed else _NEEDS.get(card.need or "", "waiting")
    if card.activity == "idle" and card.background:
        return "waiting on its own task"
    word = _NEEDS[card.need] if card.need else card.activity
    return f"probably {word}" if guessed else word
