import re
import tomllib

import pytest
from support import PROJECT

from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.plans import plan
from watchfloor.rules.commands.runner_table import RUNNERS

SAMPLES = tomllib.loads((PROJECT / "tests" / "samples" / "runners.toml").read_text("utf-8"))
each_runner = pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)


@each_runner
@pytest.mark.parametrize("outcome", ["passed", "failed"])
def test_each_runner_is_judged_by_its_own_output(runner, outcome):
    sample = SAMPLES[runner.name]
    output = sample[outcome]

    # The pipe hides the exit status.
    (named,) = outcomes(plan(f"{sample['command']} 2>&1 | tail -20"), output, exit=0, ended=True)
    assert named.kind == runner.kind
    assert named.outcome == outcome

    if any(sign in output for sign in runner.signs):
        hosted = outcomes(plan("./scripts/everything | tail"), output, exit=0, ended=True)
        assert outcome in [check.outcome for check in hosted if check.kind == runner.kind]


def test_each_runner_has_a_name_and_a_sample_of_its_own():
    assert sorted(runner.name for runner in RUNNERS) == sorted(SAMPLES)


def test_the_build_that_a_runner_proves_is_in_the_table():
    proved = {runner.proves_build for runner in RUNNERS if runner.proves_build}
    assert proved <= {runner.name for runner in RUNNERS if runner.kind == "build"}


def test_no_pattern_captures_a_group():
    """The group would be shown as the detail, in place of the whole match."""
    patterns = [pattern for runner in RUNNERS for pattern in runner.passed + runner.failed]
    assert [pattern for pattern in patterns if re.compile(pattern).groups] == []
