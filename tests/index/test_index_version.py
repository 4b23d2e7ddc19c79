"""An index that an earlier release built is used as it is, unless VERSION differs. So VERSION must follow changes."""

import pytest
from index_fingerprint import fingerprint_of, index_samples, recorded

from watchfloor.index.version import VERSION
from watchfloor.sources.registry import BUILT_IN

RECORD_IT = "run `.venv/bin/python tests/index_fingerprint.py` and commit what it records"


@pytest.mark.posix("the paths with which the fingerprint was recorded")
def test_what_the_index_holds_does_not_change_without_its_version(home):
    kinds = index_samples(home)
    assert kinds == set(BUILT_IN), "tests/index_fingerprint.py must write a session of every built-in source"

    before = recorded()
    if before["version"] != VERSION:
        pytest.fail(f"VERSION has gone from {before['version']} to {VERSION}: {RECORD_IT}.")

    expected = before["fingerprint"]
    found = fingerprint_of(home)
    changed = [part for part in expected | found if expected.get(part) != found.get(part)]
    if changed:
        pytest.fail(
            f"The index of the sample sessions has changed in: {', '.join(changed)}. Users would keep their old rows."
            f" If the change is meant, raise VERSION in src/watchfloor/index/version.py, then {RECORD_IT}."
            f" If only the samples changed, or version {VERSION} was never released, give it --same-version instead."
        )


@pytest.mark.posix("the paths with which the fingerprint was recorded")
def test_the_fingerprint_does_not_depend_on_where_or_when_the_index_was_built(tmp_path):
    first = tmp_path / "first-place"
    second = tmp_path / "elsewhere" / "a second place"
    for folder in (first, second):
        folder.mkdir(parents=True)
        index_samples(folder)

    assert fingerprint_of(first) == fingerprint_of(second)
