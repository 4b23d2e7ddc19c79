"""The version of what the index holds. An index file of any other version is deleted and built again."""

VERSION = 7
"""Raise it whenever the schema, a reader or a rule changes what the index would hold.

tests/index/test_index_version.py fails when that is forgotten, and says what to do.
"""
