"""Cursor, both the editor and its command line."""
