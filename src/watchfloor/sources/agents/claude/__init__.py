"""Claude Code: transcripts under `projects/`, and the registry of running processes under `sessions/`."""
