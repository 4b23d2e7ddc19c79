"""Sending a test through every notifier."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from watchfloor.config import Notify
from watchfloor.notify.messages import sample_card
from watchfloor.notify.notifiers import Notifier, notifiers_for
from watchfloor.notify.store import Store, key_of


class Result(Struct):
    """How one notifier did."""

    notifier: str
    error: str | None


def try_notifiers(settings: Notify, store: Store, send: bool) -> list[Result]:
    """Send a test through all notifiers at once, or without `send` only check them.

    One that has sent its test also loses its notice in a running server.
    """
    cancel = threading.Event()
    card = sample_card(time.time())

    def attempt(notifier: Notifier) -> Result:
        failure = notifier.send([card], cancel) if send else notifier.check(cancel)
        if failure:
            return Result(notifier.name, failure.reason)
        if send:
            store.clear_failure(key_of(notifier.identity))
        return Result(notifier.name, None)

    with ThreadPoolExecutor() as threads:
        try:
            return list(threads.map(attempt, notifiers_for(settings)))
        finally:  # Ctrl+C does not reach the programs, which run apart from the terminal.
            cancel.set()
