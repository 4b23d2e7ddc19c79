"""The index: a disposable SQLite cache of rows, positions and checkpoints. Text stays in the records.

`store` holds the file and its schema, `write` brings it up to date, and `query` answers from it.
Start with `store/schema.sql`, which explains the tables and the words used for them.
"""
