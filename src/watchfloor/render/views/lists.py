"""What the list pages work out: the options of a filter, the parts of a search hit, and names for rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from watchfloor.model.answers import Hit
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.render.figures import in_words

_DEBT_KEY_DETAIL_CHARACTERS = 40
_MAX_WHOLE_ID_CHARACTERS = 24
_SHORT_ID_CHARACTERS = 8


class SnippetPart(NamedTuple):
    """A stretch of a hit's snippet, and whether it is one of the words that were searched for."""

    text: str
    matches: bool


def option_labels(values: Sequence[str] | Mapping[str, str], chosen: str | None) -> dict[str, str]:
    """The label of each value that a filter offers. `values` holds labels, or the values are their own labels."""
    labels = dict(values) if isinstance(values, Mapping) else {value: value for value in values}
    # An address may name a value that is not on offer, as `?branch=gone` does. The form must still show it.
    if chosen:
        labels.setdefault(chosen, chosen)
    return labels


def kind_labels(kinds: Iterable[str]) -> dict[str, str]:
    return {kind: in_words(kind) for kind in kinds}


def by_command(items: Iterable[Evidence]) -> list[list[Evidence]]:
    """The items in order, with those of one command together: `make ci` may give a lint and a test run.

    Where one line repeats a command with the same result, that result is given once.
    """
    groups: dict[object, dict[object, Evidence]] = {}
    for item in items:
        results = groups.setdefault((item.machine, item.source, item.session, item.position, item.reference), {})
        results.setdefault((item.kind, item.outcome, item.detail), item)
    return [list(results.values()) for results in groups.values()]


def snippet_parts(hit: Hit) -> Iterator[SnippetPart]:
    """The whole snippet in order, cut where each match starts and ends."""
    shown_until = 0
    for start, end in hit.marks:
        yield SnippetPart(hit.snippet[shown_until:start], matches=False)
        yield SnippetPart(hit.snippet[start:end], matches=True)
        shown_until = end
    yield SnippetPart(hit.snippet[shown_until:], matches=False)


def debt_key(debt: Debt) -> str:
    """The name under which a browser remembers that this debt was dismissed.

    Browsers have stored these, so a change to the form brings back all that their users dismissed.
    """
    detail = debt.detail[:_DEBT_KEY_DETAIL_CHARACTERS]
    return f"{debt.machine}/{debt.source}/{debt.session}/{debt.kind}/{debt.position}/{detail}"


def short_id(id: str) -> str:
    """The start of a long id, such as a UUID. An id that a ledger chose, such as `nightly-report`, stays whole."""
    if len(id) > _MAX_WHOLE_ID_CHARACTERS:
        return id[:_SHORT_ID_CHARACTERS]
    return id
