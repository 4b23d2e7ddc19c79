"""The fold for a transcript: events in order become a summary, timeline rows, turns and evidence."""

from msgspec import Struct, field

from watchfloor.model.events import Event, Flag
from watchfloor.model.sessions import Pending, Phase, Summary
from watchfloor.model.values import clip, one_line
from watchfloor.rules.commands.runners import UserChecks
from watchfloor.rules.session.rows import Reply, Rows, TurnRow
from watchfloor.rules.session.summary import current_task, learn, update_todos
from watchfloor.rules.session.tracker import Call, Context, Tracker, evidence_row
from watchfloor.rules.session.work import JudgedClaim
from watchfloor.rules.verdicts.claims import judge
from watchfloor.rules.verdicts.statements import MAX_MESSAGE, statements

GOAL_LENGTH = 1000
_MAX_OPEN_CALLS = 100
_REMEMBERED_CALLS = 16


class Turn(Struct, array_like=True):
    start: int
    at: float | None
    acted: bool = False
    closing: int | None = None
    message: str = ""
    """The latest reply, while nothing has followed it."""


class Fold(Struct, tag="transcript", omit_defaults=True):
    summary: Summary
    position: int = 0
    clock: float = 0
    """The latest time seen. Real timestamps run backwards; this one does not."""
    turn: Turn | None = None
    calls: dict[str, Call] = {}
    closed: list[str] = []
    tracker: Tracker = field(default_factory=Tracker)
    copied: int = 0
    """The position of the last reply that is marked as a copy."""
    exact: bool = False
    """Inherited history is marked or absent, so the counts hold without the original."""

    def apply(self, event: Event, rows: Rows, checks: UserChecks = ()) -> None:
        summary, kind, at = self.summary, event.kind, event.at
        if event.locator >= 0:
            summary.locator = event.locator
        if event.facts:
            learn(summary, event.facts)
        if at is not None:
            if summary.started_at is None:
                summary.started_at = at
            if at > self.clock:
                self.clock = at
        if kind == "facts":
            self.exact = self.exact or bool(event.flags)
            if Flag.COPIED in event.flags:
                self.copied = self.position
            return
        self.position += 1
        if kind == "usage":
            self._usage(event, rows)
            return
        if at is not None and kind != "unknown":
            summary.last_at = self.clock
            if kind not in ("notice", "turn_end", "compaction"):
                summary.active_at = self.clock
        shown = len(rows.events)
        if kind == "call":
            self._call(event, rows)
        elif kind == "result":
            self._result(event, rows, checks)
        elif kind == "run":
            self._run(event, rows, checks)
        elif kind in ("prompt", "reply", "thinking"):
            self._say(event, rows)
        else:
            self._mark(event, rows)
        if len(rows.events) > shown:
            summary.events += 1
            summary.last_seq = self.position

    def _usage(self, event: Event, rows: Rows) -> None:
        if tokens := event.tokens:
            at, model = event.at or self.clock or None, event.label or self.summary.model or ""
            rows.replies.append(Reply(self.position, event.key, at, model, tokens))
            self.summary.model = event.label or self.summary.model
            if Flag.WHOLE_TURN not in event.flags:
                self.summary.context_used = tokens.fresh + tokens.cache_read + tokens.cache_write

    def _work(self, event: Event) -> Turn:
        """The open turn, which this event starts if there is none."""
        summary = self.summary
        if self.turn is None:
            self.turn = Turn(self.position, event.at)
            summary.doing, summary.doing_since = None, event.at
        elif summary.phase == "working":
            return self.turn
        summary.listed, summary.phase, summary.guessed, summary.ended_because = True, "working", False, None
        return self.turn

    def _say(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        if event.kind == "prompt":
            if self.turn and self.turn.acted and Flag.QUEUED not in event.flags and not summary.marks_turns:
                self._end("finished" if self.turn.closing else "interrupted", rows)
            self._work(event)
            goal = clip(event.text, GOAL_LENGTH)
            summary.goal = summary.goal or goal
            rows.show(self.position, event, text=goal)
            return
        turn = self._work(event)
        turn.acted = True
        rows.show(self.position, event)
        if event.kind == "reply":
            summary.opening = summary.opening or ("" if summary.goal else one_line(event.text, 200))
            turn.closing, turn.message = self.position, event.text[:MAX_MESSAGE]
            if not self.calls:
                summary.doing, summary.doing_since = event.text[:400], event.at
            if event.final:
                summary.phase = "finished"
            elif event.final is None and not summary.marks_turns and not self.calls:
                summary.phase, summary.guessed = "finished", True

    def _call(self, event: Event, rows: Rows) -> None:
        key = event.key or f"#{self.position}"
        if key in self.calls or key in self.closed:
            return
        if self.turn and self.summary.phase == "finished" and not self.summary.guessed:
            self._end("finished", rows)
        turn = self._work(event)
        turn.acted, turn.closing, turn.message = True, None, ""
        self.summary.tool_calls += 1
        self.calls[key] = Call.of(event, self.position, self.clock)
        if len(self.calls) > _MAX_OPEN_CALLS:
            del self.calls[next(iter(self.calls))]
        if event.todos is not None:
            self._todos(event)
        rows.show(self.position, event)

    def _todos(self, event: Event) -> None:
        work = self.tracker.work
        work.todos, work.todos_at = update_todos(work.todos, event.todos or ()), (self.clock, self.position)

    def _result(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        if self.turn and self.summary.phase == "finished":
            # News of a background task. The closing message before it is judged by what was known then.
            self._end("finished", rows)
        if call := self.calls.pop(event.key, None):
            self.closed.append(event.key)
            del self.closed[:-_REMEMBERED_CALLS]
            link: int | None = call.position
            if self.turn:
                self.summary.doing, self.summary.doing_since = None, event.at
            if call.action != "inert" or call.paths:
                self.tracker.returned(call, event, self._context(rows, checks))
        elif (link := self.tracker.reported(event, self._context(rows, checks))) is None and event.key in self.closed:
            return
        rows.show(self.position, event, link)

    def _run(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        if event.key in self.calls:
            return  # The call's own result follows.
        if (link := self.tracker.reported(event, self._context(rows, checks))) is not None:
            rows.show(self.position, event, link)
        elif event.key not in self.closed:
            call = Call.of(event, self.position, self.clock)
            link = self.tracker.ran(call, event, self.calls, self._context(rows, checks))
            rows.show(self.position, event, link)

    def _context(self, rows: Rows, checks: UserChecks) -> Context:
        return Context(self.position, self.summary.cwd or "", checks, rows.evidence)

    def _mark(self, event: Event, rows: Rows) -> None:
        summary, kind = self.summary, event.kind
        if kind in ("turn_end", "interrupted", "error") and event.key:
            rows.replies.append(Reply(self.position, event.key, event.at, "", None))
        match kind:
            case "todos":
                self._todos(event)
            case "turn_start":
                if self.turn and self.turn.acted:
                    self._end("finished" if self.turn.closing else "interrupted", rows)
                summary.marks_turns = True
                self._work(event)
            case "turn_end":
                if self.turn:
                    self._end("finished", rows)
            case "interrupted" | "error":
                summary.listed, summary.guessed = True, False
                self._end("failed" if kind == "error" else "interrupted", rows)
                summary.doing = one_line(event.text, 200)
            case "opened":
                self._end("interrupted", rows)
                summary.listed, summary.phase, summary.ended_because = True, "new", None
            case "ended":
                self._end("interrupted" if self.turn else "finished", rows)
                summary.ended_because = event.text
                summary.phase = (
                    "failed" if event.status == "failed" else "interrupted" if event.status == "stopped" else "ended"
                )
            case "question":
                self._work(event)
                summary.pending, summary.doing_since = Pending(event.key, event.text), event.at
            case "answered":
                summary.pending = None
            case "evidence":
                rows.record(self.position, event)
            case "unknown":
                summary.unknown += 1
            case "notice":
                self._notice(event)
        if kind not in ("todos", "silent") and (event.label or kind not in ("turn_start", "turn_end")):
            rows.show(self.position, event)

    def _notice(self, event: Event) -> None:
        summary = self.summary
        if event.label == "command":
            summary.listed, summary.opening = True, summary.opening or one_line(event.text, 200)
        # A summary that opens a file stands for history that we cannot see.
        if Flag.USER_COMMAND in event.flags or (event.label == "summary" and not summary.tool_calls):
            self.tracker.work.lost_sight((self.clock, self.position), likely=True)

    def _end(self, phase: Phase, rows: Rows) -> None:
        summary, turn = self.summary, self.turn
        summary.phase, summary.pending, summary.doing_since = phase, None, summary.last_at
        if turn is not None:
            claims = self._claims(turn) if phase == "finished" else []
            self._put(turn, phase, claims, rows)
        for call in self.calls.values():
            self.tracker.abandoned(call)
        self.turn, self.calls = None, {}
        self.tracker.work.end_turn(self.position)

    def _claims(self, turn: Turn) -> list[JudgedClaim]:
        work, closing = self.tracker.work, turn.closing or 0
        claims = [judge(said, work, (self.clock, closing)) for said in statements(turn.message)]
        work.note(claims)
        return claims

    def _put(self, turn: Turn, outcome: str, claims: list[JudgedClaim], rows: Rows) -> None:
        ended_at = self.summary.last_at
        rows.turns.append(TurnRow(self.position, turn.start, turn.closing, turn.at, ended_at, outcome, claims))

    def finish(self, rows: Rows) -> None:
        """Say how things stand if nothing more comes. Call it last: no event may be applied afterwards."""
        summary = self.summary
        self.position += 1
        # A card shows one plain line, so code blocks and Markdown's bold marks would be noise.
        summary.doing = summary.doing and summary.doing.partition("```")[0].replace("**", "")
        if self.turn and summary.phase == "finished":
            self._end("finished", rows)
        elif self.turn:
            self._put(self.turn, "open", [], rows)
            self._waiting()
        summary.doing = summary.doing and one_line(summary.doing, 200)
        summary.task = current_task(self.tracker.work.todos)
        summary.background = self.tracker.running()
        rows.evidence += [evidence_row(check, self.position) for check in self.tracker.undecided()]
        if check := self.tracker.work.last_check():
            summary.last_check, summary.last_outcome = check.label(), check.outcome

    def _waiting(self) -> None:
        summary = self.summary
        for call in self.calls.values():
            summary.doing, summary.doing_since = call.label, call.at or None
            if call.action == "question":
                summary.pending, summary.guessed = Pending("question", call.label.partition(": ")[2]), False
                break
            summary.instant_call = call.action == "edit"
            if call.escalated:
                summary.pending, summary.guessed = Pending("permission", one_line(call.label, 200)), True
                break
        if summary.pending:
            summary.phase = "waiting"
