"""The runners of languages that compile to machine code."""

from watchfloor.rules.commands.runner_table.runner import PATH, SOME, Runner

_GO_ERRORS = [rf"^(?:vet: )?{PATH}\.go:\d+:\d+: "]  # ./cart.go:9:2: undefined: total
# What only the compiler says. `go vet` has complaints of its own, and `go build` does not read tests.
_GO_COMPILER_ERRORS = [
    rf"^{PATH}(?<!_test)\.go:\d+:\d+: [^\n]{{0,200}}?"
    r"(?:undefined|cannot |not used|syntax error|not enough|too many|missing return|mismatch|invalid |redeclared"
    r"|unknown field|expected |no required module|no new variables).{0,80}"
]
_CARGO_CLOSING = r" {0,8}Finished |error: could not compile"
_CARGO_FINISHED = [r"^ {0,8}Finished "]  # Finished `dev` profile [unoptimized + debuginfo] target(s) in 2.01s
_CARGO_ERRORS = [r"^error(?:\[E\d+\]:|: could not compile)"]  # error[E0425]: cannot find value `total` in this scope
_C_ERRORS = [
    rf"^{PATH}:\d+:(?:\d+:)? (?:fatal )?error: ",  # cart.c:3:9: error: expected ';'
    r"^collect2: error",  # collect2: error: ld returned 1 exit status
    r"undefined reference to",  # cart.c:(.text+0x9): undefined reference to `total'
]

RUNNERS = (
    # Go
    Runner(
        name="go test",
        kind="tests",
        commands=["go test", "gotestsum", "richgo test", "ginkgo"],
        signs=["ok  \t", "FAIL\t", "--- FAIL", "--- PASS", "DONE "],
        passed=[
            # ok  \tshop/cart\t0.01s
            rf"^ok  ?\s{PATH}\s+(?:\d[\d.]*+s?|\(cached\))(?!.*no tests to run)",
            r"^PASS$(?<!no tests to run\nPASS)",
            rf"^DONE {SOME} tests.*",  # DONE 9 tests in 0.412s
            r"^--- PASS",  # --- PASS: TestTotal (0.00s)
            r"^Test Suite Passed",  # From Ginkgo.
        ],
        failed=[
            rf"^(?:"
            r"FAIL(?:\t.*|$)"  # FAIL\tshop/cart\t0.01s
            r"|Test Suite Failed"  # From Ginkgo.
            r"|--- FAIL.*"  # --- FAIL: TestTotal (0.00s)
            rf"|DONE \d+ tests,(?: \d+ skipped,)? {SOME} (?:failure|error).*"  # DONE 9 tests, 1 failure in 0.412s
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
        passed=[r"^0 issues\."],  # 0 issues.
        failed=[rf"^{SOME} issues:"],  # 2 issues:
        quiet=True,
        closing=r"\d+ issues[.:]",
        complaints=[rf"^{PATH}\.go:\d+(?::\d+)?: .{{1,400}} \(\w+\)$"],  # cart.go:9:2: total is unused (unused)
    ),
    # Rust
    Runner(
        name="cargo test",
        kind="tests",
        commands=["cargo test", "cargo nextest run", "cargo t", "cargo llvm-cov"],
        signs=["test result: ", " tests run: "],
        passed=[
            rf"^test result: ok\. {SOME} passed; \d+ failed",  # test result: ok. 9 passed; 0 failed; 0 ignored
            rf"tests? run: {SOME} passed.*",  # Summary [0.021s] 9 tests run: 9 passed, 0 skipped
        ],
        failed=[
            r"^test result: FAILED\. \d+ passed; \d+ failed",  # test result: FAILED. 8 passed; 1 failed; 0 ignored
            rf"tests? run: \d+ passed[^\n]{{0,40}} {SOME} failed",  # Summary [0.021s] 9 tests run: 8 passed, 1 failed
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
        commands=["cargo fmt --check", "rustfmt --check"],
        failed=[r"^Diff in "],  # Diff in /work/shop/src/main.rs:3:
        quiet=True,
        format_only=True,
    ),
    # C and C++
    Runner(
        name="ctest",
        kind="tests",
        commands=["ctest", "meson test", "ninja test", "cmake --build --target test"],
        signs=["% tests passed"],
        passed=[r"^100% tests passed.*"],  # 100% tests passed, 0 tests failed out of 9
        failed=[rf"% tests passed, {SOME} tests? failed.*"],  # 89% tests passed, 1 tests failed out of 9
    ),
    Runner(
        name="googletest",
        kind="tests",
        commands=[],  # Each project builds a test program of its own, so it is known only by its output.
        signs=["[  PASSED  ]", "[  FAILED  ]", "test cases:", "All tests passed ("],
        passed=[
            rf"^\[  PASSED  \] {SOME} tests?",  # [  PASSED  ] 9 tests.
            r"^All tests passed \(.*",  # All tests passed (20 assertions in 9 test cases)
        ],
        failed=[
            r"^\[  FAILED  \] .*",  # [  FAILED  ] 1 test, listed below:
            rf"^test cases: [^\n]{{0,60}} {SOME} failed",  # test cases: 9 | 8 passed | 1 failed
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
            "xcodebuild build-for-testing",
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
    # Swift
    Runner(
        name="xctest",
        kind="tests",
        commands=["swift test", "xcodebuild test", "xcodebuild test-without-building"],
        signs=["Executed ", "Test run with ", "** TEST "],
        passed=[
            rf"Test run with {SOME} tests? (?:in \d+ suites? )?passed",  # ✔ Test run with 9 tests passed after 0.1 s
            # Executed 9 tests, with 0 failures (0 unexpected) in 0.010 (0.012) seconds
            rf"Executed {SOME} tests?, with (?:\d+ tests? skipped and )?0 failures",
            r"\*\* TEST (?:EXECUTE )?SUCCEEDED \*\*",
        ],
        failed=[
            r"Test run with \d+ tests? (?:in \d+ suites? )?failed",
            rf"Executed \d+ tests?, with (?:\d+ tests? skipped and )?{SOME} failures?",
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
        failed=[rf"Found \d+ violations?, {SOME} serious"],
        quiet=True,
    ),
    # Zig
    Runner(
        name="zig test",
        kind="tests",
        commands=["zig test", "zig build test"],
        passed=[
            rf"^All {SOME} tests? passed",  # All 9 tests passed.
            rf"^Build Summary: \d+/\d+ steps succeeded; {SOME}/\d+ tests passed.*",
        ],
        failed=[
            rf"^\d+ passed; \d+ skipped; {SOME} failed",  # 8 passed; 0 skipped; 1 failed.
            rf"^Build Summary: .{{1,100}}[ (]{SOME} failed.*",  # Build Summary: 1/3 steps succeeded; 1 failed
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
)
