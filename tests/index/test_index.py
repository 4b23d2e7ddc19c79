"""The index's five invariants, as docs/architecture.md gives them."""

import os
import tempfile
import threading
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest
from histories import LINE_KINDS, STEPS, chances, copy_history, fork_of, write
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FAILING, answers, append_bytes, fresh_answers, one_turn, row_of, ticking

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index.write import writer as index_writer
from watchfloor.rules.session import rewinds
from watchfloor.sources.io import lines

steps = st.lists(st.sampled_from(list(STEPS)), min_size=1, max_size=14)


def scratch(tmp_path):
    """A new folder. All the examples of one test share its `tmp_path`."""
    return Path(tempfile.mkdtemp(dir=tmp_path))


@pytest.mark.parametrize("kind", LINE_KINDS)
@given(names=steps, chance=chances)
def test_appends_cut_at_any_byte_end_like_one_full_read(tmp_path, kind, names, chance):
    home = scratch(tmp_path)
    path = write(kind, home, names, chance)
    data = path.read_bytes()
    newlines = [offset for offset, byte in enumerate(data) if byte == ord("\n")]
    anywhere = chance.choices(range(len(data)), k=3)
    before_a_newline = chance.choices(newlines, k=3)
    cuts = sorted({*anywhere, *before_a_newline, len(data)})

    path.write_bytes(b"")
    with Console(home, home) as console:
        for start, end in pairwise([0, *cuts]):
            append_bytes(path, data[start:end])
            assert answers(console) == fresh_answers(home, home)


def write_forks_and_a_subagent(home, chance):
    """A session of Claude Code and one of Codex, three forks in each family, and a subagent of the first."""
    clock = ticking()
    claude = [one_turn(ClaudeWriter(home, clock=clock))]
    codex = [one_turn(CodexWriter(home, clock=clock))]
    for number in range(3):
        fork = ClaudeWriter(home, clock=clock)
        copy_history(chance.choice(claude), fork)
        claude.append(one_turn(fork, f"Fork {number}", FAILING, exit=1))
        codex.append(fork_of(codex[-1], copied=True))
    parent = claude[0]
    parent.call("Agent", description="Check")
    parent.result("Checked")
    subagent = one_turn(ClaudeWriter(home, parent=parent, clock=clock), output=FAILING)
    return [*claude, *codex, subagent]


@given(chance=chances)
def test_the_order_in_which_files_are_read_does_not_matter(tmp_path, chance):
    home = scratch(tmp_path)
    contents = {agent.path: agent.path.read_bytes() for agent in write_forks_and_a_subagent(home, chance)}
    expected = fresh_answers(home)
    claude_tokens = 5 * 30 + 10  # Five turns, and the call that starts the subagent.
    codex_tokens = 30 + 3 * 40  # The original's turn, and each fork's own.
    assert sum(row["tokens_out"] for row in expected["sessions"]) == claude_tokens + codex_tokens

    paths = list(contents)
    chance.shuffle(paths)
    for path in paths:
        path.unlink()
    with Console(home) as console:
        for path in paths:
            data = contents[path]
            cut = data.index(b"\n", chance.randrange(len(data)))
            for piece in (data[:cut], data[cut:]):
                append_bytes(path, piece)
                console.sessions()
        assert answers(console) == expected

        paths[0].unlink()
        assert answers(console) == fresh_answers(home)


def change_file(path, change, chance):
    """Do to a file something other than append to it."""
    data = path.read_bytes()
    if change in ("replace", "delete"):
        path.unlink()
    if change == "delete":
        return
    altered = data.replace(b"cart", b"card").replace(b"2023", b"2024")
    if change == "shrink":
        path.write_bytes(data[: chance.randrange(len(data))])
    elif change == "longer":
        path.write_bytes(altered + data)
    else:
        path.write_bytes(altered)
    os.utime(path, (1, chance.randrange(10**9)))


@pytest.mark.parametrize("kind", LINE_KINDS)
@given(names=steps, chance=chances, change=st.sampled_from(["shrink", "replace", "same size", "longer", "delete"]))
def test_a_cursor_is_bound_to_one_generation_of_its_file(tmp_path, kind, names, chance, change):
    home = scratch(tmp_path)
    path = write(kind, home, ["prompt", *names], chance)
    with Console(home, home) as console:
        answers(console)
        change_file(path, change, chance)
        assert answers(console) == fresh_answers(home, home)


@given(names=steps, chance=chances)
def test_rival_writers_and_failed_transactions_neither_lose_nor_double(tmp_path, names, chance):
    home = scratch(tmp_path)
    cache = scratch(tmp_path)
    path = write("claude-code", home, names * 2, chance)
    really_write = index_writer.write

    def write_or_die(*arguments):
        really_write(*arguments)
        if chance.random() < 0.2:
            raise RuntimeError("stopped between the rows and the commit")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BATCH_RECORDS", 2)
        patch.setattr(index_writer, "write", write_or_die)
        consoles = [Console(home, cache=cache) for _ in range(3)]
        threads = [threading.Thread(target=console.sessions) for console in consoles]
        for thread in threads:
            thread.start()
        append_bytes(path, path.read_bytes()[:700])
        for thread, console in zip(threads, consoles, strict=True):
            thread.join()
            console.close()

    assert fresh_answers(home, cache=cache) == fresh_answers(home)


@dataclass
class Cost:
    """What it took to catch up, in counts that do not depend on the machine's speed."""

    sql_steps: int = 0
    lines_parsed: int = 0
    checkpoint_bytes: int = 0


def cost_of_catching_up(console):
    cost = Cost()
    really_take = lines.take

    def count_sql_step():
        cost.sql_steps += 1

    def count_line(*arguments):
        cost.lines_parsed += 1
        return really_take(*arguments)

    database = console._catalog.database
    database._writer.set_progress_handler(count_sql_step, 10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "take", count_line)
        console.index(with_search=False)
    database._writer.set_progress_handler(None, 0)
    with database.read() as connection:
        (cost.checkpoint_bytes,) = connection.execute("SELECT length(checkpoint) FROM folds").fetchone()
    return cost


def cost_of_one_more_turn(home, writer, turns):
    agent = writer(home, clock=ticking())
    for _ in range(turns):
        one_turn(agent)
    with Console(home) as console:
        assert row_of(console, agent.id).tool_calls == 2 * turns
        assert cost_of_catching_up(console).lines_parsed == 0
        one_turn(agent)
        return cost_of_catching_up(console)


@pytest.mark.field_report(28)
@given(turns=st.integers(30, 45))
@settings(max_examples=2)
def test_an_append_costs_the_same_however_long_the_session(tmp_path, writer, turns):
    with pytest.MonkeyPatch.context() as patch:
        # A fold remembers a fixed number of prompts for a rewind. Both sessions are to have reached that number.
        patch.setattr(rewinds, "_MAX_PROMPTS", 3)
        short = cost_of_one_more_turn(scratch(tmp_path), writer, turns=3)
        long = cost_of_one_more_turn(scratch(tmp_path), writer, turns)

    assert long.lines_parsed == short.lines_parsed
    assert long.sql_steps <= short.sql_steps * 1.1
    assert long.checkpoint_bytes <= short.checkpoint_bytes + 700
