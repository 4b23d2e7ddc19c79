"""The contract that every source must keep, as a check that a plug-in's own tests can call."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from watchfloor.index.write.folding import fold_batch
from watchfloor.sources.base import Batch, Feed, Places, Source

_CUTS = 12


def check_source(source: type[Source], samples: str | Path) -> None:
    """Raise AssertionError if `source` breaks the contract on `samples`, a folder shaped like a home or an app root.

    It works on a copy. It checks that reading changes no file, that keys and events are the same each time, that
    every row can be found again, that a cursor neither loses nor repeats events, and, for files of JSON lines,
    that appends cut at any byte end like one whole read and that a damaged line costs nothing but itself.
    """
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(samples, Path(scratch, "home"), copy_function=shutil.copyfile))
        before = _contents(home)
        found = [(each, feed) for each in source.locate(Places(home, (home,))) for feed in each.feeds([])]
        _require(found, "it finds no feed in the samples")
        keys = [(each.location, feed.key) for each, feed in found]
        _require(len(set(keys)) == len(keys), "two feeds share a key")
        for each, feed in found:
            _check_feed(each, feed)
        _require(_contents(home) == before, "reading changed the samples")
        for each, feed in found:
            if feed.path.endswith(".jsonl"):
                _check_appends(each, feed)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def _contents(folder: Path) -> dict[Path, bytes]:
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and not p.name.endswith(("-shm", "-wal"))}


def _read_on(source: Source, feed: Feed, so_far: Batch) -> Batch:
    for batch in source.read(feed, so_far.cursor):
        settled = [] if batch.restarted else so_far.events
        so_far = Batch(batch.cursor, settled + batch.events, tail=batch.tail)
    return so_far


def _told(batch: Batch) -> Any:
    return msgspec.to_builtins([event for event in batch.events + batch.tail if event.kind != "facts"])


def _check_feed(source: Source, feed: Feed) -> None:
    whole = _read_on(source, feed, Batch(None))
    _require(_told(whole) == _told(_read_on(source, feed, Batch(None))), f"{feed.key}: two reads differ")
    _require(_told(whole) == _told(_read_on(source, feed, whole)), f"{feed.key}: its cursor loses or repeats events")
    _require(
        all(event.session or feed.session for event in whole.events + whole.tail),
        f"{feed.key}: an event has no session",
    )
    texts = {(event.locator, event.part): event.text for event in whole.events + whole.tail}
    for update in fold_batch(source, feed, whole).values():
        addresses = {row[3:5] for row in update.rows.events}
        records = source.records(feed, sorted({locator for locator, _ in addresses}))
        again = {(locator, event.part): event.text for locator, record in records for event in source.reread(record)}
        for address in addresses:
            _require(texts[address] in again.get(address, "\0"), f"{feed.key}: the row at {address} is not found again")


def _check_appends(source: Source, feed: Feed) -> None:
    path = Path(feed.path)
    data, whole, grown = path.read_bytes(), _read_on(source, feed, Batch(None)), Batch(None)
    path.write_bytes(b"")
    for cut in range(_CUTS):
        with path.open("ab") as file:
            file.write(data[len(data) * cut // _CUTS : len(data) * (cut + 1) // _CUTS])
        grown = _read_on(source, feed, grown)
    _require(_told(grown) == _told(whole), f"{feed.key}: reading it as it grows differs from one read")
    path.write_bytes(b'{"cut off": \xff\n' + data)
    damaged = list(source.read(feed, None))
    _require(
        sum(len(batch.faults) + len(batch.tail_faults) for batch in damaged),
        f"{feed.key}: a damaged line is not reported",
    )
    _require(
        len(_told(_read_on(source, feed, Batch(None)))) == len(_told(whole)),
        f"{feed.key}: a damaged line costs other events",
    )
