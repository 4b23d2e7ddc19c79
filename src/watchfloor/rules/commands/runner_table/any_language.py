"""Runners that belong to no one language."""

from watchfloor.rules.commands.runner_table.runner import SOME, Runner

RUNNERS = (
    Runner(
        name="tap",
        kind="tests",
        commands=["bats", "prove", "pg_prove"],
        signs=["\nok 1 ", "\nnot ok ", "\n1..", "Result: PASS", "Result: FAIL"],
        passed=[
            r"^Result: PASS$",
            rf"^{SOME} tests?, 0 failures.*",  # 9 tests, 0 failures
            # Only a plan, with the first test after it, shows that no failure was cut off by `| tail`.
            rf"^1\.\.{SOME}(?=\nok 1 )",  # 1..9
        ],
        failed=[
            r"^Result: FAIL$",
            rf"^\d+ tests?, {SOME} failures?.*",  # 9 tests, 1 failure
            r"^not ok \d+(?!.*# (?i:todo|skip)).*",  # not ok 2 gives up after three tries
        ],
    ),
    Runner(
        name="cucumber",
        kind="tests",
        commands=["cucumber", "cucumber-js", "behat", "behave"],
        signs=[" scenario"],
        passed=[
            rf"^{SOME} scenarios? \((?:\d+ skipped, )?\d+ passed.*",  # 9 scenarios (9 passed)
            rf"^{SOME} scenarios? passed, 0 failed(?!.*error).*",  # 9 scenarios passed, 0 failed, 0 skipped
        ],
        failed=[
            rf"^\d+ scenarios? \((?:\d+ \w+, ){{0,4}}{SOME} failed.*",  # 9 scenarios (1 failed, 8 passed)
            rf"^\d+ scenarios? passed, {SOME} failed.*",
        ],
    ),
    Runner(
        name="bazel test",
        kind="tests",
        commands=["bazel test", "bazelisk test"],
        signs=[" out of "],
        passed=[rf"^Executed \d+ out of \d+ tests?: {SOME} tests? pass(?:es)?\."],  # ...: 9 tests pass.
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
        commands=["shellcheck", "actionlint", "yamllint", "hadolint", "tflint", "luacheck", "ansible-lint"],
        failed=[r"\bSC\d{4}\b"],  # ^-- SC2086 (info): Double quote to prevent globbing and word splitting.
        quiet=True,
    ),
    Runner(
        name="format check",
        kind="lint",
        commands=[
            "mix format --check-formatted",
            "dart format --set-exit-if-changed",
            "deno fmt --check",
            "dotnet format --verify-no-changes",
            "terraform fmt -check",
            "zig fmt --check",
            "isort --check",
            "isort --check-only",
            "stylua --check",
            "swiftformat --lint",
            "shfmt -d",
            "pint --test",
        ],
        # Several only name the files, and are left to their exit status.
        complaints=[
            r"mix format failed",  # ** (Mix) mix format failed due to --check-formatted.
            r"not formatted files?",  # error: Found 1 not formatted file in 9 files
            r"Imports are incorrectly sorted",
        ],
        quiet=True,
        format_only=True,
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
)
