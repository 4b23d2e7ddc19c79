"""From what the sources observe about each agent to its card, and from a card to the audit's findings.

Start at `agents.py`. For each agent it gathers the `signs`, judges `presence` and `activity`, and has `drawing` fill in
the card. Then `subagents` and `prompts` correct parents and children by each other, and `arrangement` makes the list.
The audit uses `compare` and `causes`.
"""
