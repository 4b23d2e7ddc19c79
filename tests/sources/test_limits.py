"""Input past a stated limit is refused with its cause, under a cap on memory and CPU time."""

import json
import socket
import subprocess
import sys

import pytest
from support import append_bytes, eventually, harnery_at_work, one_turn
from writers import GeminiWriter, OpenCodeWriter

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.sources.io import lines
from watchfloor.sources.io.lines import zstd
from watchfloor.web import stream

if sys.platform != "win32":
    import resource

MIB = 1 << 20
MEMORY_CAP = 900 * MIB
CPU_CAP_SECONDS = 60
DEEP = b"[" * 500_000
# On a busy machine, passing over a line of a gigabyte can take so long that the source would be given up as hung.
PATIENT_PROGRAM = """
from watchfloor.cli import main
from watchfloor.index.write import indexer
indexer.STALLED_AFTER = 300
main()
"""


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


@pytest.fixture
def ask(home, cache):
    """Gives a command's answer, worked out under the caps."""

    def ask(*words):
        command = [sys.executable, "-c", PATIENT_PROGRAM, *words, "--home", home, "--cache", cache, "--json"]
        return json.loads(subprocess.run(command, capture_output=True, timeout=300, preexec_fn=capped).stdout)

    return ask


def sources_by_kind(status):
    return {source["kind"]: source for source in status["sources"]}


def append_line_larger_than_memory(path):
    """It is a hole in the file, so it takes no room on the disk."""
    with path.open("ab") as file:
        file.truncate(file.tell() + MEMORY_CAP + 300 * MIB)
    append_bytes(path, b"\n")


@pytest.mark.posix("limits on resources")
def test_a_huge_or_deep_line_in_a_transcript_is_counted_and_passed(ask, home):
    agent = one_turn(ClaudeWriter(home))
    append_line_larger_than_memory(agent.path)
    append_bytes(agent.path, b'{"type":"user","message":{"content":[{"input":' + DEEP + b"\n")
    one_turn(agent)
    faults = ask("status", "--unreadable")["rows"]
    assert [fault["reason"] for fault in faults] == ["longer than 64 MiB", "nested too deeply"]
    (row,) = ask("sessions")["rows"]
    assert row["tool_calls"] == 4


@pytest.mark.posix("limits on resources")
def test_a_compressed_file_that_unpacks_without_end_fails_its_own_source_alone(ask, home):
    one_turn(ClaudeWriter(home))
    append_bytes(home / ".codex/sessions/rollout-bomb.jsonl.zst", zstd.compress(bytes(100 * MIB)) * 500)
    sources = sources_by_kind(ask("status"))
    assert "unpacks to more than" in sources["codex"]["error"]
    assert sources["claude-code"]["sessions"] == 1


@pytest.mark.posix("limits on resources")
def test_the_longest_lines_that_agents_write_are_read_whole(ask, agent):
    one_turn(agent, output="x" * (20 * MIB) + "\n3 passed in 0.05s")
    (row,) = ask("sessions")["rows"]
    assert row["tool_calls"] == 2
    assert row["closure"]["verified"] is True


@pytest.mark.posix("limits on resources")
def test_a_huge_row_fails_its_own_session_alone(ask, home):
    one_turn(OpenCodeWriter(home))
    huge = one_turn(OpenCodeWriter(home))
    huge.sql("UPDATE part SET data = zeroblob(?) WHERE id = ?", lines.MAX_LINE + 1, huge.part)
    source = sources_by_kind(ask("status"))["opencode"]
    assert source["sessions"] == 1
    assert "too big" in source["error"]


@pytest.mark.posix("limits on resources")
def test_a_huge_document_fails_its_own_session_alone(ask, home):
    document = one_turn(GeminiWriter(home)).path.with_name("session-old.json")
    with document.open("wb") as file:
        file.truncate(2048 * MIB)
    source = sources_by_kind(ask("status"))["gemini-cli"]
    assert source["sessions"] == 1
    assert source["unreadable"] == 0
    assert source["error"] == f"{document}: larger than 256 MiB"


@pytest.mark.posix("limits on resources")
def test_a_huge_or_deep_line_in_a_ledger_is_counted_and_passed(ask, root):
    milpa = MilpaWriter(root)
    harnery = harnery_at_work(root)
    for path in (milpa.path, harnery.path):
        append_bytes(path, b'{"payload":' + DEEP + b"\n")
        append_line_larger_than_memory(path)
    milpa.write("a", "started")
    harnery.start("b", "Builder")
    sources = sources_by_kind(ask("status", "--root", root))
    for kind, sessions in {"milpa": 1, "harnery": 2}.items():
        assert sources[kind]["sessions"] == sessions
        assert sources[kind]["unreadable"] == 2
        assert sources[kind]["error"] is None


@pytest.mark.posix("limits on resources")
def test_a_server_refuses_a_huge_request_and_one_stream_too_many(serve, stack):
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (allowed, most))
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, most))  # What macOS gives.
    served = serve(preexec_fn=capped).ready()
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))

    def status(request):
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", served.port), 20))
        connection.sendall(request)
        _protocol, code = connection.recv(len("HTTP/1.1 200")).split()
        return int(code)

    endless = b"POST /api/audit HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n"
    assert status(endless + bytes(4 * MIB + 1)) == 413
    assert status(b"GET /?" + b"x" * 66_000) == 400
    opening = b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n"
    assert {status(opening) for _ in range(stream.MAX_STREAMS)} == {200}
    eventually(lambda: status(opening) == 503)
    assert served.http.get("").status_code == 200
