"""Rules about text alone: secrets, diffs and search terms."""
