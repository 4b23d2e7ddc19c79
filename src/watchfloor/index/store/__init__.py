"""The SQLite file and its schema."""
