"""The index's five invariants."""

import os
import tempfile
import threading
from pathlib import Path

import pytest
from histories import STEPS, chances, copy_history, fork_of, write
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FAILING, answers, append_bytes, fresh_answers, one_turn, row_of, ticking
from writers import LINE_WRITERS

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index.write import writer as index_writer
from watchfloor.sources.io import lines

steps = st.lists(st.sampled_from(list(STEPS)), min_size=1, max_size=14)


def scratch(tmp_path):
    return Path(tempfile.mkdtemp(dir=tmp_path))


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "milpa", "harnery"])
@given(names=steps, chance=chances)
def test_appends_cut_at_any_byte_end_like_one_full_read(tmp_path, kind, names, chance):
    home = scratch(tmp_path)
    path = write(kind, home, names, chance)
    data = path.read_bytes()
    ends = [index for index, byte in enumerate(data) if byte == 10]
    cuts = sorted({*chance.choices(range(len(data)), k=3), *chance.choices(ends, k=3), len(data)})
    path.write_bytes(b"")
    with Console(home, home) as console:
        for start, end in zip([0, *cuts], cuts, strict=False):
            append_bytes(path, data[start:end])
            assert answers(console) == fresh_answers(home, home)


@given(chance=chances)
def test_the_order_in_which_files_are_read_does_not_matter(tmp_path, chance):
    home, clock = scratch(tmp_path), ticking()
    claude, codex = [one_turn(ClaudeWriter(home, clock=clock))], [one_turn(CodexWriter(home, clock=clock))]
    for number in range(3):
        claude.append(ClaudeWriter(home, clock=clock))
        copy_history(chance.choice(claude[:-1]), claude[-1])
        one_turn(claude[-1], f"Fork {number}", FAILING, 1)
        codex.append(fork_of(codex[-1], True))
    claude[0].call("Agent", description="Check")
    claude[0].result("Checked")
    child = one_turn(ClaudeWriter(home, parent=claude[0], clock=clock), output=FAILING)
    files = [(agent.path, agent.path.read_bytes()) for agent in (*claude, *codex, child)]
    expected = fresh_answers(home)
    assert sum(row["tokens_out"] for row in expected["sessions"]) == 5 * 30 + 10 + 30 + 3 * 40
    chance.shuffle(files)
    for path, _ in files:
        path.unlink()
    with Console(home) as console:
        for path, data in files:
            cut = data.index(b"\n", chance.randrange(len(data)))
            for piece in (data[:cut], data[cut:]):
                append_bytes(path, piece)
                console.sessions()
        assert answers(console) == expected
        files[0][0].unlink()
        assert answers(console) == fresh_answers(home)


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "milpa", "harnery"])
@given(names=steps, chance=chances, change=st.sampled_from(["shrink", "replace", "same size", "longer", "delete"]))
def test_a_checkpoint_is_bound_to_one_generation_of_its_file(tmp_path, kind, names, chance, change):
    home = scratch(tmp_path)
    path = write(kind, home, ["prompt", *names], chance)
    data = path.read_bytes()
    with Console(home, home) as console:
        answers(console)
        if change in ("replace", "delete"):
            path.unlink()
        if change != "delete":
            altered = data.replace(b"cart", b"card").replace(b"2023", b"2024")
            path.write_bytes(
                data[: chance.randrange(len(data))] if change == "shrink" else altered + data * (change == "longer")
            )
            os.utime(path, (1, chance.randrange(10**9)))
        assert answers(console) == fresh_answers(home, home)


@given(names=steps, chance=chances)
def test_rival_writers_and_failed_transactions_neither_lose_nor_double(tmp_path, names, chance):
    home, cache = scratch(tmp_path), scratch(tmp_path)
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


def work_done(console, step):
    """SQLite's instructions, and the lines parsed, for a step and the read after it."""
    counts = {"sql": 0, "lines": 0}
    really_take = lines.take

    def tick(name):
        counts[name] += 1

    console._catalog.database._writer.set_progress_handler(lambda: tick("sql"), 10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "take", lambda *arguments: (tick("lines"), really_take(*arguments)))
        step()
        console.index(with_search=False)
    return counts


@pytest.mark.field_report(28)
@given(turns=st.integers(30, 45))
@settings(max_examples=2)
def test_an_append_costs_the_same_however_long_the_session(tmp_path, writer, turns):
    costs = []
    for length in (3, turns):
        agent = writer(home := scratch(tmp_path), clock=ticking())
        for _ in range(length):
            one_turn(agent)
        with Console(home) as console:
            assert row_of(console, agent.id).tool_calls == 2 * length
            assert work_done(console, lambda: None)["lines"] == 0
            cost = work_done(console, lambda agent=agent: one_turn(agent))
            with console._catalog.database.read() as connection:
                costs.append(cost | {"bytes": connection.execute("SELECT length(checkpoint) FROM folds").fetchone()[0]})
    short, long = costs
    assert (
        long["lines"] == short["lines"] and long["sql"] <= short["sql"] * 1.1 and long["bytes"] <= short["bytes"] + 700
    )
