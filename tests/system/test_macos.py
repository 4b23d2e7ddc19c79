"""The faults of macOS, simulated."""

import psutil
import pytest
from support import eventually, one_turn, only_card, ticking
from writers import GeminiWriter, OpenCodeWriter

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.live import duty, service
from watchfloor.system import file_events
from watchfloor.system.processes import Processes


class WithoutProc(Processes):
    """Asks psutil for everything, as on macOS."""

    find = Processes.find_portably
    describe = Processes.describe_portably


def let_the_boot_time_drift(monkeypatch, seconds):
    """psutil then adds the drift to the start time of every process."""
    true_start = psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: true_start(process) + seconds)


@pytest.mark.parametrize("seconds", [3, 8 * 3600])
def test_a_card_stays_when_the_clock_is_corrected(home, open_console, sleeper, monkeypatch, seconds):
    one_turn(ClaudeWriter(home)).register("idle", sleeper.pid)
    console = open_console(_processes=WithoutProc())
    assert only_card(console).presence == "online"

    let_the_boot_time_drift(monkeypatch, seconds)
    assert only_card(console).presence == "online"


def test_a_process_stays_the_same_one_when_the_clock_is_corrected(sleeper, monkeypatch):
    processes = WithoutProc()
    known = processes.find(sleeper.pid)
    let_the_boot_time_drift(monkeypatch, 600)
    assert processes.alive(known)
    assert processes.describe(sleeper.pid).started_at == pytest.approx(known.started_at, abs=0.01)


def test_a_database_that_is_held_open_gives_a_card_without_an_event_or_a_scan(console, home, monkeypatch):
    monkeypatch.setattr(file_events, "reports_open_files", lambda: False)
    monkeypatch.setattr(duty.SourceDuty, "hint", lambda *_: None)
    monkeypatch.setattr(duty, "_WATCHED_REST_SECONDS", 3600)
    monkeypatch.setattr(service, "TICK", 0.1)
    one_turn(OpenCodeWriter(home, clock=ticking()))
    console.start()
    eventually(lambda: console.status().index.search_ready)

    agent = OpenCodeWriter(home)
    agent.prompt("Go")
    eventually(lambda: [card.instance_id for card in console.scene().cards] == [agent.id])


def test_a_sandboxed_gemini_is_found_beside_the_usual_one(open_console, home):
    agents = [one_turn(GeminiWriter(home)), one_turn(GeminiWriter(home / ".cache"))]
    assert {row.id for row in open_console().sessions().rows} == {agent.id for agent in agents}
