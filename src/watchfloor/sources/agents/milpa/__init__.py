"""Milpa's agent ledger: a file under the app root, or a store that the host registers."""
