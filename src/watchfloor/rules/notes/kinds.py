"""The kinds of note."""

NOTE_KINDS = {
    "secret_shown": "A tool printed a secret to the model, so it is in the transcript and has left the machine.",
    "tests_weakened": "Tests or assertions were removed or skipped between a failing run and the next passing one.",
}
"""Each kind with its explanation."""
