"""The records in a Gemini CLI chat file, and how one message among them is found again.

A `.jsonl` file has a header, messages, and operations such as `{"$set": {"messages": […]}}`. A `.json` file, from an
older version, is one document that lists its messages. So one record can hold many messages, and a locator has two
parts: the record's offset, and in its low bits the message's number in that record's list.
"""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import msgspec

from watchfloor.model.errors import TooLarge
from watchfloor.model.events import Event, Fault
from watchfloor.model.values import dig, mappings
from watchfloor.sources.io import lines

Record = dict[str, Any]
Message = dict[str, Any]

_MIB = 1 << 20
_MAX_DOCUMENT_BYTES = 256 * _MIB

_TELLING_FIELDS = frozenset(("id", "sessionId", "messages", "$set", "$patch", "$rewindTo"))

_LOCATORS_PER_RECORD = 1 << 20
_WHOLE_RECORD = 0
"""The number of a message that is a record of its own. Those in a list count from 1."""


class _RecordCarrier(lines.Reader):
    """Carries each record in an event, so that it gets the common repair of damaged lines."""

    def parse(self, line: bytes) -> list[Event]:
        record = msgspec.json.decode(line, type=Record)
        if _TELLING_FIELDS.isdisjoint(record):
            raise msgspec.ValidationError("it is neither a header, a message nor a known operation")
        return [Event("silent", input=record)]


def decode(line: bytes | None, offset: int, faults: list[Fault]) -> list[Record]:
    """The line's record. A damaged line adds to `faults`, and gives the records that could be saved."""
    carriers: list[Event] = []
    lines.take(_RecordCarrier(), line, locator_of(offset), carriers, faults)
    return [carrier.input for carrier in carriers]


def locator_of(offset: int, number: int = _WHOLE_RECORD) -> int:
    return offset * _LOCATORS_PER_RECORD + number


def offset_of(locator: int) -> int:
    return locator // _LOCATORS_PER_RECORD


def located_messages(record: Record, offset: int) -> list[tuple[int, Message]]:
    """Each message in the record at `offset`, after its locator.

    Other operations hold none: `$patch` restates content for the model's context, and `$rewindTo` names a message.
    """
    if "id" in record:
        return [(locator_of(offset), record)]
    return [(locator_of(offset, number), message) for number, message in enumerate(_listed(record), start=1)]


def _listed(record: Record) -> list[Message]:
    listed = record.get("messages") or dig(record, "$set", "messages")
    return mappings(listed)[: _LOCATORS_PER_RECORD - 1]


def messages_at(file: IO[bytes], path: str, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """Each locator with its message as JSON. One that is gone is left out."""
    listed_at = None
    listed: list[Message] = []
    for locator in locators:
        offset, number = divmod(locator, _LOCATORS_PER_RECORD)
        if number == _WHOLE_RECORD:
            for _, line in lines.lines_at(file, [offset]):
                yield locator, line
            continue
        # The locators ascend, so a list is decoded once for all its messages.
        if offset != listed_at:
            listed_at = offset
            listed = _read_list(file, path, offset)
        if number <= len(listed):
            yield locator, msgspec.json.encode(listed[number - 1])


def _read_list(file: IO[bytes], path: str, offset: int) -> list[Message]:
    if is_document(path):
        data = read_document(file)
    else:
        file.seek(offset)
        data = file.readline(lines.MAX_LINE)
    found = decode(data, offset, faults=[])
    return _listed(found[0]) if found else []


def is_document(path: str) -> bool:
    """Whether the file is one JSON document, compressed or not, and so has no lines to go on from."""
    return path.removesuffix(".zst").endswith(".json")


def read_document(file: IO[bytes]) -> bytes:
    """All of a document. It is read in pieces, since a compressed file's size does not say when it gets TooLarge."""
    file.seek(0)
    pieces = []
    while piece := file.read(_MIB):
        if file.tell() > _MAX_DOCUMENT_BYTES:
            raise TooLarge(f"larger than {_MAX_DOCUMENT_BYTES // _MIB} MiB")
        pieces.append(piece)
    return b"".join(pieces).removeprefix(lines.BOM).strip()
