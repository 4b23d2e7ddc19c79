"""One notifier at work: the sends that are under way, those to try again, and its notice."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from watchfloor.model.cards import Card
from watchfloor.model.clock import MINUTE
from watchfloor.model.errors import explain
from watchfloor.notify.notifiers import Failure, Notifier
from watchfloor.notify.store import Store, key_of
from watchfloor.notify.waits import Wait, wait_of

_MOST_AT_ONCE = 4
"""So that a run which hangs does not delay the next wait, while fifty waits do not start fifty programs."""
_RETRY_SECONDS = (MINUTE, 5 * MINUTE, 30 * MINUTE)
"""The pauses before further tries of a notification that did not arrive."""

log = logging.getLogger("watchfloor")


class _Retry(NamedTuple):
    failures: int
    at: float
    """On the monotonic clock."""


class Channel:
    """Sends each wait once through one notifier. Its methods are for one thread, and only `finish` waits."""

    def __init__(self, notifier: Notifier, store: Store, cancel: threading.Event) -> None:
        self.notice: str | None = None
        """Why the notifier's last use failed, if it did."""
        self._notifier = notifier
        self._store = store
        self._cancel = cancel
        self._key = key_of(notifier.identity)
        self._retries: dict[Wait, _Retry] = {}
        self._threads = ThreadPoolExecutor(_MOST_AT_ONCE, thread_name_prefix="notify")
        self._under_way: dict[Future[Failure | None], list[Card]] = {}
        self._start(lambda: notifier.check(cancel), [])

    def mark_for(self, card: Card) -> str:
        """The key of the mark which says that this notifier has had this wait."""
        return key_of(self._key, *wait_of(card))

    def step(self, due: list[Card], uptime: float, may_send: bool) -> None:
        """Take note of the sends that have ended, and if it may, start those of `due` for which there is room."""
        self._collect(uptime)
        if self.notice and not self._store.renew_failure(self._key):
            self.notice = None
        if not may_send:
            return

        still_due = set(map(wait_of, due))
        self._retries = {wait: retry for wait, retry in self._retries.items() if wait in still_due}
        # Nothing is queued, so a wait that is answered while there is no room is never sent.
        room = _MOST_AT_ONCE - len(self._under_way)
        unsent = [card for card in due if self._is_unsent(card, uptime)]
        for batch in self._notifier.batches(unsent)[:room]:
            self._send([card for card in batch if self._claim(card)])

    def finish(self, seconds: float) -> None:
        """Wait so long at most for the sends that are under way."""
        wait(self._under_way, seconds)
        self._threads.shutdown(wait=False)

    def _is_unsent(self, card: Card, uptime: float) -> bool:
        if retry := self._retries.get(wait_of(card)):
            return uptime >= retry.at
        return not self._store.has(self.mark_for(card))

    def _claim(self, card: Card) -> bool:
        """The mark is set before the send, so neither a crash nor a second server can double it."""
        if retry := self._retries.get(wait_of(card)):
            self._retries[wait_of(card)] = retry._replace(at=float("inf"))
            return True
        return self._store.claim(self.mark_for(card))

    def _send(self, cards: list[Card]) -> None:
        if cards:
            self._start(lambda: self._notifier.send(cards, self._cancel), cards)

    def _start(self, job: Callable[[], Failure | None], cards: list[Card]) -> None:
        self._under_way[self._threads.submit(job)] = cards

    def _collect(self, uptime: float) -> None:
        for job in [job for job in self._under_way if job.done()]:
            cards = self._under_way.pop(job)
            failure = _failure_of(job)
            if failure is None:
                # A check that passes says nothing of a send, which may have failed while the check was running.
                if cards or not self.notice:
                    self._clear_notice()
                continue
            self._show(failure)
            if failure.may_retry:
                self._plan_retries(cards, uptime)

    def _plan_retries(self, cards: list[Card], uptime: float) -> None:
        for card in cards:
            earlier = self._retries.get(wait_of(card))
            failures = earlier.failures if earlier else 0
            if failures < len(_RETRY_SECONDS):
                self._retries[wait_of(card)] = _Retry(failures + 1, uptime + _RETRY_SECONDS[failures])

    def _show(self, failure: Failure) -> None:
        self.notice = f"Notifying by {self._notifier.name} failed: {failure.reason}."
        self._store.note_failure(self._key, self.notice)
        log.warning("%s", self.notice)

    def _clear_notice(self) -> None:
        self.notice = None
        self._store.clear_failure(self._key)


def _failure_of(job: Future[Failure | None]) -> Failure | None:
    try:
        return job.result()
    except Exception as error:  # Such as a card that cannot be encoded. It must not stop the next one.
        return Failure(explain(error))
