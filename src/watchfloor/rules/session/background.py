"""Which of the jobs that an agent has left running it is waiting for."""

import re
from collections.abc import Iterable

from watchfloor.rules.session.calls import Run

# `npm run dev -- -p 3000`, `npx astro dev`, `./pocketbase serve --http=:8090`, `python -m http.server`
_SERVER = re.compile(r"(?<!\S)(?:dev|serve|runserver|http\.server|uvicorn|gunicorn|(?:npm|pnpm|yarn) start)(?!\S)")


def count_awaited(runs: Iterable[Run], last_prompt: int) -> int:
    """How many will probably end and wake the agent. `last_prompt` is the position of the user's latest prompt."""
    # A job from before that is no part of the answer, and a server never ends.
    since_prompt = [run for run in runs if run.running and run.call.position > last_prompt]
    return sum(not _SERVER.search(run.call.command) for run in since_prompt)
