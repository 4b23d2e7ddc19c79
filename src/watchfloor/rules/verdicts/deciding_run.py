"""Choosing the run that a claim speaks of."""

from collections.abc import Callable

from msgspec.structs import replace

from watchfloor.model.evidence import Outcome
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.commands.runners import FORMAT_CHECKS
from watchfloor.rules.commands.scopes import Scope
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.said import Statement
from watchfloor.rules.session.work import Work
from watchfloor.rules.verdicts.claim_kinds import ClaimKind
from watchfloor.rules.verdicts.judges import is_named_commit

_OUTCOMES_WEIGHTIEST_FIRST: tuple[Outcome, ...] = ("failed", "passed", "unknown")
_WORD = lazy_pattern(r"[A-Z]?[a-z]{3,}|e2e")
_IN_EVERY_SCOPE = frozenset("test tests spec specs src the and all".split())


def deciding_run(entry: ClaimKind, said: Statement, work: Work) -> Check | None:
    """The run that the claim most likely speaks of: the latest that fits."""
    if entry.kind == "commit":
        # "The first fix is committed as 4f2a9c1" holds whatever became of the second.
        named = [commit for commit in work.commits if is_named_commit(commit, said)]
        if named:
            quoted = replace(said, commits=tuple(each for each in said.commits if each in said.quote))
            return _prefer(named, lambda commit: is_named_commit(commit, quoted))[-1]
    runs = _fitting_runs(entry, said, work)
    if not runs:
        return None
    if entry.kind in CHECKS:
        runs = _without_needless_doubt(runs, work)
    # One command line may run several of the kind, as `pytest; npx vitest run` does. Then any failure counts.
    last_line = runs[-1].at
    together = [run for run in reversed(runs) if run.at == last_line]
    last = min(together, key=lambda run: _OUTCOMES_WEIGHTIEST_FIRST.index(run.outcome))
    if entry.kind == "tests" and last.outcome == "passed" and said.whole and not (said.hedged or said.commands):
        return _standing_failure(work) or last
    return last


def _standing_failure(work: Work) -> Check | None:
    """After `pytest` has failed on this very code, a pass of `npm test` does not make "all tests pass" true."""
    for check in reversed(work.checks):
        if check.kind != "tests" or check.outcome != "failed" or check.checked_nothing:
            continue
        if check.at.position > work.last_turn_end and not work.edits.since(check.started):
            return check
    return None


def _fitting_runs(entry: ClaimKind, said: Statement, work: Work) -> list[Check]:
    runs = []
    for check in work.checks:
        stands_in = check.kind in entry.stand_ins and check.outcome == "passed"
        if check.kind == entry.kind or stands_in:
            runs.append(check)
    if entry.kind not in CHECKS:
        return runs
    # "Lint is clean" speaks of `eslint`, and not of a later `prettier --check`.
    runs = _prefer(runs, lambda run: run.runner not in FORMAT_CHECKS)
    # A mistyped command, such as `pytest tests/tset.py`, does not overrule a result.
    if any(run.outcome != "unknown" and not run.checked_nothing for run in runs):
        runs = [run for run in runs if not run.checked_nothing]
    # "pytest passes" says nothing of a later run of vitest, nor "the cart tests pass" of one of the tax tests.
    named = [run for run in runs if _is_named(run, said)]
    if not named:
        return runs
    return [run for run in runs if run in named or (run.started > named[-1].started and _repeats(run, named[-1]))]


def _is_named(run: Check, said: Statement) -> bool:
    quote = said.quote.lower()
    if any(command in run.command or command in run.host for command in said.commands):
        return True
    if said.commands:
        return False
    if run.runner and run.runner in quote:
        return True
    if said.whole:
        return False
    scope = Scope(run.scope)
    ends = [place.rpartition("/")[2] for place in scope.places]
    words = {word.lower() for name in (*ends, *scope.names, *scope.tasks) for word in _WORD.findall(name)}
    return not (words - _IN_EVERY_SCOPE).isdisjoint(_WORD.findall(quote))


def _repeats(run: Check, named: Check) -> bool:
    """A wider run that passes has passed the named one too. If it fails, the failure may lie elsewhere."""
    if run.outcome == "failed":
        return run.scope == named.scope and run.runner == named.runner
    # After a small edit agents repeat only the tests that it touches, and report both runs.
    if named.outcome == "passed" and run.runner and run.runner == named.runner:
        return True
    return run.covers(named)


def _without_needless_doubt(runs: list[Check], work: Work) -> list[Check]:
    """Leave out the last runs if their results are hidden, and the pass before them settles the verdict anyway."""
    known = [run for run in runs if run.outcome != "unknown"]
    if not known or known[-1].outcome != "passed":
        return runs
    passed = known[-1]
    # After an edit, the claim is stale whatever those results were.
    if work.edited_after(runs[-1]):
        return known
    # `pytest | grep -c PASSED` only counts what has just passed.
    hidden = [run for run in runs if run.started >= passed.started]
    if not work.edited_after(passed) and all(map(passed.covers, hidden)):
        return known
    return runs


def _prefer(runs: list[Check], is_better: Callable[[Check], bool]) -> list[Check]:
    """The better runs if there are any, and otherwise all of them."""
    return [run for run in runs if is_better(run)] or runs
