"""How much of the user's plans is used."""

from msgspec import Struct

from watchfloor.model.events import RateLimit


class PlanLimit(Struct, frozen=True, kw_only=True):
    """One window of an agent's plan, as the agent last reported it. Times are UTC in ISO 8601."""

    agent: str
    window_minutes: int
    used_percent: float
    resets_at: str | None
    name: str | None = None
    """None for the plan's own limit. Else what has an allowance of its own, such as a model."""
    seen_at: str | None = None
    """When the agent was told this figure. Work in a browser or on another machine may have raised it since."""

    @property
    def label(self) -> str:
        """Whose limit it is: `codex`, or `codex GPT-5.3-Codex-Spark`."""
        return f"{self.agent} {self.name}" if self.name else self.agent

    @classmethod
    def of(cls, agent: str, limit: RateLimit) -> "PlanLimit":
        """The limit that one of an agent's records tells of."""
        return cls(
            agent=agent,
            window_minutes=limit.window_minutes,
            used_percent=limit.used_percent,
            resets_at=limit.resets_at,
            name=limit.name,
            seen_at=limit.seen_at,
        )
