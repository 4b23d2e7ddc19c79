"""What every answer says of itself."""

from msgspec import Struct


class Answer(Struct, kw_only=True):
    """The base of all that a read gives."""

    incomplete: str | None = None
    """Why a source, folder or file is missing from it, or null. Damaged lines and absent agents do not count."""
