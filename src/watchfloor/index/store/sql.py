"""Reading the result of a query as values of a named row type.

A row type is a Struct whose fields are the query's columns, by name and in order. A few columns that are unpacked
into variables on the spot need none.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from sqlite3 import Connection, Cursor
from typing import Any, TypeVar

from msgspec import Struct

RowType = TypeVar("RowType", bound=Struct)
Values = Sequence[object] | Mapping[str, object]


def columns(row_type: type[Struct]) -> str:
    """What to write after SELECT for this row type, where no field needs a table's name or an expression."""
    return ", ".join(row_type.__struct_fields__)


def number_list(numbers: Iterable[int]) -> str:
    """What to write inside `IN (...)`. SQLite limits the count of bound values, but not of numbers in the text."""
    return ",".join(map(str, numbers))


def fetch_all(connection: Connection, row_type: type[RowType], query: str, values: Values = ()) -> list[RowType]:
    return list(starmap(row_type, _execute(connection, row_type, query, values)))


def fetch_optional(connection: Connection, row_type: type[RowType], query: str, values: Values = ()) -> RowType | None:
    row = _execute(connection, row_type, query, values).fetchone()
    return None if row is None else row_type(*row)


def fetch_one(connection: Connection, row_type: type[RowType], query: str, values: Values = ()) -> RowType:
    """The first row of a query that must have one."""
    return row_type(*_execute(connection, row_type, query, values).fetchone())


def fetch_value(connection: Connection, query: str, values: Values = ()) -> Any:
    """The first column of the first row, or None if there is no row."""
    row = connection.execute(query, values).fetchone()
    return None if row is None else row[0]


def exists(connection: Connection, query: str, values: Values = ()) -> bool:
    """Whether the query has any row."""
    return connection.execute(query, values).fetchone() is not None


def _execute(connection: Connection, row_type: type[Struct], query: str, values: Values) -> Cursor:
    # The names are compared once for the query, so that each row can be built by position, which is much faster.
    cursor = connection.execute(query, values)
    names = tuple([column[0] for column in cursor.description])
    assert names == row_type.__struct_fields__, f"{row_type.__name__} does not fit the columns {names}"
    return cursor
