"""The fold for a transcript: events in order become a summary, timeline rows, turns and evidence.

The fold follows the conversation: when turns start and end, and which calls are open. What the calls did is left to
the tracker, what a closing message claims to `rules.verdicts`, and what deserves a note to `rules.notes`.
"""

from msgspec import Struct, field

from watchfloor.config import UserChecks
from watchfloor.model.events import Event, Flag
from watchfloor.model.sessions import Pending, Phase, Summary
from watchfloor.model.values import clip
from watchfloor.rules.notes.watch import Place, Watch
from watchfloor.rules.produced.edits import file_edits
from watchfloor.rules.session.background import count_awaited
from watchfloor.rules.session.calls import Call
from watchfloor.rules.session.moments import Moment
from watchfloor.rules.session.open_calls import describe_open_calls
from watchfloor.rules.session.pairing import Pairing
from watchfloor.rules.session.queue import Queue
from watchfloor.rules.session.rewinds import Prompt, Prompts, forget_words, forget_work
from watchfloor.rules.session.rows import LateCall, Reply, Rewind, Rows, RunningCostRow, TurnRow
from watchfloor.rules.session.runs import Context, evidence_row
from watchfloor.rules.session.signals import Signals
from watchfloor.rules.session.summary import LINE_CHARACTERS, current_task, learn, update_todos
from watchfloor.rules.session.timing import SURELY_ACTIVE_SECONDS, active_part
from watchfloor.rules.session.titles import note_opening, note_topic
from watchfloor.rules.session.tracker import Tracker
from watchfloor.rules.session.waits import Waits
from watchfloor.rules.session.work import JudgedClaim
from watchfloor.rules.text.prose import READ_CHARACTERS, plain_line, telling_part
from watchfloor.rules.verdicts.claims import judge_all
from watchfloor.rules.verdicts.statements import MAX_MESSAGE_CHARACTERS, statements

_GOAL_CHARACTERS = 1000
_BOOKKEEPING = ("notice", "turn_end", "compaction", "rewind")
"""Kinds that the agent's program writes by itself, as Claude Code writes `turn_duration` after the last reply."""


class OpenTurn(Struct, array_like=True):
    """A turn that has not been put out yet."""

    start: int
    started_at: float | None
    acted: bool = False
    """The model has thought, replied or called a tool."""
    closing: int | None = None
    """The position of the latest reply, as long as no call has followed it."""
    message: str = ""
    """That reply's text."""
    proposes: bool = False
    """It has put forward a plan, and made no call since."""
    last_step_at: float = 0
    active_seconds: float = 0
    replied_at: float | None = None
    """The time of the reply in `closing`."""
    calls_unseen: bool = False
    """That reply has `Flag.CALLS_UNSEEN`."""


class Fold(Struct, tag="transcript", omit_defaults=True):
    """One session of a transcript so far. It can be stored after any event, and go on from there."""

    summary: Summary
    position: int = 0
    clock: float = 0
    """The latest time seen. Real timestamps run backwards; this one does not."""
    turn: OpenTurn | None = None
    calls: Pairing = field(default_factory=Pairing)
    tracker: Tracker = field(default_factory=Tracker)
    copied: int = 0
    """The position of the last reply that is marked as a copy."""
    exact: bool = False
    """Inherited history is marked or absent, so the counts hold without the original."""
    notes: Watch = field(default_factory=Watch)
    prompts: Prompts = field(default_factory=Prompts)
    queue: Queue = field(default_factory=Queue)
    active_seconds: float = 0
    """Of the turns that have been put out."""
    signals: Signals = field(default_factory=Signals)
    waits: Waits = field(default_factory=Waits)

    def apply(self, event: Event, rows: Rows, checks: UserChecks = ()) -> None:
        """Take the next event, and add its rows to `rows`. `checks` are the user's own check commands."""
        # This runs for every event of every record, so what they all share is done in line.
        summary = self.summary
        kind = event.kind
        if kind == "queue":
            self.queue.change(event)
            return
        if kind == "signal":
            self.signals.take(event)
            summary.locator = event.locator
            return
        if self.queue.delivered:
            for prompt in self.queue.prompts_before(event):
                self.apply(prompt, rows, checks)
        if event.locator >= 0:
            summary.locator = event.locator
        if event.facts:
            learn(summary, event.facts)
        if event.at is not None:
            if summary.started_at is None:
                summary.started_at = event.at
            if event.at > self.clock:
                self.clock = event.at
        if kind == "facts":
            self._on_facts(event, rows)
            return
        self.position += 1
        if kind == "usage":
            self._on_usage(event, rows)
            return
        if event.at is not None and kind != "unknown":
            summary.last_at = self.clock
            if kind not in _BOOKKEEPING:
                summary.active_at = self.clock
                if turn := self.turn:
                    gap = self.clock - turn.last_step_at
                    turn.last_step_at = self.clock
                    if gap > SURELY_ACTIVE_SECONDS or summary.phase != "working":
                        gap = self._active_part(gap, event)
                    turn.active_seconds += gap

        shown_before = len(rows.events)
        known_before = len(rows.evidence)
        self._on_step(event, rows, checks)
        if event.pull_request:
            self._on_pull_request(event, rows)
        if len(rows.evidence) > known_before:
            self.notes.evidence_came(rows.evidence[known_before:], rows)
        if len(rows.events) > shown_before:
            summary.events += 1
            summary.last_seq = self.position

    def finish(self, rows: Rows) -> None:
        """Say how things stand if nothing more comes. Call it last: no event may be applied afterwards."""
        summary = self.summary
        # What is put out here lies beyond the last event, so the next read takes it back.
        for prompt in self.queue.prompts_left():
            self.position += 1
            rows.show(self.position, prompt, text=prompt.text)
            summary.events += 1
            summary.last_seq = self.position
        self.position += 1
        if summary.doing:
            summary.doing = plain_line(summary.doing, LINE_CHARACTERS)
        if self.turn and summary.phase == "failed" and self.signals.retrying:
            summary.phase = "working"
        if self.turn and summary.phase in ("finished", "failed"):
            self._end_turn(summary.phase, rows)
        elif self.turn:
            self._add_turn_row(self.turn, "open", [], rows)
            self._describe_open_turn()

        summary.task = current_task(self.tracker.work.todos)
        summary.background = self.tracker.count_running()
        summary.awaited_jobs = count_awaited(self.tracker.runs, self.prompts.last_position())
        summary.has_later_prompt = len(self.prompts.standing) > 1
        summary.exited = self.signals.exited
        for check in self.tracker.undecided_checks():
            rows.evidence.append(evidence_row(check, self.position))
        if last_check := self.tracker.work.last_check():
            summary.last_check = last_check.label()
            summary.last_outcome = last_check.outcome

    def _describe_open_turn(self) -> None:
        summary = self.summary
        awaited = self.calls.awaited()
        describe_open_calls(summary, awaited, self.signals.started_calls)
        if wait := self.waits.current():
            summary.pending = wait.pending
            summary.guessed = False
            summary.asked_since = wait.at
        # While a tool runs, the request that fails is one for something else, such as a title.
        summary.retrying = self.signals.retrying and not awaited
        if summary.pending:
            summary.phase = "waiting"

    def _on_step(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        match event.kind:
            case "call":
                self._on_call(event, rows, checks)
            case "result":
                self._on_result(event, rows, checks)
            case "reply":
                self._on_reply(event, rows)
            case "thinking":
                self._on_thinking(event, rows)
            case "prompt":
                self._on_prompt(event, rows)
            case "run":
                self._on_run(event, rows, checks)
            case _:
                self._on_other(event, rows)

    def _active_part(self, gap: float, event: Event) -> float:
        """Of the time that has passed in the open turn since its last step."""
        is_users_move = event.kind in ("prompt", "turn_start", "opened", "ended") and Flag.QUEUED not in event.flags
        if is_users_move or self.summary.pending:
            return 0
        return active_part(gap, self.calls.open.values())

    def _on_pull_request(self, event: Event, rows: Rows) -> None:
        # Claude Code writes its link while the command that opened the pull request has yet to return.
        link = self.position
        if event.kind == "silent":
            link = max((call.position for call in self.calls.open.values()), default=self.summary.last_seq)
        self.tracker.production.add_pull_request(event.pull_request, link, self.clock or None, self._context(rows, ()))

    # Events without a row

    def _on_facts(self, event: Event, rows: Rows) -> None:
        if event.running_cost:
            rows.running_costs.append(RunningCostRow(self.position, self.clock or None, event.running_cost))
        if not event.flags:
            return
        # Both `Flag.EXACT` and `Flag.COPIED` show that the record tells its own history from the inherited.
        self.exact = True
        if Flag.COPIED in event.flags:
            self.copied = self.position

    def _on_usage(self, event: Event, rows: Rows) -> None:
        tokens = event.tokens
        if not tokens:
            return
        summary = self.summary
        model = event.label or summary.model
        at = event.at or self.clock or None
        is_context = Flag.ASIDE not in event.flags and Flag.WHOLE_TURN not in event.flags
        rows.replies.append(Reply(self.position, event.key, at, model or "", tokens, summary.branch, is_context))
        if Flag.ASIDE in event.flags:
            return
        summary.model = model
        self.calls.note_usage(event.key, self.position)
        if is_context:
            summary.context_used = tokens.fresh + tokens.cache_read + tokens.cache_write

    def _update_todos(self, event: Event) -> None:
        work = self.tracker.work
        work.todos = update_todos(work.todos, event.todos or ())
        work.todos_at = Moment(self.clock, self.position)

    # The conversation

    def _on_prompt(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        now = Moment(self.clock, self.position)
        if Flag.QUEUED not in event.flags and not summary.marks_turns:
            self._end_previous_turn(rows)
        self._take_back(self.prompts.take_back(event), rows)
        self._working_turn(event)
        self.prompts.add(Prompt(event.anchor, now, gave_goal=not summary.goal, gave_topic=not summary.topic))
        goal = clip(event.text, _GOAL_CHARACTERS)
        if not summary.goal:
            summary.goal = goal
        note_topic(summary, event.text)
        self.queue.note_prompt(event.text)
        self.tracker.user_said(event.text, now)
        rows.show(self.position, event, text=goal)

    def _on_rewind(self, event: Event, rows: Rows) -> None:
        taken = self.prompts.take_back(event)
        if not taken:
            return
        if self.turn:
            self._end_turn("finished" if self.turn.closing else "interrupted", rows)
        self.summary.pending = None
        if self.summary.phase == "finished":
            self.summary.doing = None
        self._take_back(taken, rows, files_stay=Flag.FILES_STAY in event.flags)

    def _take_back(self, prompts: list[Prompt], rows: Rows, *, files_stay: bool = False) -> None:
        """These prompts, and all that followed the first of them, are no longer part of the conversation."""
        if not prompts:
            return
        summary = self.summary
        first = prompts[0]
        rows.rewinds.append(Rewind(self.position, first.start.position))
        forget_words(self.tracker.work, first.start)
        if not files_stay:
            forget_work(self.tracker.work, first.start, Moment(self.clock, self.position))
        if first.gave_topic:
            # It still names the session until a prompt takes its place.
            summary.opening = summary.topic or summary.opening
            summary.topic = ""
        if first.gave_goal:
            summary.goal = ""

    def _on_thinking(self, event: Event, rows: Rows) -> None:
        self._working_turn(event).acted = True
        rows.show(self.position, event)

    def _on_reply(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        turn = self._working_turn(event)
        turn.acted = True
        turn.closing = self.position
        turn.replied_at = event.at
        turn.calls_unseen = Flag.CALLS_UNSEEN in event.flags
        turn.message = event.text[:MAX_MESSAGE_CHARACTERS]
        rows.show(self.position, event)
        note_opening(summary, event.text)
        if Flag.PROPOSES in event.flags:
            turn.proposes = True
        self.calls.note_model_acted()
        if not self.calls.awaited():
            summary.doing = telling_part(event.text, LINE_CHARACTERS)
            summary.doing_since = event.at
        # The turn is not put out yet, since a further reply may take this one's place as its closing message.
        if event.final:
            summary.phase = "finished"
        elif event.final is None and not summary.marks_turns and not self.calls.open:
            # Up to 2.0, Claude Code often writes `"stop_reason": null`. Such a reply is the last until more comes.
            summary.phase = "finished"
            summary.guessed = True

    # Tools

    def _on_call(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        summary = self.summary
        key = event.key or f"#{self.position}"
        if key in self.calls.open or key in self.calls.closed:
            return
        # Work after a final reply, as when a Stop hook sends the agent back, is a turn of its own.
        if self.turn and summary.phase == "finished" and not summary.guessed:
            self._end_turn("finished", rows)
        turn = self._working_turn(event)
        turn.acted = True
        turn.closing = None
        turn.message = ""
        turn.proposes = False
        self.calls.note_model_acted()
        summary.tool_calls += 1
        call = Call.from_event(event, self.position, self.clock)
        if event.todos is not None:
            self._update_todos(event)
        rows.show(self.position, event)
        if Flag.NO_RESULT in event.flags:
            summary.lacks_results = True
            self.calls.attempt = call
            self.tracker.call_attempted(call, self._context(rows, checks))
            return
        self.calls.add_call(key, call)
        self.notes.call_made(key, event, summary.cwd or "")
        if early := self.calls.early.pop(key, None):
            self.calls.close(key)
            self._call_returned(call, early.event, rows, checks)
            rows.late_calls.append(LateCall(self.position, early.position))

    def _on_result(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        may_be_early = not self.calls.knows(event.key) and not self.tracker.follows(event)
        # A background job may report after the closing message, which is judged by what was known when it was written.
        if self.turn and self.summary.phase == "finished" and (event.job or not may_be_early):
            self._end_turn("finished", rows)
        call = self.calls.close(event.key)
        if call is not None:
            self._call_returned(call, event, rows, checks)
            rows.show(self.position, event, call.position)
        elif may_be_early:
            self.calls.keep_early(event, self.position)
            rows.show(self.position, event)
        else:
            self._on_result_without_call(event, rows, checks)

    def _call_returned(self, call: Call, event: Event, rows: Rows, checks: UserChecks) -> None:
        if self.turn:
            self.summary.doing = None
            self.summary.doing_since = event.at
        if event.key in self.notes.awaited:
            self.notes.call_returned(event, call.command, Place(self.position, call.position), rows)
        if Flag.NOT_RUN in event.flags:
            return
        # Reads and searches are common and change nothing, so they skip the tracker.
        if call.action != "inert" or call.changes:
            self.tracker.call_returned(call, event, self._context(rows, checks))

    def _on_result_without_call(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        link = self.tracker.job_reported(event, self._context(rows, checks))
        # News of a job is no repeat of its call's result, though so many jobs ran that this one is no longer followed.
        is_repeat = link is None and not event.job and event.key in self.calls.closed
        if not is_repeat:
            rows.show(self.position, event, link)

    def _on_run(self, event: Event, rows: Rows, checks: UserChecks) -> None:
        # Codex writes `exec_command_end` as well as the call's own result. The rules need only one of the two, but
        # either may have output that was cut from the other. Only `patch_apply_end` has a patch's line numbers.
        if own_call := self.calls.open.get(event.key):
            if event.text or event.edits:
                rows.show(self.position, event, own_call.position)
            # Only this record has the lines of a file that a patch deletes.
            if event.edits:
                own_call.files = file_edits(event.edits)
            return
        context = self._context(rows, checks)
        link = self.tracker.job_reported(event, context)
        if link is None:
            if event.key in self.calls.closed:
                return
            call = Call.from_event(event, self.position, self.clock)
            link = self.tracker.whole_run_recorded(call, event, self.calls.open.values(), context)
            self.notes.call_made(event.key, event, self.summary.cwd or "")
            self.notes.call_returned(event, event.command, Place(self.position, link or self.position), rows)
        rows.show(self.position, event, link)

    def _context(self, rows: Rows, checks: UserChecks) -> Context:
        return Context(self.position, self.summary.cwd or "", checks, rows, self.summary.branch or "")

    # All other events

    def _on_other(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        match event.kind:
            case "notice":
                self._on_notice(event, rows)
            case "rewind":
                self._on_rewind(event, rows)
            case "turn_start":
                self._end_previous_turn(rows)
                summary.marks_turns = True
                self._working_turn(event)
            case "turn_end" | "interrupted" | "error":
                self._on_turn_over(event, rows)
            case "opened":
                self._end_turn("interrupted", rows)
                summary.listed = True
                summary.phase = "new"
                summary.ended_because = None
            case "ended":
                self._on_session_ended(event, rows)
            case "question":
                self._working_turn(event)
                self.waits.ask(event)
                self._show_wait()
            case "answered":
                self.waits.answer(event)
                self._show_wait()
            case "todos":
                self._update_todos(event)
            case "evidence":
                rows.record_evidence(self.position, event)
            case "unknown":
                summary.unknown += 1
        if _has_row(event):
            rows.show(self.position, event)

    def _show_wait(self) -> None:
        wait = self.waits.current()
        self.summary.pending = wait.pending if wait else None
        if wait:
            self.summary.doing_since = wait.at

    def _on_notice(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        if event.label == "command":
            summary.listed = True
            note_opening(summary, event.text)
        if event.label == "retry":
            self.signals.retrying = True
        if Flag.WAKES in event.flags:
            self._end_previous_turn(rows)
            self._working_turn(event)
            note_opening(summary, event.text)
        if Flag.PROPOSES in event.flags and self.turn:
            self.turn.proposes = True
        # A file that opens with the summary of a compacted conversation has a history that we cannot see.
        hides_history = event.label == "summary" and not summary.tool_calls
        # What the user runs, as by typing `! pytest`, has no exit status in the record.
        if hides_history or Flag.USER_COMMAND in event.flags:
            self.tracker.work.note_hidden_check(Moment(self.clock, self.position))

    def _on_turn_over(self, event: Event, rows: Rows) -> None:
        # A fork copies the end of a turn too, so its key helps to tell where the copied history stops.
        if event.key:
            rows.replies.append(Reply(self.position, event.key, event.at, model="", tokens=None))
        if event.kind == "turn_end":
            if self.turn:
                self._end_turn("finished", rows)
            return
        if self.turn and Flag.MAY_RETRY in event.flags:
            self.summary.phase = "failed"
            self.signals.retrying = False
        else:
            self._end_turn("failed" if event.kind == "error" else "interrupted", rows)
        self.summary.listed = True
        self.summary.guessed = False
        self.summary.doing = event.text[:READ_CHARACTERS] if event.kind == "error" else "The turn was stopped."

    def _on_session_ended(self, event: Event, rows: Rows) -> None:
        summary = self.summary
        self._end_turn("interrupted", rows)
        summary.ended_because = event.text
        if event.status == "failed":
            summary.phase = "failed"
        elif event.status != "stopped":
            summary.phase = "ended"

    # Turns

    def _working_turn(self, event: Event) -> OpenTurn:
        """Mark the session as working, and return the open turn, which this event starts if there is none."""
        summary = self.summary
        self.signals.conversation_went_on()
        if self.turn is None:
            self.turn = OpenTurn(self.position, event.at, last_step_at=self.clock)
            summary.doing = None
            summary.doing_since = event.at
            summary.pending = None
        elif summary.phase == "working":
            return self.turn
        summary.listed = True
        summary.phase = "working"
        summary.guessed = False
        summary.ended_because = None
        return self.turn

    def _end_previous_turn(self, rows: Rows) -> None:
        """A new turn is starting. Two prompts with nothing between them belong to one turn."""
        if self.turn and self.summary.phase == "failed":
            self._end_turn("failed", rows)
        elif self.turn and self.turn.acted:
            self._end_turn("finished" if self.turn.closing else "interrupted", rows)

    def _end_turn(self, phase: Phase, rows: Rows) -> None:
        """Put out the open turn, if there is one, and leave the session in `phase`."""
        summary = self.summary
        summary.phase = phase
        summary.pending = None
        summary.doing_since = summary.last_at
        if phase == "failed":
            summary.turn_ended_at = summary.last_at
        elif self.turn is not None:
            summary.turn_ended_at = self.turn.replied_at if self.turn.closing else summary.last_at
        if self.turn is not None:
            claims = self._judge_closing_message(self.turn) if phase == "finished" else []
            self._add_turn_row(self.turn, phase, claims, rows)
            # A subagent's plan goes to its parent.
            if self.turn.proposes and phase == "finished" and not summary.parent:
                summary.pending = Pending("question", "Approve the plan?")
        for call in self.calls.open.values():
            self.tracker.call_abandoned(call)
        self.turn = None
        self.calls.end_turn()
        self.waits.open.clear()
        self.tracker.work.end_turn(self.position)

    def _judge_closing_message(self, turn: OpenTurn) -> list[JudgedClaim]:
        work = self.tracker.work
        said_at = Moment(self.clock, turn.closing or 0)
        # A result whose call never came shows that calls are missing, as when an agent has renamed its call's block.
        if turn.calls_unseen or self.calls.early:
            work.note_hidden_check(said_at)
        claims = judge_all(statements(turn.message), work, said_at)
        work.note_claims(claims)
        return claims

    def _add_turn_row(self, turn: OpenTurn, outcome: str, claims: list[JudgedClaim], rows: Rows) -> None:
        if self.summary.lacks_times:
            turn.active_seconds = 0
        row = TurnRow(
            position=self.position,
            start=turn.start,
            closing=turn.closing,
            started_at=turn.started_at,
            ended_at=self.summary.last_at,
            outcome=outcome,
            claims=claims,
            active_seconds=turn.active_seconds,
        )
        self.active_seconds += turn.active_seconds
        rows.turns.append(row)


def _has_row(event: Event) -> bool:
    # The prompt and the reply already show a turn's bounds. Harnery records neither, so its reader labels the markers.
    if event.kind in ("turn_start", "turn_end"):
        return bool(event.label)
    # A wait with an id is about a call, which has a row already.
    if event.kind in ("question", "answered"):
        return not event.job
    return event.kind not in ("todos", "silent", "rewind")
