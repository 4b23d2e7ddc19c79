"""Results that are written before their calls, as Claude Code does now and then with a tool that ends at once."""

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.events import Event

_MAX_RESULTS = 16
_KEPT_CHARACTERS = 6000


class EarlyResult(Struct, array_like=True):
    position: int
    event: Event


class EarlyResults(Struct, omit_defaults=True):
    """The latest results whose calls have not come."""

    by_key: dict[str, EarlyResult] = {}

    def keep(self, result: Event, position: int) -> None:
        """Remember a result, with the end of its text, where a runner's summary stands."""
        self.by_key[result.key] = EarlyResult(position, replace(result, text=result.text[-_KEPT_CHARACTERS:]))
        if len(self.by_key) > _MAX_RESULTS:
            oldest = next(iter(self.by_key))
            del self.by_key[oldest]
