"""The table of runners: the programs whose own words say whether a check, a commit or a push succeeded.

To add one, add an entry to the module for its language, and a sample to tests/samples/runners.toml.

Beside each pattern that is more than plain words is output that it matches, less its indent. Patterns are tried on
output without colours and without a task runner's labels, and:
- Each is one alternative, with no `|` outside brackets and no capturing group. The text that it matches is shown.
- Each starts with `^` or with a literal where it can, and bounds its gaps, as in `{0,120}`. So matching takes time
  in proportion to the output.
"""

from watchfloor.rules.commands.runner_table import (
    any_language,
    git,
    javascript,
    jvm_and_dotnet,
    native,
    other_languages,
    python,
)
from watchfloor.rules.commands.runner_table.runner import Runner

__all__ = ["RUNNERS", "Runner"]

RUNNERS = (
    *python.RUNNERS,
    *javascript.RUNNERS,
    *native.RUNNERS,
    *jvm_and_dotnet.RUNNERS,
    *other_languages.RUNNERS,
    *any_language.RUNNERS,
    *git.RUNNERS,
)
