"""Reading what another machine has published. It may run a later release, with values that this one does not know.

Unknown fields are ignored. An unknown word, such as a card's `need` of "quota", is replaced by the one that says
least, so that the card or row is still shown and our own answers keep to their documented values.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct, inspect

Value = TypeVar("Value")
_SAYS_LEAST = ("unknown", "idle", "derived")
"""Every list of words that cannot be None has one of these: an activity the first, a state the second, and so on."""
_type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


class Decoded(Struct, Generic[Value]):
    value: Value | None
    """None if it cannot be understood at all, as when a field that this release needs is missing."""
    unknown: dict[str, str] = {}
    """By field, the words that were replaced."""


def decode(text: str | msgspec.Raw, kind: type[Value]) -> Decoded[Value]:
    """A value from its JSON. It never raises."""
    try:
        return Decoded(msgspec.json.decode(text, type=kind))
    except msgspec.ValidationError:
        pass
    unknown: dict[str, str] = {}
    try:
        known = _with_known_words(msgspec.json.decode(text), _type_info(kind), "", unknown)
        return Decoded(msgspec.convert(known, kind), unknown)
    except (msgspec.DecodeError, RecursionError):
        return Decoded(None)


def _with_known_words(value: Any, expected: inspect.Type, name: str, unknown: dict[str, str]) -> Any:
    """`value`, with each word that `expected` does not allow replaced and noted in `unknown` under its field's name."""
    nullable = False
    if isinstance(expected, inspect.UnionType):  # All of ours are `X | None`.
        nullable = expected.includes_none
        expected = next(member for member in expected.types if not isinstance(member, inspect.NoneType))

    if isinstance(expected, inspect.LiteralType) and isinstance(value, str) and value not in expected.values:
        unknown[name] = value
        return None if nullable else _least_telling(expected)
    if isinstance(expected, inspect.StructType) and isinstance(value, dict):
        fields = [field for field in expected.fields if field.name in value]
        return {field.name: _with_known_words(value[field.name], field.type, field.name, unknown) for field in fields}
    if isinstance(expected, inspect.DictType) and isinstance(value, dict):
        return {key: _with_known_words(item, expected.value_type, name, unknown) for key, item in value.items()}
    if isinstance(expected, inspect.CollectionType) and isinstance(value, list):
        return [_with_known_words(item, expected.item_type, name, unknown) for item in value]
    return value


def _least_telling(expected: inspect.LiteralType) -> str | None:
    return next((word for word in _SAYS_LEAST if word in expected.values), None)
