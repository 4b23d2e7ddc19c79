"""Quick tests that spare most text the patterns. A sign is a piece of lower-case text that a wording cannot do without.

A message holds few of all the signs, so its lines are searched for those few alone.
"""

from collections.abc import Iterable

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.verdicts import wording
from watchfloor.rules.verdicts.claim_kinds import PHRASES

_OF_DEEDS = tuple(sign for phrase in PHRASES.values() for sign in phrase.signs)
_OK = lazy_pattern(r"ok\b(?<!\wok)")
# One pattern for each opening, because a pattern that starts with plain text is found far sooner.
_NO_COMPLAINTS = {none: wording.wording_of(none + wording.COMPLAINTS) for none in wording.NONE}


def signs_of_claims(message: str) -> list[str]:
    """The signs of any claim that the message holds."""
    text = message.lower().replace("*", "")
    return signs_in(text, _OF_DEEDS) + signs_of_success(text)


def signs_of_success(text: str) -> list[str]:
    """The signs in lower-case text that a check went well."""
    found = signs_in(text, wording.SIGNS_OF_SUCCESS)
    if "ok" in text and _OK.search(text):
        found.append("ok")
    for none, pattern in _NO_COMPLAINTS.items():
        if none in text:
            found += {match[0] for match in pattern.finditer(text)}
    return found


def signs_in(text: str, signs: Iterable[str]) -> list[str]:
    """Those of the signs that lower-case text holds."""
    return [sign for sign in signs if sign in text]


def has_sign(written: str, signs: Iterable[str]) -> bool:
    """Whether text as it was written holds one of the signs."""
    text = written.lower().replace("*", "")
    for sign in signs:  # noqa: SIM110  `any` takes twice as long, and this runs for each line.
        if sign in text:
            return True
    return False
