"""Masking secrets in text that leaves the machine. It knows common shapes, and cannot know them all.

The patterns use possessive repeats such as `++`, which never give back what they have matched. So a long run that
turns out to be no secret is not tried again at each length.
"""

import re
from typing import Any

MASK = "[masked]"
SECRET_WORD = r"password|passwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|secret[_-]?key|credentials?"
"""A pattern for the words by which a name says that its value is a secret."""

# Tokens that are known by their issuer's prefix.
ISSUED_TOKEN = re.compile(
    r"""
    (?<![A-Za-z0-9_-])                            # Not inside a word, like the "sk-" of task-0123456789abcdef.
    (?: sk-[A-Za-z0-9_-]{16,}+                    # OpenAI, Anthropic
      | [sr]k_(?:live|test)_\w{12,}+              # Stripe
      | gh[pousr]_\w{20,}+ | github_pat_\w{20,}+  # GitHub
      | glpat-[\w-]{16,}+                         # GitLab
      | xox[abeprs]-[\w-]{10,}+                   # Slack
      | (?:AKIA|ASIA)[0-9A-Z]{16}                 # AWS
      | AIza[\w-]{30,}+ | ya29\.[\w-]{20,}+       # Google
      | hf_\w{20,}+                               # Hugging Face
      | npm_\w{30,}+                              # npm
      | pypi-[\w-]{30,}+                          # PyPI
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+     # A JSON Web Token
    )
    """,
    re.VERBOSE,
)
PRIVATE_KEY = re.compile(
    r"""
    -----BEGIN[ ][A-Z ]{0,30}PRIVATE[ ]KEY[A-Z ]{0,10}-----
    (?: [\w+/=\s\\:,] | -(?!----) )*+  # Base64, escaped newlines, and headers such as "Proc-Type: 4,ENCRYPTED".
    (?:-----END[ ][A-Z ]{0,50}-----)?  # The text may have been clipped in mid-key.
    """,
    re.VERBOSE,
)
# Any value, where the name before it says that it is a secret. A quote may be escaped, as in JSON inside JSON.
_NAMED_VALUE = re.compile(
    rf"(?P<name> (?:{SECRET_WORD})"
    r"""
        (?:\\?["'])? [ \t]{0,3} [=:] [ \t]{0,3}            # DB_PASSWORD=hunter22, or "token": "hunter22"
      | --(?:password|token|api-key)[ ]                    # --password hunter22
      | \b(?:Bearer|Authorization:[ ](?:Basic|Token))[ ]   # Authorization: Bearer hunter22
    )
    (?: (?P<quote>\\?["']) [^"'\n\\]{4,400}+
      | [^\s"'\\,;()\[\]{}<>$]{6,}+ (?![(\[])              # Not $TOKEN, <your-token> or get_token(user).
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What follows such a name in source code, and is no secret.
_CODE = re.compile(
    r"""
    (?: string | number | boolean | undefined | Optional                  # password: string
      | (?:process\.env|os\.environ|self|this|config|settings)\.[\w.]+    # apiKey = process.env.KEY
    )$
    """,
    re.VERBOSE,
)
PASSWORD_AFTER_USER = re.compile(
    r"""
      (?P<in_url> :// [^\s/:@]{0,100}+ : ) [^\s/@]{1,300}+ (?=@)                 # postgres://app:hunter22@db/shop
    | (?P<in_option> [ ](?:-u|--user)[ ] ["']? [^\s:]{1,100}+ : ) [^\s"']++      # curl -u app:hunter22
    """,
    re.VERBOSE,
)


def mask(text: str) -> str:
    """The text with `MASK` in place of each secret. The name before a secret stays: `DB_PASSWORD=[masked]`."""
    text = PRIVATE_KEY.sub(MASK, text)
    text = ISSUED_TOKEN.sub(MASK, text)
    text = _NAMED_VALUE.sub(_mask_named_value, text)
    return PASSWORD_AFTER_USER.sub(_mask_password, text)


def mask_all(value: object) -> Any:
    """The same JSON value with every string in it masked. Keys stay as they are, and tuples become lists."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return value


def _mask_named_value(found: re.Match[str]) -> str:
    name = found["name"]
    if quote := found["quote"]:
        return name + quote + MASK
    value = found.group().removeprefix(name)
    if _CODE.match(value):
        return name + value
    return name + MASK


def _mask_password(found: re.Match[str]) -> str:
    up_to_password = found["in_url"] or found["in_option"]
    return up_to_password + MASK
