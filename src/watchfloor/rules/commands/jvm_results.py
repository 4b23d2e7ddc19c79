"""One Gradle or Maven command compiles, tests and lints in turn. This gives each part its own outcome."""

from msgspec.structs import replace

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.findings import Found
from watchfloor.rules.commands.jvm_goals import TEST_RUNNERS
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.commands.runners import read_result, runner_named

_LINTER = r"(?:lint|ktlint|detekt|checkstyle|pmd|spotbugs|spotless)"
_LINTER_FAILED = lazy_pattern(
    rf"\n> Task \S{{0,100}}:{_LINTER}\w{{0,40}} FAILED"  # > Task :app:spotlessJavaCheck FAILED
    rf"|Execution failed for task '\S{{0,100}}:{_LINTER}"
    rf"|Failed to execute goal \S{{1,100}}{_LINTER}"  # ... com.diffplug.spotless:spotless-maven-plugin:2.43.0:check
)
_NO_TESTS = lazy_pattern(r"Tests are skipped|No tests to run|> Task :test (?:NO-SOURCE|SKIPPED)")


def split_jvm_checks(line: Plan, found: list[Found]) -> None:
    """Add to `found` the parts that a command ran beside the one that it is named for."""
    for check in list(found):
        if check.announced or check.runner not in ("jvm build", *TEST_RUNNERS):
            continue
        own_parts = [other for other in found if other.step == check.step and other is not check]
        tests_runner = line.steps[check.step].program.tests_runner
        if check.outcome == "failed":
            found += _failed_part(check, own_parts, tests_runner)
        elif check.outcome == "passed" and tests_runner and not own_parts and not _NO_TESTS.search(check.output):
            found.append(replace(check, kind="tests", runner=tests_runner))


def _failed_part(check: Found, own_parts: list[Found], tests_runner: str) -> list[Found]:
    """`gradle build` that stops at a test has not failed to compile, and may not have got to the rest."""
    parts = []
    if tests_runner and not own_parts:
        tests = read_result(runner_named(tests_runner), check.output, alone=False)
        if tests.outcome == "failed":
            parts.append(replace(check, kind="tests", runner=tests_runner, detail=tests.detail))
    if _LINTER_FAILED.search(check.output):
        parts.append(replace(check, kind="lint", runner="jvm lint"))
    has_own_failure = check.kind == "tests" and _shows_failed_tests(check)
    if any(part.outcome == "failed" for part in (*parts, *own_parts)) and not has_own_failure:
        check.outcome = "unknown"
        check.detail = ""
    return parts


def _shows_failed_tests(check: Found) -> bool:
    return read_result(runner_named(check.runner), check.output, alone=False).outcome == "failed"
