"""What a name such as `DB_PASSWORD`, `apiKey` or `x-auth-token` says about its value."""

from enum import IntEnum
from functools import lru_cache

from watchfloor.model.patterns import lazy_pattern


class Secrecy(IntEnum):
    """How surely a name's value is a secret."""

    NONE = 0
    POSSIBLE = 1
    """Only if the value looks random: `key`, `signature`."""
    LIKELY = 2
    """Unless the value is an ordinary word: `token` is also a parser's, and `pass` a compiler's."""
    SURE = 3
    """Whatever the value is, since people choose passwords: `password`."""


TELLING_PART = (
    r"key|token|secret|pass|senha|pw|auth(?!or(?!iz))|cred|salt|seed|cookie|jwt|bearer|psk|pepper|mnemonic"
    r"|signature|sess(?:ion)?id|(?:sig|sid|pat|session)(?![a-z_-])"
)
"""A pattern for what every name of a secret holds, in lower case. Text is searched for these, and not for names."""
TELLING_STARTS = (
    "key token secret pass senha pw auth cred salt seed cookie jwt bearer psk pepper mnemonic sig sess sid pat".split()
)
"""Each match of that pattern starts with one of these."""

_LONGEST_NAME = 100
_WORD = lazy_pattern(r"[A-Z]++(?![a-z])|[A-Z]+(?=[A-Z][a-z])|[A-Z]?[a-z]++")
# Some names have no break between their words, as PGPASSWORD and apikey have none.
_SURE_WORD = lazy_pattern(
    r".*(?:password|passwd|passphrase|passcode|passwort|senha)|(?:db|ssh|require|store|key|root)pass|psk|mnemonic"
)
_LIKELY_WORD = lazy_pattern(
    r".*(?:secret|token|(?:api|access|secret|private|auth|master|license)key)|pass|pwd|pw|credential|masterauth"
)
_POSSIBLE_WORDS = frozenset(
    "key keys apikeys tokens secrets passwords credentials cred creds auth authorization bearer jwt pat sig signature "
    "salt pepper seed cookie sid sessionid phpsessid jsessionid session".split()
)
_KINDS_OF_SECRET_KEY = frozenset(
    "api access secret private priv auth master encryption signing license account shared subscription app".split()
)
_KINDS_OF_PLAIN_KEY = frozenset(
    "public pub publishable cache sort partition foreign idempotency row object storage host dedupe routing".split()
)
_QUALIFIERS = frozenset(
    "base value val string str text plain plaintext raw hex b data confirm confirmation old new current phrase v "
    "prod production staging stage dev development test live local default".split()
)
"""After the telling word these change nothing: `SECRET_KEY_BASE`, `TOKEN_PROD`."""
_ABOUT_THE_SECRET = frozenset(
    "id ids uuid name names file files filename path dir url uri endpoint host type kind length len size count limit "
    "ttl expiry expires at version arn ref field label prefix pattern regex fingerprint address sha usage".split()
)
"""A name that ends in one of these holds something about a secret: `TOKEN_URL`, `password_file`."""


def secrecy(name: str) -> Secrecy:
    """Judged by the last telling word of the name, and by the words beside that."""
    return _secrecy(name[-_LONGEST_NAME:])


@lru_cache(maxsize=4096)
def _secrecy(name: str) -> Secrecy:
    words = [word.lower() for word in _WORD.findall(name)]
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    if not words:
        return Secrecy.NONE

    *earlier, last = words
    previous = earlier[-1] if earlier else ""
    if last == "id" and previous == "secret":
        return Secrecy.POSSIBLE  # Vault's `secret_id` is itself the secret.
    if last in _ABOUT_THE_SECRET:
        return Secrecy.NONE
    if last == "key" and previous in _KINDS_OF_PLAIN_KEY:
        return Secrecy.NONE
    if last == "key" and previous in _KINDS_OF_SECRET_KEY:
        return Secrecy.LIKELY
    if _SURE_WORD.fullmatch(last):
        return Secrecy.SURE
    if _LIKELY_WORD.fullmatch(last):
        return Secrecy.LIKELY
    if last in _POSSIBLE_WORDS or any(map(_is_telling_anywhere, earlier)):
        return Secrecy.POSSIBLE
    return Secrecy.NONE


def _is_telling_anywhere(word: str) -> bool:
    """As in `API_KEY_OPENAI` or `password_hash`."""
    return word == "key" or bool(_SURE_WORD.fullmatch(word) or _LIKELY_WORD.fullmatch(word))
