"""Learning the secrets of a whole session, as an export does, before any row of it is shown.

"I logged in with hunter22" is known to hold a password only from another row, which says `DB_PASSWORD=hunter22`.
"""

from dataclasses import dataclass, field
from functools import lru_cache

from watchfloor.console import Console
from watchfloor.history.exports import ChapterReader
from watchfloor.model.errors import WatchfloorError
from watchfloor.render.chapters import learning
from watchfloor.rules.text.secrets.masker import Masker

_REMEMBERED_SESSIONS = 64


@dataclass
class _Learnt:
    masker: Masker = field(default_factory=Masker)
    revision: str | None = None
    """That of the session when it was last read to its end."""


class SessionSecrets:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._learnt = lru_cache(_REMEMBERED_SESSIONS)(lambda session, source: _Learnt())

    def masker(self, session: str, source: str | None) -> Masker:
        """One that has seen the whole session. It reads the session again only if that has changed."""
        learnt = self._learnt(session, source)
        try:
            revision = self._console.revision(session, source)
            if revision != learnt.revision:
                self._learn(session, source, learnt.masker)
                learnt.revision = revision
        except WatchfloorError:
            pass  # Its records are on another machine, or gone. The masker still knows secrets by their shapes.
        return learnt.masker

    def _learn(self, session: str, source: str | None, masker: Masker) -> None:
        console = self._console
        reader = ChapterReader(console._catalog, console._live, console._overview.empty_timeline(session))
        (chapter,) = reader.read(console._find(session, source), subagents=False)
        for _ in learning(chapter, masker):
            pass
