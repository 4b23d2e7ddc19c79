"""Notes: quiet facts for a reviewer. A note is neither debt nor a flag, and leaves the closure alone.

The fold tells `watch` of each call, result and test run. `kinds` lists the notes:

- `secret_shown`: `exposure` says which calls could print a secret, and `shown_secrets` finds one in their output.
- `tests_weakened`: `suite_marks` counts tests, assertions and skips in code, `suite_changes` says what a call does
  to them, and `weakening` adds that up from a failing run to the next passing one.
"""
