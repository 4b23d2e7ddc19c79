import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watchfloor.config import UserCheck
from watchfloor.rules.commands.effects import StepEffect, StepWrite
from watchfloor.rules.commands.plans import own_checks, plan

READING_PROGRAMS = ["cat", "rg", "sed", "sed -n 1,9p", "git diff", "git", "git status", "ls", "catalog"]
PLAIN_WORDS = ["a.py", "-n", "-i", "1,9p", "*.py", "pytest"]
SHELL_WORDS = ["'-i'", "'1,9p'", "'a; b'", '"a b"', '"$(pytest)"', ">", "|", "&&", "#"]


@given(
    program=st.sampled_from(READING_PROGRAMS),
    words=st.lists(st.sampled_from(PLAIN_WORDS + SHELL_WORDS), max_size=4),
)
@settings(max_examples=400)
def test_a_line_that_is_not_parsed_is_one_in_which_parsing_finds_nothing(program, words):
    command = " ".join([program, *words])
    own = (UserCheck("*", "tests", "never used"),)  # With one, every line is parsed.
    assert plan(command) == plan(command, own)


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("pytest | tee out.log", [StepWrite(1, "out.log")]),
        ("echo x > cart.py", [StepWrite(0, "cart.py")]),
        ("sed s/a/b/ cart.py | tee", []),
    ],
)
def test_a_plan_names_the_files_that_each_step_fills(command, writes):
    assert list(plan(command).writes) == writes


@pytest.mark.parametrize(
    ("command", "effects"),
    [
        ("git stash; pytest; git stash pop", [StepEffect(0, "stash"), StepEffect(2, "unstash")]),
        ("git stash list", []),
        ("rm -f a.py b.py", [StepEffect(0, "remove", "a.py"), StepEffect(0, "remove", "b.py")]),
        ("gofmt -w .", [StepEffect(0, "format")]),
        ("gh pr merge 7", [StepEffect(0, "may_commit")]),
        ("gh pr view 7", []),
    ],
)
def test_a_plan_names_what_else_bears_on_checks(command, effects):
    assert list(plan(command).effects) == effects


@pytest.mark.parametrize("command", ["./verify.sh", "bash ci.sh", "npm run all", "cd api; make 'unclosed"])
def test_a_command_that_we_cannot_see_into_may_check_if_its_name_suggests_it(command):
    assert plan(command).runs_unknown
    assert plan(command).may_check


@pytest.mark.parametrize("command", ["./deploy.sh", "~/.claude/skills/review/run.sh", "echo 'unclosed"])
def test_a_command_that_we_cannot_see_into_is_otherwise_only_opaque(command):
    assert plan(command).runs_unknown
    assert not plan(command).may_check


def test_only_a_line_that_may_hold_a_check_matters():
    assert plan("ls && npm test").matters
    assert not plan("ls && gofmt -w .").matters


@pytest.mark.parametrize(
    ("command", "kinds"),
    [("gauntlet --all", ("tests",)), ("uv run ./gauntlet", ("tests",)), ("gauntlet-report", ())],
)
def test_a_users_check_is_known_by_its_first_words(command, kinds):
    (step,) = plan(command, (UserCheck("*", "tests", "./gauntlet"),)).steps
    assert step.program.kinds == kinds


def test_a_users_check_may_be_a_command_that_only_reads():
    assert plan("grep -r TODO src", (UserCheck("*", "lint", "grep -r TODO"),)).matters


def test_a_users_check_counts_in_its_project_and_below():
    everywhere = UserCheck("*", "lint", "tidy")
    in_shop = UserCheck("/work/shop", "tests", "gauntlet")
    checks = (everywhere, in_shop)

    assert own_checks(checks, "/work/shop") == checks
    assert own_checks(checks, "/work/shop/api") == checks
    assert own_checks(checks, "/work/shopfront") == (everywhere,)


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("pytest", ""),
        ("cd api && cd ./v2/ && pytest", "api/v2"),
        ("cd api; cd ..; pytest", ""),
        ("cd api; cd /work/web; pytest", "/work/web"),
        ("(cd api && ls); pytest", ""),
        ("pushd api; popd; pytest", ""),
        ("cd api; cd web; cd -; pytest", "api"),
        ("cd api && bash -c 'cd v2 && pytest'", "api/v2"),
        ("cd api && timeout 60 make -C v2 test", "api/v2"),
        ("npm test --prefix=web", "web"),
        ("git -C api commit", "api"),
        ("git commit -C HEAD", ""),
        ('cd api; cd "$(git rev-parse --show-toplevel)/web"; pytest', "web"),
        ("root=/work/shop; cd $root/api; pytest", "/work/shop/api"),
    ],
)
def test_a_step_knows_the_folder_that_it_runs_in(command, folder):
    assert plan(command).steps[-1].folder == folder


def test_a_script_keeps_the_file_that_its_shell_writes():
    assert [write.path for write in plan("bash -c 'echo x' > cart.py").writes] == ["cart.py"]
