"""Which of the jobs that an agent has left running it is waiting for."""

from collections.abc import Iterable

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.session.calls import Run

# `npm run dev -- -p 3000`, `npx astro dev`, `./pocketbase serve --http=:8090`, `python -m http.server`
_SERVER_WORDS = (
    r"dev|serve|runserver|\S*server\.(?:[cm]?js|ts|py)|http\.server|uvicorn|gunicorn|nodemon",
    r"(?:npm|pnpm|yarn) start|flask run|rails s|compose up|vite(?! build)",
    r"(?:tsc|jest|vitest|webpack) --watch|cargo watch",  # `gh pr checks --watch` ends by itself.
    r"tail -[fF] \S+$",  # Piped into `grep -m1`, it ends too.
)
_SERVER = lazy_pattern(rf"(?<!\S)(?:{'|'.join(_SERVER_WORDS)})(?!\S)")


def count_awaited(runs: Iterable[Run], last_prompt: int) -> int:
    """How many will probably end and wake the agent. `last_prompt` is the position of the user's latest prompt."""
    # A job from before that is no part of the answer, and a server never ends.
    since_prompt = [run for run in runs if run.running and run.call.position > last_prompt]
    return sum(not _SERVER.search(run.call.command) for run in since_prompt)
