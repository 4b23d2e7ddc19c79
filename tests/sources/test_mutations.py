"""Records of each format with wrong types, missing fields and cut bytes."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from histories import ALL_KINDS, LEDGER_KINDS, STEPS, chances, write
from hypothesis import given
from hypothesis import strategies as st
from support import answers, append_bytes, errors, one_turn, row_of, ticking
from writers import WRITERS, OpenCodeWriter

from watchfloor import Console
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter

ODD_NUMBERS = [True, -1, 2**70, 1.5, 1e308]
ODD_STRINGS = ["", "x", "9999-12-31T23:59:59-23:59", "\0"]
ODD_CONTAINERS = [[], {}, [None], [[]], {"text": 1}]
ODD_VALUES = [None, *ODD_NUMBERS, *ODD_STRINGS, *ODD_CONTAINERS]

ODD_COLUMN_VALUES = [None, -1, 2**62, 1.5, 1e308, "", "x", b"\xff"]
OPENCODE_COLUMNS = {
    "session": ("parent_id", "directory", "title", "version", "time_created", "time_updated"),
    "message": ("time_created", "time_updated", "data"),
    "part": ("message_id", "time_created", "data"),
}

CHANCE_TO_CUT = 0.15
CHANCE_TO_GO_DEEPER = 0.8
CHANCE_TO_DELETE = 0.2


def new_folder(tmp_path):
    """Hypothesis runs all of a test's examples with one `tmp_path`, so each needs a folder of its own."""
    return Path(tempfile.mkdtemp(dir=tmp_path))


def mutate(line, chance):
    """The line cut short, or with one value at some depth replaced or removed."""
    if chance.random() < CHANCE_TO_CUT:
        return line[: chance.randrange(len(line) + 1)]
    try:
        record = json.loads(line)
    except ValueError:
        return line
    holder, key = pick_value(record, chance)
    holder[key] = chance.choice(ODD_VALUES)
    if chance.random() < CHANCE_TO_DELETE:
        del holder[key]
    return json.dumps(record).encode()


def pick_value(holder, chance):
    """An object or list somewhere in `holder`, and one of its keys."""
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    key = chance.choice(keys)
    value = holder[key]
    if isinstance(value, dict | list) and value and chance.random() < CHANCE_TO_GO_DEEPER:
        return pick_value(value, chance)
    return holder, key


def write_mutated_file(kind, home, chance, share):
    path = write(kind, home, list(STEPS), chance)
    mutated = []
    for line in path.read_bytes().splitlines():
        mutated.append(mutate(line, chance) if chance.random() < share else line)
    path.write_bytes(b"\n".join(mutated) + b"\n")


def write_mutated_rows(home, chance, share):
    def mutate_some(data):
        return mutate(data.encode(), chance) if chance.random() < share else data

    victim = OpenCodeWriter(home)
    one_turn(victim)
    one_turn(victim)
    with closing(sqlite3.connect(victim.path)) as database, database:
        database.create_function("mutate", 1, mutate_some)
        for table in ("message", "part"):
            database.execute(f"UPDATE {table} SET data = mutate(data) WHERE session_id = ?", (victim.id,))


@pytest.mark.parametrize("kind", ALL_KINDS)
@given(chance=chances, share=st.sampled_from([0.2, 1]))
def test_mutated_records_raise_nothing_and_touch_no_other_session(tmp_path, kind, chance, share):
    home = new_folder(tmp_path)
    # A ledger's sessions share one file, so there the bystander is another agent's.
    writer = WRITERS.get(kind, ClaudeWriter)
    bystander = one_turn(writer(home, clock=ticking()))
    if kind == "opencode":
        write_mutated_rows(home, chance, share)
    else:
        write_mutated_file(kind, home, chance, share)

    with Console(home, home) as console:
        answers(console)
        for row in console.sessions(subagents=True).rows:
            assert "".join(console.export(row.id, "html"))
            assert console.outline(row.id)
        assert errors(console) == {}
        assert console.scene().warnings == console.sessions().warnings  # Only those of a ledger's lost lines.
        assert console.audit().summary.mismatches == 0
        untouched = row_of(console, bystander.id)
        assert untouched.tokens_out == 30
        assert untouched.closure.verified is True


@given(chance=chances)
def test_odd_values_in_opencodes_columns_raise_nothing_and_touch_no_other_session(tmp_path, chance):
    home = new_folder(tmp_path)
    bystander = one_turn(OpenCodeWriter(home, clock=ticking()))
    victim = one_turn(OpenCodeWriter(home, clock=ticking()))
    for table, columns in OPENCODE_COLUMNS.items():
        value = chance.choice(ODD_COLUMN_VALUES)
        column = chance.choice(columns)
        session_column = "id" if table == "session" else "session_id"
        # Every second row is changed. The victim's own row in `session` is the second.
        victim.sql(f"UPDATE {table} SET {column} = ? WHERE {session_column} = ? AND rowid % 2 = 0", value, victim.id)

    with Console(home) as console:
        answers(console)
        assert errors(console) == {}
        assert row_of(console, bystander.id).tokens_out == 30


@pytest.mark.parametrize("kind", LEDGER_KINDS)
@given(chance=chances)
def test_mutated_events_touch_no_other_session_of_their_ledger(tmp_path, kind, chance):
    root = new_folder(tmp_path)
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

        assert row_of(console, "bystander") == before
        assert errors(console) == {}
