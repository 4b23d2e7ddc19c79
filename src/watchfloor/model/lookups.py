"""A file, a commit or a pull request, as somebody names it in order to find the session that produced it."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from watchfloor.model.errors import BadInput
from watchfloor.model.patterns import lazy_pattern

Kind = Literal["file", "commit", "pr"]
"""These are the names of the filters too."""

SHORTEST_HASH = 7
_MAX_CHARACTERS = 4096

_HASH = lazy_pattern(r"(?:\S+/commits?/)?(?P<sha>[0-9a-f]{7,64})")
_NUMBER = lazy_pattern(r"(?:PR ?)?[#!]?(?P<number>[0-9]{1,9})", re.IGNORECASE)
_IN_REPOSITORY = lazy_pattern(r"(?P<repository>[\w.-]+(?:/[\w.-]+)*)#(?P<number>[0-9]{1,9})")  # example/shop#12
# The address may be of one of its tabs or comments: https://github.com/example/shop/pull/12/files#r1
_ADDRESS = lazy_pattern(
    r"(?:https?://)?(?:www\.)?(?P<repository>[^\s/]+/\S+?)(?:/-)?"
    r"/(?:pull|pulls|merge_requests|pull-requests)/(?P<number>[0-9]{1,9})(?:[/?#]\S*)?"
)
_LINE_NUMBER = lazy_pattern(r":\d+(?::\d+)?$")  # cart.py:12:5
_RELATIVE_START = lazy_pattern(r"^(?://\?/|~/|\.\.?/|/)+")
_WINDOWS_START = lazy_pattern(r"[A-Z]:/|//")
_DRIVE = lazy_pattern(r"^[a-z]:/")


class WantedFile(NamedTuple):
    ending: str
    """A path matches if it is this, or ends with a slash and this. For one on Windows, case does not matter."""
    name: str
    """The last part of the path."""

    def matches(self, path: str) -> bool:
        if _WINDOWS_START.match(path):
            return f"/{path}".lower().endswith(f"/{self.ending}".lower())
        return f"/{path}".endswith(f"/{self.ending}")


class WantedPullRequest(NamedTuple):
    number: int
    repository: str
    """The end of the repository's address, in lower case, such as `example/shop`. Empty for any."""

    def matches(self, url: str) -> bool:
        address = _ADDRESS.fullmatch(url)
        if address is None or int(address["number"]) != self.number:
            return False
        return not self.repository or f"/{address['repository'].lower()}".endswith(f"/{self.repository}")


def wanted_file(text: str) -> WantedFile:
    """Takes a whole path or its end, with either kind of slash. Raises BadInput if it names no file."""
    path = _LINE_NUMBER.sub("", _tidy("file", text).replace("\\", "/"))
    path = _DRIVE.sub(lambda drive: drive[0].upper(), _RELATIVE_START.sub("", path))
    _, _, name = path.rpartition("/")
    if not name:
        raise BadInput(f"file: {text!r} names no file; give its path, or the end of that")
    return WantedFile(path, name)


def wanted_commit(text: str) -> str:
    """The hash in lower case. Raises BadInput unless the text is one, or the address of a commit."""
    named = _HASH.fullmatch(_tidy("commit", text).lower())
    if named is None:
        raise BadInput(f"commit: {text!r} is not a hash; give {SHORTEST_HASH} or more of its hexadecimal digits")
    return named["sha"]


def wanted_pull_request(text: str) -> WantedPullRequest:
    """Takes an address, `12`, `#12` or `example/shop#12`. Raises BadInput for anything else."""
    tidied = _tidy("pr", text)
    if bare := _NUMBER.fullmatch(tidied):
        return WantedPullRequest(int(bare["number"]), "")
    named = _IN_REPOSITORY.fullmatch(tidied) or _ADDRESS.fullmatch(tidied)
    if named is None:
        raise BadInput(f"pr: {text!r} is not a pull request; give its URL or its number")
    return WantedPullRequest(int(named["number"]), named["repository"].lower())


def kinds_of(text: str) -> list[Kind]:
    """What the text could name, the likeliest first. `1234567` may be a hash, a pull request or a file."""
    kinds: list[Kind] = []
    for kind, read in _READERS.items():
        try:
            read(text)
        except BadInput:
            continue
        kinds.append(kind)
    return kinds


def _tidy(name: str, text: str) -> str:
    if len(text) > _MAX_CHARACTERS:
        raise BadInput(f"{name}: it is longer than {_MAX_CHARACTERS} characters")
    # An argument that is not UTF-8 has surrogates, which no database takes.
    return text.encode(errors="replace").decode().strip().strip("\"'`")


_READERS: dict[Kind, Callable[[str], object]] = {
    "commit": wanted_commit,
    "pr": wanted_pull_request,
    "file": wanted_file,
}


def is_same_commit(one: str, other: str) -> bool:
    """Git shortens hashes to different lengths."""
    return one.startswith(other) or other.startswith(one)
