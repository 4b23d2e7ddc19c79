"""Turns the console's answers into text for people: pages, figures, Markdown, exports and CSV.

Whatever a record holds is shown as text. It is never run as a script, obeyed by a terminal or used as a formula.
"""
