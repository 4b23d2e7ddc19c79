"""What Claude Code spent: a reply's tokens, the further requests that the API made for it, and the session's total."""

import msgspec
from msgspec import ValidationError

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Flag, ModelCost, RunningCost, Tokens
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import count, dig, mapping, recorded_dollars, string
from watchfloor.sources.agents.claude.records import Usage, decode_iterations

# A reply's own counts sum up only the iterations of the type `message`.
_BILLED_APART = ("advisor_message", "compaction")
names_other_requests = lazy_pattern("|".join(_BILLED_APART).encode()).search
"""A quick test of the undecoded `iterations`, which nearly always just repeat the reply's own counts."""
_COUNTS_IN_TOTAL = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def tokens_of(usage: Usage) -> Tokens:
    """The counts that a reply or one of its iterations gives."""
    cache_write = count(usage.cache_creation_input_tokens)
    kept_for_an_hour = count(mapping(usage.cache_creation).get("ephemeral_1h_input_tokens"))
    return Tokens(
        fresh=count(usage.input_tokens),
        out=count(usage.output_tokens),
        cache_read=count(usage.cache_read_input_tokens),
        cache_write=cache_write,
        cache_write_hour=min(cache_write, kept_for_an_hour),
        searches=count(mapping(usage.server_tool_use).get("web_search_requests")),
        speed="fast" if usage.speed == "fast" else None,
    )


def other_requests(usage: Usage, key: str, model: str, at: float | None) -> list[Event]:
    """The usage of an advisor, at its own model, and of a compaction. Every line of the reply gives the same keys."""
    try:
        iterations = decode_iterations(usage.iterations)
    except ValidationError:
        return []
    events = []
    for number, iteration in enumerate(iterations):
        if iteration.type in _BILLED_APART:
            label = string(iteration.model) or model
            tokens = tokens_of(iteration)
            events.append(Event("usage", at, key=f"{key}:{number}", label=label, tokens=tokens, flags=(Flag.ASIDE,)))
    return events


def running_cost(line: bytes) -> list[Event]:
    """The total in a `cost-state` line, which Claude Code writes as it exits."""
    state = mapping(msgspec.json.decode(line))
    models = {}
    for model, used in mapping(state.get("modelUsage")).items():
        if dollars := recorded_dollars(dig(used, "costUSD")):
            models[model] = ModelCost(dollars, tokens=sum(count(used.get(name)) for name in _COUNTS_IN_TOTAL))
    if state.get("hasUnknownModelCost"):
        models = _without_guesses(models)
    return [Event("facts", running_cost=RunningCost(from_millis(state.get("startTime")), models))]


def _without_guesses(models: dict[str, ModelCost]) -> dict[str, ModelCost]:
    """Claude Code gives a model that it does not know another's price, and does not say which model that was.

    Where another maker's model is among them, as behind a gateway, it is taken to be that one.
    """
    claudes = {name: cost for name, cost in models.items() if "claude" in name.lower()}
    return claudes if len(claudes) < len(models) else {}
