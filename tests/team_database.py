"""Reaching into a test's team database, as an administrator would."""

import uuid

import psycopg


def sql(url, statement, values=None):
    """The rows that a statement gives, or the number that it changed."""
    with psycopg.connect(url, autocommit=True, options="-c search_path=watchfloor") as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else cursor.rowcount


def new_database(postgres):
    """The URL of an empty database."""
    name = f"team_{uuid.uuid4().hex}"
    sql(postgres.url("postgres"), f"CREATE DATABASE {name}")
    return postgres.url(name)
