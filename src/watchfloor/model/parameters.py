"""Checking the parameters of a read, and describing them to those who offer it.

A read's parameters are the fields of one struct, each with a description. A URL's query, a command's options and
the library's keyword arguments are all checked against that struct, so they take the same names and values.
"""

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from watchfloor.model.errors import BadInput


class Parameters(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """The parameters of a read that takes none, and the base of all others."""

    def keywords(self) -> dict[str, Any]:
        """The values by name, to pass to a method of the console."""
        return msgspec.structs.asdict(self)


class Parameter(Struct, frozen=True, kw_only=True):
    """One field of a `Parameters` struct, as a command's help needs it."""

    name: str
    description: str
    placeholder: str | None
    """The word that stands for its value in a help text, such as DATE."""
    type: type
    """`bool`, `int` or `str`."""
    choices: tuple[str, ...]
    """Empty unless only certain words are allowed."""
    default: object


Given = TypeVar("Given", bound=Parameters)


def described(description: str, placeholder: str | None = None) -> Meta:
    """The annotation that every field of a `Parameters` struct carries."""
    return Meta(description=description, extra={"placeholder": placeholder})


def parse(given: Mapping[str, object], kind: type[Given]) -> Given:
    """Check and convert values that may be text, as they are in a URL. Raises BadInput, which names the wrong one.

    None counts as not given. So does empty text, which a form sends for a blank field, unless the parameter is
    required: a ledger may really have a session whose id is empty.
    """
    required = _required(kind)
    values = {name: value for name, value in given.items() if value is not None}
    values = {name: value for name, value in values.items() if value != "" or name in required}
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(_complaint(str(error), values, kind)) from None
    except UnicodeError:
        raise BadInput("a filter is not valid text") from None


@cache
def _required(kind: type[Parameters]) -> frozenset[str]:
    return frozenset(field.name for field in msgspec.structs.fields(kind) if field.required)


def _complaint(message: str, values: Mapping[str, object], kind: type[Parameters]) -> str:
    """Reword one of msgspec's messages, such as "Expected `int` >= 1 - at `$.limit`", for a person."""
    problem, _, name = message.rstrip("`").partition(" - at `$.")
    if not name:
        message = message.replace("Object missing required field", "missing:")
        return message.replace("Object contains unknown field", "not a filter here:")
    choices = describe(kind)[name].choices
    if choices:
        problem = f"expected one of {', '.join(choices)}"
    return f"{name}: {problem}; given {values[name]!r}"


def describe(kind: type[Parameters]) -> dict[str, Parameter]:
    """Each of a struct's parameters by name, in the order of its fields."""
    return {field.name: _describe(field) for field in msgspec.structs.fields(kind)}


def _describe(field: msgspec.structs.FieldInfo) -> Parameter:
    # The annotation is `Annotated[T, ..., described(...)]`, where T may be `X | None` and X may have bounds of its own.
    annotated, *_, note = get_args(field.type)
    if get_origin(annotated) in (Union, UnionType):
        annotated, _ = get_args(annotated)
    if get_origin(annotated) is Annotated:
        annotated, *_ = get_args(annotated)
    choices = get_args(annotated) if get_origin(annotated) is Literal else ()
    return Parameter(
        name=field.name,
        description=note.description,
        placeholder=note.extra["placeholder"],
        type=str if choices else annotated,
        choices=choices,
        default=None if field.required else field.default,
    )
