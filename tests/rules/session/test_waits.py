"""Requests for approval that a record states."""

from scripted import FoldedSession

from watchfloor import Edit, Facts


def asked_twice():
    session = FoldedSession()
    session.prompt("Ship it")
    session.add("question", "git push", key="permission", job="first")
    session.add("question", "npm publish", key="permission", job="second")
    return session


def test_requests_are_shown_in_turn_until_each_is_answered():
    session = asked_twice()
    assert session.summary().pending.question == "git push"
    session.add("answered", job="first")
    assert (session.summary().phase, session.summary().pending.question) == ("waiting", "npm publish")
    session.add("answered", job="second")
    assert (session.summary().phase, session.summary().events) == ("working", 1)


def test_no_request_outlives_its_turn():
    session = asked_twice()
    session.add("interrupted")
    session.prompt("Never mind")
    assert session.summary().pending is None


def test_a_slow_edit_is_no_sign_of_a_wait_where_waits_are_recorded():
    session = FoldedSession()
    session.prompt("Go")
    session.call("edit", edits=(Edit("cart.py"),))
    assert session.summary().instant_call
    session.add("facts", facts=Facts(shows_waits=True))
    assert not session.summary().instant_call
