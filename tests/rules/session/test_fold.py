"""How a transcript's events become turns and a summary."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING

from watchfloor import Edit, Event, Facts, Flag, Todo, Tokens
from watchfloor.model.sessions import Pending
from watchfloor.rules.session.paths import is_source, project_path
from watchfloor.rules.session.summary import update_todos


@pytest.fixture
def session():
    return play(FoldedSession(), "")


def turn_outcomes(session):
    return [turn.outcome for turn in session.turns()]


@pytest.mark.parametrize(
    ("script", "outcomes"),
    [
        ("prompt", ["open"]),
        ("end prompt", ["finished", "open"]),
        ("edit prompt", ["interrupted", "open"]),
        ("end end", ["finished"]),
        ("end edit", ["finished", "open"]),
    ],
)
def test_a_turn_runs_from_a_prompt_to_the_last_word_on_it(script, outcomes):
    assert turn_outcomes(play(FoldedSession(), script)) == outcomes


def test_a_queued_prompt_starts_no_turn(session):
    session.edit("shop/cart.py")
    session.add("prompt", "And the docs", flags=(Flag.QUEUED,))
    assert turn_outcomes(session) == ["open"]
    assert session.summary().goal == "Go on"


def test_a_reply_that_may_be_the_last_is_taken_for_it_until_more_comes(session):
    session.add("reply", "Let me look.", final=None)
    assert session.summary().phase == "finished"
    assert session.summary().guessed

    session.edit("shop/cart.py")
    assert turn_outcomes(session) == ["open"]
    assert not session.summary().guessed


def test_a_record_that_marks_its_turns_needs_no_guess(session):
    session.add("turn_start")
    session.add("reply", "Let me look.", final=None)
    assert session.summary().phase == "working"

    session.add("turn_end")
    assert turn_outcomes(session) == ["finished"]
    assert session.summary().events == 2  # The markers have no rows.


@pytest.mark.parametrize(("status", "phase"), [("ok", "ended"), ("failed", "failed"), ("stopped", "interrupted")])
def test_the_end_of_a_session_cuts_its_turn_short(session, status, phase):
    session.add("ended", "closed", status=status)
    assert turn_outcomes(session) == ["interrupted"]
    assert session.summary().phase == phase
    assert session.summary().ended_because == "closed"


def test_a_repeated_call_or_result_counts_once(session):
    session.run("pytest", PASSING)
    session.add("call", key=session.key, action="shell", command="pytest")
    session.result(PASSING)
    assert session.summary().tool_calls == 1
    assert session.summary().events == 3


def test_calls_without_keys_are_not_taken_for_repeats(session):
    session.add("call", "a.py", action="inert")
    session.add("call", "b.py", action="inert")
    assert session.summary().tool_calls == 2


def test_an_open_question_waits_for_the_user(session):
    session.call("question", "Which one: a or b?", label="Ask")
    session.call("inert", "README.md", label="Read")
    assert session.summary().phase == "waiting"
    assert session.summary().pending == Pending("question", "Which one: a or b?")


def test_a_call_that_asks_for_more_rights_is_guessed_to_wait(session):
    session.call("shell", "git push", label="shell", flags=(Flag.ESCALATED,))
    assert session.summary().pending == Pending("permission", "Shell: git push")
    assert session.summary().guessed


def test_a_reply_is_summed_up_in_one_plain_line(session):
    session.say("**Done**\nwith it.\n```py\nx = 1\n```")
    assert session.summary().doing == "Done with it."


def test_times_never_run_backwards_and_bookkeeping_is_no_activity(session):
    prompted_at = session.summary().last_at
    session.fold.apply(Event("thinking", prompted_at - 60), session.rows)
    session.add("notice")
    assert session.summary().active_at == prompted_at
    assert session.summary().last_at > prompted_at


def test_only_a_single_replys_usage_gives_the_size_of_the_context(session):
    session.add("usage", label="model-1", tokens=Tokens(fresh=1, out=10, cache_read=100, cache_write=1000))
    session.add("usage", tokens=Tokens(fresh=5000), flags=(Flag.WHOLE_TURN,))
    assert session.summary().context_used == 1101
    assert [reply.model for reply in session.rows.replies] == ["model-1", "model-1"]


def test_a_session_is_not_its_own_parent(session):
    session.add("facts", facts=Facts(parent="session", branch="main"))
    assert session.summary().parent is None
    assert session.summary().branch == "main"


@pytest.mark.parametrize("notice", [{"flags": (Flag.USER_COMMAND,)}, {"label": "summary"}])
def test_what_the_record_does_not_show_may_have_been_a_check(session, notice):
    session.add("notice", **notice)
    session.say("All tests pass.")
    assert session.claim().verdict == "unknown"


def test_an_edit_that_failed_changed_nothing(session):
    session.run("pytest", PASSING)
    session.call("edit", edits=(Edit("shop/cart.py"),))
    session.result(status="failed")
    session.say("All tests pass.")
    assert session.claim().verdict == "supported"


def test_the_edits_of_a_call_count_even_if_it_can_run_no_check(session):
    session.run("pytest", PASSING)
    session.call("inert", edits=(Edit("shop/cart.py"),))
    session.result()
    session.say("All tests pass.")
    assert session.claim().verdict == "stale"


def test_the_summary_names_the_last_check_and_not_a_later_commit(session):
    session.run("pytest", FAILING, 1)
    session.run("git commit -m x", "[main 4f2a9c1] x")
    assert session.summary().last_check == f"pytest: {FAILING}"
    assert session.summary().last_outcome == "failed"


def test_todos_with_ids_change_the_list_and_others_replace_it():
    todos = update_todos([], (Todo("Code", "pending", "1"), Todo("Docs", "pending", "2")))
    todos = update_todos(todos, (Todo("", "in_progress", "1"), Todo("", "deleted", "2"), Todo("", "done", "3")))
    assert todos == [Todo("Code", "in_progress", "1")]
    assert update_todos(todos, (Todo("Ship", "pending"),)) == [Todo("Ship", "pending")]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("/work/shop/shop/cart.py", True),
        ("/work/shop/.github/check.py", True),
        ("/work/shop/docs/conf.py", False),
        ("/tmp/repro.py", False),
        ("~/.claude/hooks/notify.sh", False),
        ("~/.codex/worktrees/a1b2/shop/cart.py", True),
        ("README.md", False),
    ],
)
def test_source_is_the_projects_own_code(path, source):
    assert is_source(project_path(path, "/work/shop")) == source


def test_a_rewind_that_leaves_the_files_alone_drops_claims_and_keeps_failures():
    session = play(FoldedSession(), "edit fail claim")
    session.add("rewind", prompts_back=1, flags=(Flag.FILES_STAY,))
    play(session, "end")
    assert [item.kind for item in session.debt()] == ["failing_check"]


def test_an_error_that_may_be_retried_fails_its_turn_only_if_nothing_follows():
    session = play(FoldedSession(), "edit")
    session.add("error", "503", flags=(Flag.MAY_RETRY,))
    assert session.summary().phase == "failed"
    session.add("signal", label="retry")
    assert (session.summary().phase, session.summary().retrying) == ("working", True)
    session.say("Done.")
    assert [turn.outcome for turn in session.turns()] == ["finished"]

    session.prompt("Again")
    session.add("error", "400", flags=(Flag.MAY_RETRY,))
    session.prompt("Once more")
    assert [turn.outcome for turn in session.turns()] == ["finished", "failed", "open"]
