"""The archive: compressed copies in the agents' own layout, so that the ordinary sources read them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from watchfloor.model.answers import Archived
from watchfloor.model.clock import DAY
from watchfloor.model.errors import explain
from watchfloor.sources.base import Feed, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import FileSource, unpacked_size
from watchfloor.sources.io.lines import zstd

FORMAT = "v1"
"""The folder below `archive/`. A later layout gets another, and this one stays readable."""
_WARNING_DAYS = 7
_CHUNK = 1 << 20


def expiring(source: Source, feeds: list[Feed], now: float) -> int:
    """How many feeds the agent will delete within a week, of which the archive has no copy."""
    if not isinstance(source, FileSource) or not source.retention_days:
        return 0
    threshold = now - (source.retention_days - _WARNING_DAYS) * DAY
    old = [feed for feed in feeds if feed.modified < threshold and feed.path.startswith(source.location + os.sep)]
    return (
        sum(not _copy_path(source, feed.path).exists() for feed in old)
        if source.archive and source.archive.exists()
        else len(old)
    )


def _copy_path(source: FileSource, path: str) -> Path:
    assert source.archive
    return source.archive / (os.path.relpath(path, source.base).removesuffix(".zst") + ".zst")


def archive(source: Source, report: Archived) -> None:
    """Copy what is new or has grown, for an agent that deletes its records."""
    if not isinstance(source, FileSource) or not source.retention_days or not source.archive:
        return
    for feed in source.scan(source.base, report.errors):
        try:
            _keep(source, feed, report)
        except FileNotFoundError:
            continue
        except (OSError, EOFError, zstd.ZstdError) as error:
            report.errors.append(explain(error))


def _keep(source: FileSource, feed: Feed, report: Archived) -> None:
    assert source.archive
    copy = _copy_path(source, feed.path)
    if copy.exists() and copy.stat().st_mtime == feed.modified:
        report.unchanged += 1
        return
    if not _supersedes(source, feed, copy):
        report.kept.append(feed.path)
        return
    for companion in source.companions(feed):
        if data := lines.small_file(companion):
            with _replacing(source.archive / companion.relative_to(source.base)) as out:
                out.write(data)
    with lines.open_regular(feed.path) as original, _replacing(copy, feed.modified) as out:
        if feed.path.endswith(".zst"):
            shutil.copyfileobj(original, out)
        else:
            _compress(original, feed.size, out)
    report.copied += 1


def _compress(original: IO[bytes], size: int, out: IO[bytes]) -> None:
    """The header states the length, so that choosing between two copies needs no unpacking."""
    compressor = zstd.ZstdCompressor(
        options={zstd.CompressionParameter.compression_level: 6, zstd.CompressionParameter.checksum_flag: 1}
    )
    compressor.set_pledged_input_size(size)
    while size and (chunk := original.read(min(size, _CHUNK))):
        out.write(compressor.compress(chunk))
        size -= len(chunk)
    out.write(compressor.flush())


def _supersedes(source: FileSource, feed: Feed, copy: Path) -> bool:
    """Whether the original holds all that the copy does."""
    if not copy.exists():
        return True
    try:
        with lines.open_records(str(copy)) as old, lines.open_records(feed.path) as new:
            while chunk := old.read(_CHUNK):
                if new.read(len(chunk)) != chunk:
                    break
            else:
                return True
        # Some agents rewrite the whole file. Then it must be no shorter, and read no worse.
        kept = Feed(feed.key, str(copy), "", session=feed.session)
        (faults, events), (old_faults, old_events) = _condition(source, feed), _condition(source, kept)
        return unpacked_size(feed) >= unpacked_size(kept) and faults <= old_faults and events >= old_events
    except (EOFError, zstd.ZstdError):
        return not feed.path.endswith(".zst")  # The copy is the damaged one.


def _condition(source: Source, feed: Feed) -> tuple[int, int]:
    faults = events = 0
    for batch in source.read(feed, None):
        faults, events = (
            faults + len(batch.faults) + len(batch.tail_faults),
            events + len(batch.events) + len(batch.tail),
        )
    return faults, events


@contextmanager
def _replacing(path: Path, modified: float | None = None) -> Iterator[IO[bytes]]:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(0o700, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(".part", ".", path.parent)
    try:
        with open(descriptor, "wb") as out:
            yield out
            out.flush()
            os.fsync(descriptor)
        if modified is not None:
            os.utime(temporary, (modified, modified))
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
