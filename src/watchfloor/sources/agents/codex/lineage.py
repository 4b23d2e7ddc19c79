"""Which prompts of a thread's earlier segments a later one takes back.

A segment's header says where it goes on from: `"history_base": {"thread_id": ROLLOUT, "end_byte_offset": 2011}`.
"""

from typing import NamedTuple

from msgspec import Struct

from watchfloor.model.values import count, string

_REMEMBERED_PROMPTS = 1000


class Place(NamedTuple):
    """Where a line is."""

    segment: int
    offset: int


class Lineage(Struct):
    """What came before the segment that is being read. It is empty in a thread's first."""

    rollouts: list[str] = []
    """The earlier segments' own ids, oldest first. The first is the thread's."""
    prompts: list[Place] = []
    """Their latest prompts that still stand."""

    def add_segment(self, rollout: str, prompt_offsets: list[int]) -> None:
        self.prompts += [Place(len(self.rollouts), offset) for offset in prompt_offsets]
        del self.prompts[:-_REMEMBERED_PROMPTS]
        self.rollouts.append(rollout)

    def go_back_to(self, base: dict[str, object]) -> int:
        """Drop the prompts from a `history_base` on, and give their number."""
        rollout = string(base.get("thread_id"))
        if rollout not in self.rollouts or "end_byte_offset" not in base:
            return 0
        end = Place(self.rollouts.index(rollout), count(base["end_byte_offset"]))
        before = len(self.prompts)
        self.prompts = [prompt for prompt in self.prompts if prompt < end]
        return before - len(self.prompts)
