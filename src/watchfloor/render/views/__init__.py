"""What the templates need worked out. A template makes simple choices itself, and calls these for anything more.

They return plain text and numbers, never HTML, so the templates escape all that they give.
"""
