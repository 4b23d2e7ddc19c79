"""The runners of JavaScript and TypeScript."""

from watchfloor.rules.commands.runner_table.runner import PATH, SOME, Runner

RUNNERS = (
    Runner(
        name="vitest",
        kind="tests",
        commands=["vitest"],
        signs=["Test Files ", "Tests  "],
        passed=[
            rf"^ +Tests  +{SOME} passed.*",  # Tests  9 passed (9)
            rf"^ *Test Files  +{SOME} passed.*",  # Test Files  2 passed (2)
        ],
        failed=[
            rf"^ +Tests  +{SOME} failed.*",  # Tests  1 failed | 8 passed (9)
            rf"^ *Test Files  +{SOME} failed.*",  # Test Files  1 failed (1)
        ],
        closing=r" +Tests  +(?:\d|no tests)",
        complaints=[rf"^ FAIL  {PATH}.*"],  # FAIL  src/cart.test.ts > adds the tax
    ),
    Runner(
        name="jest",
        kind="tests",
        commands=["jest", "react-scripts test"],
        signs=["Tests: "],
        passed=[rf"^Tests: +(?:\d+ \w+, ){{0,3}}{SOME} passed.*"],  # Tests:  1 skipped, 8 passed, 9 total
        failed=[rf"^Test(?:s| Suites): +{SOME} failed.*"],  # Test Suites: 1 failed, 1 total
        closing=r"Tests: +\d",
        complaints=[rf"^FAIL {PATH}.*"],  # FAIL src/cart.test.js
    ),
    Runner(
        name="mocha",
        kind="tests",
        commands=["mocha", "vscode-test", "hardhat test"],
        signs=[" passing", " failing"],
        passed=[rf"^ {{0,4}}{SOME} passing\b.*"],  # 9 passing (12ms)
        failed=[rf"^ {{0,4}}{SOME} failing$"],  # 1 failing
    ),
    Runner(
        name="bun test",
        kind="tests",
        commands=["bun test"],
        signs=[" pass\n", " fail\n"],
        passed=[rf"^ {{1,3}}{SOME} pass$"],  # 9 pass
        failed=[rf"^ {{1,3}}{SOME} (?:fail|errors?)$"],  # 1 fail
        closing=r"Ran \d+ tests? across",
        complaints=[r"^\(fail\) .*"],  # (fail) cart > adds the tax [0.31ms]
    ),
    Runner(
        name="node test",
        kind="tests",
        commands=["node --test", "tsx --test", "tap", "tape"],
        signs=["# pass", "ℹ pass", "# fail", "ℹ fail"],
        passed=[rf"^[#ℹ] pass +{SOME}"],  # # pass 9
        failed=[rf"^[#ℹ] fail +{SOME}"],  # # fail 1
        closing=r"[#ℹ] fail +\d",
    ),
    Runner(
        name="playwright",
        kind="tests",
        commands=["playwright test", "cypress run"],
        signs=[" passed (", "All specs passed", " failed ("],
        passed=[
            rf"^ {{1,4}}{SOME} passed \(.*",  # 9 passed (4.1s)
            r"All specs passed",
        ],
        failed=[
            rf"^ {{1,4}}{SOME} failed$",  # 1 failed
            rf"✖ +{SOME} of \d+ failed",  # ✖  1 of 3 failed (33%)
        ],
    ),
    Runner(
        name="deno test",
        kind="tests",
        commands=["deno test"],
        signs=["ok | ", "FAILED | "],
        passed=[rf"^ok \| {SOME} passed.*"],  # ok | 9 passed | 0 failed (12ms)
        failed=[r"^FAILED \| .*"],  # FAILED | 8 passed | 1 failed (12ms)
        closing=r"ok \| |FAILED \| ",
    ),
    Runner(
        name="ava",
        kind="tests",
        commands=["ava"],
        passed=[rf"^  {SOME} tests? passed$"],  # 9 tests passed
        failed=[rf"^  {SOME} (?:tests? failed|uncaught exceptions?)$"],  # 1 test failed
    ),
    Runner(
        name="jasmine",
        kind="tests",
        commands=["jasmine", "karma start", "ng test"],
        signs=[" specs, ", "TOTAL: "],
        passed=[
            rf"^{SOME} specs?, 0 failures.*",  # 9 specs, 0 failures
            rf"^TOTAL: {SOME} SUCCESS",  # TOTAL: 9 SUCCESS
        ],
        failed=[
            rf"^\d+ specs?, {SOME} failures?.*",  # 9 specs, 1 failure
            rf"^TOTAL: {SOME} FAILED.*",  # TOTAL: 1 FAILED, 8 SUCCESS
        ],
    ),
    Runner(
        name="svelte-check",
        kind="types",
        commands=["svelte-check"],
        signs=["svelte-check found "],
        passed=[r"^svelte-check found 0 errors.*"],  # svelte-check found 0 errors and 2 warnings in 1 file
        failed=[rf"^svelte-check found {SOME} errors?.*"],  # svelte-check found 1 error and 0 warnings in 1 file
    ),
    Runner(
        name="tsc",
        kind="types",
        commands=["tsc", "vue-tsc", "tsgo", "deno check", "astro check"],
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
        failed=[rf"✖ \d+ problems? \({SOME} errors?.*"],  # ✖ 3 problems (1 error, 2 warnings)
        quiet=True,
        complaints=[r"^ {1,4}\d+:\d+ +error .*"],  # 3:7  error  'total' is never used  no-unused-vars
    ),
    Runner(
        name="biome",
        kind="lint",
        commands=["biome check", "biome lint", "biome ci", "oxlint"],
        signs=["No fixes applied"],
        passed=[
            r"^Checked \d+ files? in .*",  # Checked 40 files in 12ms. No fixes applied.
            r"Found \d+ warnings? and 0 errors",  # Found 2 warnings and 0 errors.
        ],
        failed=[rf"Found (?:\d+ warnings? and )?{SOME} errors?\."],  # Found 2 errors.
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
        failed=[rf"^Summary: {SOME} (?:error\(s\)|issues?)"],  # Summary: 2 error(s)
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
)
