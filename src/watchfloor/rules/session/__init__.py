"""Folding a session's events into its summary, its rows and its work so far."""
