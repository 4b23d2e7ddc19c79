"""Finding the process, the folder and the resume command of an agent."""

from watchfloor.history.base import History
from watchfloor.index.query import lookup
from watchfloor.index.query.resume import resume_command, stored_session
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.model.cards import Card
from watchfloor.model.errors import Ambiguous, NotFound
from watchfloor.model.sessions import Summary
from watchfloor.model.whereabouts import Whereabouts
from watchfloor.rules.cards.queue import longest_waiting_first

_MAX_NESTING = 20
"""Of subagents. Damaged records may name each other as parents."""


class Finder:
    """It goes by the scene as it stands, and by the index for a session that has no card."""

    def __init__(self, catalog: Catalog, live: LiveScene, history: History) -> None:
        self._catalog = catalog
        self._live = live
        self._history = history
        self._cards = live.scene.cards

    def in_need(self) -> list[Whereabouts]:
        """The entries of Needs you, in the order in which to attend to them."""
        return [self._of_card(card) for card in longest_waiting_first(self._cards)]

    def named(self, prefix: str) -> Whereabouts:
        """The agent whose id starts so. A live one goes before those that have ended. Raises NotFound or Ambiguous."""
        cards = [card for card in self._cards if card.instance_id == prefix]
        if not cards and prefix:
            cards = [card for card in self._cards if card.instance_id.startswith(prefix)]
        ids = sorted({card.instance_id for card in cards})
        if len(ids) > 1:
            raise Ambiguous(f"{prefix!r} could be {', '.join(ids)}; give more of the id")
        if cards:
            return self._of_card(cards[0])
        return self._of_ended(self._history.resolve(prefix, None))

    def _of_card(self, card: Card) -> Whereabouts:
        basis = card.basis.get("activity")
        found = Whereabouts(
            id=card.instance_id,
            name=card.display_name,
            attention=card.attention,
            attention_since=card.attention_since if card.attention else None,
            inferred=basis is not None and basis.kind == "inferred",
            has_card=True,
            machine=card.machine,
            cwd=card.cwd,
        )
        self._add_way(found, card.source)
        return found

    def _of_ended(self, id: str) -> Whereabouts:
        if summary := self._summary(id, None):
            found = Whereabouts(id=id, name=summary.title or summary.topic or id, has_card=False, cwd=summary.cwd)
            self._add_way(found, None)
            return found
        row = self._history.elsewhere(id, None)
        if row is None:
            raise NotFound(f"no session has the id {id!r}")
        found = Whereabouts(id=id, name=row.title or id, has_card=False, machine=row.machine, cwd=row.cwd)
        found.resume = self._resume_elsewhere(row.parent or id, row.source, row.cwd)
        return found

    def _add_way(self, found: Whereabouts, kind: str | None) -> None:
        session = self._topmost(found.id, found.machine, kind)
        if found.machine:
            found.resume = self._resume_elsewhere(session, kind, found.cwd)
            return
        found.pid = self._pid(session)
        if rid := self._rid(session, kind):
            source, summary = stored_session(self._catalog, rid)
            found.cwd = summary.cwd or found.cwd
            found.resume = resume_command(source, summary)

    def _topmost(self, session: str, machine: str | None, kind: str | None) -> str:
        """The session that the user started, of which this one may be a subagent. Only that has a terminal."""
        parents = {card.instance_id: card.parent for card in self._cards if card.machine == machine}
        for _ in range(_MAX_NESTING):
            parent = parents.get(session)
            if not parent and not machine and (summary := self._summary(session, kind)):
                parent = summary.parent
            if not parent:
                break
            session = parent
        return session

    def _pid(self, session: str) -> int | None:
        for observer in self._live.observers:
            for observation in observer.observations:
                heartbeat = observation.heartbeat
                if observation.session != session or heartbeat is None or heartbeat.machine:
                    continue
                if heartbeat.process == "alive" and heartbeat.pid:
                    return heartbeat.pid
        return None

    def _rid(self, session: str, kind: str | None) -> int | None:
        """None for an agent that has written nothing yet."""
        try:
            return lookup.find_rid(self._catalog, session, kind)
        except NotFound:
            return None
        except Ambiguous:
            # Two accounts' folders hold the session. Its terminal can still be found.
            if kind is None:
                raise
            return None

    def _summary(self, session: str, kind: str | None) -> Summary | None:
        rid = self._rid(session, kind)
        if rid is None:
            return None
        _, summary = stored_session(self._catalog, rid)
        return summary

    def _resume_elsewhere(self, session: str, kind: str | None, cwd: str | None) -> str | None:
        for indexer in self._catalog.indexers.values():
            if indexer.source.kind == kind:
                return resume_command(indexer.source, Summary(session, cwd=cwd), elsewhere=True)
        return None
