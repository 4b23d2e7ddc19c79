"""The list prices that have been looked up, kept in a file beside the index.

Loading the price list takes about as long as all the rest of a command. With this file it is loaded only for a model
or a day that is new.
"""

import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import Struct

from watchfloor.config import Price
from watchfloor.rules.prices import list_price


class _Question(Struct, frozen=True, array_like=True):
    name: str
    day: int
    tier: int


_decode_line = msgspec.json.Decoder(tuple[_Question, Price | None]).decode


class RememberedPrices:
    """Its `list_price` answers as that of `rules/prices.py` does. Several processes may share the file."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._file: Path | None = None
        self._known: dict[_Question, Price | None] = {}
        self._lock = threading.Lock()

    def list_price(self, name: str, day: int | None, tier: int) -> Price | None:
        if day is None:
            return list_price(name, day, tier)  # Today's price may not be tomorrow's.
        question = _Question(name, day, tier)
        with self._lock:
            file = self._file or self._load()
            if question not in self._known:
                price = list_price(name, day, tier)
                self._known[question] = price
                # A cache that cannot be written only makes the next command slower.
                with suppress(OSError):
                    file.touch(0o600)  # It tells which models were used on which days.
                    with file.open("ab") as lines:
                        lines.write(msgspec.json.encode((question, price)) + b"\n")
            return self._known[question]

    def _load(self) -> Path:
        # A newer list may know more models, so each has a file of its own.
        self._file = self._cache / f"list-prices-{_mark_of_price_list()}.jsonl"
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):  # A crash may have cut it off.
                    question, price = _decode_line(line)
                    self._known[question] = price
        return self._file


def _mark_of_price_list() -> str:
    """It changes when another version is installed. Asking for the version itself would slow every command down."""
    package = find_spec("genai_prices")
    assert package and package.origin
    files = sorted(Path(package.origin).parent.glob("*.py"))
    installed = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{crc32(repr(installed).encode()):08x}"
