"""The archive keeps history after its agent has deleted the originals."""

import json
import os
import shutil
import time
from hashlib import sha256

import pytest
from support import answers, append_bytes, eventually, is_private, one_turn, row_of, ticking
from writers import EVERY_WRITER, GeminiWriter

from watchfloor import Config
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import DAY
from watchfloor.sources.io.lines import zstd


@pytest.fixture(params=[ClaudeWriter, GeminiWriter])
def agent(request, home):
    return one_turn(request.param(home, clock=ticking()))


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def console(open_console, data, cache):
    return open_console(data=data, cache=cache)


def test_history_is_the_same_after_the_originals_are_deleted(console, agent, home, data):
    parent = one_turn(ClaudeWriter(home, clock=ticking()))
    child = one_turn(ClaudeWriter(home, parent=parent, clock=ticking()))
    child.path.with_suffix(".meta.json").write_text(json.dumps({"description": "A subagent"}))
    before = answers(console)
    assert console.archive().copied == 3
    assert console.archive().unchanged == 3
    assert answers(console) == before
    assert all(map(is_private, (data, *data.rglob("*"))))
    for folder in home.iterdir():
        shutil.rmtree(folder)
    console.index(rebuild=True)
    assert answers(console) == before
    assert row_of(console, child.id).title == "A subagent"


def test_a_copy_grows_with_its_original(console, agent):
    console.archive()
    one_turn(agent, "More")
    assert row_of(console, agent.id).tool_calls == 4
    assert console.archive().copied == 1
    agent.path.unlink()
    assert row_of(console, agent.id).tool_calls == 4


@pytest.mark.parametrize(
    "damage",
    [lambda whole: whole[:300], lambda whole: b"", lambda whole: whole[:300] + b"\0" * 9000],
    ids=["cut off", "emptied", "padded with NULs"],
)
def test_a_shorter_or_damaged_original_never_replaces_the_copy(console, agent, data, damage):
    whole = agent.path.read_bytes()
    console.archive()
    agent.path.write_bytes(damage(whole))
    assert console.archive().kept == [str(agent.path)]
    (copy,) = data.rglob("*.zst")
    assert zstd.decompress(copy.read_bytes()) == whole
    agent.path.unlink()
    assert row_of(console, agent.id).tool_calls == 2


def test_a_damaged_copy_is_replaced_by_its_original(console, agent, data):
    console.archive()
    (copy,) = data.rglob("*.zst")
    copy.write_bytes(copy.read_bytes()[:100])
    assert console.archive().copied == 1
    assert zstd.decompress(copy.read_bytes()) == agent.path.read_bytes()


def test_an_original_that_was_rewritten_and_lost_nothing_replaces_the_copy(console, agent, data):
    console.archive()
    agent.path.write_bytes(agent.path.read_bytes().replace(b"Fix the cart", b"Fix the whole cart"))
    assert console.archive().copied == 1
    (copy,) = data.rglob("*.zst")
    assert zstd.decompress(copy.read_bytes()) == agent.path.read_bytes()


def test_while_it_is_off_sessions_about_to_be_lost_are_counted(console, agent):
    def expiring():
        return sum(source.expiring for source in console.status().sources)

    assert expiring() == 0
    os.utime(agent.path, (0, time.time() - 25 * DAY))
    assert expiring() == 1
    console.archive()
    assert expiring() == 0


def test_the_server_archives_when_the_config_says_so(open_console, agent, data):
    open_console(data=data, config=Config(archive=True)).start()
    eventually(lambda: list(data.rglob("*.zst")))


def test_the_layout_of_format_1_stays_readable(open_console, home, data):
    agent = one_turn(ClaudeWriter(home))
    digest = sha256(bytes(home / ".claude")).hexdigest()[:8]
    folder = f"archive/v1/claude-code-{digest}/projects/-work-shop"
    append_bytes(data / folder / f"{agent.id}.jsonl.zst", zstd.compress(agent.path.read_bytes()))
    agent.path.unlink()
    assert row_of(open_console(data=data), agent.id).tool_calls == 2


@pytest.mark.parametrize("kind", ["copilot-cli", "pi", "qwen-code", "cursor"])
def test_the_later_agents_sessions_open_whole_from_the_archive(open_console, home, tmp_path, kind):
    agent = one_turn(EVERY_WRITER[kind](home, clock=ticking()))
    agent.prompt("Plan the rest")
    agent.todos({"Tax": "pending"})
    agent.say("That is all.")
    if kind != "cursor":
        agent.title("The cart")
    console = open_console(data=tmp_path / "data")
    before = answers(console)
    assert console.archive().copied == 1
    (folder,) = home.iterdir()
    shutil.rmtree(folder)
    assert answers(open_console(data=tmp_path / "data")) == before
