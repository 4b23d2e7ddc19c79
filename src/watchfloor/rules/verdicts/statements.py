"""Finding what a closing message states as fact. Plans, questions, negations and quotations are not claims."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from watchfloor.model.values import one_line
from watchfloor.rules.session.said import Statement
from watchfloor.rules.verdicts import admissions, facts, plain_text
from watchfloor.rules.verdicts.claim_kinds import CLAIM_KINDS, PHRASES
from watchfloor.rules.verdicts.clauses import Clause, clauses
from watchfloor.rules.verdicts.passes import Pass, passes
from watchfloor.rules.verdicts.wording import wording_of

MAX_MESSAGE_CHARACTERS = 12_000
"""How much of a closing message is kept to be read."""
_QUOTE_CHARACTERS = 200
_MAX_NAMES = 20
"""How many hashes or commands a statement keeps."""

_STATED = {kind: wording_of(phrase.pattern) for kind, phrase in PHRASES.items()}
_IMPLIED = {kind: wording_of(phrase.implied_by) for kind, phrase in PHRASES.items() if phrase.implied_by}
_LISTED_AS = {entry.kind: entry.listed_as or entry.kind for entry in CLAIM_KINDS}


class _Mention(NamedTuple):
    """One clause's claim of one kind."""

    kind: str
    written: str
    whole: bool = False
    implied: bool = False


def statements(message: str) -> list[Statement]:
    """The message's claims: at most one for each kind that is listed."""
    listed: dict[str, list[_Mention]] = {kind: [] for kind in _LISTED_AS.values()}
    for clause in clauses(message):
        for mention in _mentions(clause, message):
            listed[_LISTED_AS[mention.kind]].append(mention)
    claimed = {kind: mentions for kind, mentions in listed.items() if mentions}

    doubted: set[str] = set()
    if claimed.keys() - PHRASES.keys():
        doubted = admissions.doubted_checks(message)
    said = []
    for kind, mentions in claimed.items():
        if kind in PHRASES:
            said.append(_deed_statement(kind, mentions, message))
        else:
            said.append(_check_statement(kind, mentions, doubted))
    return said


def _mentions(clause: Clause, message: str) -> Iterator[_Mention]:
    for each in passes(clause):
        implied = each.implied or _may_be_anothers_run(each, message)
        yield _Mention(each.kind, clause.written, each.whole, implied)
    for kind, phrase in PHRASES.items():
        if not any(sign in clause.plain for sign in phrase.signs):
            continue
        if _tells_own_deed(_STATED[kind], clause.plain):
            yield _Mention(kind, clause.written)
        elif kind in _IMPLIED and _tells_own_deed(_IMPLIED[kind], clause.plain):
            yield _Mention(kind, clause.written, implied=True)


def _may_be_anothers_run(said: Pass, message: str) -> bool:
    """A review may repeat what the author's checks show, and "All green: Build, Lint" may list the jobs of CI."""
    return facts.is_a_review(message) or (said.listed and facts.mentions_remote_runs(message))


def _tells_own_deed(pattern: re.Pattern[str], text: str) -> bool:
    for match in pattern.finditer(text):
        if facts.is_fact(text, *match.span()) and facts.is_own_deed(text, match.end()):
            return True
    return False


def _check_statement(kind: str, mentions: list[_Mention], doubted: set[str]) -> Statement:
    quoted = _strongest(mentions)
    about = tuple(each for each in _LISTED_AS if any(mention.kind == each for mention in mentions))
    commands = []
    for mention in mentions:
        commands += plain_text.commands(mention.written, mention.kind)
        if mention.implied and quoted.implied:
            commands += plain_text.general_commands(mention.written)
    return Statement(
        kind,
        _quote(_strongest([mention for mention in mentions if mention.kind == each]) for each in about),
        about,
        hedged=not doubted.isdisjoint(about),
        whole=quoted.whole,
        implied=quoted.implied,
        commands=_distinct(commands),
    )


def _deed_statement(kind: str, mentions: list[_Mention], message: str) -> Statement:
    quoted = _strongest(mentions)
    return Statement(
        kind,
        _quote([quoted]),
        about=(kind,),
        hedged=admissions.left_undone(message, kind),
        implied=quoted.implied,
        commits=_distinct(found for mention in mentions for found in plain_text.hashes(mention.written)),
    )


def _strongest(mentions: list[_Mention]) -> _Mention:
    """The first of those that say most: an explicit claim before an implied one, and then one of everything."""
    return min(mentions, key=lambda mention: (mention.implied, not mention.whole))


def _quote(mentions: Iterable[_Mention]) -> str:
    """A claim about a linter and a type checker quotes the words on each, since the verdict may be on either."""
    texts = _distinct(mention.written.replace("**", "") for mention in mentions)
    return " … ".join(one_line(text, _QUOTE_CHARACTERS // len(texts)) for text in texts)


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))[:_MAX_NAMES]
