"""Telling the lines that Claude Code writes a second time.

Around a compaction or a resume it may append hundreds of earlier lines again, each with its old `uuid`. They are the
same history, and must not be shown or counted twice.
"""

from zlib import adler32, crc32

from msgspec import Struct

_LINES_PER_GENERATION = 1024


class SeenLines(Struct, array_like=True):
    """The lines of one transcript so far. So that it stays bounded, the middle of a long one is forgotten."""

    first: set[int] = set()
    """A replay tends to start at the beginning, so the first generation is kept for good."""
    older: set[int] = set()
    recent: set[int] = set()
    older_until: float = 0
    """The time at which `older` was full."""
    forgotten_until: float = 0
    """Lines from before this time may have been forgotten."""
    replaying: bool = False

    def is_replay(self, uuid: str, at: float | None) -> bool:
        """Whether the line has come before. If it has not, it is remembered."""
        # Two checksums take a quarter of the room of the id, and together are too wide to collide by chance.
        encoded = uuid.encode()
        mark = crc32(encoded) << 32 | adler32(encoded)
        if mark in self.recent or mark in self.older or mark in self.first:
            self.replaying = True
            return True
        if self.replaying:
            # The replay has gone on into the part that was forgotten.
            if at and at <= self.forgotten_until:
                return True
            self.replaying = False
        self.recent.add(mark)
        if len(self.recent) == _LINES_PER_GENERATION:
            self._start_generation(at or 0)
        return False

    def _start_generation(self, at: float) -> None:
        if self.first:
            self.forgotten_until = self.older_until
            self.older = self.recent
            self.older_until = at
        else:
            self.first = self.recent
        self.recent = set()
