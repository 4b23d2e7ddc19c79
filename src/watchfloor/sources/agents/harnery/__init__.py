"""Harnery: the event ledger under an app root's `.harnery/`, and the small files around it.

An *instance* is one agent, and a *generation* is one life of it, from `session.started` to `session.ended`.
An *epoch* is one stretch of the ledger. Harnery archives the current epoch from time to time, and begins another.

The ledger is read twice. History comes from every epoch, through `reader.py`, which skips only unreadable lines.
Cards and the audit come from the current epoch alone, which `view.py` checks and folds as Harnery itself does.
"""
