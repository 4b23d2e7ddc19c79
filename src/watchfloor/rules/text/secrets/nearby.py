"""Random words near a word such as "password", for the layouts that `named` does not know: tables, forms and prose."""

import re
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets.spans import Span
from watchfloor.rules.text.secrets.values import has_random_run

_WORD = lazy_pattern(r"[A-Za-z0-9][\w+/-]{19,}+={0,2}", re.ASCII)
# As in `tokens`, a plain search of the text's shape finds the few words that are long enough.
_AS_SHAPE = bytes(ord("w") if re.match(rb"[\w+/-]", bytes([byte])) else ord(" ") for byte in range(256))
_LONG_WORD = b"w" * 20
_LONGEST_SECRET = 200
_HAS_EVERY_KIND = lazy_pattern(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)")
"""Hashes, UUIDs and most ids have letters of one case only."""
_ID_OR_PATH = lazy_pattern(
    r"[a-z]{2,12}_|[a-z]{4,12}-|[A-Z]{1,5}_k|sha\d{1,3}-|AAAA|.*(?:/[a-z_-]{3,}[/-]|[_-][a-z]{4,}[_-])"
)
"""toolu_01Ab…, GitHub's PR_kw…, a lock file's sha512-…, a public SSH key, or words joined into a path or a name."""
_NAMED_AS_HARMLESS = lazy_pattern(
    r"(?:(?:[\W_]id|Id|ID|(?i:hash|sha\d{0,3}|digest|checksum|integrity|etag|nonce|cursor|base64))\W{1,5}|h1:|/)\Z"
)
_TELLING_WORD = lazy_pattern(
    r"passw|secret|credential|bearer|authorization|cookie|(?<![a-z])(?:pass|token|key|login|auth|jwt)(?![a-z])"
    r"|contraseña|mot de passe|пароль|密码|密钥|パスワード|비밀번호"
)
_PUBLIC_KEY = lazy_pattern(r"public.?key|certificate")
_VARIABLE = lazy_pattern(r"(?<!\w)[A-Z][A-Z\d_]{2,60}=[\"']?\Z")
_BEFORE = 80
_AFTER = 40


def nearby_secrets(text: str) -> Iterator[Span]:
    """Each such word. One that is all of a variable's value counts too, whatever the variable is called."""
    shape = text.encode("ascii", "replace").translate(_AS_SHAPE) + b" "
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        end = shape.index(b" ", start)
        word = _WORD.search(text, start, end + len("=="))
        if word and _looks_like_a_key(word.group()) and _is_in_telling_company(text, word):
            yield Span(*word.span())


def _looks_like_a_key(word: str) -> bool:
    if len(word) > _LONGEST_SECRET or not _HAS_EVERY_KIND.match(word) or _ID_OR_PATH.match(word):
        return False
    return has_random_run(word, shortest=16)


def _is_in_telling_company(text: str, word: re.Match[str]) -> bool:
    before = text[max(0, word.start() - _BEFORE) : word.start()]
    around = f"{before} {text[word.end() : word.end() + _AFTER]}".lower()
    if _NAMED_AS_HARMLESS.search(before) or _PUBLIC_KEY.search(around):
        return False
    if before.endswith(":") and text.startswith("@", word.end()):
        return True  # app:…@db.test
    return bool(_TELLING_WORD.search(around) or _VARIABLE.search(before))
