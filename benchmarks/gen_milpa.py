#!/usr/bin/env python3
"""Write a large synthetic Milpa agent ledger, for benchmarks.

    gen_milpa.py OUT_DIR --megabytes N --seed S [--lean]

OUT_DIR becomes an app root holding var/agent-sessions.jsonl and var/app.log.
The same arguments give the same bytes. A megabyte is 1,000,000 bytes; the
ledger ends with the first line that reaches the requested size.

Several sessions are active at once, so their lines interleave. As in a real
ledger, each model call repeats the recent conversation, and those lines hold
most of the bytes. --lean leaves them out, which gives many more, smaller
events for the same size.

All chance comes from one seeded generator, so adding, removing or moving a draw
changes every byte after it.
"""

import argparse
import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

PREFIX = "agent-session:"
ACTIVE_SESSIONS = 6
WINDOW_MESSAGES = 16
LOG_LINES = 2000

VERBS = ["Add", "Fix", "Refactor", "Document", "Speed up", "Validate", "Migrate", "Translate"]
AREAS = ["Invoice", "Cart", "Search", "Login", "Coupon", "Shipping", "Report", "Webhook", "Stock"]
PARTS = ["controller", "repository", "form", "export", "routes", "migration", "listing", "e-mail"]
WORDS = (
    "the a route plugin test returns missing field order total before after because should "
    "column index request handler value empty list migration passes fails check next file "
    "config cache query response status customer price tax rounding schema null retry "
    "configuración año envío → ✓ 注文"
).split()
READ_TOOLS = ["source_read", "source_search", "routes_list", "plugins_list", "test_run"]
WRITE_TOOLS = ["make_crud", "source_edit", "config_set", "plugins_register", "db_migrate"]
PEOPLE = ["user-1", "user-2", "user-3", "user-4"]
MODELS = ["coder-large", "coder-small", "local-32b"]
DEBT_KINDS = ["admitted_intent_skip", "high_tier_double_ceremony", "scope_fragility", "framework_gap"]
EVIDENCE_KINDS = ["artifact_created", "operation_ok", "test_passed"]
# How a session ends, with the percentage that end so.
FATES = {"done": 70, "cancelled": 7, "expired": 4, "asking": 8, "paused": 3, "failed": 8}


class Event(NamedTuple):
    type: str
    """Without `session.`."""
    payload: dict


def prose(rng, low, high):
    """A sentence of `low` to `high` words."""
    return " ".join(rng.choices(WORDS, k=rng.randint(low, high))).capitalize() + "."


def digest(rng):
    return f"sha256:{rng.getrandbits(256):064x}"


def task(rng):
    return f"{rng.choice(VERBS)} the {rng.choice(AREAS).lower()} {rng.choice(PARTS)}"


def source_file(rng):
    area = rng.choice(AREAS)
    return f"src/Plugins/{area}/{area}{rng.choice(['Controller', 'Repository', 'Form'])}.php"


class Session:
    """One session's life, produced as events. Each method returns one, or yields several."""

    def __init__(self, rng, lean):
        self.rng = rng
        self.lean = lean
        self.person = rng.choice(PEOPLE)
        self.model = rng.choice(MODELS)
        self.reports_usage = self.model != "local-32b" or rng.random() < 0.5
        self.system_ref = digest(rng)
        self.window = []
        self.todos = {}
        self.unbacked = []
        self.mutations = 0
        self.serial = 0

    def next_id(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def remember(self, role, content):
        self.window.append({"role": role, "content": content})
        del self.window[:-WINDOW_MESSAGES]

    def turn(self, role, content):
        self.remember(role, content)
        return Event("turn", {"role": role, "content": content})

    def todo(self, todo_id, status, text=None, evidenced=None):
        old = self.todos.get(todo_id)
        card = {
            "id": todo_id,
            "text": text or old["text"],
            "status": status,
            "version": old["version"] + 1 if old else 1,
            "origin": None if old else "planned",
            "mutationsAt": self.mutations,
            "planVersion": 1,
            "supersedes": old["version"] if old else None,
            "from": old["status"] if old else None,
            "evidenced": evidenced,
        }
        self.todos[todo_id] = card
        return Event("todo_changed", card)

    def question(self, tool):
        return Event(
            "question_asked",
            {
                "id": self.next_id("q"),
                "question": f"May I run {tool} on {source_file(self.rng)}?",
                "options": ["yes", "no"],
                "why": prose(self.rng, 6, 14),
                "expiresAt": None,
                "reason": self.rng.choice(["permission", "permission", "signature", "target_not_named"]),
            },
        )

    def pause(self):
        steps = [{"operation": tool, "arguments": []} for tool in self.rng.sample(WRITE_TOOLS, 3)]
        return Event(
            "sequence_paused",
            {
                "sequenceId": self.next_id("seq-"),
                "digest": digest(self.rng),
                "steps": steps,
                "nextIndex": self.rng.randint(1, 2),
            },
        )

    def model_call(self):
        rng = self.rng
        if not self.lean:
            yield Event(
                "model_called",
                {
                    "endpoint": "https://llm.example/v1/chat/completions",
                    "model": self.model,
                    "tools": READ_TOOLS + WRITE_TOOLS,
                    "toolsUnknown": False,
                    "system_ref": self.system_ref,
                    "messages": list(self.window),
                    "omitted": None,
                },
            )
            if rng.random() < 0.3:
                yield Event("model_reasoned", {"reasoning": prose(rng, 30, 200)})
        if self.reports_usage:
            sent = 900 + sum(len(message["content"]) for message in self.window) // 4
            received = rng.randint(20, 700)
            usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
            yield Event("model_returned", {"model": self.model, "usage": usage})

    def tool_call(self, tool, mutating):
        rng = self.rng
        result = prose(rng, 4, 30 if self.lean or mutating else 250)
        self.remember("tool", f"{tool} → {result[:600]}")
        if mutating:
            self.mutations += 1
        return Event(
            "tool_called",
            {
                "tool": tool,
                "arguments": {"path": source_file(rng)},
                "result": result,
                "resultChars": len(result),
                "awaitingConfirmation": False,
                "ok": rng.random() > 0.08,
                "mutating": mutating,
            },
        )

    def change(self):
        """One mutating step, with the consent and audit events around it."""
        rng = self.rng
        tool = rng.choice(WRITE_TOOLS)
        if rng.random() < 0.15:
            asked = self.question(tool)
            yield asked
            by = {"id": self.person, "verified": True}
            yield Event("question_answered", {"id": asked.payload["id"], "answer": "yes", "by": by, "executor": "cli"})
            yield Event("permission_granted", {"operation": tool})
        if rng.random() < 0.05:
            paused = self.pause()
            yield paused
            yield Event("sequence_resumed", {"sequenceId": paused.payload["sequenceId"]})
        if rng.random() < 0.25:
            trial = self.next_id("trial-")
            path = source_file(rng)
            failed = rng.random() < 0.25
            yield Event(
                "trial_run_recorded",
                {
                    "workspace": trial,
                    "operation": tool,
                    "arguments_digest": digest(rng),
                    "exit": int(failed),
                    "report": {path: "modified"},
                },
            )
            if failed:
                yield Event("trial_discarded", {"workspace": trial})
            else:
                yield Event("trial_promoted", {"workspace": trial, "paths": [path], "by": self.person})
        yield self.tool_call(tool, mutating=True)
        yield Event(
            "operation_executed",
            {
                "operation": tool,
                "executed_by": {"principal": self.person, "source": "cli", "verified": rng.random() < 0.6},
                "authorized_by": {"principal": self.person, "provenance": "session-grant", "session": None},
                "arguments_digest": digest(rng),
            },
        )
        if rng.random() < 0.08:
            (kind,) = rng.choices(DEBT_KINDS, weights=[6, 2, 2, 1])
            context = {"summary": prose(rng, 6, 30)} if kind == "framework_gap" else {"operation": tool}
            yield Event("debt_signaled", {"signal": kind, "context": context})

    def work_on(self, todo_id):
        rng = self.rng
        yield self.todo(todo_id, "in_progress")
        for _ in range(min(60, 1 + int(rng.expovariate(1 / 4)))):
            yield from self.model_call()
            if rng.random() < 0.3:
                yield from self.change()
            else:
                yield self.tool_call(rng.choice(READ_TOOLS), mutating=False)
        backed = rng.random() < 0.9
        if backed:
            kind = rng.choice(EVIDENCE_KINDS)
            reference = {
                "artifact_created": source_file(rng),
                "operation_ok": rng.choice(WRITE_TOOLS),
                "test_passed": f"tests/{rng.choice(AREAS)}Test.php",
            }[kind]
            yield Event(
                "evidence_recorded",
                {
                    "id": self.next_id("e"),
                    "kind": kind,
                    "reference": reference,
                    "todo": todo_id,
                    "detail": prose(rng, 3, 8) if rng.random() < 0.4 else None,
                },
            )
        else:
            self.unbacked.append(todo_id)
        yield self.todo(todo_id, "done", evidenced=backed)
        yield self.turn("assistant", prose(rng, 10, 70))

    def events(self):
        rng = self.rng
        goal = task(rng)
        yield Event(
            "started",
            {
                "goal": goal,
                "mode": rng.choice(["ask", "ask", "acknowledge", "auto"]),
                "parentId": None,
                "by": {"id": f"cli:{self.person}", "verified": False},
            },
        )
        yield self.turn("user", f"{goal}. {prose(rng, 5, 50)}")
        if not self.lean:
            yield Event("system_set", {"ref": self.system_ref, "system": prose(rng, 400, 700)})
        steps = [task(rng) for _ in range(rng.choice([1, 1, 2, 2, 3, 4, 6, 12]))]
        plan = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
        yield Event("plan_set", {"plan": plan, "version": 1, "supersedes": None})
        for number, step in enumerate(steps, 1):
            yield self.todo(f"t{number}", "pending", step)

        (fate,) = rng.choices(list(FATES), weights=list(FATES.values()))
        finished = len(steps) if fate in ("done", "expired") else rng.randrange(len(steps))
        for number in range(1, finished + 1):
            yield from self.work_on(f"t{number}")
            if rng.random() < 0.05:
                yield Event("message_sent", {"from": "supervisor", "content": prose(rng, 8, 50)})
        yield from self.ending(fate)

    def ending(self, fate):
        if fate == "done":
            reasons = [f"todo {todo_id} done without evidence" for todo_id in self.unbacked]
            yield Event("run_terminated", {"reason": "final_answer", "receipt": None})
            yield Event("closure_derived", {"verified": not reasons, "reasons": reasons, "scope": "recorded_work"})
            yield Event("ended", {"because": "goal reached"})
        elif fate == "cancelled":
            still_open = [
                {"id": card["id"], "status": card["status"], "version": card["version"], "disposition": "open"}
                for card in self.todos.values()
                if card["status"] != "done"
            ]
            yield Event("ended_with_open_work", {"todos": still_open})
            yield Event("ended", {"because": f"interrupted by {self.person}"})
        elif fate == "expired":
            asked = self.question("db_migrate")
            yield asked
            yield Event("answer_window_closed", {"id": asked.payload["id"]})
            yield Event("ended", {"because": "nobody answered in time"})
        elif fate == "asking":
            yield self.question(self.rng.choice(WRITE_TOOLS))
        elif fate == "paused":
            yield self.pause()
        else:
            cause = {"kind": "provider_refused", "status": self.rng.choice([401, 429, 500])}
            yield Event("run_terminated", {"reason": "failed", "receipt": None, "cause": cause})


def write_ledger(path, size, rng, lean):
    """Write the ledger; return its event count, session count and last instant."""
    now = datetime(2026, 9, 1, 8, tzinfo=UTC)
    active = []
    seq = sessions = written = 0
    with open(path, "wb") as out:
        while written < size:
            slot = rng.randrange(ACTIVE_SESSIONS)
            if slot >= len(active):
                sessions += 1
                stream = f"{PREFIX}run-{now:%m%d-%H%M%S}-{sessions:04x}"
                active.append((stream, Session(rng, lean).events()))
                slot = len(active) - 1
            stream, events = active[slot]
            event = next(events, None)
            if event is None:
                del active[slot]
                continue
            seq += 1
            now += timedelta(microseconds=rng.randint(200, 9_000_000))
            row = {
                "stream_id": stream,
                "type": f"session.{event.type}",
                "payload": event.payload,
                "seq": seq,
                "recorded_at": f"{now:%Y-%m-%dT%H:%M:%S.%f}Z",
            }
            written += out.write(json.dumps(row, separators=(",", ":")).encode("ascii") + b"\n")
    return seq, sessions, now


def write_log(path, rng, end):
    with open(path, "w", encoding="utf-8", newline="\n") as out:
        for remaining in range(LOG_LINES, 0, -1):
            when = end - timedelta(seconds=3 * remaining)
            (level,) = rng.choices(["INFO", "WARNING", "ERROR"], weights=[90, 8, 2])
            out.write(f"[{when:%Y-%m-%d %H:%M:%S}] app.{level}: {prose(rng, 4, 14)}\n")


def main():
    parser = argparse.ArgumentParser(description="Write a large synthetic Milpa agent ledger.")
    parser.add_argument("out_dir", type=Path, metavar="OUT_DIR", help="the app root to write into")
    parser.add_argument("--megabytes", type=float, default=10, help="ledger size (default 10)")
    parser.add_argument("--seed", type=int, default=1, help="random seed (default 1)")
    parser.add_argument("--lean", action="store_true", help="leave out the bulky model-input events")
    args = parser.parse_args()

    var = args.out_dir / "var"
    var.mkdir(parents=True, exist_ok=True)
    ledger = var / "agent-sessions.jsonl"
    rng = random.Random(args.seed)
    events, sessions, end = write_ledger(ledger, args.megabytes * 1_000_000, rng, args.lean)
    write_log(var / "app.log", rng, end)
    print(f"{ledger}: {ledger.stat().st_size} bytes, {events} events, {sessions} sessions")


if __name__ == "__main__":
    main()
