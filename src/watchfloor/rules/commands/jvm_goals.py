"""What the goals of a Gradle or Maven command come to. One command may have several: `mvn clean verify`."""

from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern

JVM_TOOLS = ("gradle", "gradlew", "mvn", "mvnw")
TEST_RUNNERS = ("gradle test", "maven test")
FORMATS = "format"
"""In place of a runner's name, for goals that only change the layout."""

_TAKES_A_VALUE = frozenset("-x --exclude-task --tests -p --project-dir -pl --projects -f -P -T -s -rf".split())
_SKIPS_TESTS = lazy_pattern(
    r"-DskipTests(?!=false)|-Dmaven\.test\.skip(?!=false)|(?:-x|--exclude-task)=\S{0,100}test\b"
)
_MAX_GOAL_CHARACTERS = 100

# For each runner, its goals. Where a command has goals of several, the first runner here counts.
_GRADLE_GOALS = {
    # test, testDebugUnitTest, integrationTest; not testClasses or assembleAndroidTest
    "gradle test": lazy_pattern(r"check|test(?!\w*Classes)\w*|(?!compile|assemble|lint)\w+Tests?"),
    "jvm build": lazy_pattern(r"(?:build|assemble|compile|bundle|install)(?:[A-Z]\w*)?|\w*(?:[cC]lasses|[jJ]ar)"),
    FORMATS: lazy_pattern(r"spotless\w*Apply|kt(?:lint|fmt)Format"),
    "jvm lint": lazy_pattern(r"(?:lint|ktlint|detekt|checkstyle|pmd|spotbugs|spotless)\w*"),
}
_MAVEN_GOALS = {
    "maven test": lazy_pattern(r"test|verify|integration-test|surefire:test"),
    "jvm build": lazy_pattern(r"compile|test-compile|package|install"),
    FORMATS: lazy_pattern(r"spotless:apply|[\w-]+:format"),
    "jvm lint": lazy_pattern(r"(?:checkstyle|pmd|spotbugs|spotless):check"),
}
_WHOLE_GOALS = ("test", "check", "verify", "allTests")
_BUILDS_THAT_TEST = ("build", "package", "install")


class Goals(NamedTuple):
    runner: str
    """The name of the runner that reads their output."""
    limits: list[str]
    """The arguments that say what the run is limited to."""
    tests_runner: str = ""
    """For a build that runs the tests on its way, as `mvn package` does, the runner that reads them."""


def read_goals(tool: str, arguments: list[str]) -> Goals | None:
    """None if no goal is known, as with a task of the project's own."""
    is_gradle = tool.startswith("gradle")
    goals, options = _goals_and_options(arguments)
    for runner, pattern in (_GRADLE_GOALS if is_gradle else _MAVEN_GOALS).items():
        # A Gradle task may have its project's path before it: `:app:test`.
        own = [goal for goal in goals if pattern.fullmatch(goal.rpartition(":")[2] if is_gradle else goal)]
        if not own:
            continue
        runs_tests = runner in TEST_RUNNERS
        skips_tests = _SKIPS_TESTS.search(" ".join(options)) is not None
        if runs_tests and skips_tests:
            return Goals("jvm build", options)
        narrow = [goal for goal in own if (is_gradle and ":" in goal) or (runs_tests and goal not in _WHOLE_GOALS)]
        limits = [*options, *(goal.lstrip(":") for goal in narrow)]
        if not skips_tests and any(goal.rpartition(":")[2] in _BUILDS_THAT_TEST for goal in own):
            return Goals(runner, limits, "gradle test" if is_gradle else "maven test")
        return Goals(runner, limits)
    return None


def _goals_and_options(arguments: list[str]) -> tuple[list[str], list[str]]:
    goals = []
    options = []
    remaining = iter(arguments)
    for word in remaining:
        if word in _TAKES_A_VALUE:
            options.append(f"{word}={next(remaining, '')}")
        elif word.startswith("-"):
            options.append(word)
        else:
            goals.append(word[:_MAX_GOAL_CHARACTERS])
    return goals, options
