"""OpenCode 1, which keeps a session in the tables `session`, `message` and `part`."""
