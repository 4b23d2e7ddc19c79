"""The table of runners: the programs whose own words say whether a check, a commit or a push succeeded.

To add one, add an entry to `RUNNERS`, and a sample for its test to tests/samples/runners.toml.

Beside each pattern that is more than plain words is output that it matches, less its indent. Patterns are tried on
output without colours, and:
- Each is one alternative, with no `|` outside brackets and no capturing group. The text that it matches is shown.
- Each starts with `^` or with a literal where it can, and bounds its gaps, as in `{0,120}`. So matching takes time
  in proportion to the output.
"""

from typing import Literal

from msgspec import Struct


class Runner(Struct, frozen=True, kw_only=True):
    """A program that checks, commits or pushes, or several that report in the same way."""

    name: str
    kind: Literal["tests", "build", "lint", "types", "commit", "push"]
    commands: list[str]
    """The ways to start it: each is a program, and then words that must be among its arguments."""
    signs: list[str] = []
    """Plain text of its output. When a task or a script prints one of these, the patterns are tried on it."""
    passed: list[str] = []
    """Patterns for its words when it passes. The first that matches gives the detail."""
    failed: list[str] = []
    """Patterns for its words when it fails. They outrank `passed`."""
    complaints: list[str] = []
    """Patterns for errors that other programs print too, or that a good run may show. `passed` outranks them."""
    refusals: list[str] = []
    """Patterns for its words when it has checked nothing, where those would otherwise be read as `failed`."""
    closing: str = ""
    """A pattern for the start of the line that ends a run, whatever its outcome. It may have alternatives."""
    many_summaries: bool = False
    """One run may print a closing line for each package."""
    failure_word: str = ""
    """A word that it prints whenever it fails, so that a `grep` for it misses nothing."""
    toolchain: str = ""
    """A name shared by runners that print the same errors, because they use the same compiler."""
    quiet: bool = False
    """It can pass without printing anything."""
    proves_build: str = ""
    """If it compiles the code first, the runner whose build has then passed too."""
    may_include_checks: bool = False
    """It may run checks of other kinds without showing it, as `mvn package` runs tests and `next build` types."""
    format_only: bool = False
    """It checks nothing but layout, so a formatter's run mends its failure."""

    def family(self) -> str:
        """The same for runners whose output may be mistaken for each other's."""
        return self.toolchain or self.name


_SOME = r"[1-9]\d{0,8}"
"""A count that is not 0."""
_PATH = r"\S{1,300}"
_HASH = r"[0-9a-f]{7,40}"

# A task runner may put a label before each line.
_MISE_LABEL = r"(?:\[\S{1,40}\] )?"  # "[lint:go] "
_TURBO_LABEL = r"(?:\S{1,60}:)?"  # "@shop/web:test:"
_ANY_LABEL = r"[^\n]{0,60}?"

_PYTEST_OPENING = r"(?=[=\d])(?:=+ )?"  # "===== ", or nothing with `-q`. The lookahead rejects most lines at once.
_PYTEST_ENDING = r"[^\n]{0,120} in \d[^\n]{0,30}"  # ", 1 skipped in 0.31s ====="

_GO_ERRORS = [rf"^(?:vet: )?{_PATH}\.go:\d+:\d+: "]  # ./cart.go:9:2: undefined: total
# What only the compiler says. `go vet` has complaints of its own, and `go build` does not read tests.
_GO_COMPILER_ERRORS = [
    rf"^{_PATH}(?<!_test)\.go:\d+:\d+: [^\n]{{0,200}}?"
    r"(?:undefined|cannot |not used|syntax error|not enough|too many|missing return|mismatch|invalid |redeclared"
    r"|unknown field|expected |no required module|no new variables).{0,80}"
]
_CARGO_CLOSING = r" {0,8}Finished |error: could not compile"
_CARGO_FINISHED = [r"^ {0,8}Finished "]  # Finished `dev` profile [unoptimized + debuginfo] target(s) in 2.01s
_CARGO_ERRORS = [r"^error(?:\[E\d+\]:|: could not compile)"]  # error[E0425]: cannot find value `total` in this scope
_C_ERRORS = [
    rf"^{_PATH}:\d+:(?:\d+:)? (?:fatal )?error: ",  # cart.c:3:9: error: expected ';'
    r"^collect2: error",  # collect2: error: ld returned 1 exit status
    r"undefined reference to",  # cart.c:(.text+0x9): undefined reference to `total'
]

RUNNERS = (
    # Python
    Runner(
        name="pytest",
        kind="tests",
        commands=["pytest", "py.test"],
        signs=[" passed", " failed", " error"],
        passed=[rf"^{_PYTEST_OPENING}{_SOME} passed\b{_PYTEST_ENDING}"],  # === 12 passed, 1 skipped in 0.31s ===
        failed=[
            # 11 passed, 2 errors in 0.31s
            rf"^{_PYTEST_OPENING}(?:\d+ \w+, ){{0,6}}{_SOME} (?:failed|errors?)\b{_PYTEST_ENDING}",
            rf"^FAILED {_PATH}::",  # FAILED tests/test_cart.py::test_total - assert 3 == 4
        ],
        closing=rf"(?:=+ )?(?:\d+ (?:passed|failed|errors?|skipped|deselected)|no tests ran){_PYTEST_ENDING}",
    ),
    Runner(
        name="unittest",
        kind="tests",
        commands=["unittest", "manage.py test", "django-admin test", "django test", "nose2"],
        signs=["\nRan "],
        passed=[r"^Ran [1-9]\d* tests? in \S+\s+OK"],  # Ran 4 tests in 0.002s\n\nOK
        failed=[r"^FAILED \(.*"],  # FAILED (failures=1)
        closing=r"OK$|OK \(|FAILED \(",
    ),
    Runner(
        name="ruff",
        kind="lint",
        commands=["ruff check", "ruff"],
        signs=["All checks passed!", "[*] "],
        passed=[
            r"^All checks passed!",
            r"^Found \d+ errors? \(\d+ fixed, 0 remaining\)",  # Found 2 errors (2 fixed, 0 remaining).
        ],
        failed=[rf"^Found {_SOME} errors?(?:\.$| \(\d+ fixed, {_SOME} remaining)"],  # Found 1 error.
        closing=r"All checks passed!|Found \d+ errors?(?:\.$| \()",
    ),
    Runner(
        name="flake8",
        kind="lint",
        commands=["flake8", "pylint", "pycodestyle"],
        passed=[r"rated at 10\.00"],  # Your code has been rated at 10.00/10
        failed=[rf"^{_PATH}\.py:\d+:\d+: [A-Z]\d+"],  # shop/cart.py:3:1: E302 expected 2 blank lines, found 1
        quiet=True,
    ),
    Runner(
        name="mypy",
        kind="types",
        commands=["mypy", "dmypy"],
        signs=[" source file"],
        passed=[r"^Success: no issues found.*"],  # Success: no issues found in 9 source files
        failed=[rf"^Found {_SOME} errors? in \d+ files? \(.*"],  # Found 2 errors in 1 file (checked 9 source files)
        closing=r"Success: no issues|Found \d+ errors? in",
        complaints=[rf"^{_PATH}\.pyi?:\d+: error: .*"],  # cart.py:3: error: Name "total" is not defined
        failure_word="error",
    ),
    Runner(
        name="pyright",
        kind="types",
        commands=["pyright", "basedpyright", "ty check"],
        signs=[" informations"],
        passed=[
            r"^0 errors, \d+ warnings?",  # 0 errors, 0 warnings, 0 informations
            r"^All checks passed!",
        ],
        failed=[
            rf"^{_SOME} errors?, \d+ warnings?",  # 3 errors, 0 warnings, 0 informations
            rf"^Found {_SOME} diagnostic",  # Found 2 diagnostics
        ],
        closing=r"\d+ errors?, \d+ warnings?",
    ),
    Runner(
        name="python build",
        kind="build",
        commands=["build", "py_compile", "compileall", "uv build", "poetry build", "hatch build"],
        passed=[r"^Successfully built .*"],  # Successfully built shop-1.0.tar.gz
        failed=[r"^(?:Syntax|Indentation)Error"],  # SyntaxError: invalid syntax
        quiet=True,
    ),
    # JavaScript
    Runner(
        name="vitest",
        kind="tests",
        commands=["vitest"],
        signs=["Test Files ", "Tests  "],
        passed=[
            rf"^{_ANY_LABEL} Tests  +{_SOME} passed.*",  # web:test:  Tests  9 passed (9)
            rf"^{_ANY_LABEL}Test Files  +{_SOME} passed.*",  # Test Files  2 passed (2)
        ],
        failed=[
            rf"^{_ANY_LABEL} Tests  +{_SOME} failed.*",  # web:test:  Tests  1 failed | 8 passed (9)
            rf"^{_ANY_LABEL}Test Files  +{_SOME} failed.*",  # Test Files  1 failed (1)
        ],
        closing=r" +Tests  +(?:\d|no tests)",
        complaints=[rf"^ FAIL  {_PATH}.*"],  # FAIL  src/cart.test.ts > adds the tax
    ),
    Runner(
        name="jest",
        kind="tests",
        commands=["jest", "react-scripts test"],
        signs=["Tests: "],
        passed=[rf"^Tests: +(?:\d+ \w+, ){{0,3}}{_SOME} passed.*"],  # Tests:  1 skipped, 8 passed, 9 total
        failed=[rf"^Test(?:s| Suites): +{_SOME} failed.*"],  # Test Suites: 1 failed, 1 total
        closing=r"Tests: +\d",
        complaints=[rf"^FAIL {_PATH}.*"],  # FAIL src/cart.test.js
    ),
    Runner(
        name="mocha",
        kind="tests",
        commands=["mocha", "vscode-test", "hardhat test"],
        signs=[" passing", " failing"],
        passed=[rf"^ {{0,4}}{_SOME} passing\b.*"],  # 9 passing (12ms)
        failed=[rf"^ {{0,4}}{_SOME} failing$"],  # 1 failing
    ),
    Runner(
        name="bun test",
        kind="tests",
        commands=["bun test"],
        signs=[" pass\n", " fail\n"],
        passed=[rf"^{_TURBO_LABEL} {{1,3}}{_SOME} pass$"],  # web:test:  9 pass
        failed=[rf"^{_TURBO_LABEL} {{1,3}}{_SOME} (?:fail|errors?)$"],  # web:test:  1 fail
        closing=r"Ran \d+ tests? across",
        complaints=[r"^\(fail\) .*"],  # (fail) cart > adds the tax [0.31ms]
    ),
    Runner(
        name="node test",
        kind="tests",
        commands=["node --test", "tsx --test", "tap", "tape"],
        signs=["# pass", "ℹ pass", "# fail", "ℹ fail"],
        passed=[rf"^[#ℹ] pass +{_SOME}"],  # # pass 9
        failed=[rf"^[#ℹ] fail +{_SOME}"],  # # fail 1
        closing=r"[#ℹ] fail +\d",
    ),
    Runner(
        name="playwright",
        kind="tests",
        commands=["playwright test", "cypress run"],
        signs=[" passed (", "All specs passed", " failed ("],
        passed=[
            rf"^ {{1,4}}{_SOME} passed \(.*",  # 9 passed (4.1s)
            r"All specs passed",
        ],
        failed=[
            rf"^ {{1,4}}{_SOME} failed$",  # 1 failed
            rf"✖ +{_SOME} of \d+ failed",  # ✖  1 of 3 failed (33%)
        ],
    ),
    Runner(
        name="deno test",
        kind="tests",
        commands=["deno test"],
        signs=["ok | ", "FAILED | "],
        passed=[rf"^ok \| {_SOME} passed.*"],  # ok | 9 passed | 0 failed (12ms)
        failed=[r"^FAILED \| .*"],  # FAILED | 8 passed | 1 failed (12ms)
        closing=r"ok \| |FAILED \| ",
    ),
    Runner(
        name="ava",
        kind="tests",
        commands=["ava"],
        passed=[rf"^  {_SOME} tests? passed$"],  # 9 tests passed
        failed=[rf"^  {_SOME} (?:tests? failed|uncaught exceptions?)$"],  # 1 test failed
    ),
    Runner(
        name="jasmine",
        kind="tests",
        commands=["jasmine", "karma start", "ng test"],
        signs=[" specs, ", "TOTAL: "],
        passed=[
            rf"^{_SOME} specs?, 0 failures.*",  # 9 specs, 0 failures
            rf"^TOTAL: {_SOME} SUCCESS",  # TOTAL: 9 SUCCESS
        ],
        failed=[
            rf"^\d+ specs?, {_SOME} failures?.*",  # 9 specs, 1 failure
            rf"^TOTAL: {_SOME} FAILED.*",  # TOTAL: 1 FAILED, 8 SUCCESS
        ],
    ),
    Runner(
        name="svelte-check",
        kind="types",
        commands=["svelte-check"],
        signs=["svelte-check found "],
        passed=[r"^svelte-check found 0 errors.*"],  # svelte-check found 0 errors and 2 warnings in 1 file
        failed=[rf"^svelte-check found {_SOME} errors?.*"],  # svelte-check found 1 error and 0 warnings in 1 file
    ),
    Runner(
        name="tsc",
        kind="types",
        commands=["tsc", "vue-tsc", "tsgo", "deno check"],
        signs=["error TS"],
        refusals=[r"^error TS(?:502[345]|5042|505[78]|5112|6053|6046|18003)"],  # error TS5023: Unknown compiler option
        failed=[r"error TS\d+"],  # cart.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.
        quiet=True,
        failure_word="error",
    ),
    Runner(
        name="eslint",
        kind="lint",
        commands=["eslint", "next lint", "stylelint", "deno lint"],
        signs=["✖ "],
        passed=[
            r"✖ \d+ problems? \(0 errors.*",  # ✖ 2 problems (0 errors, 2 warnings)
            r"No ESLint warnings",  # ✔ No ESLint warnings or errors
        ],
        failed=[rf"✖ \d+ problems? \({_SOME} errors?.*"],  # ✖ 3 problems (1 error, 2 warnings)
        quiet=True,
        complaints=[r"^ {1,4}\d+:\d+ +error .*"],  # 3:7  error  'total' is never used  no-unused-vars
    ),
    Runner(
        name="biome",
        kind="lint",
        commands=["biome check", "biome lint", "biome ci", "oxlint"],
        signs=["No fixes applied"],
        passed=[
            rf"^{_ANY_LABEL}Checked \d+ files? in .*",  # Checked 40 files in 12ms. No fixes applied.
            r"Found \d+ warnings? and 0 errors",  # Found 2 warnings and 0 errors.
        ],
        failed=[rf"Found (?:\d+ warnings? and )?{_SOME} errors?\."],  # Found 2 errors.
        closing=r"Checked \d+ files? in .*(?:\nFound \d.*)*",
    ),
    Runner(
        name="prettier",
        kind="lint",
        commands=["prettier --check", "prettier -c", "black --check", "ruff format --check"],
        signs=["Prettier code style", "Code style issues", "checking code style"],
        passed=[
            r"use Prettier code style",  # All matched files use Prettier code style!
            r"would be left unchanged",  # 9 files would be left unchanged.
            r"already formatted",  # 9 files already formatted
        ],
        failed=[
            r"Error occurred when checking code style",
            r"Code style issues found",  # [warn] Code style issues found in 2 files.
            r"[Ww]ould (?:be )?reformat",  # 1 file would be reformatted, 8 files already formatted
        ],
        format_only=True,
    ),
    Runner(
        name="markdownlint",
        kind="lint",
        commands=["markdownlint", "markdownlint-cli2"],
        signs=["Summary: "],
        passed=[r"^Summary: 0 (?:error\(s\)|issues)"],  # Summary: 0 error(s)
        failed=[rf"^Summary: {_SOME} (?:error\(s\)|issues?)"],  # Summary: 2 error(s)
        quiet=True,
    ),
    Runner(
        name="bundler",
        kind="build",
        commands=[
            "vite build",
            "next build",
            "webpack",
            "esbuild",
            "tsup",
            "rollup",
            "astro build",
            "nuxt build",
            "ng build",
            "tsdown",
            "docusaurus build",
            "bun build",
        ],
        signs=["built in ", "ompiled successfully", "Build success", "created ", "Failed to compile", "(Static)"],
        passed=[
            r"built in \d.*",  # ✓ built in 1.20s
            r"[Cc]ompiled successfully",  # ✓ Compiled successfully in 4.9s
            r"^ {0,4}[○ƒ●] {1,2}\((?:Static|Dynamic|SSG)\) ",  # The legend under the routes of `next build`.
            r"Build success",  # ESM ⚡️ Build success in 41ms
            r"^created \S{1,200} in \d.*",  # created dist/shop.js in 2.5s
        ],
        failed=[
            r"Failed to compile",
            r"error during build",
            r"Build failed",
            r"compiled with \d+ errors?",  # webpack 5.90.0 compiled with 2 errors in 812 ms
        ],
        may_include_checks=True,
    ),
    # Go
    Runner(
        name="go test",
        kind="tests",
        commands=["go test", "gotestsum", "richgo test"],
        signs=["ok  \t", "FAIL\t", "--- FAIL", "--- PASS", "DONE "],
        passed=[
            # ok  \tshop/cart\t0.01s
            rf"^{_MISE_LABEL}ok  ?\s{_PATH}\s+(?:\d[\d.]*+s?|\(cached\))(?!.*no tests to run)",
            r"^PASS$(?<!no tests to run\nPASS)",
            rf"^{_MISE_LABEL}DONE {_SOME} tests.*",  # DONE 9 tests in 0.412s
            r"^--- PASS",  # --- PASS: TestTotal (0.00s)
        ],
        failed=[
            rf"^{_MISE_LABEL}(?:"
            r"FAIL(?:\t.*|$)"  # FAIL\tshop/cart\t0.01s
            r"|--- FAIL.*"  # --- FAIL: TestTotal (0.00s)
            rf"|DONE \d+ tests,(?: \d+ skipped,)? {_SOME} (?:failure|error).*"  # DONE 9 tests, 1 failure in 0.412s
            r")"
        ],
        proves_build="go build",
        refusals=[r"^(?:stat .{1,300}: directory not found|pattern \S{1,300}: lstat |no Go files in )"],
        closing=r"(?:ok  ?|FAIL)\t.*(?:\nFAIL$)?",
        many_summaries=True,
        failure_word="FAIL",
    ),
    Runner(
        name="go build",
        kind="build",
        commands=["go build", "go install"],
        failed=_GO_COMPILER_ERRORS,
        complaints=_GO_ERRORS,
        quiet=True,
        toolchain="go",
    ),
    Runner(
        name="go vet",
        kind="lint",
        commands=["go vet", "staticcheck"],
        failed=_GO_ERRORS,
        quiet=True,
        proves_build="go build",
        toolchain="go",
    ),
    Runner(
        name="golangci-lint",
        kind="lint",
        commands=["golangci-lint"],
        signs=[" issues.", " issues:"],
        passed=[rf"^{_MISE_LABEL}0 issues\."],  # [lint:go] 0 issues.
        failed=[rf"^{_MISE_LABEL}{_SOME} issues:"],  # 2 issues:
        quiet=True,
        closing=r"\d+ issues[.:]",
        complaints=[rf"^{_PATH}\.go:\d+(?::\d+)?: .{{1,400}} \(\w+\)$"],  # cart.go:9:2: total is unused (unused)
    ),
    # Rust
    Runner(
        name="cargo test",
        kind="tests",
        commands=["cargo test", "cargo nextest run", "cargo t", "cargo llvm-cov"],
        signs=["test result: ", " tests run: "],
        passed=[
            rf"^test result: ok\. {_SOME} passed; \d+ failed",  # test result: ok. 9 passed; 0 failed; 0 ignored
            rf"tests? run: {_SOME} passed.*",  # Summary [0.021s] 9 tests run: 9 passed, 0 skipped
        ],
        failed=[
            r"^test result: FAILED\. \d+ passed; \d+ failed",  # test result: FAILED. 8 passed; 1 failed; 0 ignored
            rf"tests? run: \d+ passed[^\n]{{0,40}} {_SOME} failed",  # Summary [0.021s] 9 tests run: 8 passed, 1 failed
        ],
        proves_build="cargo build",
        complaints=[r"^test \S{1,300} \.\.\. FAILED", *_CARGO_ERRORS],  # test cart::total ... FAILED
        closing=r"test result: ",
        many_summaries=True,
    ),
    Runner(
        name="clippy",
        kind="lint",
        commands=["cargo clippy"],
        passed=_CARGO_FINISHED,
        failed=_CARGO_ERRORS,
        quiet=True,
        proves_build="cargo build",
        closing=_CARGO_CLOSING,
        failure_word="error",
        toolchain="cargo",
    ),
    Runner(
        name="cargo build",
        kind="build",
        commands=["cargo build", "cargo check", "cargo b", "cargo c", "rustc"],
        passed=_CARGO_FINISHED,
        failed=_CARGO_ERRORS,
        quiet=True,
        closing=_CARGO_CLOSING,
        failure_word="error",
        toolchain="cargo",
    ),
    Runner(
        name="rustfmt",
        kind="lint",
        commands=["cargo fmt --check"],
        failed=[r"^Diff in "],  # Diff in /work/shop/src/main.rs:3:
        quiet=True,
        format_only=True,
    ),
    # JVM
    Runner(
        name="maven test",
        kind="tests",
        commands=["mvn test", "mvn verify", "mvnw test", "mvnw verify"],
        signs=["Tests run: "],
        passed=[rf"Tests run: {_SOME}, Failures: 0, Errors: 0"],  # [INFO] Tests run: 9, Failures: 0, Errors: 0
        failed=[
            # [ERROR] Tests run: 9, Failures: 0, Errors: 1, Skipped: 0
            rf"Tests run: \d+, Failures: (?:{_SOME}|\d+, Errors: {_SOME})",
        ],
        proves_build="jvm build",
        complaints=[r"COMPILATION ERROR"],
    ),
    Runner(
        name="gradle test",
        kind="tests",
        commands=["gradle test", "gradlew test", "gradle check", "gradlew check", "sbt test", "sbt testOnly"],
        signs=[" tests completed"],
        passed=[
            r"BUILD SUCCESS",  # BUILD SUCCESSFUL in 4s
            r"All tests passed",  # [info] All tests passed.
        ],
        failed=[
            rf"\d tests? completed, {_SOME} failed",  # 9 tests completed, 1 failed
            r"Task \S{0,100}:\w{0,40}[tT]est\w{0,40} FAILED",  # > Task :app:test FAILED
            r"TESTS? FAILED",  # [info] *** 1 TEST FAILED ***
        ],
        proves_build="jvm build",
        complaints=[r"BUILD FAILED"],
    ),
    Runner(
        name="jvm build",
        kind="build",
        commands=[
            "mvn compile",
            "mvn package",
            "mvn install",
            "mvnw package",
            "mvnw compile",
            "gradle build",
            "gradlew build",
            "gradle assemble",
            "gradlew assemble",
            "sbt compile",
            "javac",
            "kotlinc",
        ],
        passed=[r"BUILD SUCCESS"],  # [INFO] BUILD SUCCESS
        failed=[
            r"BUILD FAIL(?:ED|URE)",  # [INFO] BUILD FAILURE
            r"\.java:\d+: error:",  # Cart.java:3: error: ';' expected
        ],
        quiet=True,
        may_include_checks=True,
    ),
    # .NET
    Runner(
        name="dotnet test",
        kind="tests",
        commands=["dotnet test"],
        signs=["Passed!", "Failed!", "Test summary:"],
        passed=[
            r"^Passed! +- Failed: +0, Passed: +\d+",  # Passed!  - Failed:     0, Passed:     9, Skipped:     0
            r"^Test summary: total: \d+, failed: 0",  # Test summary: total: 9, failed: 0, succeeded: 9
        ],
        failed=[
            r"^Failed! +- Failed: +\d+, Passed: +\d+",  # Failed!  - Failed:     1, Passed:     8, Skipped:     0
            rf"^Test summary: total: \d+, failed: {_SOME}",  # Test summary: total: 9, failed: 1, succeeded: 8
        ],
        proves_build="dotnet build",
        complaints=[r": error CS\d+"],  # Cart.cs(3,1): error CS1002: ; expected
    ),
    Runner(
        name="dotnet build",
        kind="build",
        commands=["dotnet build", "dotnet publish", "msbuild"],
        signs=["Build succeeded", "Build FAILED"],
        passed=[r"^Build succeeded"],  # Build succeeded in 1.2s
        failed=[
            r"^Build (?:FAILED|failed)",  # Build failed with 1 error(s) in 1.2s
            r": error (?:CS|MSB)\d+",  # Cart.cs(3,1): error CS1002: ; expected
        ],
    ),
    # Ruby
    Runner(
        name="rspec",
        kind="tests",
        commands=["rspec"],
        signs=[" example"],
        passed=[rf"^{_SOME} examples?, 0 failures(?:, \d+ pending)?$"],  # 9 examples, 0 failures, 1 pending
        failed=[
            # 0 examples, 0 failures, 1 error occurred outside of examples
            rf"^\d+ examples?, (?:{_SOME} failures?|0 failures, {_SOME} errors? occurred).*",
        ],
        closing=r"\d+ examples?, \d+ failures?",
    ),
    Runner(
        name="minitest",
        kind="tests",
        commands=["rails test"],
        signs=[" assertions, "],
        passed=[
            # 9 runs, 20 assertions, 0 failures, 0 errors, 0 skips
            rf"^{_SOME} (?:runs|tests), \d+ assertions, 0 failures, 0 errors",
        ],
        failed=[
            # 9 runs, 20 assertions, 0 failures, 1 errors, 0 skips
            rf"^\d+ (?:runs|tests), \d+ assertions, (?:{_SOME} failures|0 failures, {_SOME} errors)",
        ],
        closing=r"\d+ (?:runs|tests), \d+ assertions",
    ),
    Runner(
        name="rubocop",
        kind="lint",
        commands=["rubocop", "standardrb"],
        signs=[" inspected, "],
        passed=[r"inspected, no offenses detected"],  # 9 files inspected, no offenses detected
        failed=[
            # 9 files inspected, 2 offenses detected
            rf"inspected, {_SOME} offenses? detected(?!, \d+ offenses? corrected)",
        ],
    ),
    # PHP
    Runner(
        name="phpunit",
        kind="tests",
        commands=["phpunit", "pest", "artisan test", "paratest"],
        signs=["OK (", "FAILURES!", "ERRORS!"],
        passed=[
            rf"^OK \({_SOME} tests?.*",  # OK (9 tests, 20 assertions)
            r"^OK, but ",  # OK, but some tests were skipped!
            rf"^ +Tests: +{_SOME} passed.*",  # Tests:    9 passed (20 assertions)
        ],
        failed=[
            r"^(?:FAILURES|ERRORS)!",  # FAILURES!
            rf"^ +Tests: +{_SOME} failed.*",  # Tests:    1 failed, 8 passed (20 assertions)
        ],
        closing=r"OK \(|Tests: \d+, Assertions",
    ),
    Runner(
        name="phpstan",
        kind="types",
        commands=["phpstan", "psalm"],
        signs=["[OK] No errors", "[ERROR] Found"],
        passed=[
            r"\[OK\] No errors",  # [OK] No errors
            r"No errors found!",
        ],
        failed=[
            rf"\[ERROR\] Found {_SOME} errors?",  # [ERROR] Found 2 errors
            rf"^{_SOME} errors found",  # 2 errors found
        ],
    ),
    Runner(
        name="phpcs",
        kind="lint",
        commands=["phpcs", "php -l", "pint --test"],
        passed=[r"No syntax errors detected"],  # No syntax errors detected in Cart.php
        failed=[
            rf"^FOUND {_SOME} ERRORS?",  # FOUND 2 ERRORS AFFECTING 2 LINES
            r"Parse error",  # PHP Parse error:  syntax error, unexpected end of file in Cart.php on line 9
        ],
        quiet=True,
    ),
    # C and C++
    Runner(
        name="ctest",
        kind="tests",
        commands=["ctest", "meson test"],
        signs=["% tests passed"],
        passed=[r"^100% tests passed.*"],  # 100% tests passed, 0 tests failed out of 9
        failed=[rf"% tests passed, {_SOME} tests? failed.*"],  # 89% tests passed, 1 tests failed out of 9
    ),
    Runner(
        name="googletest",
        kind="tests",
        commands=[],  # Each project builds a test program of its own, so it is known only by its output.
        signs=["[  PASSED  ]", "[  FAILED  ]", "test cases:", "All tests passed ("],
        passed=[
            rf"^\[  PASSED  \] {_SOME} tests?",  # [  PASSED  ] 9 tests.
            r"^All tests passed \(.*",  # All tests passed (20 assertions in 9 test cases)
        ],
        failed=[
            r"^\[  FAILED  \] .*",  # [  FAILED  ] 1 test, listed below:
            rf"^test cases: [^\n]{{0,60}} {_SOME} failed",  # test cases: 9 | 8 passed | 1 failed
        ],
    ),
    Runner(
        name="cc",
        kind="build",
        commands=[
            "gcc",
            "g++",
            "cc",
            "c++",
            "clang",
            "clang++",
            "cmake --build",
            "ninja",
            "meson compile",
            "swift build",
            "xcodebuild build",
            "zig build",
            "cabal build",
            "stack build",
        ],
        passed=[
            r"Built target ",  # [100%] Built target shop
            r"\*\* BUILD SUCCEEDED \*\*",
            r"Build complete!",  # Build complete! (1.20s)
        ],
        failed=[
            *_C_ERRORS,
            r"\*\* BUILD FAILED \*\*",
            r"^ninja: build stopped",  # ninja: build stopped: subcommand failed.
        ],
        quiet=True,
    ),
    Runner(
        name="clang-tidy",
        kind="lint",
        commands=["clang-tidy", "cppcheck"],
        failed=_C_ERRORS,
        quiet=True,
    ),
    # Elixir
    Runner(
        name="exunit",
        kind="tests",
        commands=["mix test"],
        signs=[" tests, ", " test, "],
        passed=[rf"^(?:\d+ (?:doctests?|propert\w+), ){{0,2}}{_SOME} tests?, 0 failures(?!.*invalid).*"],
        failed=[
            # 1 doctest, 9 tests, 2 failures
            rf"^(?:\d+ (?:doctests?|propert\w+), ){{0,2}}\d+ tests?, {_SOME} failures?.*",
        ],
        complaints=[r"^== Compilation error in file .*"],  # == Compilation error in file lib/cart.ex ==
        closing=r"(?:\d+ \w+, ){1,3}\d+ failures?",
        proves_build="mix compile",
    ),
    Runner(
        name="mix compile",
        kind="build",
        commands=["mix compile"],
        passed=[r"^Generated \w+ app"],  # Generated shop app
        failed=[r"^== Compilation error in file .*", r"^Compilation failed due to warnings"],
        quiet=True,
    ),
    Runner(
        name="credo",
        kind="lint",
        commands=["mix credo"],
        signs=[" mods/funs, "],
        passed=[r"mods/funs, found no issues"],  # 40 mods/funs, found no issues.
        failed=[rf"mods/funs, found {_SOME} .*"],  # 40 mods/funs, found 1 warning.
    ),
    # Swift
    Runner(
        name="xctest",
        kind="tests",
        commands=["swift test", "xcodebuild test", "xcodebuild test-without-building"],
        signs=["Executed ", "Test run with ", "** TEST "],
        passed=[
            rf"Test run with {_SOME} tests? (?:in \d+ suites? )?passed",  # ✔ Test run with 9 tests passed after 0.1 s
            # Executed 9 tests, with 0 failures (0 unexpected) in 0.010 (0.012) seconds
            rf"Executed {_SOME} tests?, with (?:\d+ tests? skipped and )?0 failures",
            r"\*\* TEST (?:EXECUTE )?SUCCEEDED \*\*",
        ],
        failed=[
            r"Test run with \d+ tests? (?:in \d+ suites? )?failed",
            rf"Executed \d+ tests?, with (?:\d+ tests? skipped and )?{_SOME} failures?",
            r"\*\* TEST (?:EXECUTE )?FAILED \*\*",
        ],
        complaints=_C_ERRORS,
        proves_build="cc",
    ),
    Runner(
        name="swiftlint",
        kind="lint",
        commands=["swiftlint"],
        signs=["Done linting!"],
        passed=[r"Found \d+ violations?, 0 serious"],  # Done linting! Found 2 violations, 0 serious in 9 files.
        failed=[rf"Found \d+ violations?, {_SOME} serious"],
        quiet=True,
    ),
    # Dart
    Runner(
        name="dart test",
        kind="tests",
        commands=["dart test", "flutter test"],
        signs=[": All tests passed!", ": Some tests failed."],
        passed=[rf"\+{_SOME}(?: ~\d{{1,9}})?: All tests passed!"],  # 00:02 +9: All tests passed!
        failed=[r"\+\d{1,9}(?: ~\d{1,9})? -\d{1,9}: Some tests failed"],  # 00:02 +8 -1: Some tests failed.
    ),
    Runner(
        name="dart analyze",
        kind="lint",
        commands=["dart analyze", "flutter analyze"],
        signs=["No issues found!"],
        passed=[r"^No issues found!"],
        # Mere hints are counted as issues too, and need not fail the run.
        failed=[r"^ {0,4}error [-•] .*"],  # error - lib/cart.dart:3:9 - Undefined name 'total'.
    ),
    # Zig
    Runner(
        name="zig test",
        kind="tests",
        commands=["zig test", "zig build test"],
        passed=[
            rf"^All {_SOME} tests? passed",  # All 9 tests passed.
            rf"^Build Summary: \d+/\d+ steps succeeded; {_SOME}/\d+ tests passed.*",
        ],
        failed=[
            rf"^\d+ passed; \d+ skipped; {_SOME} failed",  # 8 passed; 0 skipped; 1 failed.
            rf"^Build Summary: .{{1,100}}[ (]{_SOME} failed.*",  # Build Summary: 1/3 steps succeeded; 1 failed
        ],
        complaints=_C_ERRORS,
        quiet=True,
        proves_build="cc",
    ),
    # Haskell
    Runner(
        name="cabal test",
        kind="tests",
        commands=["cabal test", "stack test"],
        passed=[r"Test suite \S{1,100}?:? (?:PASS|passed)"],  # Test suite shop-test: PASS
        failed=[r"Test suite \S{1,100}?:? (?:FAIL|failed)"],  # Test suite shop-test: FAIL
    ),
    # Any language
    Runner(
        name="tap",
        kind="tests",
        commands=["bats", "prove", "pg_prove"],
        signs=["\nok 1 ", "\nnot ok ", "\n1..", "Result: PASS", "Result: FAIL"],
        passed=[
            r"^Result: PASS$",
            rf"^{_SOME} tests?, 0 failures.*",  # 9 tests, 0 failures
            # Only a plan, with the first test after it, shows that no failure was cut off by `| tail`.
            rf"^1\.\.{_SOME}(?=\nok 1 )",  # 1..9
        ],
        failed=[
            r"^Result: FAIL$",
            rf"^\d+ tests?, {_SOME} failures?.*",  # 9 tests, 1 failure
            r"^not ok \d+(?!.*# (?i:todo|skip)).*",  # not ok 2 gives up after three tries
        ],
    ),
    Runner(
        name="cucumber",
        kind="tests",
        commands=["cucumber", "cucumber-js", "behat", "behave"],
        signs=[" scenario"],
        passed=[
            rf"^{_SOME} scenarios? \((?:\d+ skipped, )?\d+ passed.*",  # 9 scenarios (9 passed)
            rf"^{_SOME} scenarios? passed, 0 failed(?!.*error).*",  # 9 scenarios passed, 0 failed, 0 skipped
        ],
        failed=[
            rf"^\d+ scenarios? \((?:\d+ \w+, ){{0,4}}{_SOME} failed.*",  # 9 scenarios (1 failed, 8 passed)
            rf"^\d+ scenarios? passed, {_SOME} failed.*",
        ],
    ),
    Runner(
        name="bazel test",
        kind="tests",
        commands=["bazel test", "bazelisk test"],
        signs=[" out of "],
        passed=[rf"^Executed \d+ out of \d+ tests?: {_SOME} tests? pass(?:es)?\."],  # ...: 9 tests pass.
        failed=[r"^Executed \d+ out of \d+ tests?: .{0,100}fail.*"],  # ...: 8 tests pass and 1 fails locally.
        proves_build="bazel build",
    ),
    Runner(
        name="bazel build",
        kind="build",
        commands=["bazel build", "bazelisk build"],
        passed=[r"^INFO: Build completed successfully"],
        failed=[r"^(?:ERROR|FAILED): Build did NOT complete successfully"],
    ),
    Runner(
        name="terraform validate",
        kind="lint",
        commands=["terraform validate", "tofu validate"],
        passed=[r"^Success! The configuration is valid"],
        complaints=[r"^(?:│ )?Error: .*"],  # │ Error: Unsupported argument
    ),
    Runner(
        name="shellcheck",
        kind="lint",
        commands=["shellcheck", "actionlint", "yamllint", "hadolint", "tflint", "luacheck"],
        failed=[r"\bSC\d{4}\b"],  # ^-- SC2086 (info): Double quote to prevent globbing and word splitting.
        quiet=True,
    ),
    Runner(
        name="pre-commit",
        kind="lint",
        commands=["pre-commit run", "prek run"],
        signs=["....Passed", "....Failed"],
        passed=[r"\.\.\.\.Passed$"],  # ruff.....................Passed
        failed=[r"\.\.\.\.Failed$"],  # ruff.....................Failed
        may_include_checks=True,
    ),
    Runner(
        name="docker build",
        kind="build",
        commands=["docker build", "docker compose build", "docker-compose build", "podman build"],
        passed=[
            r"naming to ",  # #9 naming to docker.io/library/shop:latest done
            r"^Successfully built",  # Successfully built 1c0ffee4f2a9
        ],
        failed=[r"^ERROR: failed to (?:solve|build)"],  # ERROR: failed to solve: failed to read dockerfile
        may_include_checks=True,
    ),
    Runner(
        name="lefthook",
        kind="lint",
        commands=["lefthook run", "lint-staged", "hk check", "hk run"],
        passed=[r"^✔️ \S.*"],  # ✔️ eslint (1.20 seconds)
        failed=[
            r"^🥊 \S(?!efthook).*",  # 🥊 eslint (1.20 seconds)
            r"^\[FAILED\] .*",  # [FAILED] eslint --fix [FAILED]
        ],
        may_include_checks=True,
    ),
    # Git
    Runner(
        name="git commit",
        kind="commit",
        commands=["git commit"],
        passed=[
            rf"^\[[^\]\n]{{1,200}} {_HASH}\]",  # [main 4f2a9c1] Fix the cart
            rf"^ok (?:✓ )?{_HASH}$",  # Through rtk: ok ✓ 4f2a9c1
        ],
        failed=[
            r"^nothing (?:added )?to commit",  # nothing to commit, working tree clean
            r"^no changes added to commit",  # no changes added to commit (use "git add" and/or "git commit -a")
            r"^Aborting commit",  # Aborting commit due to empty commit message.
            r"^husky - (?!pre-push)\S+ (?:script|hook) (?:failed|exited)",  # husky - pre-commit script failed (code 1)
            r"^error: (?:pathspec|gpg failed)",  # error: gpg failed to sign the data
            r"^Author identity unknown",
            r"^fatal: failed to write commit object",
            r"^error: Committing is not possible",  # error: Committing is not possible because you have unmerged files.
        ],
        # A hook has refused, if no commit follows.
        complaints=[
            r"^.{1,80}?\.\.\.\.Failed$",  # pre-commit: ruff.....................Failed
            r"^🥊 \S(?!efthook).*",  # lefthook: 🥊 eslint (1.20 seconds)
            r"^✖ +found [1-9]\d* problems",  # commitlint: ✖   found 2 problems, 0 warnings
        ],
        closing=rf"\[[^\]\n]{{1,200}} {_HASH}\]|nothing (?:added )?to commit|no changes added|husky - ",
    ),
    Runner(
        name="git push",
        kind="push",
        commands=["git push"],
        passed=[
            # 1c0ffee..4f2a9c1  main -> main
            rf"^ {{1,3}}(?:[+*] )?(?:{_HASH}\.{{2,3}}{_HASH}|\[new (?:branch|tag)\]) (?!.*-> (?:origin|upstream)/).*",
            r"^Everything up-to-date",
            r"^ok ✓ \S{1,200}$",  # Through rtk: ok ✓ main
            r"^remote: Create a (?:pull|merge) request for",
            r"set up to track",  # branch 'cart' set up to track 'origin/cart'.
        ],
        failed=[
            r"^ ! \[(?:remote )?rejected\].*",  # ! [rejected]        main -> main (fetch first)
            r"^error: failed to push",  # error: failed to push some refs to 'github.com:shop/shop.git'
            r"^husky - pre-push (?:script|hook) (?:failed|exited)",  # husky - pre-push script failed (code 1)
        ],
        complaints=[
            r"^fatal: (?:"
            r"Could not read from remote"  # fatal: Could not read from remote repository.
            r"|unable to access"  # fatal: unable to access 'https://example.com/shop.git/': Could not resolve host
            r"|Authentication failed"  # fatal: Authentication failed for 'https://example.com/shop.git/'
            r"|The current branch"  # fatal: The current branch cart has no upstream branch.
            r"|No configured push"  # fatal: No configured push destination.
            r")",
        ],
        closing=r"To \S+(?:\n [ !*+=-].*)+(?:\nerror: failed to push)?|Everything up-to-date",
    ),
)
