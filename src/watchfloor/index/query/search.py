"""Full-text search: the order of the hits, their pages and their count.

The search table knows only which rows have which words, so it gives `candidates`, and `hits` confirms each in its
record. For a phrase to come first, the candidates are gone through twice: for those that hold it, and for the rest.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Literal, NamedTuple

from watchfloor.index.query.candidates import Candidate, Candidates
from watchfloor.index.query.gaps import source_warnings
from watchfloor.index.query.hits import Confirmer
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Hit, Hits
from watchfloor.model.filters import SearchFilter
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.words import Query

_CONFIRM_SECONDS = 2.0
"""A quoted phrase of common words has many candidates. After this long the hits so far are given, with `next`."""
_MARKS_NOTICE = "Only letters and digits are searched for, so marks such as ++ and != were left out."
_RANKED_CANDIDATES = 4000
"""So many are searched for the phrase before any other hit is given. `is not a function` has 3,300 in a gigabyte."""
_COUNTED_CANDIDATES = 200
"""Up to so many are all confirmed, so that the count is exact."""
_HASH = lazy_pattern(r"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,39}", re.IGNORECASE)
"""Without both a digit and a letter, it is likelier to be a number or a word."""

_Wanted = Literal["phrase", "apart", "any"]


class _Step(NamedTuple):
    """One look at a candidate. It gives a hit only if the words stand as is wanted."""

    candidate: Candidate
    wanted: _Wanted


class _Walk(NamedTuple):
    """A page's worth of steps."""

    hits: list[Hit]
    steps_to_last_hit: int
    steps_before_more: int | None
    """How many were taken before the next hit, or before the time ran out. None if they came to their end."""


def search(catalog: Catalog, words: str, given: SearchFilter) -> Hits:
    """One page of hits: those with the whole phrase first, and among equals in the order of the candidates.

    `offset`, `next` and `previous` count steps, not hits, so that a late page need not confirm all the earlier ones.
    """
    query = Query(_with_longer_hashes(words))
    notice = _MARKS_NOTICE if query.loses_marks else None
    if not query.match:
        given.span()  # A wrong date is an error even when there is nothing to look for.
        return Hits([], notice=notice)

    candidates = Candidates(catalog, words, query, given)
    confirmer = Confirmer(catalog, query)
    steps = _steps(candidates, query)
    earlier = list(islice(steps, given.offset))
    forwards = _walk(steps, confirmer, given.limit)

    page = Hits(forwards.hits, notice=notice, warnings=source_warnings(catalog, given.source))
    if forwards.steps_before_more is not None:
        page.next = given.offset + forwards.steps_before_more
    if given.offset:
        page.previous = _previous_offset(earlier, confirmer, given.limit)
    if given.offset or page.next is not None:
        page.total, page.total_exact = _count(candidates, confirmer)
    else:
        page.total = len(page.hits)
    page.complete = confirmer.failure is None
    page.incomplete = confirmer.failure
    return page


def _with_longer_hashes(words: str) -> str:
    """The start of a hash finds the rows that have more of it."""
    words = words.strip()
    return f"{words}*" if _HASH.fullmatch(words) else words


def _steps(candidates: Candidates, query: Query) -> Iterator[_Step]:
    ranked = _RANKED_CANDIDATES if query.has_several_terms else 0
    for candidate in islice(candidates, ranked):
        yield _Step(candidate, "phrase")
    for candidate in islice(candidates, ranked):
        yield _Step(candidate, "apart")
    for candidate in islice(candidates, ranked, None):
        yield _Step(candidate, "any")


def _walk(steps: Iterable[_Step], confirmer: Confirmer, limit: int) -> _Walk:
    """Take steps until there is one hit more than a page holds, so that no link leads to an empty page."""
    deadline = time.monotonic() + _CONFIRM_SECONDS
    hits: list[Hit] = []
    taken = 0
    to_last_hit = 0
    for wanted, batch in _batches(steps, size=limit + 1):
        if taken and time.monotonic() > deadline:
            return _Walk(hits, to_last_hit, taken)
        confirmed = _confirm(confirmer, batch, wanted)
        for candidate in batch:
            if hit := confirmed.get(candidate):
                if len(hits) == limit:
                    return _Walk(hits, to_last_hit, taken)
                hits.append(hit)
                to_last_hit = taken + 1
            taken += 1
    return _Walk(hits, to_last_hit, None)


def _batches(steps: Iterable[_Step], size: int) -> Iterator[tuple[_Wanted, list[Candidate]]]:
    """The steps in runs that can be read together: in one session, and with one thing wanted."""
    for (_, wanted), run in groupby(steps, key=lambda step: (step.candidate.rid, step.wanted)):
        while batch := [step.candidate for step in islice(run, size)]:
            yield wanted, batch


def _confirm(confirmer: Confirmer, batch: Sequence[Candidate], wanted: _Wanted) -> dict[Candidate, Hit]:
    if wanted == "any":
        return confirmer.hits(batch)
    phrases = confirmer.phrases(batch)
    if wanted == "phrase":
        return phrases
    return confirmer.hits([candidate for candidate in batch if candidate not in phrases])


def _previous_offset(earlier: Sequence[_Step], confirmer: Confirmer, limit: int) -> int:
    """Where the page starts that ends with these steps."""
    backwards = _walk(reversed(earlier), confirmer, limit)
    if backwards.steps_before_more is None:
        return 0
    return len(earlier) - (backwards.steps_to_last_hit or backwards.steps_before_more)


def _count(candidates: Candidates, confirmer: Confirmer) -> tuple[int, bool]:
    """The number of hits on all pages, and whether it is exact. If not, there are no more than that."""
    first = list(islice(candidates, _COUNTED_CANDIDATES + 1))
    if len(first) > _COUNTED_CANDIDATES:
        return candidates.upper_bound(), False
    sessions = groupby(first, key=lambda candidate: candidate.rid)
    return sum(len(confirmer.hits(list(in_session))) for _, in_session in sessions), True
