"""Input past a stated limit is refused with its cause, under a cap on memory and CPU time."""

import json
import resource
import socket

from support import (
    append_bytes,
    eventually,
    harnery_at_work,
    one_turn,
)
from writers import GeminiWriter, OpenCodeWriter

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.sources.io import lines
from watchfloor.sources.io.lines import zstd
from watchfloor.web import stream


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(run, home):
    agent = one_turn(ClaudeWriter(home))
    with agent.path.open("ab") as file:
        file.truncate(file.tell() + (1200 << 20))
    append_bytes(agent.path, b"\n" + b'{"type":"user","message":{"content":[{"input":' + b"[" * 500_000 + b"\n")
    one_turn(agent)
    append_bytes(home / ".codex/sessions/rollout-bomb.jsonl.zst", zstd.compress(bytes(100 << 20)) * 500)
    status = json.loads(run("status", "--json", preexec_fn=capped).stdout)
    assert "unpacks to more than" in next(source["error"] for source in status["sources"] if source["kind"] == "codex")
    faults = json.loads(run("status", "--json", "--unreadable", preexec_fn=capped).stdout)["rows"]
    assert [fault["reason"] for fault in faults] == ["longer than 64 MiB", "nested too deeply"]
    assert json.loads(run("sessions", "--json", preexec_fn=capped).stdout)["rows"][0]["tool_calls"] == 4


def test_the_longest_lines_that_agents_write_are_read_whole(run, agent):
    one_turn(agent, output="x" * (20 << 20) + "\n3 passed in 0.05s")
    row = json.loads(run("sessions", "--json", preexec_fn=capped).stdout)["rows"][0]
    assert (row["tool_calls"], row["closure"]["verified"]) == (2, True)


def failures(run, *options):
    sources = json.loads(run("status", "--json", *options, preexec_fn=capped).stdout)["sources"]
    return {each["kind"]: (each["sessions"], each["unreadable"], each["error"]) for each in sources}


def test_a_huge_row_or_document_fails_its_own_session_alone(run, home):
    one_turn(OpenCodeWriter(home))
    huge = one_turn(OpenCodeWriter(home))
    huge.sql("UPDATE part SET data = zeroblob(?) WHERE id = ?", lines.MAX_LINE + 1, huge.part)
    document = one_turn(GeminiWriter(home)).path.with_name("session-old.json")
    with document.open("wb") as file:
        file.truncate(2 << 30)
    found = failures(run)
    assert found["gemini-cli"] == (1, 0, f"{document}: larger than 256 MiB")
    assert found["opencode"][0] == 1 and "too big" in found["opencode"][2]


def test_a_huge_or_deep_line_in_a_ledger_is_counted_and_passed(run, root):
    milpa, harnery = MilpaWriter(root), harnery_at_work(root)
    for path in (milpa.path, harnery.path):
        append_bytes(path, b'{"payload":' + b"[" * 500_000 + b"\n")
        with path.open("ab") as file:
            file.truncate(file.tell() + (1200 << 20))
        append_bytes(path, b"\n")
    milpa.write("a", "started")
    harnery.start("b", "Builder")
    found = failures(run, "--root", root)
    assert (found["milpa"], found["harnery"]) == ((1, 2, None), (2, 2, None))


def test_a_server_refuses_a_huge_request_and_one_stream_too_many(serve, stack):
    _, most = before = resource.getrlimit(resource.RLIMIT_NOFILE)
    stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, before)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, most))  # What macOS gives.
    served = serve(preexec_fn=capped).ready()
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))

    def status(request):
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", served.port), 20))
        connection.sendall(request)
        return int(connection.recv(12)[9:])

    endless = b"POST /api/audit HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n"
    assert status(endless + bytes((4 << 20) + 1)) == 413
    assert status(b"GET /?" + b"x" * 66_000) == 400
    opening = b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert {status(opening) for _ in range(stream.MAX_STREAMS)} == {200}
    eventually(lambda: status(opening) == 503)
    assert served.http.get("").status_code == 200
