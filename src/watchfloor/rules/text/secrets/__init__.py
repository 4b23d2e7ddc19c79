"""Masking secrets. All that leaves the machine goes through `masked`, or through a `masker.Masker`.

It knows common shapes, and cannot know them all. A text is first decoded into what its reader will see (`legible`).
Six finders then say where the secrets are, and only those places are replaced in the text as it was written:

- `tokens`: by an issuer's prefix, as in `ghp_…`.
- `private_keys`: by the lines around a key.
- `named`: by the name before a value. `links` reads what joins them, and `settings` judges the pair, by `names`
  and `values`.
- `places`: by where it stands, as in an address, a header or an option of a known program.
- `columns`: by the heading of its column in a table.
- `nearby`: by its own randomness, where a word such as "password" is near.

A `Masker` also remembers what it has seen, and `answers` tells it what a command printed with no name beside it.

Time is linear in the length of the text. A repeat in a pattern is either bounded, or takes all that it can and is
not searched again: `++` never gives back what it has matched.
"""

from typing import TypeVar

_Value = TypeVar("_Value")


def mask(text: str) -> str:
    """The text with `[masked]` in place of each secret, and all else as it was: `DB_PASSWORD=[masked]`."""
    return masked(text)


def masked(value: _Value) -> _Value:
    """A copy of a struct or a JSON value with every text in it masked. A dictionary's keys count as names."""
    # The patterns are slow to compile, and most commands mask nothing.
    from watchfloor.rules.text.secrets.masker import Masker

    return Masker().masked(value)
