"""Answers from the index."""
