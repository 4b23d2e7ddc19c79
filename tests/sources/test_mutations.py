"""Records of each format with wrong types, missing fields and cut bytes."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from histories import STEPS, chances, write
from hypothesis import given
from hypothesis import strategies as st
from support import (
    answers,
    append_bytes,
    errors,
    one_turn,
    row_of,
    ticking,
)
from writers import LINE_WRITERS, OpenCodeWriter

from watchfloor import Console
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter

ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    1e308,
    "",
    "x",
    "9999-12-31T23:59:59-23:59",
    "\0",
    [],
    {},
    [None],
    [[]],
    {"text": 1},
]


def mutate(line, chance):
    if chance.random() < 0.15:
        return line[: chance.randrange(len(line) + 1)]
    with suppress(ValueError):
        record = holder = json.loads(line)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.8):
                break
            holder = holder[key]
        holder[key] = chance.choice(ODD_VALUES)
        if chance.random() < 0.2:
            del holder[key]
        return json.dumps(record).encode()
    return line


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "opencode", "milpa", "harnery"])
@given(chance=chances, share=st.sampled_from([0.2, 1]))
def test_mutated_records_raise_nothing_and_touch_no_other_session(tmp_path, kind, chance, share):
    home = Path(tempfile.mkdtemp(dir=tmp_path))
    bystander = one_turn((LINE_WRITERS | {"opencode": OpenCodeWriter}).get(kind, ClaudeWriter)(home, clock=ticking()))
    if kind == "opencode":
        victim = one_turn(one_turn(OpenCodeWriter(home)))
        with closing(sqlite3.connect(victim.path)) as database, database:
            database.create_function(
                "mutate", 1, lambda data: mutate(data.encode(), chance) if chance.random() < share else data
            )
            for table in ("message", "part"):
                database.execute(f"UPDATE {table} SET data = mutate(data) WHERE session_id = ?", (victim.id,))
    else:
        path = write(kind, home, list(STEPS), chance)
        path.write_bytes(
            b"".join(
                (mutate(line, chance) if chance.random() < share else line) + b"\n"
                for line in path.read_bytes().splitlines()
            )
        )
    with Console(home, home) as console:
        answers(console)
        for row in console.sessions(subagents=True).rows:
            assert "".join(console.export(row.id, "html")) and console.outline(row.id)
        assert (errors(console), console.scene().warnings, console.audit().summary.mismatches) == ({}, [], 0)
        assert (row_of(console, bystander.id).tokens_out, row_of(console, bystander.id).closure.verified) == (30, True)


@given(chance=chances)
def test_odd_values_in_opencodes_columns_raise_nothing_and_touch_no_other_session(tmp_path, chance):
    home = Path(tempfile.mkdtemp(dir=tmp_path))
    bystander, victim = (one_turn(OpenCodeWriter(home, clock=ticking())) for _ in range(2))
    columns = {
        "session": ("parent_id", "directory", "title", "version", "time_created", "time_updated"),
        "message": ("time_created", "time_updated", "data"),
        "part": ("message_id", "time_created", "data"),
    }
    for table, names in columns.items():
        value = chance.choice([None, -1, 2**62, 1.5, 1e308, "", "x", b"\xff"])
        key = "id" if table == "session" else "session_id"
        victim.sql(f"UPDATE {table} SET {chance.choice(names)} = ? WHERE {key} = ? AND rowid % 2 = 0", value, victim.id)
    with Console(home) as console:
        answers(console)
        assert (errors(console), row_of(console, bystander.id).tokens_out) == ({}, 30)


@pytest.mark.parametrize("kind", ["milpa", "harnery"])
@given(chance=chances)
def test_mutated_events_touch_no_other_session_of_their_ledger(tmp_path, kind, chance):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    lines_of_others = write(kind, root, list(STEPS), chance).read_bytes().splitlines()
    shutil.rmtree(root)
    if kind == "milpa":
        ledger = MilpaWriter(root, ticking())
        ledger.write("bystander", "started", goal="Ship it")
    else:
        ledger = HarneryWriter(root, ticking())
        ledger.start("bystander", "Reviewer")
    with Console(root=root) as console:
        before = row_of(console, "bystander")
        append_bytes(ledger.path, b"".join(mutate(line, chance) + b"\n" for line in lines_of_others))
        assert (row_of(console, "bystander"), errors(console)) == (before, {})
