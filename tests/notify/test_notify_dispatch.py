"""When a wait notifies. The records, the store and the notifiers are real, and the test moves the clocks."""

import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from msgspec.structs import replace
from receivers import Inbox, Recorder
from support import LONG_AGO, one_turn

from watchfloor.config import Notify
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import DAY, iso
from watchfloor.notify.dispatcher import Dispatcher
from watchfloor.notify.messages import sample_card
from watchfloor.notify.store import Store
from watchfloor.notify.waits import Stopwatch


class Server:
    """A dispatcher whose steps the test takes."""

    def __init__(self, console, cache, ready=True, **settings):
        self.console, self.uptime, self.slept = console, 0, 0
        self.dispatcher = Dispatcher(Notify(**settings), console._live, Store(cache), lambda: ready)

    def run_for(self, seconds):
        self.console.scene()
        for _ in range(seconds):
            self.uptime += 1
            self.dispatcher.step(time.time() + self.slept, self.uptime)
            for channel in self.dispatcher._channels:
                wait(channel._under_way)
        return self


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path / "tell me")


@pytest.fixture
def inbox(stack):
    return stack.enter_context(Inbox())


@pytest.fixture
def start(open_console, cache, recorder, stack):
    def start(store=cache, **settings):
        console = open_console(cache=cache, now=iso(LONG_AGO))
        server = Server(console, store, **{"command": [str(recorder.path)], "after": 60} | settings)
        stack.callback(server.dispatcher.close)
        return server

    return start


def finished(home, id="a", ago=0):
    return one_turn(ClaudeWriter(home, id=id, clock=lambda: LONG_AGO - ago))


def test_a_wait_notifies_when_it_has_lasted_and_only_once(home, start, recorder):
    finished(home)
    server = start().run_for(60)
    assert recorder.ids() == []
    server.run_for(200)
    (card,) = recorder.cards()
    assert (card["instance_id"], card["attention"], card["attention_since"]) == ("a", "finished", iso(LONG_AGO))


def test_a_restart_repeats_nothing_but_the_next_wait_and_a_new_notifier_are_told(home, start, recorder, tmp_path):
    agent = finished(home, ago=200)
    start().run_for(3)
    restarted = start().run_for(100)
    assert recorder.ids() == ["a"]

    agent.clock = lambda: LONG_AGO - 100
    one_turn(agent)
    restarted.run_for(3)
    other = Recorder(tmp_path / "other")
    start(command=[str(other.path)]).run_for(3)
    assert (recorder.ids(), other.ids()) == (["a", "a"], ["a"])


def test_of_many_rivals_one_gets_each_mark(cache):
    stores = [Store(cache) for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        won = threads.map(lambda store: [key for key in map(str, range(200)) if store.claim(key)], stores)
    assert sorted(int(key) for keys in won for key in keys) == list(range(200))


def test_a_wait_that_is_answered_in_time_never_notifies(home, start, recorder):
    agent = finished(home)
    server = start().run_for(50)
    agent.prompt("Go on")
    server.run_for(100)
    assert recorder.ids() == []


@pytest.mark.parametrize(("seen_after", "told"), [(10, ["b"]), (70, ["a", "b"])])
def test_undoing_seen_does_not_notify_even_after_a_restart(home, start, recorder, seen_after, told):
    finished(home, "a")
    finished(home, "b")
    server = start().run_for(seen_after)
    server.console.seen("a")
    server.console.seen("a", undo=True)
    server.run_for(100)
    start().run_for(100)
    assert recorder.ids() == told


def test_only_the_chosen_reasons_notify(home, start, recorder):
    finished(home, "a")
    finished(home, "b").fail("API Error: 500")
    start(on=["failed", "permission"]).run_for(100)
    assert recorder.ids() == ["b"]


def test_many_old_waits_run_the_command_for_each_and_make_one_message(home, start, recorder, inbox):
    for number in range(10):
        finished(home, f"s{number}", ago=100 + number)
    start(addresses=[f"json://{inbox.host}/", f" json://{inbox.host}/"]).run_for(10)
    assert recorder.ids() == [f"s{number}" for number in range(10)]
    (message,) = inbox.messages
    assert message["title"] == "10 agents need you"
    assert message["message"].count("finished: shop") == 8 and message["message"].endswith("and 2 more")


def test_nothing_is_sent_just_after_a_sleep(home, start, recorder):
    finished(home)
    server = start().run_for(55)
    server.slept = DAY
    server.run_for(29)
    assert recorder.ids() == []
    server.run_for(3)
    assert recorder.ids() == ["a"]


def test_a_first_index_delays_notifications_but_is_not_awaited(home, start, recorder):
    finished(home, ago=100)
    server = start(ready=False).run_for(14)
    assert recorder.ids() == []
    server.run_for(3)
    assert recorder.ids() == ["a"]


def test_a_refused_message_is_tried_again_and_the_notice_then_clears(home, start, inbox):
    finished(home, ago=100)
    inbox.status = 503
    server = start(command="", addresses=f"json://{inbox.host}/").run_for(50)
    assert len(inbox.messages) == 1 and "503" in server.dispatcher.notices[0]
    inbox.status = 200
    server.run_for(3000)
    assert (len(inbox.messages), server.dispatcher.notices) == (2, [])


def test_the_tries_come_to_an_end(home, start, inbox):
    finished(home, ago=100)
    inbox.status = 500
    start(command="", addresses=f"json://{inbox.host}/").run_for(10_000)
    assert len(inbox.messages) == 4


def test_what_may_have_arrived_is_not_sent_again(home, start, inbox, tmp_path):
    finished(home, ago=100)
    inbox.answering.clear()
    failing = Recorder(tmp_path / "failing", then="exit 1")
    server = start(command=[str(failing.path)], addresses=f"json://{inbox.host}/?rto=0.5").run_for(1000)
    assert (len(inbox.messages), failing.ids(), len(server.dispatcher.notices)) == (1, ["a"], 2)


def test_a_cache_that_cannot_be_written_still_notifies_once_and_says_so(home, start, recorder, tmp_path):
    finished(home, ago=100)
    (tmp_path / "file").touch()
    server = start(store=tmp_path / "file" / "cache").run_for(4000)
    assert recorder.ids() == ["a"] and "may repeat after a restart" in server.dispatcher.notices[0]


def test_the_store_is_private_and_drops_only_the_marks_of_waits_long_over(home, start, recorder, cache):
    finished(home, ago=100)
    start().run_for(3)
    Store(cache).claim("over")
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in cache.glob("notified*/**/*")} == {0}
    marks = cache / "notified" / "1" / "waits"
    for path in marks.iterdir():
        os.utime(path, (LONG_AGO, LONG_AGO))
    start().run_for(3)
    assert recorder.ids() == ["a"] and len(list(marks.iterdir())) == 1


@pytest.mark.parametrize(("machines", "told"), [([], [None]), (["box"], [None, "box"]), ("*", [None, "box", "lab"])])
def test_other_machines_notify_only_if_chosen_and_online(machines, told):
    cards = [replace(sample_card(LONG_AGO), machine=machine) for machine in (None, "box", "lab")]
    cards.append(replace(cards[1], instance_id="silent", presence="unknown"))
    stopwatch = Stopwatch(Notify(machines=machines))
    assert stopwatch.due(cards, LONG_AGO + 100, uptime=0) == []
    assert [card.machine for card in stopwatch.due(cards, LONG_AGO + 100, uptime=1)] == told


def test_a_wait_is_never_early_because_its_start_was_cut_to_the_second():
    cards, stopwatch = [sample_card(LONG_AGO + 0.9)], Stopwatch(Notify(after=60))
    stopwatch.due(cards, LONG_AGO + 50, uptime=0)
    assert stopwatch.due(cards, LONG_AGO + 60.5, uptime=10.5) == []
    assert stopwatch.due(cards, LONG_AGO + 61, uptime=11) == cards


def test_a_suspension_is_timed_from_when_it_was_noticed_and_not_from_the_last_step():
    card = replace(sample_card(LONG_AGO), attention="suspended", attention_since=iso(LONG_AGO))
    stopwatch = Stopwatch(Notify(after=60))
    assert [bool(stopwatch.due([card], LONG_AGO + DAY, uptime)) for uptime in (0, 59, 60)] == [False, False, True]
