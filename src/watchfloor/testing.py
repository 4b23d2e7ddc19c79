"""The contract that every source must keep, as a check that a plug-in's own tests can call."""

import os
import shutil
import tempfile
from itertools import pairwise
from pathlib import Path

import msgspec

from watchfloor.index.write.folding import fold_batch
from watchfloor.sources.base import Batch, Feed, Places, Source

_APPENDS = 12
_DAMAGED_LINE = b'{"cut off": \xff\n'
# SQLite makes and changes these even for a connection that only reads.
_SQLITE_SIDE_FILES = ("-shm", "-wal")


def check_source(source: type[Source], samples: str | Path) -> None:
    """Raise AssertionError if `source` breaks the contract on `samples`, a folder shaped like a home or an app root.

    It works on a copy. It checks that reading changes no file, that keys are unique, that events are the same each
    time, that every row can be found again, and that a cursor neither loses nor repeats events. For files of JSON
    lines it also checks that appends cut in mid-line end like one whole read, and that a damaged line costs nothing
    but itself.
    """
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        # `copyfile` leaves the permissions behind, so that read-only samples give files that can be appended to.
        shutil.copytree(samples, home, copy_function=shutil.copyfile)
        before = _contents(home)

        instances = source.locate(Places(home=home, roots=(home,)))
        found = [(instance, feed) for instance in instances for feed in instance.feeds([])]
        _require(len(found) > 0, "it finds no feed in the samples")
        keys = {(instance.location, feed.key) for instance, feed in found}
        _require(len(keys) == len(found), "two feeds share a key")

        for instance, feed in found:
            whole = _read_whole(instance, feed)
            _check_events(instance, feed, whole)
            _check_rows_are_found_again(instance, feed, whole)
        _require(_contents(home) == before, "reading changed the samples")

        # These write to the files, so they come last.
        for instance, feed in found:
            if feed.path.endswith(".jsonl"):
                whole = _read_whole(instance, feed)
                _check_appends(instance, feed, whole)
                _check_damaged_line(instance, feed, whole)


def _check_events(source: Source, feed: Feed, whole: Batch) -> None:
    expected = _comparable(whole)
    _require(_comparable(_read_whole(source, feed)) == expected, f"{feed.key}: two reads differ")
    _require(_comparable(_read_on(source, feed, whole)) == expected, f"{feed.key}: its cursor loses or repeats events")
    for event in whole.events + whole.tail:
        _require(bool(event.session or feed.session), f"{feed.key}: an event has no session")


def _check_rows_are_found_again(source: Source, feed: Feed, whole: Batch) -> None:
    """The index keeps only a row's address, which is its locator and part. Its text must be there when it is shown."""
    texts = {(event.locator, event.part): event.text for event in whole.events + whole.tail}
    for update in fold_batch(source, feed, whole).values():
        addresses = {(locator, part) for _position, _kind, _at, locator, part, *_ in update.rows.events}
        locators = sorted({locator for locator, _ in addresses})
        texts_again = {}
        for locator, record in source.records(feed, locators):
            for event in source.reread(record):
                texts_again[locator, event.part] = event.text
        for address in addresses:
            # The second text is the one that is shown, so it may say more than the first.
            found_again = texts[address] in texts_again.get(address, "")
            _require(found_again, f"{feed.key}: the row at {address} is not found again")


def _check_appends(source: Source, feed: Feed, whole: Batch) -> None:
    """Write the file anew in pieces, and read after each. It ends as it was."""
    path = Path(feed.path)
    data = path.read_bytes()
    status = path.stat()
    path.write_bytes(b"")
    cuts = [len(data) * step // _APPENDS for step in range(_APPENDS + 1)]
    grown = Batch(None)
    for start, end in pairwise(cuts):
        with path.open("ab") as file:
            file.write(data[start:end])
        if end == len(data):
            # A source may date its last record by the file, as Cursor's does.
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        grown = _read_on(source, feed, grown)
    _require(_comparable(grown) == _comparable(whole), f"{feed.key}: reading it as it grows differs from one read")


def _check_damaged_line(source: Source, feed: Feed, whole: Batch) -> None:
    path = Path(feed.path)
    path.write_bytes(_DAMAGED_LINE + path.read_bytes())
    batches = list(source.read(feed, None))
    reported = any(batch.faults or batch.tail_faults for batch in batches)
    _require(reported, f"{feed.key}: a damaged line is not reported")
    # Every locator has moved, so the events can only be counted.
    remaining = _comparable(_read_whole(source, feed))
    _require(len(remaining) == len(_comparable(whole)), f"{feed.key}: a damaged line costs other events")


def _require(condition: bool, complaint: str) -> None:
    """Unlike `assert`, this is not switched off by `python -O`."""
    if not condition:
        raise AssertionError(complaint)


def _contents(folder: Path) -> dict[Path, bytes]:
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if not path.name.endswith(_SQLITE_SIDE_FILES)}


def _read_whole(source: Source, feed: Feed) -> Batch:
    return _read_on(source, feed, Batch(None))


def _read_on(source: Source, feed: Feed, so_far: Batch) -> Batch:
    """What an index that holds `so_far` would hold after one more read."""
    for batch in source.read(feed, so_far.cursor):
        settled = [] if batch.restarted else so_far.events
        so_far = Batch(batch.cursor, events=settled + batch.events, tail=batch.tail)
    return so_far


def _comparable(batch: Batch) -> list[object]:
    """The events as plain values. Facts are left out: saying one twice does no harm."""
    return [msgspec.to_builtins(event) for event in batch.events + batch.tail if event.kind != "facts"]
