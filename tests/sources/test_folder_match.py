"""Telling apart several processes of one agent that run in the same folder."""

from watchfloor import FolderMatch, Summary
from watchfloor.system.processes import Process, Processes


class Running(Processes):
    """Processes in the shop, given as their start times by id."""

    def __init__(self, starts):
        super().__init__()
        self.starts = starts

    def find(self, pid):
        return Process(pid, self.starts[pid], cwd="/shop") if pid in self.starts else None

    def named(self, program):
        return [self.find(pid) for pid in self.starts]


def session(id, started_at, last_at):
    return Summary(id, cwd="/shop", started_at=started_at, last_at=last_at)


def pids(match, starts, *sessions):
    return {each.session: each.pid or each.process for each in match.heartbeats(Running(starts), sessions)}


def test_a_session_gets_the_process_that_it_began_with_though_another_is_newer():
    sessions = session("first", 103, 900), session("second", 502, 600)
    assert pids(FolderMatch("pi"), {1: 100, 2: 500}, *sessions) == {"first": 1, "second": 2}


def test_a_resumed_session_leaves_another_the_process_that_it_began_with():
    sessions = session("resumed", 5, 900), session("second", 502, 600)
    assert pids(FolderMatch("pi"), {1: 100, 2: 500}, *sessions) == {"resumed": 1, "second": 2}


def test_the_session_of_a_closed_terminal_does_not_take_the_others_process():
    match = FolderMatch("pi")
    sessions = session("first", 103, 200), session("second", 502, 600)
    pids(match, {1: 100, 2: 500}, *sessions)
    assert pids(match, {1: 100}, *sessions) == {"first": 1, "second": "gone"}
    resumed = session("second", 502, 630)
    assert pids(match, {1: 100, 3: 620}, sessions[0], resumed) == {"first": 1, "second": 3}


def test_a_session_that_was_left_for_a_new_one_is_gone_at_the_first_look():
    sessions = session("left", 103, 200), session("new", 300, 400)
    assert pids(FolderMatch("pi"), {1: 100}, *sessions) == {"left": "gone", "new": 1}


def test_a_terminal_that_has_just_been_opened_does_not_cost_the_other_its_process():
    class ListedLate(Running):
        def named(self, program):
            return [self.find(pid) for pid in self.listed]

        def forget(self):
            self.listed = list(self.starts)

    processes = ListedLate({1: 100, 2: 500})
    processes.listed = [1]
    match = FolderMatch("pi")
    match.heartbeats(processes, [session("first", 103, 200)])
    found = match.heartbeats(processes, [session("first", 103, 200), session("second", 502, 504)])
    assert {each.session: each.pid for each in found} == {"first": 1, "second": 2}
