"""The fold for a ledger that decides its own state, debt, evidence and closure. Nothing is derived here."""

from msgspec import Struct

from watchfloor.model.events import FOREIGN, Event, Todo
from watchfloor.model.sessions import Pending, Summary
from watchfloor.model.values import one_line
from watchfloor.rules.session.rows import DebtRow, Reply, Rows
from watchfloor.rules.session.summary import current_task, learn, update_todos


class OutOfOrder(Exception):
    """An event is numbered lower than one already folded, so its stream must be sorted first."""


class LedgerFold(Struct, tag="ledger", omit_defaults=True):
    summary: Summary
    position: int = 0
    question: Pending | None = None
    pause: Pending | None = None
    expired: bool = False
    """A question has just run out of time, so an end that follows was not the agent's choice."""
    cut_short: bool = False
    run: str = ""
    """How the run ended, if that is the latest news."""
    todos: list[Todo] = []

    def apply(self, event: Event, rows: Rows, checks: object = ()) -> None:
        summary, kind, number = self.summary, event.kind, event.number or 0
        if not summary.events:
            summary.started_at, summary.mode = event.at, "ask"
        elif number < summary.last_seq:
            raise OutOfOrder
        self.position += 1
        summary.events += 1
        summary.last_at, summary.last_seq = event.at, number
        if event.locator > summary.locator:
            summary.locator = event.locator
        if event.label or kind == "unknown":
            rows.show(self.position, event)
        if event.facts:
            learn(summary, event.facts)
        if event.tokens:
            summary.model = event.key or summary.model
            rows.replies.append(Reply(self.position, "", event.at, event.key, event.tokens))
        if event.todos:
            self.todos = update_todos(self.todos, event.todos)
        if kind != "silent":
            self._effect(event, rows)
        self.expired = kind == "expired" or (self.expired and kind == "open_work")
        # The verdict follows a final answer without starting new work.
        self.run = event.status or "" if kind == "turn_end" else "ok" if self.run == "ok" and kind == "closure" else ""

    def _effect(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        match event.kind:
            case "call":
                summary.tool_calls += 1
                summary.doing, summary.doing_since = one_line(event.text, 200), event.at
            case "opened":
                summary.listed = not summary.id.startswith(FOREIGN)
            case "question":
                self.question, summary.doing_since = Pending(event.key, event.text), event.at
            case "answered" | "expired":
                self.question = None
            case "paused":
                self.pause, summary.doing_since = Pending("sequence_paused", event.key), event.at
            case "resumed":
                self.pause = None
            case "ended":
                # Some plug-ins give the reason in `command`, and the closure in `input`.
                summary.ended_because = event.reason or event.command
                self.cut_short = self.expired or event.status == "stopped"
            case "closure":
                summary.closure = event.closure or event.input
            case "evidence":
                rows.record(self.position, event)
                summary.last_check = one_line(event.text, 200)
            case "debt":
                at, position = event.at, self.position
                rows.debt.append(
                    DebtRow(position, position, at, event.key, event.text, number=event.number, recorded=True)
                )
            case "unknown":
                summary.unknown += 1

    def finish(self, rows: Rows) -> None:
        summary = self.summary
        summary.task, summary.pending = current_task(self.todos), None
        if summary.ended_because is not None:
            summary.phase, summary.recorded_state = "ended", "interrupted" if self.cut_short else "done"
        elif self.run == "failed":
            summary.phase, summary.recorded_state = "failed", "failed"
        elif pending := self.question or self.pause:
            summary.phase, summary.recorded_state, summary.pending = "waiting", "waiting", pending
        else:
            summary.phase, summary.recorded_state = "finished" if self.run else "working", "running"
