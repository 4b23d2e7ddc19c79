import pytest

from watchfloor.rules.commands.plans import plan
from watchfloor.rules.commands.progress import failed_steps

NO_FILE = "sed: can't read missing.py: No such file or directory"


@pytest.mark.parametrize(
    ("command", "output", "exit", "failed"),
    [
        ("sed -i s/a/b/ missing.py", NO_FILE, 2, {0}),
        ("sed -i s/a/b/ missing.py; ls", NO_FILE, 0, {0}),
        ("sed -i s/a/b/ cart.py missing.py", NO_FILE, 2, set()),
        ("sed -i s/a/b/ cart.py; sed -i s/a/b/ missing.py", NO_FILE, 2, {1}),
        ("sed -i s/a cart.py tax.py", "sed: -e expression #1, char 3: unterminated `s' command", 1, {0}),
        ("false && rm cart.py", "", 1, {0, 1}),
        ("cd api && rm cart.py", "bash: line 1: cd: api: No such file or directory", 1, {0, 1}),
        ("cd api && rm cart.py", "(eval):cd:1: no such file or directory: api", 1, {0, 1}),
        ("sed -i s/a/b/ cart.py && grep b cart.py", "", 1, set()),
        ("rm cart.py", "", 0, set()),
    ],
)
def test_a_step_has_failed_only_where_that_is_sure(command, output, exit, failed):
    assert failed_steps(plan(command), output, exit) == failed
