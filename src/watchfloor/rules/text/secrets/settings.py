"""Whether the value after a telling name is a secret, by the name, the value and how they are joined."""

import re
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets import values
from watchfloor.rules.text.secrets.links import Link
from watchfloor.rules.text.secrets.names import Secrecy, secrecy

JUDGED_CHARACTERS = 200
_SHORTEST_PASSWORD = 3
_SHORTEST_TOKEN = 6
_SHORTEST_KEY = 16

_IDENTIFIER = lazy_pattern(r"[A-Za-z_$][\w$]*+[!?]?")
_MADE_OF_WORDS = lazy_pattern(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
_JOINED_WORDS = lazy_pattern(r"[A-Za-z]++(?:-[A-Za-z]++)++")
_TELLING = lazy_pattern(r"key|token|secret|pass|pwd|auth|cred", re.IGNORECASE)
_CHOSEN = lazy_pattern(r"[A-Za-z]\d{2}|\d[A-Za-z].*\d|[A-Za-z\d][!@#$%^&*]|[a-z]\d[a-z]|[a-z]{4}\d$")
"""What people put in passwords and not in words: hunter22, s3cret, Winter!."""
_READS_A_SETTING = lazy_pattern(r"env|config|setting|self|args|key|token|secret|pass|[(\[]\)?$", re.IGNORECASE)
_NAMES_ANOTHER = lazy_pattern(r"-{0,2}(?:[a-z_-]{2,40}|[A-Z_]{2,40})=[^=]")
_SENTENCE = lazy_pattern(r"\b(?:the|for|and|not|with|must|should|from|was|are|that|this|when|use|used)\b")
_UUID = lazy_pattern(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Setting(NamedTuple):
    """A name, and up to `JUDGED_CHARACTERS` of what may be its value."""

    name: str
    link: Link
    value: str
    ends_line: bool = False

    @property
    def secrecy(self) -> Secrecy:
        return secrecy(self.name)

    @property
    def is_variable(self) -> bool:
        """As in a .env file or before a command, where few values are code."""
        return self.link is Link.TIGHT and self.name.isupper()


def is_secret_text(setting: Setting) -> bool:
    """For a value in quotes, which is no code."""
    value = setting.value
    if not value or values.is_stand_in(value):
        return False
    if setting.secrecy is Secrecy.POSSIBLE:
        return _is_key(setting)
    if setting.link.is_loose:
        is_sql = setting.name == "PASSWORD" and setting.link is Link.SPACE  # CREATE ROLE app PASSWORD 'abc'
        return is_sql or _stands_out(setting)
    if _is_about_secrets(value):
        return False
    if setting.secrecy is Secrecy.SURE:
        return len(value) >= _SHORTEST_PASSWORD
    if value == setting.name:
        return False  # case accessToken = "accessToken"
    if setting.name.lower() == "pass" and " " in value:
        return False  # "pass": "All checks ran"
    return len(value) >= _SHORTEST_TOKEN and not values.is_ordinary_word(value)


def is_secret_word(setting: Setting) -> bool:
    """For a value without quotes, which may be code or the next word of a sentence."""
    if _is_something_else(setting):
        return False
    if len(setting.value) == JUDGED_CHARACTERS and not setting.link.is_loose:
        return True  # No word is so long.

    setting = setting._replace(value=without_punctuation(setting.value))
    if setting.secrecy is Secrecy.POSSIBLE:
        return _is_key(setting)
    if setting.link.is_loose:
        return _stands_out(setting)
    return _is_secret_after_firm_link(setting)


def is_secret_phrase(setting: Setting) -> bool:
    """For several words without quotes: `SMTP_PASSWORD=abcd efgh ijkl mnop`, but not `password: must not be empty`."""
    if _TELLING.search(setting.value) or _SENTENCE.search(setting.value):
        return False
    if setting.is_variable:
        return setting.secrecy >= Secrecy.LIKELY
    return setting.secrecy is Secrecy.SURE and setting.link in (Link.TIGHT, Link.LABEL)


def without_punctuation(value: str) -> str:
    """Without what ends a sentence or a call. A bracket stays if the value opened one, as `Summer(2024)` does."""
    value = value.removesuffix(":").removesuffix("**")
    if any(bracket in value for bracket in "([{"):
        return value.rstrip(".:")
    return value.rstrip(".:)]}")


def _is_something_else(setting: Setting) -> bool:
    word = without_punctuation(setting.value)
    if len(word) < _SHORTEST_PASSWORD or values.is_ordinary_word(word):
        return True
    if values.is_stand_in(word) or values.is_stand_in(setting.value):
        return True
    if setting.link is Link.ELEMENT and _NAMES_ANOTHER.match(word):
        return True  # The line after CLIENT_SECRET=<your_secret>
    if setting.name in ("PASS", "Pass") and setting.link is not Link.TIGHT:
        return True  # --- PASS: TestRoute
    return _is_code(setting)


def _is_code(setting: Setting) -> bool:
    """`API_KEY=os.getenv(` is code. `DB_PASSWORD=my.dog.rex` and `password: Summer(q7Vd2LmX9rTb)` only look like it."""
    value = setting.value
    if not values.is_code(value):
        return False
    if setting.is_variable and not _READS_A_SETTING.search(value):
        return False
    return not (values.mixes_letters_and_digits(value) and values.has_random_run(value))


def _is_secret_after_firm_link(setting: Setting) -> bool:
    value = setting.value
    is_password = setting.secrecy is Secrecy.SURE
    is_short = len(value) < _SHORTEST_TOKEN
    if setting.is_variable:
        return is_password or not (is_short and value.isdigit())  # TESTS_PASS=128
    if is_short and not is_password:
        return False
    if values.has_random_run(value):
        return True
    if _IDENTIFIER.fullmatch(value) and not _CHOSEN.search(value):
        return _is_word_in_settings(setting)
    if is_password:
        is_prose = setting.link is Link.LABEL and not setting.ends_line  # Password: re-enter it below
        return not is_prose or _CHOSEN.search(value) is not None
    if _JOINED_WORDS.fullmatch(value):
        return setting.ends_line  # secret: keyboard-cat
    return values.mixes_letters_and_digits(value)


def _is_word_in_settings(setting: Setting) -> bool:
    """`password: swordfish` on a line of its own is a setting. `password=user_input,` is code."""
    if setting.link in (Link.ELEMENT, Link.BLOCK, Link.FIELD):
        return not _is_about_secrets(setting.value)
    if setting.secrecy is not Secrecy.SURE and not setting.name.isupper():
        return False
    if setting.link is Link.OPTION:
        return True
    if setting.link is Link.LABEL and setting.name.isupper():
        return setting.ends_line  # POSTGRES_PASSWORD: shop_password
    if _TELLING.search(setting.value) or _MADE_OF_WORDS.search(setting.value):
        return False
    return setting.ends_line or setting.link is Link.TIGHT


def _is_about_secrets(value: str) -> bool:
    """A label, a message or another name: `"Enter your password"`, `"GITHUB_TOKEN"`."""
    if not _TELLING.search(value) or _CHOSEN.search(value) or values.has_random_run(value):
        return False
    return " " in value or value.istitle() or (value.isupper() and "_" in value)


def _is_key(setting: Setting) -> bool:
    """After a name that says little, the value has to look like a key."""
    value = setting.value
    name = setting.name.lower()
    if len(value) < _SHORTEST_KEY or " " in value or "…" in value.rstrip("…"):
        return False
    if setting.link is Link.SPACE and "_" not in name:
        return False  # Importing key 24853EC9F655CE80
    if name in ("sig", "sid", "session") and setting.link is not Link.TIGHT:
        return False  # These hold secrets in addresses and cookies, and ids elsewhere.
    if name.endswith("cookie") and "=" in value.rstrip("="):
        return False  # It has names and values of its own, which `places` tells apart.
    if _UUID.search(value) and (setting.name in ("key", "Key") or "session" in name):
        return False  # The id of a row or of a session.
    if setting.is_variable and values.mixes_letters_and_digits(value):
        return True
    return values.has_random_run(value)


def _stands_out(setting: Setting) -> bool:
    """For a value that merely follows the name, as in "the password is hunter22" or "the token expired"."""
    value = setting.value
    if " " in value or len(value) < _SHORTEST_TOKEN or _NAMES_ANOTHER.match(value):
        return False
    if values.has_random_run(value):
        return True
    is_chosen_by_people = setting.secrecy is Secrecy.SURE or setting.name.endswith("_SECRET")
    return is_chosen_by_people and _CHOSEN.search(value) is not None and not values.is_code(value)
