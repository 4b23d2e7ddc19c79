"""From what is known about an agent to its card, and the comparison that audits a card."""
