"""Pairing calls with their results, which may come early, late, twice or never."""

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.events import Event
from watchfloor.rules.session.calls import Call

_MAX_OPEN_CALLS = 100
_MAX_CLOSED_CALLS = 16
_MAX_EARLY_RESULTS = 16
_KEPT_CHARACTERS = 6000


class EarlyResult(Struct, array_like=True):
    """A result that was written before its call, as Claude Code does now and then with a tool that ends at once."""

    position: int
    event: Event


class Pairing(Struct, omit_defaults=True):
    """The calls and results of a session that still lack their other half. All are by key, oldest first."""

    open: dict[str, Call] = {}
    left_open: dict[str, Call] = {}
    """Claude Code may write the end of a turn, or an interruption, before the results of its last calls."""
    closed: list[str] = []
    """The latest calls that have had their results, so that a repeated record is known as one."""
    early: dict[str, EarlyResult] = {}
    usage_key: str = ""
    usage_start: int = 0
    """The key of the latest reply's usage, and the position at which that first came."""
    awaited_from: int = 0
    """The model has gone on since the calls before this position. If one is still open, its result was lost."""
    attempt: Call | None = None
    """A call that will get no result. It is taken to be under way until the model goes on."""

    def knows(self, key: str) -> bool:
        """Whether a call with this key has come lately."""
        return key in self.open or key in self.closed or key in self.left_open

    def add_call(self, key: str, call: Call) -> None:
        self.open[key] = call
        if len(self.open) > _MAX_OPEN_CALLS:
            del self.open[next(iter(self.open))]

    def close(self, key: str) -> Call | None:
        """Remove and return the call that a result answers, if it has come."""
        call = self.open.pop(key, None) or self.left_open.pop(key, None)
        if call is not None:
            self.closed.append(key)
            del self.closed[:-_MAX_CLOSED_CALLS]
        return call

    def keep_early(self, result: Event, position: int) -> None:
        """Remember a result for its call, with the end of its text, where a runner's summary stands."""
        self.early[result.key] = EarlyResult(position, replace(result, text=result.text[-_KEPT_CHARACTERS:]))
        if len(self.early) > _MAX_EARLY_RESULTS:
            del self.early[next(iter(self.early))]

    def note_usage(self, key: str, position: int) -> None:
        if key != self.usage_key:
            self.usage_key = key
            self.usage_start = position

    def note_model_acted(self) -> None:
        """Codex writes a reply's usage after its calls, so only a further step shows that a new reply has begun."""
        self.awaited_from = self.usage_start
        self.attempt = None

    def awaited(self) -> list[Call]:
        """The open calls whose results the model is still waiting for."""
        if self.attempt:
            return [self.attempt]
        return [call for call in self.open.values() if call.position > self.awaited_from]

    def end_turn(self) -> None:
        if self.open:
            self.left_open = self.open
            self.open = {}
        self.early.clear()
        self.attempt = None
