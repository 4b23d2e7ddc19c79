"""The scene in one line, for a status bar."""

from collections import Counter
from itertools import groupby

from watchfloor.model.cards import Card, Scene, Tone
from watchfloor.model.clock import instant
from watchfloor.model.limits import PlanLimit
from watchfloor.render.limits import window_text

_WORD_OF_TONE: dict[Tone, str] = {
    "waiting": "waiting",
    "failed": "failed",
    "running": "working",
    "idle": "idle",
    "unknown": "unknown",
}
_SEEN = "seen"
_WORDS_IN_ORDER = (*_WORD_OF_TONE.values(), _SEEN)
_NAMED_IN_BRACKETS = ("suspended", "crashed", "finished")
"""Scripts read the counts by their words, so these reasons add to a count and do not get one of their own."""


def scene_line(scene: Scene) -> str:
    """For example `1 waiting · 2 idle (1 finished) | codex 5h 34% resets 14:30`."""
    now = instant(scene.generated_at) or 0
    counts = _counts(scene.cards)
    if scene.incomplete:
        # A status bar shows neither standard error nor the exit status, and "no agents" would be a false comfort.
        counts = f"{counts} · incomplete" if counts else "incomplete"
    return " | ".join([counts or "no agents", *_plans(scene.limits, now)])


def _counts(cards: list[Card]) -> str:
    # A subagent is part of its parent's work, so it counts only when it needs the user itself.
    counted = [card for card in cards if card.urgency is not None or not card.parent]
    groups = {word: [card for card in counted if _word_for(card) == word] for word in _WORDS_IN_ORDER}
    return " · ".join(_count(word, group) for word, group in groups.items() if group)


def _word_for(card: Card) -> str:
    """Only what is in Needs you counts as waiting or failed."""
    if card.urgency is None and card.tone in ("waiting", "failed"):
        return _SEEN if card.seen else "unknown"
    return _WORD_OF_TONE[card.tone]


def _count(word: str, cards: list[Card]) -> str:
    reasons = Counter[str | None](card.attention for card in cards)
    details = [f"{reasons[reason]} {reason}" for reason in _NAMED_IN_BRACKETS if reasons[reason]]
    if not details:
        return f"{len(cards)} {word}"
    return f"{len(cards)} {word} ({', '.join(details)})"


def _plans(limits: list[PlanLimit], now: float) -> list[str]:
    plans = []
    for label, group in groupby(limits, key=lambda limit: limit.label):
        windows = [
            window_text(each.window_minutes, each.used_percent, instant(each.resets_at), instant(each.seen_at), now)
            for each in group
        ]
        plans.append(f"{label} {', '.join(windows)}")
    return plans
