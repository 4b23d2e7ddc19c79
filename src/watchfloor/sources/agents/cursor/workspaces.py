"""The folder in which a session worked, which no transcript states.

A project's folder is named by a slug of that path: `/home/dev/web-shop` becomes `home-dev-web-shop`. That cannot be
turned back, but it can be recognised at the start of a path that some tool was given.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from watchfloor.model.values import string
from watchfloor.sources.agents.cursor.source import TRANSCRIPTS, TRUST_FILE
from watchfloor.sources.io.lines import json_object, small_file

# `"path":"/home/dev/shop/cart.py"` in JSON, or `  path: /home/dev/shop/cart.py` in the oldest form.
_NAMES = rb"(?:path|working_directory|target_directory)"
_IN_JSON = re.compile(rb'"%b": ?"(?:[^"\\]|\\.){1,1000}+"' % _NAMES)
_IN_TEXT = re.compile(rb"^ +%b: (?P<path>[^\r\n]{1,1000})" % _NAMES, re.MULTILINE)
_IN_PATCH = re.compile(rb'\*\*\* (?:Add|Update|Delete) File: (?P<path>(?:[^"\\]|\\\\){1,1000}+)')
_SEPARATOR = re.compile(r"[/\\]|\Z")
_NOT_IN_SLUG = re.compile(r"[^A-Za-z0-9]+")
_MAX_OTHER_SESSIONS = 20


class Workspaces:
    """It remembers each folder that it has found."""

    def __init__(self) -> None:
        self._found: dict[Path, str] = {}
        self._searched: set[Path] = set()

    def folder_of(self, project: Path, transcript: str) -> str | None:
        """`project` is `projects/SLUG`, and `transcript` the file of one of its sessions."""
        if trusted := string(json_object(small_file(project / TRUST_FILE)).get("workspacePath")):
            return trusted
        if project not in self._found:
            for path in (transcript, *self._other_transcripts(project)):
                if folder := _folder_named_in(small_file(path), project.name):
                    self._found[project] = folder
                    break
        return self._found.get(project)

    def _other_transcripts(self, project: Path) -> list[str]:
        """They are offered once, since a project whose slug is only a number has no path to be found."""
        if project in self._searched:
            return []
        self._searched.add(project)
        with suppress(OSError):
            files = filter(os.path.isfile, sorted((project / TRANSCRIPTS).glob("**/*.*")))
            return [str(path) for path in islice(files, _MAX_OTHER_SESSIONS)]
        return []


def _folder_named_in(transcript: bytes, slug: str) -> str | None:
    # Windows' drive letters are written in either case.
    wanted = _slug(slug)
    for path in _paths_in(transcript):
        for end in _SEPARATOR.finditer(path, 1):
            folder = path[: end.start()]
            if _slug(folder) == wanted and folder.startswith(("/", "\\", f"{folder[0]}:")):
                return folder
    return None


def _paths_in(transcript: bytes) -> Iterator[str]:
    for field in _IN_JSON.findall(transcript):
        yield from map(string, json_object(b"{%b}" % field).values())
    for path in _IN_PATCH.findall(transcript):
        yield from map(string, json_object(b'{"path":"%b"}' % path).values())
    for path in _IN_TEXT.findall(transcript):
        yield path.decode(errors="replace")


def _slug(path: str) -> str:
    return _NOT_IN_SLUG.sub("-", path).strip("-").lower()
