"""What a card on the Floor shows beyond its own fields."""

from typing import NamedTuple

from watchfloor.model.cards import Card
from watchfloor.render.figures import tokens


class Explanation(NamedTuple):
    """How one of a card's values is known, such as `Presence` and `online, observed: its process is running`."""

    label: str
    text: str


def explanations(card: Card) -> list[Explanation]:
    """An explanation of each value that the card has a basis for."""
    values = {
        "presence": card.presence,
        "activity": card.activity,
        "task": None,  # It is long, and is shown in its own line of the card.
        "lifecycle": card.lifecycle,
        "ledger_state": card.ledger_state,
    }
    explained = []
    for field, value in values.items():
        basis = card.basis.get(field)
        if basis is None:
            continue
        text = f"{basis.kind}: {basis.why}"
        # "unknown, unknown: ..." would say it twice.
        if value and value != basis.kind:
            text = f"{value}, {text}"
        explained.append(Explanation(field.replace("_", " ").capitalize(), text))
    return explained


def basis_kind(card: Card, field: str) -> str | None:
    """Whether a value of the card is `observed`, `inferred` or `unknown`. None if the card does not say."""
    basis = card.basis.get(field)
    return basis.kind if basis else None


def task_is_news(card: Card) -> bool:
    """Whether its task says more than its name, which may be the same title cut short."""
    if not card.task or card.task == card.display_name:
        return False
    is_cut_short = card.display_name.endswith("…")
    return not (is_cut_short and card.task.startswith(card.display_name.removesuffix("…")))


def card_key(machine: str | None, session: str) -> str:
    """What names a card in the page and in the stream. Two machines may each have a session with the same id."""
    return f"{machine or ''}/{session}"


def parent_key(card: Card) -> str | None:
    """The key of the card that a subagent's card goes under, in the form that the stream of cards uses."""
    if not card.parent:
        return None
    return card_key(card.machine, card.parent)


def context_use(card: Card) -> str | None:
    """How full the agent's context is: `42%`, or `84k` where the limit is not known. None if it is not reported."""
    if not card.context_used:
        return None
    if not card.context_limit:
        return tokens(card.context_used)
    percent = int(100 * card.context_used / card.context_limit)
    return f"{percent}%"
