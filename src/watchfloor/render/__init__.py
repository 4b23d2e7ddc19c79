"""Turning answers into text for people: figures, Markdown, exports and CSV. Text from records stays text."""
