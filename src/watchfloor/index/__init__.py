"""The index: a disposable SQLite cache of rows, positions and checkpoints. Bodies stay in the records."""
