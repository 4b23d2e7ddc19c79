"""Reading a thread that lies in several rollouts as one feed.

When the user goes back to an earlier turn, newer versions of Codex leave the rollout as it is and go on in another,
`rollout-TIME-THREAD_SEGMENT.jsonl`. Only the last of these segments still grows.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import chain, groupby

from msgspec.structs import replace

from watchfloor.sources.agents.codex.lineage import Place
from watchfloor.sources.agents.codex.reader import RolloutReader
from watchfloor.sources.base import Batch, Feed
from watchfloor.sources.io import lines

_SEGMENT_SPAN = 1 << 40
"""A locator is a line's offset, plus this for each segment before the line's own."""
_MARK = b"\xc1"
"""It starts the cursor of several segments. No MessagePack starts so, and hence no cursor of a single file."""


def place_of(locator: int) -> Place:
    return Place(*divmod(locator, _SEGMENT_SPAN))


def joined(segments: Sequence[Feed]) -> Feed:
    """The feed of a thread that has gone on in a further rollout. Its path is that of the segment which still grows."""
    last = segments[-1]
    stamp = f"{_digest(segments[:-1]).hex()}:{last.stamp}"
    return replace(last, key=last.session, stamp=stamp, size=sum(segment.size for segment in segments))


def read(earlier: Sequence[Feed], last_path: str, cursor: bytes | None) -> Iterator[Batch]:
    """Go on in the last segment, or start over if any other has come, gone or changed."""
    if not earlier:
        own_cursor = None if cursor and cursor.startswith(_MARK) else cursor
        return lines.read_file(last_path, RolloutReader(), own_cursor)

    prefix = _MARK + _digest(earlier)
    if cursor and cursor.startswith(prefix):
        batches = lines.read_file(last_path, RolloutReader(), cursor.removeprefix(prefix))
        first = next(batches)
        if not first.restarted:
            return _of_last_segment(chain([first], batches), earlier, prefix)
    return _from_the_start(earlier, last_path, prefix)


def records(paths: Sequence[str], locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """Each of the ascending locators with its line."""
    for segment, places in groupby(map(place_of, locators), key=lambda place: place.segment):
        if segment >= len(paths):
            return
        with lines.open_records(paths[segment]) as file:
            for offset, line in lines.lines_at(file, [place.offset for place in places]):
                yield segment * _SEGMENT_SPAN + offset, line


def _from_the_start(earlier: Sequence[Feed], last_path: str, prefix: bytes) -> Iterator[Batch]:
    reader = RolloutReader()
    restarted = True
    done = 0
    for number, segment in enumerate(earlier):
        prompt_offsets = []
        for batch in lines.read_file(segment.path, reader, None, closed=True):
            prompt_offsets += [event.locator for event in batch.events if event.kind == "prompt"]
            _move_to_segment(batch, number)
            yield replace(batch, cursor=None, restarted=restarted, done=done + (batch.done or segment.size))
            restarted = False
        done += segment.size
        _, _, rollout = segment.key.rpartition("_")
        reader.lineage.add_segment(rollout, prompt_offsets)
        reader = reader.for_next_segment()
    yield from _of_last_segment(lines.read_file(last_path, reader, None), earlier, prefix)


def _of_last_segment(batches: Iterator[Batch], earlier: Sequence[Feed], prefix: bytes) -> Iterator[Batch]:
    for batch in batches:
        _move_to_segment(batch, len(earlier))
        batch.restarted = False
        if batch.cursor:
            batch.cursor = prefix + batch.cursor
        if batch.done is not None:
            batch.done += sum(segment.size for segment in earlier)
        yield batch


def _move_to_segment(batch: Batch, number: int) -> None:
    start = number * _SEGMENT_SPAN
    for event in chain(batch.events, batch.tail):
        event.locator += start
    if batch.cut_off is not None:
        batch.cut_off += start
    for faults in (batch.faults, batch.tail_faults):
        faults[:] = [replace(fault, locator=fault.locator + start) for fault in faults]


def _digest(segments: Sequence[Feed]) -> bytes:
    states = [(segment.path, segment.stamp) for segment in segments]
    return blake2b(repr(states).encode(), digest_size=8).digest()
