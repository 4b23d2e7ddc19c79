"""Where one session's money went."""

from msgspec import Struct

from watchfloor.model.answers import UsageRow
from watchfloor.model.completeness import Answer


class TurnCost(Struct, kw_only=True):
    """What one turn spent, with the subagents that it started."""

    number: int
    """From 1, as in the session's claims."""
    position: int
    """Where it starts in the timeline."""
    started_at: str | None
    prompt: str
    """The start of what was asked. Empty for a turn that no prompt began."""
    spent: UsageRow
    """Its `parts` are its models."""


class SubagentCost(Struct, kw_only=True):
    """What one subagent spent itself. One that the session started has a `depth` of 1."""

    id: str
    title: str
    depth: int
    spent: UsageRow


class ContextPoint(Struct, kw_only=True):
    """The size of one request to the model."""

    request: int
    """Its number among the session's own, from 1."""
    at: str | None
    tokens: int
    cached: int
    """The part of `tokens` that was read from the cache."""


class Compaction(Struct, kw_only=True):
    """Where the conversation was replaced by a summary of it."""

    position: int
    at: str | None
    after_request: int
    """How many of the session's own requests came before it."""


class SessionCost(Answer, kw_only=True):
    """A session's cost by turn, model and subagent, and the size of its context. Inherited history is left out."""

    session: str
    total: UsageRow
    """With its subagents."""
    own: UsageRow
    """Without them, as in its row."""
    cache_share: float | None
    """The part of all input that was read from the cache, from 0 to 1. None without any input."""
    turns: list[TurnCost]
    turn_costs_known: bool
    """False if the agent recorded only a total. Each turn then has its tokens, and a `cost` of null."""
    models: list[UsageRow]
    subagents: list[SubagentCost]
    unpriced_models: list[str]
    requests: int
    """How many the session itself made, as far as their size is known."""
    context: list[ContextPoint]
    """Of very many requests, the largest and the smallest of each few."""
    context_limit: int | None
    compactions: list[Compaction]
    warnings: list[str] = []
    """As in `Timeline`."""
