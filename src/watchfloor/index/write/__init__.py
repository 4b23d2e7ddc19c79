"""Bringing the index up to date with the records.

From the top down: the `catalog` has an `indexer` for each source, which finds the feeds that have changed. `catchup`
reads one of them, `folding` runs its events through the rules, and `writer` stores the result. The words follow later,
in `search_table`.
"""
