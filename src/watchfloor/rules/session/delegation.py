"""Which of a session's subagents a call started.

Few agents record that link, and those that do may write it only when the subagent has ended. So it is told from
signs that all of them leave: an id, the words of the prompt, the task's name, and the time.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from watchfloor.model.events import Event
from watchfloor.model.values import mapping

_CLOCK_SLACK_SECONDS = 2
"""Two files are written, so a subagent's first line may be dated a little before its call or after its result."""
_MAX_CANDIDATES = 24
"""Of the subagents that started after a call, only the first few can be its own. Each costs the read of a record."""
_MIN_PROMPT_LENGTH = 12
"""A shorter argument, such as the type `Explore`, may stand in any prompt by chance."""
_MIN_ID_LENGTH = 6
"""A shorter id may stand in any result by chance."""


class Child(NamedTuple):
    """One of the session's subagents."""

    id: str
    started_at: float | None
    title: str | None
    """One that its records give, and not one made from its prompt."""


class _Signs(NamedTuple):
    """What speaks for a subagent as that of a call, the strongest first."""

    has_its_job: bool
    has_its_prompt: bool
    is_named_in_result: bool
    has_its_title: bool


def may_delegate(event: Event) -> bool:
    """Gemini CLI makes a tool of each subagent that the user defines, so a tool that is not known may start one."""
    return event.action == "delegate" or (event.kind == "call" and event.action == "other")


def started_by(
    call: Event, results: Sequence[Event], children: Sequence[Child], opening_of: Callable[[str], Event | None]
) -> Child | None:
    """The subagent that `call` started or resumed, or None if nothing speaks for any.

    `opening_of` gives a subagent's first prompt, or the event that opens it, by its id.
    """
    arguments = [value.strip() for value in mapping(call.input).values() if isinstance(value, str)]
    if call.action == "delegate":
        ids = {*arguments, *(result.job for result in results)}
        for child in children:
            if child.id in ids:
                return child

    candidates = _started_in_time(call, results, children)
    signs = {child: _signs(call, arguments, results, child, opening_of(child.id)) for child in candidates}
    # Of equals, `max` takes the first, which started nearest to the call.
    best = max(candidates, key=signs.__getitem__, default=None)
    if best is None or not any(signs[best]):
        return None
    return best


def _started_in_time(call: Event, results: Sequence[Event], children: Sequence[Child]) -> list[Child]:
    """The subagents that the call can have started, the nearest to it first."""
    if call.at is None:
        return list(children[:_MAX_CANDIDATES])
    latest = _latest_start(call, results)
    distances = {
        child: abs(child.started_at - call.at)
        for child in children
        if child.started_at is not None and call.at - _CLOCK_SLACK_SECONDS <= child.started_at <= latest
    }
    return sorted(distances, key=distances.__getitem__)[:_MAX_CANDIDATES]


def _latest_start(call: Event, results: Sequence[Event]) -> float:
    if not results or results[0].at is None:
        return float("inf")
    # A call that was refused is often made again in the same words. The subagent is then the second call's.
    if results[0].status in ("failed", "stopped"):
        return results[0].at
    if call.action == "delegate":
        return float("inf")  # Codex's `spawn_agent` returns at once, and its subagent starts when it can.
    return results[0].at + _CLOCK_SLACK_SECONDS


def _signs(
    call: Event, arguments: Sequence[str], results: Sequence[Event], child: Child, opening: Event | None
) -> _Signs:
    # An agent may put words of its own around the prompt, as Gemini CLI does around an `objective`.
    prompt = max(arguments, key=len, default="")
    opening_text = opening.text if opening else ""
    is_whole_prompt = bool(opening_text) and opening_text.strip() in arguments
    is_delegation = call.action == "delegate"
    return _Signs(
        has_its_job=bool(call.job) and opening is not None and opening.job == call.job,
        has_its_prompt=is_whole_prompt or (len(prompt) >= _MIN_PROMPT_LENGTH and prompt in opening_text),
        is_named_in_result=len(child.id) >= _MIN_ID_LENGTH and any(child.id in result.text for result in results),
        has_its_title=is_delegation and any(_is_title(argument, child.title) for argument in arguments),
    )


def _is_title(argument: str, title: str | None) -> bool:
    """Codex makes `Peirce · survey` of the name `survey`, and OpenCode adds `(@general subagent)` to a description."""
    if not title:
        return False
    return title == argument or title.endswith(f" · {argument}") or title.startswith(f"{argument} (")
