"""The reason that is read from a failed check's output."""

import tomllib
from pathlib import Path

import pytest

from watchfloor.rules.commands.failure_table import ERROR_FORMATS, TEST_FORMATS
from watchfloor.rules.commands.failures import explain_failure

SAMPLES = tomllib.loads((Path(__file__).parents[2] / "samples/failures.toml").read_text("utf-8"))["sample"]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["format"])
def test_a_failure_names_its_tests_or_its_first_error(sample):
    failure = explain_failure(sample["kind"], sample["output"])

    assert failure.why == sample["why"]
    assert failure.complete == sample.get("complete", False)


def test_every_format_has_a_sample():
    assert {sample["format"] for sample in SAMPLES} >= {*TEST_FORMATS, *ERROR_FORMATS}


def test_of_many_failing_tests_the_first_are_named():
    lines = [f"FAILED test_cart.py::test_{number}" for number in range(20)]
    failure = explain_failure("tests", "\n".join([*lines, "20 failed in 0.31s"]))

    assert failure.why == "test_0, test_1, test_2 and 17 more"
    assert failure.places == ("test_cart.py",)
    assert not failure.complete


def test_a_secret_in_an_error_is_masked():
    failure = explain_failure("push", "fatal: unable to access 'https://ann:tulip-horse@git.test/shop'")
    assert failure.why == "unable to access 'https://ann:[masked]@git.test/shop'"
