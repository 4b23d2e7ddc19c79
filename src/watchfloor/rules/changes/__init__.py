"""Composing a session's edits into one net patch for each file. `net.py` is the way in."""
