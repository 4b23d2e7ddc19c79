"""The archive: compressed copies in the agents' own layout, so that the ordinary sources read them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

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
_CHUNK_BYTES = 1 << 20
_COMPRESSION_LEVEL = 6


def expiring(source: Source, feeds: list[Feed], now: float) -> int:
    """How many feeds the agent will delete within a week, of which the archive has no copy."""
    if not isinstance(source, FileSource) or not source.retention_days:
        return 0
    threshold = now - (source.retention_days - _WARNING_DAYS) * DAY
    agents_folder = source.location + os.sep
    at_risk = [feed for feed in feeds if feed.modified < threshold and feed.path.startswith(agents_folder)]
    if source.archive and source.archive.exists():
        at_risk = [feed for feed in at_risk if not _copy_path(feed, source.base, source.archive).exists()]
    return len(at_risk)


def archive(source: Source, report: Archived) -> None:
    """Copy what is new or has grown, for an agent whose records are archived, and add the outcome to `report`.

    A copy is never replaced by an original that has lost records.
    """
    if not isinstance(source, FileSource) or not source.archive:
        return
    if not (source.retention_days or source.always_archived):
        return
    for feed in source.scan(source.base, report.errors):
        try:
            _archive_feed(source, feed, source.archive, report)
        except FileNotFoundError:
            continue  # The agent has deleted it since the scan.
        except (OSError, EOFError, zstd.ZstdError) as error:
            report.errors.append(explain(error))


def _copy_path(feed: Feed, base: Path, folder: Path) -> Path:
    relative = os.path.relpath(feed.path, base).removesuffix(".zst")
    return folder / f"{relative}.zst"


def _archive_feed(source: FileSource, feed: Feed, folder: Path, report: Archived) -> None:
    copy = _copy_path(feed, source.base, folder)
    if copy.exists():
        # A copy is given the time of its original.
        if copy.stat().st_mtime == feed.modified:
            report.unchanged += 1
            return
        if not _supersedes(source, feed, copy):
            report.kept.append(feed.path)
            return
    for companion in source.companions(feed):
        if data := lines.small_file(companion):
            with _replacing(folder / companion.relative_to(source.base)) as out:
                out.write(data)
    with lines.open_regular(feed.path) as original, _replacing(copy, feed.modified) as out:
        if lines.is_compressed(feed.path):
            shutil.copyfileobj(original, out)
        else:
            _compress(original, feed.size, out)
    report.copied += 1


def _compress(original: IO[bytes], size: int, out: IO[bytes]) -> None:
    """Write the first `size` bytes, whatever the agent appends meanwhile."""
    compressor = zstd.ZstdCompressor(
        options={
            zstd.CompressionParameter.compression_level: _COMPRESSION_LEVEL,
            zstd.CompressionParameter.checksum_flag: 1,
        }
    )
    # This puts the length in the header, so that choosing between two copies needs no unpacking.
    compressor.set_pledged_input_size(size)
    remaining = size
    while chunk := original.read(min(remaining, _CHUNK_BYTES)):
        out.write(compressor.compress(chunk))
        remaining -= len(chunk)
    out.write(compressor.flush())


def _supersedes(source: FileSource, original: Feed, copy: Path) -> bool:
    """Whether the original holds all that the copy does."""
    try:
        if _starts_with(original.path, str(copy)):
            return True
        # Older versions of Gemini CLI rewrite the whole file. Then it must be no shorter, and read no worse.
        copied = Feed(key=original.key, path=str(copy), stamp="", session=original.session)
        new = _condition(source, original)
        old = _condition(source, copied)
    except (EOFError, zstd.ZstdError):
        # A compressed file is damaged. If the original is plain, it must be the copy.
        return not lines.is_compressed(original.path)
    return new.size >= old.size and new.events >= old.events and new.faults <= old.faults


def _starts_with(path: str, beginning_path: str) -> bool:
    """Whether one file's records begin with all of another's."""
    with lines.open_records(beginning_path) as beginning, lines.open_records(path) as whole:
        while chunk := beginning.read(_CHUNK_BYTES):
            if whole.read(len(chunk)) != chunk:
                return False
    return True


class _Condition(Struct):
    """How much a file holds, and how well it reads."""

    size: int
    events: int = 0
    faults: int = 0


def _condition(source: Source, feed: Feed) -> _Condition:
    condition = _Condition(size=unpacked_size(feed))
    for batch in source.read(feed, None):
        condition.events += len(batch.events) + len(batch.tail)
        condition.faults += len(batch.faults) + len(batch.tail_faults)
    return condition


@contextmanager
def _replacing(path: Path, modified: float | None = None) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `path` only once it is whole and on the disk."""
    _make_private_folders(path)
    descriptor, temporary = tempfile.mkstemp(prefix=".", suffix=".part", dir=path.parent)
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


def _make_private_folders(path: Path) -> None:
    """Make the folders on the way to `path`. With `parents=True`, only the last would get the mode."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
