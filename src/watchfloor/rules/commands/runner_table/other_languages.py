"""The runners of languages that have only a few."""

from watchfloor.rules.commands.runner_table.runner import SOME, Runner

RUNNERS = (
    # Ruby
    Runner(
        name="rspec",
        kind="tests",
        commands=["rspec"],
        signs=[" example"],
        passed=[rf"^{SOME} examples?, 0 failures(?:, \d+ pending)?$"],  # 9 examples, 0 failures, 1 pending
        failed=[
            # 0 examples, 0 failures, 1 error occurred outside of examples
            rf"^\d+ examples?, (?:{SOME} failures?|0 failures, {SOME} errors? occurred).*",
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
            rf"^{SOME} (?:runs|tests), \d+ assertions, 0 failures, 0 errors",
        ],
        failed=[
            # 9 runs, 20 assertions, 0 failures, 1 errors, 0 skips
            rf"^\d+ (?:runs|tests), \d+ assertions, (?:{SOME} failures|0 failures, {SOME} errors)",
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
            rf"inspected, {SOME} offenses? detected(?!, \d+ offenses? corrected)",
        ],
    ),
    # PHP
    Runner(
        name="phpunit",
        kind="tests",
        commands=["phpunit", "pest", "artisan test", "paratest", "codecept run"],
        signs=["OK (", "FAILURES!", "ERRORS!"],
        passed=[
            rf"^OK \({SOME} tests?.*",  # OK (9 tests, 20 assertions)
            r"^OK, but ",  # OK, but some tests were skipped!
            rf"^ +Tests: +(?:\d+ \w+, ){{0,4}}{SOME} passed.*",  # Tests:    9 passed (20 assertions)
        ],
        failed=[
            r"^(?:FAILURES|ERRORS)!",  # FAILURES!
            rf"^ +Tests: +(?:\d+ \w+, ){{0,4}}{SOME} failed.*",  # Tests:    1 failed, 8 passed (20 assertions)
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
            rf"\[ERROR\] Found {SOME} errors?",  # [ERROR] Found 2 errors
            rf"^{SOME} errors found",  # 2 errors found
        ],
    ),
    Runner(
        name="phpcs",
        kind="lint",
        commands=["phpcs", "php -l"],
        passed=[r"No syntax errors detected"],  # No syntax errors detected in Cart.php
        failed=[
            rf"^FOUND {SOME} ERRORS?",  # FOUND 2 ERRORS AFFECTING 2 LINES
            r"Parse error",  # PHP Parse error:  syntax error, unexpected end of file in Cart.php on line 9
        ],
        quiet=True,
    ),
    # Elixir
    Runner(
        name="exunit",
        kind="tests",
        commands=["mix test"],
        signs=[" tests, ", " test, "],
        passed=[rf"^(?:\d+ (?:doctests?|propert\w+), ){{0,2}}{SOME} tests?, 0 failures(?!.*invalid).*"],
        failed=[
            # 1 doctest, 9 tests, 2 failures
            rf"^(?:\d+ (?:doctests?|propert\w+), ){{0,2}}\d+ tests?, {SOME} failures?.*",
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
        failed=[rf"mods/funs, found {SOME} .*"],  # 40 mods/funs, found 1 warning.
    ),
    # Dart
    Runner(
        name="dart test",
        kind="tests",
        commands=["dart test", "flutter test"],
        signs=[": All tests passed!", ": Some tests failed."],
        passed=[rf"\+{SOME}(?: ~\d{{1,9}})?: All tests passed!"],  # 00:02 +9: All tests passed!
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
    # R
    Runner(
        name="testthat",
        kind="tests",
        commands=[],  # It is called from R's own code.
        signs=["[ FAIL "],
        passed=[rf"\[ FAIL 0 \| WARN \d+ \| SKIP \d+ \| PASS {SOME} \]"],  # [ FAIL 0 | WARN 0 | SKIP 0 | PASS 9 ]
        failed=[rf"\[ FAIL {SOME} \| WARN \d+ \| SKIP \d+ \| PASS \d+ \]"],
    ),
    # Lua
    Runner(
        name="busted",
        kind="tests",
        commands=["busted"],
        passed=[rf"^{SOME} success(?:es)? / 0 failures / 0 errors"],  # 9 successes / 0 failures / 0 errors
        failed=[rf"^\d+ success(?:es)? / (?:{SOME} failures?|0 failures / {SOME} errors?)"],
    ),
    # Solidity
    Runner(
        name="forge test",
        kind="tests",
        commands=["forge test"],
        passed=[rf"^Suite result: ok\. {SOME} passed"],  # Suite result: ok. 9 passed; 0 failed; 0 skipped
        failed=[r"^Suite result: FAILED\. \d+ passed; \d+ failed"],
    ),
)
