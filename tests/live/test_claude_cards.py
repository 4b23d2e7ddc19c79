"""Claude Code's cards at everyday moments that its status alone does not explain."""

import time

import pytest
from support import one_turn, only_card, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter, stamp


def ask_for_permission(agent):
    agent.register("waiting", waitingFor="permission prompt")


def bash(command):
    return "Bash", {"command": command}


READ = "Read", {"file_path": "/work/shop/README.md"}


# Tasks in the background


def test_a_task_that_was_started_for_this_prompt_is_waited_for(console, claude):
    one_turn(claude)
    claude.prompt("Run all the tests")
    claude.start_in_background("make test")
    claude.say("They are running.")
    claude.register("shell")
    card = only_card(console)
    assert (card.background, card.attention, card.basis["activity"].kind) == (True, None, "inferred")


@pytest.mark.parametrize("status", ["shell", ""])
def test_a_task_from_before_the_last_prompt_holds_back_no_finished_turn(console, claude, status):
    claude.prompt("Start it")
    claude.start_in_background("./bin/listen")
    claude.say("It is up.")
    one_turn(claude).register(status)
    assert (only_card(console).attention, only_card(console).background) == ("finished", False)


@pytest.mark.parametrize(
    "command",
    [
        "npm run dev -- -p 3000",
        "cd web && npm start",
        "python -m http.server",
        "docker compose up",
        "node api/server.js",
        "tail -f app.log",
    ],
)
def test_a_server_is_never_waited_for(console, claude, command):
    claude.prompt("Start it")
    claude.start_in_background(command)
    claude.say("Please try it.")
    claude.register("shell")
    assert only_card(console).attention == "finished"


def test_a_task_that_the_records_do_not_name_is_waited_for_only_in_the_first_turn(console, claude):
    one_turn(claude).register("shell")
    assert only_card(console).attention is None
    one_turn(claude)
    assert only_card(console).attention == "finished"


# Which call a prompt is for


def test_a_prompt_is_for_the_first_call_of_a_reply(console, claude):
    claude.prompt("Push it")
    claude.call_together(bash("git push --force"), READ)
    ask_for_permission(claude)
    assert only_card(console).doing == "Bash: git push --force"


def test_a_prompt_is_not_for_a_call_that_has_started(console, claude):
    claude.prompt("Build and push")
    build, _ = claude.call_together(bash("make"), bash("git push"))
    claude.note("call-started", toolUseId=build)
    claude.register("busy")
    assert only_card(console).doing == "Bash: make"
    ask_for_permission(claude)
    assert only_card(console).doing == "Bash: git push"


def test_a_question_waits_behind_the_prompt_for_an_earlier_call(console, claude):
    claude.prompt("Push it")
    claude.call_together(bash("git push"), ("AskUserQuestion", {"questions": [{"question": "Tag it?"}]}))
    ask_for_permission(claude)
    assert only_card(console).doing == "Bash: git push"
    assert row_of(console, claude.id).pending.question == "Bash: git push"


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagents_prompt_is_one_entry_that_names_its_call(open_console, home, claude, in_background):
    claude.prompt("Tidy up")
    claude.call("Agent", description="Tidy")
    if in_background:
        claude.result("Launched.", agentId="tidy", status="async_launched")
        claude.say("A subagent is tidying up.")
    busy, asking = ClaudeWriter(home, parent=claude), ClaudeWriter(home, parent=claude)
    busy.prompt("Build")
    busy.start("make")
    busy.note("call-started", toolUseId=busy.call_id)
    asking.prompt("Tidy")
    asking.call("Edit", file_path="/work/shop/.env", old_string="a", new_string="b")
    ask_for_permission(claude)

    console = open_console(now=stamp(time.time() + 30))  # By then, an open edit is a guessed wait of its own.
    cards = {card.instance_id: card for card in console.scene().cards}
    assert {id: card.attention for id, card in cards.items() if card.attention} == {claude.id: "permission"}
    assert ".env" in cards[claude.id].doing
    assert (cards[asking.id].activity, cards[busy.id].activity) == ("needs-input", "working")
    assert console.audit().findings == []


# Retries


def test_a_repeated_request_is_a_retry_until_the_model_answers(console, claude):
    claude.prompt("Go")
    claude.register("busy")
    claude.note("api-request", requestDigest="main")
    claude.note("api-request", requestDigest="title")
    assert not only_card(console).retrying
    claude.note("api-request", requestDigest="main")
    assert (only_card(console).retrying, only_card(console).attention) == (True, None)
    claude.think("At last.")
    assert not only_card(console).retrying


def test_an_older_version_records_the_error_that_it_retries(console, claude):
    claude.prompt("Go")
    claude.line("system", subtype="api_error", error={"message": "Overloaded"})
    assert only_card(console).retrying


# Closed terminals, spare processes and worktrees


def test_an_agent_that_was_closed_before_the_first_look_has_no_card_until_it_goes_on(console, claude):
    claude.prompt("Go")
    claude.start("make")
    claude.note("cost-state", modelUsage={})
    claude.finish("Killed", exit=137)
    assert console.scene().cards == []
    claude.prompt("Again")
    assert only_card(console).activity == "working"


@pytest.mark.parametrize(("is_here", "cards"), [(True, 0), (False, 1)])
def test_a_silent_question_outside_the_registry_stays_only_if_it_ran_elsewhere(
    open_console, home, root, is_here, cards
):
    agent = ClaudeWriter(home, str(root) if is_here else "/in/a/container")
    agent.prompt("Go")
    agent.call("AskUserQuestion", questions=[{"question": "Which?"}])
    agent.entry.parent.mkdir()
    assert len(open_console(now=stamp(time.time() + 600)).scene().cards) == cards


def test_a_spare_process_has_no_card(console, claude):
    claude.register("idle", spare=True)
    assert console.scene().cards == []


@pytest.mark.parametrize(
    ("link", "project"),
    [
        ("gitdir: /src/shop/.git/worktrees/fix\n", "shop"),
        ("\ufeffgitdir: C:\\src\\shop\\.git\\worktrees\\fix\r\n", "shop"),
        ("gitdir: ../shop/.git/worktrees/fix\n", "shop"),
        ("gitdir: ../.bare/worktrees/fix\n", "code"),
        ("gitdir: /srv/shop.git/worktrees/fix\n", "shop"),
        ("gitdir: ../.git/modules/fix\n", "fix"),
        ("", "fix"),
    ],
)
def test_a_worktrees_card_is_in_the_project_that_its_git_file_names(console, home, tmp_path, link, project):
    folder = tmp_path / "code" / "fix"
    folder.mkdir(parents=True)
    (folder / ".git").write_bytes(link.encode())
    one_turn(ClaudeWriter(home, str(folder))).register("idle")
    assert only_card(console).project == project


# One wait is one wait


def test_what_is_written_after_a_finished_turn_does_not_make_it_a_new_wait(console, home):
    agent = one_turn(ClaudeWriter(home, clock=ticking(time.time() - 100)))
    agent.register("idle", startedAt=int(time.time() * 1000))
    since = only_card(console).attention_since
    agent.line("system", subtype="turn_duration")
    agent.line("system", subtype="away_summary", content="It fixed the cart.")
    agent.register("idle")
    assert only_card(console).attention_since == since
    one_turn(agent)
    assert only_card(console).attention_since > since


def test_a_menu_is_no_question_at_the_prompt_and_a_guess_in_mid_turn(console, claude):
    claude.register("waiting", waitingFor="dialog open")
    assert (only_card(console).activity, only_card(console).attention) == ("idle", None)
    one_turn(claude)
    assert only_card(console).attention == "finished"
    claude.prompt("Go on")
    assert (only_card(console).attention, only_card(console).basis["activity"].kind) == ("question", "inferred")


def test_a_long_request_keeps_its_start_and_its_last_step(console, claude):
    claude.prompt("Go")
    claude.start("cat > x.py <<'EOF'\n" + "print('a line of the script')\n" * 70 + "EOF\nrm -rf ~/data")
    ask_for_permission(claude)
    asked = only_card(console).doing
    assert asked.startswith("Bash: cat > x.py") and asked.endswith("EOF ↵ rm -rf ~/data")
    assert "more characters]" in asked and len(asked) < 450


@pytest.mark.parametrize("gap", [" ", "\n\n"])
def test_a_closing_question_is_shown_and_needs_the_user_though_a_task_runs(console, claude, gap):
    claude.prompt("Clean up")
    claude.start_in_background("make test")
    claude.say("I looked at every table. " * 30 + "The tests are running." + gap + "**Shall I drop the users table?**")
    claude.register("shell")
    assert only_card(console).attention == "finished"
    assert only_card(console).doing.endswith("Shall I drop the users table?")


def test_a_card_says_what_is_so_now_in_plain_words(console, claude):
    claude.prompt("Go")
    claude.say("I wrapped it in a <div>; that is all.")
    claude.register("idle")
    assert only_card(console).doing == "I wrapped it in a <div>; that is all."
    claude.register("busy")
    assert only_card(console).doing is None
    claude.prompt("Commit it")
    claude.run("git -C /work/shop commit -m Cart", "12 passed in 0.31s\n[main 1a2b3c4] Cart")
    claude.interrupt()
    claude.register("idle")
    assert only_card(console).doing == "The turn was stopped."
    assert "/work/shop" not in only_card(console).last_check
