"""A thread that goes on in further rollouts is one session."""

import uuid

import pytest
from support import answers, append_bytes, eventually, fresh_answers, one_turn, row_of, ticking

from watchfloor.demo.transcripts import CodexWriter
from watchfloor.sources.io.lines import zstd


def go_on(agent, **base):
    """The writer of the thread's next segment."""
    base = {"thread_id": agent.id, "end_byte_offset": agent.path.stat().st_size} | base
    name = f"{agent.id}_{uuid.uuid4()}"
    segment = CodexWriter(agent.home, id=name, clock=agent.clock, meta={"id": agent.id, "history_base": base})
    segment.id = agent.id
    segment.total = agent.total
    return segment


def prompts(console, id):
    return [row.detail for row in console.timeline(id).events if row.kind == "prompt"]


@pytest.fixture
def first(home):
    return one_turn(CodexWriter(home, clock=ticking()), "First")


def test_segments_are_one_session_under_the_id_that_resumes_it(console, first):
    first.title("Long thread")
    one_turn(go_on(one_turn(go_on(first), "Second okapi")), "Third")
    (row,) = console.sessions(subagents=True).rows
    assert (row.id, row.title, row.goal, row.tokens_out) == (first.id, "Long thread", "First", 90)
    assert prompts(console, first.id) == ["First", "Second okapi", "Third"]
    assert [hit.session for hit in console.search("okapi").hits] == [first.id]
    assert console.timeline(first.id).resume.endswith(f"codex resume {first.id}")


def test_reading_a_thread_as_it_changes_is_the_same_as_reading_it_once(open_console, cache, home, first):
    console = open_console(cache=cache)

    def check():
        assert answers(console) == fresh_answers(home)

    check()
    second = go_on(first)
    check()
    one_turn(second, "Second")
    check()
    append_bytes(second.path, b"damaged\n")
    one_turn(second, "Third")
    check()
    assert second.path.name in str(console.unreadable())
    first.path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(first.path.read_bytes()))
    first.path.unlink()
    check()
    assert prompts(console, first.id) == ["First", "Second", "Third"]
    second.path.write_bytes(b"".join(second.path.read_bytes().splitlines(keepends=True)[:5]))
    check()
    assert prompts(console, first.id) == ["First", "Second"]
    second.path.unlink()
    check()
    assert prompts(console, first.id) == ["First"]


def test_a_segment_whose_beginning_is_gone_keeps_the_threads_id(console, first):
    one_turn(go_on(first), "Second")
    console.sessions()
    first.path.unlink()
    assert prompts(console, first.id) == ["Second"]


def test_a_running_console_follows_a_thread_into_its_next_segment(console, first):
    console.start()
    eventually(lambda: console.sessions().rows)
    second = one_turn(go_on(first), "Second")
    eventually(lambda: row_of(console, first.id).tokens_out == 60)
    one_turn(second, "Third")
    eventually(lambda: prompts(console, first.id) == ["First", "Second", "Third"])
    assert console.sessions().total == 1


def test_turns_past_the_point_that_a_segment_goes_on_from_are_taken_back(console, first):
    after_first = first.path.stat().st_size
    one_turn(one_turn(first, "Wrong"), "Worse")
    second = one_turn(go_on(first, end_byte_offset=after_first), "Second")
    after_second = second.path.stat().st_size
    one_turn(second, "Wrong again")
    _, _, rollout = second.path.stem.rpartition("_")
    one_turn(go_on(second, thread_id=rollout, end_byte_offset=after_second), "Third")

    turns = zip(prompts(console, first.id), console.claims(first.id).turns, strict=True)
    assert [prompt for prompt, turn in turns if not turn.taken_back] == ["First", "Second", "Third"]
    assert row_of(console, first.id).tokens_out == 180
