"""Secrets that stand alone, and are known only by what asked for them: a command, or a question to the user."""

import re
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets import values
from watchfloor.rules.text.secrets.names import Secrecy, secrecy

_LONGEST_REQUEST = 2000
_LONGEST_ANSWER = 2000
_MENTIONS_A_SECRET = lazy_pattern(r"token|secret|passw|api.?key|_key\b|\.key\b|credential|openssl rand", re.IGNORECASE)
_PRINTS_A_NAME = lazy_pattern(r"""\b(?:printenv |echo "?\$\{?|cat (?:\S{0,200}/)?)(?P<name>[\w.-]{1,100})""")
_ASKS_FOR_ITS_VALUE = lazy_pattern(
    r"""
      \bauth[ ](?:print-access-)?token\b | \bop[ ]read[ ] | \bpass[ ]show[ ] | find-\w{7,8}-password\b.{0,200}[ ]-w\b
    | \bget[ ]secrets?[ ].{0,200}(?:jsonpath|go-template) | \bvault[ ].{0,200}-field | --query[ ]SecretString
    | (?i: (?:password|passphrase|token|api[ ]key) [^.?\n]{0,60} \?\s*$ )  # "What is the database password?"
    """,
    re.VERBOSE,
)
_LONE_WORD = lazy_pattern(r"^(?: *\d+[→\t])?\"?(?P<word>[^\s\"]{6,}+)\"?$", re.MULTILINE)
_PLAIN_WORD = lazy_pattern(r"[\w.+/=-]{16,}")
_NO_SECRET_ALONE = lazy_pattern(r"[0-9a-f]{40}$|.*(?:\.[a-z]{1,5}$|/[a-z_-]{3,}/)")
"""A commit's hash, or a path."""


def secrets_in_answer(request: str, answer: str) -> Iterator[str]:
    """`printenv DB_PASSWORD` prints a secret whatever it looks like. After `grep -r token`, only a random word is."""
    request = request[-_LONGEST_REQUEST:]
    if len(answer) > _LONGEST_ANSWER:
        return
    is_sure = len(answer.split()) == 1 and _asks_for_a_secret(request)
    if not is_sure and not _MENTIONS_A_SECRET.search(request):
        return
    for word in _LONE_WORD.findall(answer):
        if is_sure:
            if not values.is_stand_in(word) and not values.is_ordinary_word(word):
                yield word
        elif _PLAIN_WORD.fullmatch(word) and values.has_random_run(word) and not _NO_SECRET_ALONE.match(word):
            yield word


def _asks_for_a_secret(request: str) -> bool:
    names = _PRINTS_A_NAME.findall(request)
    if any(secrecy(name.removesuffix(".txt")) >= Secrecy.LIKELY for name in names):
        return True
    return _ASKS_FOR_ITS_VALUE.search(request) is not None
