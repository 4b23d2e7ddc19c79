"""OpenCode 2, which keeps a session in the tables `session_v2`, `session_message` and `session_part`."""
