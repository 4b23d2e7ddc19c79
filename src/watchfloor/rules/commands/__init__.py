"""What a command line ran, and how each of its checks came out.

A check is a run of tests, a build, a linter or a type checker. Commits and pushes are judged in the same way.
Take the line `cd api && uv run pytest -k cart | tail`:

1. `shell` splits it into three simple commands, and notes that the pipe hides pytest's exit status.
2. `programs` says what each is. The second is the runner "pytest" of `runner_table`, limited to `-k cart`.
3. `plans` gathers all that is known before the line runs.
4. `outcomes` judges each check once there is output: by what it printed, or else by `inference`.

All of this is asked about every command of every session that is indexed, so the common cases leave early.
"""
