"""How programs say what failed: test runners name tests, and compilers and linters complain of files.

To add a format, add an entry here, and a sample to tests/samples/failures.toml.

Patterns are tried on output without colours and without a task runner's labels. They start with `^` or a literal,
and bound their gaps, so matching takes time in proportion to the output. Beside each is a line that it matches.
"""

# ruff: noqa: RUF003 (The samples in comments have the marks that the programs print.)

from msgspec import Struct


class TestFormat(Struct, frozen=True, kw_only=True):
    """How a test runner names the tests that failed."""

    signs: list[str]
    """Plain text, one piece of which is in the output whenever a pattern could match."""
    tests: list[str]
    """Patterns with the group `test`, and perhaps `place` and `case`. The first that matches is the only one used.

    A `case` is one of several runs of a test. The runner counts each, while a filter takes them together.
    """
    places: list[str] = []
    """Patterns with the group `place`, for a runner that names a file or package apart from its tests."""
    counts: list[str] = []
    """Patterns for its summary. Their groups, over all summaries, add up to the number of failures."""
    unnamed: list[str] = []
    """Patterns which show that more went wrong than the named tests, as when a file would not load."""
    ending: str = ""
    """For a runner that gives no count: a pattern with the group `place`, for the line that ends a failed package."""


class ErrorFormat(Struct, frozen=True, kw_only=True):
    """How a compiler, linter or type checker words a complaint."""

    signs: list[str]
    """Plain text, one piece of which is in the output whenever the pattern could match."""
    kinds: list[str]
    """The kinds of check for which this format is tried before the others."""
    error: str
    """A pattern with the group `place`, and perhaps `line` and `message`."""
    message: str = ""
    """What is wrong, for a program that only names the file."""


_PATH = r"[^\s:]{1,300}+"
_FILE = r"(?P<place>(?:[A-Za-z]:)?[^\s:(\"']{1,300}\.[A-Za-z]\w{0,9})"
"""A path with an extension. On Windows it may start with a drive."""
_SCRIPT = r"(?P<place>\S{1,300}\.[cm]?[jt]sx?)"
_LINE = r"(?P<line>\d{1,7})"
_MESSAGE = r"(?P<message>[^\n]+)"
_NAME = r"(?P<test>\S[^\n]{0,300}?)"
"""A name that may hold spaces."""
_COUNT = r"(\d{1,9})"
_INDENT = r" {0,16}+"
_TIME = r"(?: [(\[]?[\d.]{1,12} ?m?s[)\]]?)?"  # " (12ms)", " [0.31ms]" or " 12ms"
_NOT_A_WARNING = r"(?! ?(?i:warn|note|info|hint|help))"

TEST_FORMATS = {
    "pytest": TestFormat(
        signs=["FAILED", "ERROR", "___ "],
        tests=[
            # FAILED tests/test_cart.py::TestCart::test_total[empty] - assert 3 == 4
            rf"^(?:FAILED|ERROR) (?P<place>{_PATH})::(?P<test>[\w:]+)(?P<case>\[[^\n]{{0,300}}?\](?= - |$))?",
            # tests/test_cart.py::test_total FAILED [ 50%]
            rf"^(?P<place>{_PATH})::(?P<test>[\w:]++)(?P<case>\[[^\n]{{0,300}}?\])? (?:FAILED|ERROR)",
            r"^_{3,99} (?P<test>[\w.]++)(?P<case>\[[^\n]{0,300}\])? _{3}",  # ____ test_total ____
        ],
        places=[r"^ERROR (?P<place>\S{1,300}\.py)(?: - |$)"],  # ERROR tests/test_cart.py
        counts=[
            rf"^(?:=+ )?{_COUNT} failed\b[^\n]{{0,120}} in \d",  # 1 failed, 8 passed in 0.31s
            rf"^(?:=+ )?(?:\d{{1,9}} \w{{1,12}}, ){{0,6}}{_COUNT} errors? in \d",  # 8 passed, 2 errors in 0.31s
        ],
        unnamed=[r"^!{3,99} (?:stopping after|Interrupted)"],  # !!!!! stopping after 1 failures !!!!!
    ),
    "unittest": TestFormat(
        signs=["FAIL: ", "ERROR: "],
        # FAIL: test_total (tests.test_cart.CartTest.test_total) (size=2)
        tests=[r"^(?:FAIL|ERROR): (?P<test>\w++) \((?P<place>[\w.]{1,300}?)(?:\.(?P=test))?\)(?P<case>[^\n]*)"],
        counts=[rf"^FAILED \((?:failures={_COUNT})?(?:, )?(?:errors={_COUNT})?"],  # FAILED (failures=1, errors=2)
    ),
    "go test": TestFormat(
        signs=["FAIL"],
        tests=[
            # === FAIL: shop/cart TestTotal/empty (0.00s), from gotestsum
            r"^=== FAIL: (?P<place>\S{1,300}) (?P<test>\w++)(?P<case>/\S*)?",
            rf"^{_INDENT}--- FAIL: (?P<test>\w++)(?P<case>/\S*)?",  # --- FAIL: TestTotal/empty (0.00s)
        ],
        places=[r"^FAIL\s{1,4}(?P<place>\S{1,300})\s{1,4}(?:\d|\[\w+ failed\])"],  # FAIL\tshop/cart\t0.01s
        counts=[rf"^DONE \d+ tests,(?: \d+ skipped,)? {_COUNT} failure"],  # DONE 9 tests, 1 failure in 0.412s
        unnamed=[r"^panic: ", r"\[(?:build|setup) failed\]"],  # A panic ends the package's run.
        ending=r"^FAIL\s{1,4}(?P<place>\S{1,300})\s{1,4}\d",
    ),
    "cargo test": TestFormat(
        signs=["FAILED", " stdout ----", " panicked at "],
        tests=[
            rf"^---- {_NAME} stdout ----",  # ---- cart::tests::total stdout ----
            rf"^test {_NAME}(?: - should panic)? \.\.\. FAILED",  # test cart::tests::total ... FAILED
            r"^(?P<test>\S{1,300}) --- FAILED",  # cart::tests::total --- FAILED, with `-q`
            r"^thread '(?P<test>\w++::[\w:]++)'",  # thread 'cart::tests::total' panicked at src/cart.rs:9:5:
        ],
        places=[rf"^thread '[^\n]{{1,300}} panicked at {_FILE}:\d"],
        counts=[rf"^test result: FAILED\. \d+ passed; {_COUNT} failed"],  # test result: FAILED. 8 passed; 1 failed
    ),
    "nextest": TestFormat(
        signs=["FAIL ["],
        # FAIL [   0.004s] (3/9) shop cart::tests::total
        tests=[rf"^{_INDENT}FAIL \[[ \d.]{{1,12}}s\] (?:\([^\n)]{{1,20}}\) )?(?P<place>\S++) +(?P<test>\S+)"],
        counts=[rf"tests? run: \d+ passed[^\n]{{0,40}} {_COUNT} failed"],  # 9 tests run: 8 passed, 1 failed
    ),
    "vitest": TestFormat(
        signs=[" FAIL ", "× "],
        tests=[
            # FAIL  |web| src/cart.test.ts > cart > adds up
            rf"^ {{1,3}}FAIL  (?:\S{{1,60}} +)?{_SCRIPT} > (?P<test>[^\n]+)",
            rf"^{_INDENT}× (?:(?: \S{{1,60}}  |\|\S{{1,60}} )?{_SCRIPT} > )?{_NAME} \d+ms$",  # × cart > adds up 4ms
        ],
        places=[rf"^ {{1,3}}FAIL  (?:\S{{1,60}} +)?{_SCRIPT} \["],  # FAIL  src/cart.test.ts [ src/cart.test.ts ]
        counts=[rf"^{_INDENT}Tests  +{_COUNT} failed"],  # Tests  1 failed | 8 passed (9)
        unnamed=[r"⎯ (?:Failed Suites|Unhandled Errors)"],
    ),
    "jest": TestFormat(
        signs=["● ", "✕ "],
        tests=[
            r"^  ● (?!Console$|Test suite failed to run)(?P<test>[^\n]+)",  # ● cart › adds up
            rf"^{_INDENT}✕ {_NAME}{_TIME}$",  # ✕ adds up (4 ms)
        ],
        places=[rf"^ ?FAIL +(?:\S{{1,60}} +)?{_SCRIPT}(?: \(|$)"],  # FAIL src/cart.test.js (5.1 s)
        counts=[rf"^Tests: +{_COUNT} failed"],  # Tests:       1 failed, 8 passed, 9 total
        unnamed=[r"● Test suite failed to run"],
    ),
    "bun test": TestFormat(
        signs=["(fail) ", "✗ "],
        tests=[
            rf"^{_INDENT}\(fail\) {_NAME}{_TIME}$",  # (fail) cart > adds up [0.31ms]
            rf"^✗ {_NAME} \[[\d.]+ms\]$",  # ✗ cart > adds up [0.31ms], at a terminal
        ],
        # The file's name heads its tests, but is often cut off. The last frame of the stack is the test's own.
        places=[rf"^{_INDENT}at (?:\S{{1,80}} \()?{_SCRIPT}:\d+:\d+\)?\n{{1,2}}\(fail\)"],
        counts=[rf"^ {{0,3}}{_COUNT} fail$"],  # 1 fail
        unnamed=[r"^# Unhandled error"],
    ),
    "playwright": TestFormat(
        signs=[" › "],
        # 1) [chromium] › e2e/cart.spec.ts:3:5 › cart › adds up ─────
        tests=[rf"^ {{2,4}}(?:\d+\) )?(?P<case>\[[^\n\]]{{1,60}}\] › )?{_SCRIPT}:\d+:\d+ › {_NAME}[ ─]*+$"],
        counts=[rf"^  {_COUNT} (?:failed|flaky)$"],  # 1 failed
    ),
    "mocha": TestFormat(
        signs=[" failing"],
        # "  1) cart\n       adds up:", with a line for each suite around the test.
        tests=[r"^  (?P<case>\d+)\) (?P<test>(?:[^\n]{1,300}+\n {5,20}+){0,6}?[^\n]{1,300}):\n"],
        counts=[rf"^ {{0,4}}{_COUNT} failing$"],  # 1 failing
    ),
    "node test": TestFormat(
        signs=["not ok ", "✖ failing tests"],
        tests=[
            rf"^test at {_SCRIPT}:\d+:\d+\n✖ {_NAME}{_TIME}$",  # "test at cart.test.js:3:1\n✖ adds up (1.2ms)"
            # not ok 2 - adds up. Node also reports the suite around a failed test, but does not count it.
            rf"^{_INDENT}not ok \d+ (?:- )?(?P<test>[^\n#]++)(?!# (?i:TODO|SKIP))(?!(?:\n.*){{2,3}}type: 'suite')",
        ],
        counts=[rf"^[#ℹ] fail +{_COUNT}"],  # # fail 1
    ),
    "deno test": TestFormat(
        signs=["FAILED | "],
        tests=[rf"^{_NAME} => {_SCRIPT}:\d+:\d+$"],  # adds up => ./cart_test.ts:3:6
        counts=[rf"^FAILED \| \d+ passed[^\n|]{{0,30}}\| {_COUNT} failed"],  # FAILED | 8 passed | 1 failed (12ms)
    ),
    "rspec": TestFormat(
        signs=["\nrspec "],
        # rspec ./spec/cart_spec.rb:4 # Cart adds up
        tests=[r"^rspec '?(?P<place>[^\s:\[]{1,300}+)(?P<case>\S*+) # (?P<test>[^\n]+)"],
        counts=[rf"^\d+ examples?, {_COUNT} failures?"],  # 9 examples, 1 failure
        unnamed=[r"occurred outside of examples"],
    ),
    "minitest": TestFormat(
        signs=["Failure:\n", "Error:\n"],
        # "  1) Failure:\nCartTest#test_total [test/cart_test.rb:5]:"
        tests=[rf"^(?: +\d+\) )?(?:Failure|Error):\n(?P<test>[\w:]++#[^\n\[]{{1,300}}?)(?: \[{_FILE}:\d+\])?:$"],
        counts=[rf"^\d+ (?:runs|tests), \d+ assertions, {_COUNT} failures, {_COUNT} errors"],
    ),
    "phpunit": TestFormat(
        signs=["FAILURES!", "ERRORS!", "FAILED  "],
        tests=[
            r"^\d+\) (?P<test>[\w\\]++::\w+)(?P<case>[^\n]*)",  # 1) Tests\CartTest::testTotal with data set #0
            rf"^{_INDENT}FAILED  (?P<place>\S++) > {_NAME}(?:  .*|\s*)$",  # FAILED  Tests\Unit\CartTest > it adds up
        ],
        counts=[
            rf"^Tests: \d+, Assertions: \d+(?:, Errors: {_COUNT})?(?:, Failures: {_COUNT})?",
            rf"^ +Tests: +{_COUNT} failed",  # Tests:    1 failed, 8 passed (20 assertions)
        ],
    ),
    "maven": TestFormat(
        signs=["[ERROR] "],
        tests=[
            # [ERROR]   CartTest.total:12 expected: <4> but was: <3>
            r"^\[ERROR\]   (?P<test>[A-Z][\w$]*+[.>][\w.$]+)(?P<case>[^\n]*)",
            # [ERROR] shop.CartTest.total -- Time elapsed: 0.01 s <<< FAILURE!
            r"^\[ERROR\] (?P<test>[\w.$]++)(?P<case>\S*+) +(?:-- )?Time elapsed",
        ],
        places=[r"<<< (?:FAILURE|ERROR)! -{1,2} in (?P<place>\S+)"],
        # The line for each class goes on to give its time, and the total's does not.
        counts=[rf"^\[ERROR\] Tests run: \d+, Failures: {_COUNT}, Errors: {_COUNT}, Skipped: \d+$"],
    ),
    "gradle": TestFormat(
        signs=[" FAILED"],
        # CartTest > total() FAILED
        tests=[r"^(?P<test>(?P<place>[\w.$]++) > [^\n(]{1,300}?)(?P<case>\([^\n]{0,300})? FAILED$"],
        counts=[rf"^\d+ tests? completed, {_COUNT} failed"],  # 9 tests completed, 1 failed
    ),
    "dotnet test": TestFormat(
        signs=["  Failed ", "error TESTERROR"],
        tests=[
            r"^  Failed (?P<test>[^\n(\[]{1,300}?)(?P<case>\([^\n]{0,300})? \[[\d<]",  # Failed Shop.Cart.Total [4 ms]
            r"error TESTERROR:\s{1,20}(?P<test>[\w.]++)(?P<case>\([^\n)]{0,300}\))?",
        ],
        counts=[rf"^Failed! +- Failed: +{_COUNT}", rf"^Test summary: total: \d+, failed: {_COUNT}"],
    ),
    "googletest": TestFormat(
        signs=["[  FAILED  ]"],
        tests=[r"^\[  FAILED  \] (?P<test>[\w/]++\.\w++)(?P<case>/\w+)?"],  # [  FAILED  ] Cart.Total (0 ms)
        counts=[rf"^\[  FAILED  \] {_COUNT} tests?, listed"],  # [  FAILED  ] 1 test, listed below:
    ),
    "ctest": TestFormat(
        signs=["The following tests FAILED"],
        tests=[rf"^\s{{1,12}}\d+ - {_NAME} \((?!Disabled|Skipped)[A-Z]"],  # 2 - cart_total (Failed)
        counts=[rf"% tests passed, {_COUNT} tests? failed"],  # 89% tests passed, 1 tests failed out of 9
    ),
    "exunit": TestFormat(
        signs=[") test ", ") doctest "],
        # "  1) test adds up (Shop.CartTest)\n     test/cart_test.exs:4"
        tests=[rf"^ +\d+\) (?:doc)?test {_NAME} \([\w.]+\)\n +{_FILE}:\d"],
        counts=[rf"^(?:\d+ \w+, ){{1,3}}{_COUNT} failures?"],  # 1 doctest, 9 tests, 1 failure
    ),
    "xctest": TestFormat(
        signs=["' failed (", "✘ Test "],
        tests=[
            rf"^Test Case '(?:-\[)?{_NAME}\]?' failed",  # Test Case 'CartTests.testTotal' failed (0.1 seconds)
            rf"^✘ Test (?!run with){_NAME}(?:\(\))? failed after",  # ✘ Test total() failed after 0.001 seconds
        ],
    ),
}

_COMPILED = ["tests", "build", "types", "lint"]

ERROR_FORMATS = {
    "tsc": ErrorFormat(
        signs=["error TS"],
        kinds=["types", "build", "tests"],
        # src/cart.ts(1,7): error TS2322: Type..., or src/cart.ts:1:7 - error TS2322: Type...
        error=rf"^{_INDENT}(?P<place>\S{{1,300}}\.\w{{1,6}})[(:]{_LINE}[,:]\d+(?:\):| -) error (?=TS){_MESSAGE}",
    ),
    "msbuild": ErrorFormat(
        signs=["): error "],
        kinds=["build", "tests"],
        # Cart.cs(3,1): error CS1002: ; expected [/work/Shop.csproj]
        error=rf"^{_INDENT}{_FILE}\({_LINE}(?:,\d+)?\): error (?!TS)(?P<message>[^\n]{{1,400}}?)(?: \[\S+proj\])?$",
    ),
    "rustc": ErrorFormat(
        signs=["--> "],
        kinds=_COMPILED,
        # "error[E0425]: cannot find value\n --> src/cart.rs:3:5". Ruff has a rule's code in place of "error".
        error=rf"^(?:error(?:\[[\w-]+\])?: |(?=[A-Z]+\d+ |invalid-syntax)){_MESSAGE}\n +--> {_FILE}:{_LINE}",
    ),
    "pyright": ErrorFormat(
        signs=[" - error: "],
        kinds=["types"],
        error=rf"^{_INDENT}{_FILE}:{_LINE}:\d+ - error: {_MESSAGE}",  # /work/cart.py:3:9 - error: "x" is unbound
    ),
    "maven": ErrorFormat(
        signs=["[ERROR] "],
        kinds=["build", "tests"],
        error=rf"^\[ERROR\] {_FILE}:\[{_LINE},\d+\] {_MESSAGE}",  # [ERROR] /work/Cart.java:[3,9] ';' expected
    ),
    "kotlinc": ErrorFormat(
        signs=["\ne: "],
        kinds=["build", "tests"],
        error=rf"^e: (?:file://)?{_FILE}:{_LINE}:\d+ {_MESSAGE}",  # e: file:///work/Cart.kt:3:9 Unresolved reference
    ),
    "markdownlint": ErrorFormat(
        signs=[" MD0"],
        kinds=["lint"],
        # README.md:3:1 error MD034/no-bare-urls Bare URL used
        error=rf"^{_INDENT}{_FILE}:{_LINE}(?::\d+)? (?:error )?(?=MD0){_MESSAGE}",
    ),
    "gnu": ErrorFormat(
        signs=[": "],
        kinds=_COMPILED,
        # cart.c:3:9: error: expected ';'. Go, mypy, flake8, javac, rubocop and many others write the same.
        # A line that ends "in total" is a frame of a stack.
        error=rf"^(?:vet: )?{_FILE}:{_LINE}(?::\d+)?: (?!in \S+$){_NOT_A_WARNING}(?:(?:fatal )?error: )?{_MESSAGE}",
    ),
    "eslint": ErrorFormat(
        signs=["  error  ", "  Error: ", "  ✖  "],
        kinds=["lint"],
        # "/work/cart.js\n  3:7  error  'x' is never used  no-unused-vars", perhaps after the file's warnings.
        error=rf"^{_FILE}\n(?: *+\d+:\d+ +[Ww]arning.*+\n){{0,50}}+ *+{_LINE}:\d+ +(?:error|Error:|✖) +{_MESSAGE}",
    ),
    "biome": ErrorFormat(
        signs=[" ━━"],
        kinds=["lint"],
        # "src/cart.ts:3:7 lint/style/useConst ━━━━━\n\n  × This let declares..."
        error=rf"^{_INDENT}{_FILE}(?::{_LINE}:\d+)? [^\n━]{{1,120}}━++\s{{1,40}}[×✖] {_MESSAGE}",
    ),
    "oxlint": ErrorFormat(
        signs=["╭─[", ",-["],
        kinds=["lint", "build"],
        # "  × eslint(no-debugger): `debugger` is not allowed\n   ╭─[src/cart.js:3:1]"
        error=rf"^{_INDENT}[×x] {_MESSAGE}\n +(?:╭─|,-)\[{_FILE}:{_LINE}",
    ),
    "esbuild": ErrorFormat(
        signs=["[ERROR] "],
        kinds=["build"],
        error=rf"^[✘X] \[ERROR\] {_MESSAGE}\n\n +{_FILE}:{_LINE}",  # "✘ [ERROR] Could not resolve\n\n    cart.ts:1:7:"
    ),
    "next build": ErrorFormat(
        signs=["Type error: "],
        kinds=["build", "types"],
        error=rf"^{_FILE}:{_LINE}:\d+\nType error: {_MESSAGE}",  # "./app/cart.tsx:3:7\nType error: Type 'string'..."
    ),
    "shellcheck": ErrorFormat(
        signs=[" SC"],
        kinds=["lint"],
        # "In deploy.sh line 3:\necho $1\n     ^-- SC2086 (info): Double quote..."
        error=rf"^In (?P<place>\S{{1,300}}) line {_LINE}:\n.*+\n[ \t^-]++(?=SC){_MESSAGE}",
    ),
    "php": ErrorFormat(
        signs=[" on line "],
        kinds=["lint", "build"],
        # PHP Parse error:  syntax error, unexpected end of file in Cart.php on line 9
        error=rf"^(?:PHP )?(?:Parse|Fatal) error: +(?P<message>[^\n]{{1,300}}) in {_FILE} on line {_LINE}",
    ),
    "rustfmt": ErrorFormat(
        signs=["Diff in "],
        kinds=["lint"],
        error=rf"^Diff in {_FILE}(?::| at line ){_LINE}",  # Diff in /work/src/cart.rs:3:
        message="not formatted",
    ),
    "prettier": ErrorFormat(
        signs=["Code style issues", "[warn] "],
        kinds=["lint"],
        # [warn] src/cart.ts. The mark looks like a task's label, so it may be gone. Then the summary must follow.
        error=rf"^(?:\[warn\] |(?=(?:\S{{1,300}}+\n){{1,30}}+Code style issues)){_FILE}$",
        message="not formatted",
    ),
    "black": ErrorFormat(
        signs=["ould reformat"],
        kinds=["lint"],
        error=rf"^[Ww]ould reformat:? {_FILE}$",  # Would reformat: cart.py
        message="not formatted",
    ),
}

ERROR_COUNTS = [
    rf"^{_INDENT}Found {_COUNT} (?:errors?|diagnostics?)\b",  # Found 2 errors in 1 file
    rf"^{_COUNT} (?:issues:|errors?(?:,| generated|$))",  # 2 issues:
    rf"^✖ \d+ problems? \({_COUNT} errors?",  # ✖ 3 problems (1 error, 2 warnings)
    rf"^Summary: {_COUNT} error",  # Summary: 2 error(s)
    rf"due to {_COUNT} previous error",  # error: could not compile `shop` (lib) due to 2 previous errors
    rf"Code style issues found in {_COUNT} files",
    rf"^{_COUNT} files? would be reformatted",
    rf"inspected, {_COUNT} offenses? detected",  # 9 files inspected, 2 offenses detected
]
"""Patterns for a summary that says how many complaints there were."""

REFUSALS = [
    r"^remote: (?:error: |ERROR: )(?P<message>[^\n]+)",  # remote: error: GH006: Protected branch update failed
    r"^ ?! (?P<message>\[(?:remote )?rejected\][^\n]+)",  # ! [rejected]        main -> main (fetch first)
    r"^(?:remote: |ERROR: )?(?P<message>(?:\S{1,100}: )?Permission (?:denied|to )[^\n]*)",
    r"^fatal: (?P<message>[^\n]+)",  # fatal: The current branch cart has no upstream branch.
    r"^error: (?P<message>(?:pathspec|gpg failed|src refspec|Committing is not)[^\n]+)",
    r"^(?P<message>Author identity unknown|Aborting commit[^\n]*|The following paths are ignored[^\n]*)",
    r"^✖ {3}(?!found \d)(?P<message>[^\n]+)",  # ✖   subject may not be empty [subject-empty], from commitlint
    r"^(?P<message>nothing (?:added )?to commit|no changes added to commit)",
]
"""Patterns for why git refused a commit or a push, the most telling first."""

LAST_RESORTS = [
    r"^(?P<message>panic: [^\n]+)",  # panic: test timed out after 10m0s
    r"^E {3}(?P<message>[\w.]++: [^\n]+)",  # E   ModuleNotFoundError: No module named 'shop'
    r"^ {4,12}(?P<place>\w++\.go):(?P<line>\d+): (?P<message>\S[^\n]*)",  # cart_test.go:12: got 3, want 4
    # TypeError: total is not a function
    rf"^{_INDENT}(?:\[cause\]: |Caused by: )?(?P<message>[\w.]{{0,80}}(?:Error|Exception)(?: \[\w+\])?: [^\n]+)",
    r"^error during build:\n(?P<message>[^\n]+)",  # Vite
    r"^\* What went wrong:\n(?P<message>[^\n]+)",  # Gradle
    r"(?P<message>undefined reference to [^\n]+)",
    r"^(?P<message>[\w+.-]{1,20}: (?:fatal )?error: [^\n]+)",  # clang: error: linker command failed
    r"^level=error msg=\"(?P<message>[^\n]+)\"",  # golangci-lint
    r"^(?P<message>go: (?!downloading|finding|found|added|upgraded)[^\n]+)",  # go: updates to go.mod needed
    rf"^thread '[^\n]{{1,300}} panicked at {_FILE}:{_LINE}:\d+:\n{_MESSAGE}",
    r"^(?P<message>[^\n]{0,200}(?:command not found|: not found$|No such file or directory|Missing script)[^\n]*)",
    # Not a task runner's last word, which only repeats that the task failed.
    rf"^{_INDENT}(?:\w{{1,12}} )?\[?(?:(?i:error|fatal)(?:\]:?|:)|ERROR|FATAL|error(?! during)) ++"
    r"(?!usage:|task failed|script \"|failed to push|test failed|could not compile|run failed|Command failed|command )"
    r"(?P<message>[^\n]+)",
    r"^(?P<message>[^\n.]{1,80})\.{4,99}Failed$",  # ruff.....................Failed, from pre-commit
    # ✗ adds up, from a project's own script. The mark is kept, or "the file exists" would read as good news.
    rf"^{_INDENT}(?P<message>(?:[✗✘❌]|FAIL(?:ED)?:) ++(?![^\n]{{0,60}}tests failed)[^\n]+)",
    r"^\d+ issues:\n\* (?P<message>[^\n]+)",  # "6 issues:\n* nilerr: 6", all that `tail` leaves of golangci-lint's
    r"^(?P<message>husky - \S+ (?:script|hook) (?:failed|exited))",
]
"""Patterns for an error in no format that names a file, the most telling first."""

OBSTACLE = (
    r"(?i)\b(?:cannot|could not|couldn't|unable to|invalid|denied|missing|no such|no module named|no test\w* "
    r"|no matches|not (?:found|permitted|allowed|installed|recognized|match)|matched no|exclude all)"
)
"""Words by which a program that is not known says what stopped it."""
NOT_AN_OBSTACLE = (
    r"\s*+(?:[$>✓✔√]|ok\b|PASS|\(pass\)|--- |=== |[Ww]arning\b|\d++ \|)"
    r"|.{0,200}(?:could not compile| PASSED|\.\.\. ok)"
)
"""The start of a line that echoes a command, names a test, warns, quotes code or only sums up."""
