"""What a session in mid-turn is doing, and what it may be asking, by the calls that have no result yet."""

from collections.abc import Collection

from watchfloor.model.sessions import Pending, Summary
from watchfloor.rules.session.call_words import call_as_asked, call_in_words
from watchfloor.rules.session.calls import Call


def describe_open_calls(summary: Summary, calls: list[Call], started_keys: Collection[str]) -> None:
    """Fill in the summary. `calls` are in their order, and `started_keys` name those that are known to run."""
    if not calls:
        return
    started = [call for call in calls if call.key in started_keys]
    unstarted = [call for call in calls if call.key not in started_keys]
    command_times = [call.time for call in calls if call.action == "shell" and call.time]
    summary.command_since = min(command_times, default=None)

    holding_up = next(filter(_waits_for_user, unstarted), None)
    current = holding_up or (started or calls)[-1]
    summary.doing = call_in_words(current, summary.cwd)
    summary.doing_since = current.time or None
    would_have_returned = current.action == "edit" and not started and not summary.lacks_results
    summary.instant_call = would_have_returned and not summary.shows_waits

    if holding_up:
        _note_wait(summary, holding_up)
    _note_what_would_be_asked(summary, unstarted)


def _note_wait(summary: Summary, holding_up: Call) -> None:
    if holding_up.action == "question":
        summary.pending = Pending("question", holding_up.subject())
        summary.guessed = False
    else:
        # Codex records that a call has `require_escalated`, but not the moment when the user approves it.
        summary.pending = Pending("permission", call_as_asked(holding_up, summary.cwd))
        summary.guessed = True


def _note_what_would_be_asked(summary: Summary, unstarted: list[Call]) -> None:
    # The calls of one reply are put to the user in their order. A prompt during a delegation is the subagent's.
    asked = next((call for call in unstarted if call.action != "delegate"), None)
    if asked:
        summary.asked = call_as_asked(asked, summary.cwd)
        summary.asked_since = asked.time or None


def _waits_for_user(call: Call) -> bool:
    return call.action == "question" or call.escalated
