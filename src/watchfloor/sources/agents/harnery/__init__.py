"""Harnery: the event ledger under `.harnery/`, and the coordination view that is its authority."""
