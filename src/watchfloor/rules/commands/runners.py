"""The table of check runners. To add one, add an entry here and a sample in tests/samples/runners.toml.

A pattern is tried on lines of output with colours removed. It must start at a literal or at a line's start, and
bound its gaps, so that matching takes time in proportion to the output.
"""

import re
from functools import cache
from itertools import chain

from msgspec import Struct

from watchfloor.config import UserCheck

UserChecks = tuple[UserCheck, ...]
COMPILES = {
    "go test": "go build",
    "go vet": "go build",
    "cargo test": "cargo build",
    "clippy": "cargo build",
    "dotnet test": "dotnet build",
    "maven test": "jvm build",
    "gradle test": "jvm build",
}
"""Runners whose passing shows that a build would pass."""
MAY_INCLUDE_CHECKS = ("jvm build", "bundler", "docker build", "pre-commit")
FORMAT_CHECKS = ("prettier", "rustfmt")
N = r"[1-9]\d{0,8}"


class Runner(Struct, frozen=True):
    name: str
    kind: str
    commands: str
    """The words that start it; alternatives are separated by commas."""
    signs: tuple[str, ...] = ()
    """Text by which its output is known when something else has started it."""
    passed: str = ""
    failed: str = ""
    quiet: bool = False
    """It prints nothing when all is well."""


_CC_ERROR = r"^\S{1,300}:\d+:(?:\d+:)? (?:fatal )?error: |^collect2: error|undefined reference to"
_GO_ERROR = r"^(?:vet: )?\S{1,300}\.go:\d+:\d+: "
_RUST_OK, _RUST_ERROR = r"^ {0,8}Finished ", r"^error(?:\[E\d+\]:|: could not compile)"
_MAVEN_OK, _MAVEN_ERROR = r"BUILD SUCCESS", r"BUILD FAIL(?:ED|URE)"

RUNNERS = (
    # Python
    Runner(
        "pytest",
        "tests",
        "pytest, py.test",
        (" passed", " failed", " error"),
        rf"^(?=[=\d])(?:=+ )?{N} passed\b[^\n]{{0,120}} in \d[^\n]{{0,30}}",
        rf"^(?=[=\d])(?:=+ )?(?:\d+ \w+, ){{0,6}}{N} (?:failed|errors?)\b[^\n]{{0,120}} in \d[^\n]{{0,30}}"
        r"|^FAILED \S{1,300}::",
    ),
    Runner(
        "unittest",
        "tests",
        "unittest, manage.py test",
        ("\nRan ",),
        r"^Ran [1-9]\d* tests? in \S+\s+OK",
        r"^FAILED \(.*",
    ),
    Runner(
        "ruff",
        "lint",
        "ruff check, ruff",
        ("All checks passed!", "[*] "),
        r"^All checks passed!|^Found \d+ errors? \(\d+ fixed, 0 remaining\)",
        rf"^Found {N} errors?(?:\.$| \(\d+ fixed, {N} remaining)",
    ),
    Runner(
        "flake8",
        "lint",
        "flake8, pylint, pycodestyle",
        (),
        r"rated at 10\.00",
        r"^\S{1,300}\.py:\d+:\d+: [A-Z]\d+",
        True,
    ),
    Runner(
        "mypy",
        "types",
        "mypy, dmypy",
        (" source file",),
        r"^Success: no issues found.*",
        rf"^Found {N} errors? in \d+ files? \(.*",
    ),
    Runner(
        "pyright",
        "types",
        "pyright, basedpyright, ty check",
        (" informations",),
        r"^0 errors, \d+ warnings?|^All checks passed!",
        rf"^{N} errors?, \d+ warnings?|^Found {N} diagnostic",
    ),
    Runner(
        "python build",
        "build",
        "build, py_compile, compileall, uv build, poetry build, hatch build",
        (),
        r"^Successfully built .*",
        r"^(?:Syntax|Indentation)Error",
        True,
    ),
    # JavaScript
    Runner(
        "vitest",
        "tests",
        "vitest",
        ("Test Files ", "Tests  "),
        rf"^[^\n]{{0,60}}? Tests  +{N} passed.*|^[^\n]{{0,60}}?Test Files  +{N} passed.*",
        rf"^[^\n]{{0,60}}? Tests  +{N} failed.*|^[^\n]{{0,60}}?Test Files  +{N} failed.*",
    ),
    Runner(
        "jest",
        "tests",
        "jest, react-scripts test",
        ("Tests: ",),
        rf"^Tests: +(?:\d+ \w+, ){{0,3}}{N} passed.*",
        rf"^Test(?:s| Suites): +{N} failed.*",
    ),
    Runner(
        "mocha",
        "tests",
        "mocha, vscode-test",
        (" passing", " failing"),
        rf"^ {{0,4}}{N} passing\b.*",
        rf"^ {{0,4}}{N} failing$",
    ),
    Runner(
        "bun test",
        "tests",
        "bun test",
        (" pass\n", " fail\n"),
        rf"^(?:\S{{1,60}}:)? {{1,3}}{N} pass$",
        rf"^(?:\S{{1,60}}:)? {{1,3}}{N} (?:fail|errors?)$",
    ),
    Runner(
        "node test",
        "tests",
        "node --test, tap, ava",
        ("# pass", "ℹ pass", "# fail", "ℹ fail"),
        rf"^[#ℹ] pass +{N}",
        rf"^[#ℹ] fail +{N}",
    ),
    Runner(
        "playwright",
        "tests",
        "playwright test, cypress run, deno test",
        (" passed (",),
        rf"^ {{1,4}}{N} passed \(.*|All specs passed|^ok \| {N} passed.*",
        rf"^ {{1,4}}{N} failed$|^FAILED \| .*",
    ),
    Runner("tsc", "types", "tsc, vue-tsc, tsgo, svelte-check, deno check", ("error TS",), "", r"error TS\d+", True),
    Runner(
        "eslint",
        "lint",
        "eslint, next lint, stylelint, deno lint",
        ("✖ ",),
        r"✖ \d+ problems? \(0 errors.*|No ESLint warnings",
        rf"✖ \d+ problems? \({N} errors?.*",
        True,
    ),
    Runner(
        "biome",
        "lint",
        "biome check, biome lint, biome ci, oxlint",
        ("No fixes applied",),
        r"^[^\n]{0,60}?Checked \d+ files? in .*|Found \d+ warnings? and 0 errors",
        rf"Found (?:\d+ warnings? and )?{N} errors?\.",
    ),
    Runner(
        "prettier",
        "lint",
        "prettier --check, black --check, ruff format --check",
        ("Prettier code style", "Code style issues"),
        r"use Prettier code style|would be left unchanged|already formatted",
        r"Code style issues found|[Ww]ould (?:be )?reformat",
    ),
    Runner(
        "markdownlint",
        "lint",
        "markdownlint, markdownlint-cli2",
        ("Summary: ",),
        r"^Summary: 0 error\(s\)",
        rf"^Summary: {N} error\(s\)",
        True,
    ),
    Runner(
        "bundler",
        "build",
        "vite build, next build, webpack, esbuild, tsup, rollup, astro build, nuxt build, bun build",
        ("built in ", "ompiled successfully", "Build success", "created ", "Failed to compile"),
        r"built in \d.*|[Cc]ompiled successfully|Build success|^created \S{1,200} in \d.*",
        r"Failed to compile|error during build|Build failed|compiled with \d+ errors?",
    ),
    # Go
    Runner(
        "go test",
        "tests",
        "go test, gotestsum",
        ("ok  \t", "FAIL\t", "--- FAIL", "--- PASS", "DONE "),
        rf"^(?:\[\S{{1,40}}\] )?ok  ?\s\S{{1,300}}\s+(?:\d|\(cached\))|^PASS$|^(?:\[\S{{1,40}}\] )?DONE "
        rf"{N} tests.*|^--- PASS",
        rf"^(?:\[\S{{1,40}}\] )?(?:FAIL(?:\t.*|$)|--- FAIL.*|DONE \d+ tests,(?: \d+ skipped,)? {N} "
        r"(?:failure|error).*)",
    ),
    Runner("go build", "build", "go build, go install", (), "", _GO_ERROR, True),
    Runner("go vet", "lint", "go vet, staticcheck", (), "", _GO_ERROR, True),
    Runner(
        "golangci-lint",
        "lint",
        "golangci-lint",
        (" issues.", " issues:"),
        r"^(?:\[\S{1,40}\] )?0 issues\.",
        rf"^(?:\[\S{{1,40}}\] )?{N} issues:",
        True,
    ),
    # Rust
    Runner(
        "cargo test",
        "tests",
        "cargo test, cargo nextest, cargo t",
        ("test result: ", " tests run: "),
        rf"^test result: ok\. {N} passed; \d+ failed|tests? run: {N} passed.*",
        rf"^test result: FAILED\. \d+ passed; \d+ failed|tests? run: \d+ passed[^\n]{{0,40}} {N} failed",
    ),
    Runner("clippy", "lint", "cargo clippy", (), _RUST_OK, _RUST_ERROR, True),
    Runner("cargo build", "build", "cargo build, cargo check, cargo b, rustc", (), _RUST_OK, _RUST_ERROR, True),
    Runner("rustfmt", "lint", "cargo fmt --check", (), "", r"^Diff in ", True),
    # JVM
    Runner(
        "maven test",
        "tests",
        "mvn test, mvn verify, mvnw test, mvnw verify",
        ("Tests run: ",),
        rf"Tests run: {N}, Failures: 0, Errors: 0",
        rf"Tests run: \d+, Failures: (?:{N}|\d+, Errors: {N})",
    ),
    Runner(
        "gradle test",
        "tests",
        "gradle test, gradlew test, gradle check, gradlew check, sbt test",
        (" tests completed",),
        rf"{_MAVEN_OK}|All tests passed",
        rf"\d tests? completed, {N} failed|Task \S{{0,100}}:test FAILED|TESTS? FAILED",
    ),
    Runner(
        "jvm build",
        "build",
        "mvn compile, mvn package, mvn install, mvnw package, mvnw compile, gradle build, gradlew build, "
        "gradle assemble, gradlew assemble, sbt compile, javac, kotlinc",
        (),
        _MAVEN_OK,
        rf"{_MAVEN_ERROR}|\.java:\d+: error:",
        True,
    ),
    # .NET
    Runner(
        "dotnet test",
        "tests",
        "dotnet test",
        ("Passed!", "Failed!", "Test summary:"),
        r"^Passed! +- Failed: +0, Passed: +\d+|^Test summary: total: \d+, failed: 0",
        rf"^Failed! +- Failed: +\d+, Passed: +\d+|^Test summary: total: \d+, failed: {N}",
    ),
    Runner(
        "dotnet build",
        "build",
        "dotnet build, dotnet publish, msbuild",
        ("Build succeeded", "Build FAILED"),
        r"^Build succeeded",
        r"^Build (?:FAILED|failed)|: error (?:CS|MSB)\d+",
    ),
    # Ruby
    Runner(
        "rspec",
        "tests",
        "rspec",
        (" example",),
        rf"^{N} examples?, 0 failures(?:, \d+ pending)?$",
        rf"^\d+ examples?, (?:{N} failures?|0 failures, {N} errors? occurred).*",
    ),
    Runner(
        "minitest",
        "tests",
        "rails test",
        (" assertions, ",),
        rf"^{N} (?:runs|tests), \d+ assertions, 0 failures, 0 errors",
        rf"^\d+ (?:runs|tests), \d+ assertions, (?:{N} failures|0 failures, {N} errors)",
    ),
    Runner(
        "rubocop",
        "lint",
        "rubocop, standardrb",
        (" inspected, ",),
        r"inspected, no offenses detected",
        rf"inspected, {N} offenses? detected(?!, \d+ offenses? corrected)",
    ),
    # PHP
    Runner(
        "phpunit",
        "tests",
        "phpunit, pest, artisan test, paratest",
        ("OK (", "FAILURES!", "ERRORS!"),
        rf"^OK \({N} tests?.*|^OK, but |^ +Tests: +{N} passed.*",
        rf"^(?:FAILURES|ERRORS)!|^ +Tests: +{N} failed.*",
    ),
    Runner(
        "phpstan",
        "types",
        "phpstan, psalm",
        ("[OK] No errors", "[ERROR] Found"),
        r"\[OK\] No errors|No errors found!",
        rf"\[ERROR\] Found {N} errors?|^{N} errors found",
    ),
    Runner(
        "phpcs",
        "lint",
        "phpcs, php -l, pint --test",
        (),
        r"No syntax errors detected",
        rf"^FOUND {N} ERRORS?|Parse error",
        True,
    ),
    # C and C++
    Runner(
        "ctest",
        "tests",
        "ctest, meson test",
        ("% tests passed",),
        r"^100% tests passed.*",
        rf"% tests passed, {N} tests? failed.*",
    ),
    Runner(
        "googletest",
        "tests",
        "",
        ("[  PASSED  ]", "[  FAILED  ]", "test cases:", "All tests passed ("),
        rf"^\[  PASSED  \] {N} tests?|^All tests passed \(.*",
        rf"^\[  FAILED  \] .*|^test cases: [^\n]{{0,60}} {N} failed",
    ),
    Runner(
        "cc",
        "build",
        "gcc, g++, cc, c++, clang, clang++, cmake --build, ninja, meson compile, swift build, zig build",
        (),
        r"Built target |Build complete!",
        rf"{_CC_ERROR}|^ninja: build stopped",
        True,
    ),
    Runner("clang-tidy", "lint", "clang-tidy, cppcheck", (), "", _CC_ERROR, True),
    # Any language
    Runner("shellcheck", "lint", "shellcheck, actionlint, yamllint, hadolint", (), "", r"\bSC\d{4}\b", True),
    Runner(
        "pre-commit",
        "lint",
        "pre-commit run, prek run",
        ("....Passed", "....Failed"),
        r"\.\.\.\.Passed$",
        r"\.\.\.\.Failed$",
    ),
    Runner(
        "docker build",
        "build",
        "docker build, docker compose build",
        (),
        r"naming to |^Successfully built",
        r"^ERROR: failed to (?:solve|build)",
    ),
    Runner(
        "git commit",
        "commit",
        "git commit",
        (),
        r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\]",
        r"^nothing (?:added )?to commit|^no changes added to commit|^Aborting commit|^husky - \S+ "
        r"(?:script|hook) (?:failed|exited)|^error: (?:pathspec|gpg failed)|^Author identity unknown",
    ),
    Runner(
        "git push",
        "push",
        "git push",
        (),
        r"^ {1,3}(?:[+*] )?(?:[0-9a-f]{7,40}\.{2,3}[0-9a-f]{7,40}|\[new (?:branch|tag)\]) .*|^Everything "
        r"up-to-date|set up to track",
        r"^ ! \[(?:remote )?rejected\].*|^error: failed to push|^fatal: (?:Could not read from remote"
        r"|unable to access|Authentication failed|The current branch|No configured push)",
    ),
)


@cache
def patterns(text: str) -> list[re.Pattern[str]]:
    """A pattern's alternatives, for output that starts with a newline. Alone, each is found by its first literal."""
    alternatives, depth = [""], 0
    for piece in re.findall(r"\\.|\[(?:\\.|[^\]])+\]|.", text):
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and not depth:
            alternatives.append("")
        else:
            alternatives[-1] += r"\n" if piece == "^" and not alternatives[-1] else piece
    return [re.compile(each, re.MULTILINE) for each in alternatives if each]


@cache
def first_verdict(passed: str, failed: str) -> re.Pattern[str]:
    """Finds in one scan where the first match of any alternative can be, if they all start at a line's start."""
    texts = [pattern.pattern for pattern in (*patterns(passed), *patterns(failed))]
    anchored = all(text.startswith(r"\n") for text in texts)
    return re.compile(rf"\n(?:{'|'.join(text[2:] for text in texts)})" if anchored else "", re.MULTILINE)


def _by_clue() -> list[tuple[str, list[tuple[str, str]]]]:
    """Signs that share a piece are ruled out together. A single character is by far the quickest to look for."""
    groups: dict[str, list[tuple[str, str]]] = {}
    for runner in RUNNERS:
        for sign in runner.signs:
            rare = (each for each in sign if each.isupper() or each in "\t*%" or not each.isascii())
            shared = (word for word in (" pass", " fail", "test", " issues") if word in sign)
            groups.setdefault(next(chain(rare, shared), ""), []).append((sign, runner.name))
    return list(groups.items())


SIGNS = _by_clue()


@cache
def by_program() -> dict[str, list[tuple[list[str], Runner]]]:
    """For each program, the further words that select a runner. The most specific comes first."""
    table: dict[str, list[tuple[list[str], Runner]]] = {}
    for runner in RUNNERS:
        for command in filter(None, runner.commands.split(", ")):
            program, *words = command.split()
            table.setdefault(program, []).append((words, runner))
    return {program: sorted(entries, key=lambda entry: -len(entry[0])) for program, entries in table.items()}
