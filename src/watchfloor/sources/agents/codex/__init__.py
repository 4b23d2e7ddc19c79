"""Codex: rollouts under `sessions/` and `archived_sessions/`, and the writer's lock on each open one."""
