"""The fold for a ledger that decides its own state, debt, evidence and closure. Nothing is derived here."""

from msgspec import Struct

from watchfloor.model.events import FOREIGN, Event, Kind, Todo
from watchfloor.model.sessions import Pending, Summary
from watchfloor.model.values import one_line
from watchfloor.rules.session.rows import Reply, Rows
from watchfloor.rules.session.summary import LINE_CHARACTERS, current_task, learn, update_todos
from watchfloor.rules.text.prose import plain_line

_DEFAULT_MODE = "ask"


class OutOfOrder(Exception):
    """An event is numbered lower than one already folded, so its stream must be sorted first."""


class LedgerFold(Struct, tag="ledger", omit_defaults=True):
    """One stream of a ledger so far. It can be stored after any event, and go on from there."""

    summary: Summary
    position: int = 0
    question: Pending | None = None
    pause: Pending | None = None
    expired: bool = False
    """A question has just run out of time, so an end that follows was not the agent's choice."""
    cut_short: bool = False
    turn_status: str | None = None
    """How the last turn ended, as long as nothing has happened since."""
    todos: list[Todo] = []

    def apply(self, event: Event, rows: Rows, checks: object = ()) -> None:
        """Take the next event, or raise `OutOfOrder`. `checks` is ignored: both folds are called in the same way."""
        summary = self.summary
        number = event.number or 0
        if not summary.events:
            summary.started_at = event.at
            summary.mode = _DEFAULT_MODE
        elif number < summary.last_seq:
            raise OutOfOrder
        self.position += 1
        summary.events += 1
        summary.last_at = event.at
        summary.last_seq = number
        if event.locator > summary.locator:
            summary.locator = event.locator

        if event.label or event.kind == "unknown":
            rows.show(self.position, event)
        if event.facts:
            learn(summary, event.facts)
        if event.tokens:
            model = event.key  # In a ledger `label` is taken: it names the row's kind.
            summary.model = model or summary.model
            rows.replies.append(Reply(self.position, "", event.at, model, event.tokens))
        if event.todos:
            self.todos = update_todos(self.todos, event.todos)

        # This runs for every line of a ledger, so each call is made only when it has something to do.
        if event.kind != "silent":
            self._apply_kind(event, rows)
        if self.expired or self.turn_status:
            self._forget_old_news(event.kind)

    def _apply_kind(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        match event.kind:
            case "call":
                summary.tool_calls += 1
                summary.doing = plain_line(event.text, LINE_CHARACTERS)
                summary.doing_since = event.at
            case "opened":
                summary.listed = not summary.id.startswith(FOREIGN)
            case "question":
                self.question = Pending(reason=event.key, question=event.text)
                summary.doing_since = event.at
            case "answered":
                self.question = None
            case "expired":
                self.question = None
                self.expired = True
            case "paused":
                self.pause = Pending(reason="sequence_paused", question=event.key)
                summary.doing_since = event.at
            case "resumed":
                self.pause = None
            case "turn_end":
                self.turn_status = event.status
            case "ended":
                summary.ended_because = event.reason or event.command  # A plug-in may use either.
                self.cut_short = self.expired or event.status == "stopped"
            case "closure":
                summary.closure = event.closure or event.input  # A plug-in may use either.
            case "evidence":
                rows.record_evidence(self.position, event)
                summary.last_check = one_line(event.text, LINE_CHARACTERS)
            case "debt":
                rows.record_debt(self.position, event)
            case "unknown":
                summary.unknown += 1

    def _forget_old_news(self, kind: Kind) -> None:
        """An expired question and the end of a turn count only until something else happens."""
        # With todos open, Milpa writes `session.ended_with_open_work` between the expiry and the end that it causes.
        if kind not in ("expired", "open_work"):
            self.expired = False
        # `session.closure_derived` follows a final answer without starting new work.
        is_verdict_on_answer = kind == "closure" and self.turn_status == "ok"
        if kind != "turn_end" and not is_verdict_on_answer:
            self.turn_status = None

    def finish(self, rows: Rows) -> None:
        """Say how things stand if nothing more comes."""
        summary = self.summary
        summary.task = current_task(self.todos)
        summary.pending = None
        if summary.ended_because is not None:
            summary.phase = "ended"
            summary.recorded_state = "interrupted" if self.cut_short else "done"
        elif self.turn_status == "failed":
            summary.phase = "failed"
            summary.recorded_state = "failed"
        elif self.question or self.pause:
            summary.phase = "waiting"
            summary.recorded_state = "waiting"
            summary.pending = self.question or self.pause
        else:
            summary.phase = "finished" if self.turn_status else "working"
            summary.recorded_state = "running"
