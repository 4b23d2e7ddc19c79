import threading

import pytest
from support import eventually

from watchfloor.live.subscriptions import Subscriptions
from watchfloor.model.cards import Scene


@pytest.fixture
def subscribe(console):
    return console._live.subscribe


def activities(scenes):
    return [card.activity for scene in scenes for card in scene.cards]


def test_a_listener_hears_of_each_change_until_it_unsubscribes(console, subscribe, claude):
    heard = []
    unsubscribe = subscribe(heard.append)
    claude.prompt("Go")
    console.scene()
    console.scene()
    assert activities(heard) == ["working"]

    claude.say("Done.")
    console.scene()
    assert activities(heard) == ["working", "idle"]

    unsubscribe()
    unsubscribe()
    claude.prompt("Again")
    console.scene()
    assert activities(heard) == ["working", "idle"]


def test_two_subscriptions_of_one_function_end_separately(console, subscribe, claude):
    heard = []
    unsubscribe = subscribe(heard.append)
    subscribe(heard.append)
    unsubscribe()
    claude.prompt("Go")
    console.scene()
    assert activities(heard) == ["working"]


def test_a_listener_that_raises_is_logged_and_stops_nothing(console, subscribe, claude, caplog):
    def broken(scene):
        raise ValueError("the notifier is down")

    heard = []
    subscribe(broken)
    subscribe(heard.append)
    claude.prompt("Go")
    assert len(console.scene().cards) == 1
    claude.say("Done.")
    console.scene()
    assert activities(heard) == ["working", "idle"]
    assert [str(record.exc_info[1]) for record in caplog.records] == ["the notifier is down"] * 2


@pytest.mark.parametrize("started", [False, True])
def test_a_listener_may_read_from_the_console(console, subscribe, claude, started):
    read = []

    def reader(scene):
        console.sessions()
        read.append(console.scene())

    subscribe(reader)
    claude.prompt("Go")
    # On a thread of its own, so that a deadlock fails this test and does not hang the suite.
    threading.Thread(target=console.start if started else console.scene, daemon=True).start()
    eventually(lambda: "working" in activities(read))


def test_a_change_that_a_listener_causes_reaches_everyone_after_the_one_before(console, subscribe, claude):
    def finish_the_turn(scene):
        if activities([scene]) == ["working"]:
            claude.say("Done.")
            console.scene()

    heard = []
    subscribe(finish_the_turn)
    subscribe(heard.append)
    claude.prompt("Go")
    console.scene()
    assert activities(heard) == ["working", "idle"]


def test_a_slow_listener_holds_up_no_other_thread_and_then_gets_only_the_last_scene():
    subscriptions = Subscriptions()
    heard = []
    release = threading.Event()

    def slow(scene):
        heard.append(scene.generated_at)
        release.wait(20)

    def announce(name):
        subscriptions.offer(Scene(generated_at=name, cards=[]))
        subscriptions.deliver()

    subscriptions.add(slow)
    first = threading.Thread(target=announce, args=["first"])
    first.start()
    eventually(lambda: heard)
    announce("second")
    announce("third")
    assert heard == ["first"]

    release.set()
    first.join()
    assert heard == ["first", "third"]


def test_a_listener_may_close_the_console(console, subscribe, claude, caplog):
    closed = []

    def close_once_an_agent_shows(scene):
        console.close()
        closed.append(len(scene.cards))

    claude.prompt("Go")
    subscribe(close_once_an_agent_shows)
    console.start()
    assert eventually(lambda: closed) == [1]
    assert caplog.records == []
