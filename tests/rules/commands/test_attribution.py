"""Whose output is it? Lines with several steps, filters, hooks and other shells."""

import pytest
from support import FAILING, PASSING

from watchfloor.rules.commands.findings import DID_NOT_RUN
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.output import hooks_were_cut, is_cut
from watchfloor.rules.commands.plans import plan

CASE = ("command", "output", "exit", "expected")
COMMITTED = "[main 4f2a9c1] Fix the cart\n 1 file changed, 2 insertions(+)"
CLEAN = "On branch main\nnothing to commit, working tree clean"
PUSHED = "To example.com:shop.git\n   1c0ffee..4f2a9c1  main -> main"
REJECTED = "To example.com:shop.git\n ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs"
GO_OK = "ok  \tshop/tax\t0.01s"
GO_FAIL = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\tshop/cart\t0.01s\nFAIL"
CARGO_OK = "test result: ok. 4 passed; 0 failed; 0 ignored"
CARGO_FAIL = "test result: FAILED. 3 passed; 1 failed; 0 ignored"
FINISHED = "    Finished `dev` profile in 1s"
NO_COMPILE = "error: could not compile `shop` (lib)"
TYPE_ERROR = "cart.ts(1,7): error TS2322: No"
FORMATTED = "All matched files use Prettier code style!"
JEST_OK = "Tests:       9 passed, 9 total"
DIFF = "diff --git a/a.md b/a.md\n--- a/a.md\n+++ b/a.md\n@@ -1,2 +1,2 @@\n 3 fail\n-old\n+error TS2322: No"


def judged(command, output, exit):
    """The line's checks, such as "types passed, tests refused"."""
    found = outcomes(plan(command), output, exit, ended=True)
    return ", ".join(f"{each.kind} {'refused' if each.detail == DID_NOT_RUN else each.outcome}" for each in found)


@pytest.mark.parametrize(
    CASE,
    [
        ("pytest api; pytest web", f"{FAILING}\n{PASSING}", 0, "tests failed, tests passed"),
        ("pytest api && pytest web", FAILING, 1, "tests failed"),
        ("pytest || pytest --lf", f"{FAILING}\n{PASSING}", 0, "tests failed, tests passed"),
        ("pytest api; npm test", f"{PASSING}\n{JEST_OK}", 0, "tests passed, tests passed"),
        ("go test ./...; echo again; go test ./...", f"{GO_FAIL}\nagain\n{GO_OK}", 0, "tests failed, tests passed"),
        ("go test ./tax; go test ./cart", f"{GO_OK}\n{GO_FAIL}", 1, "tests passed, tests failed"),
        ("go test ./cart; go test ./...", f"{GO_FAIL}\n{GO_OK}\n{GO_OK}", 0, "tests failed, tests passed"),
        ("go test ./...; go test ./...", f"{GO_OK}\n{GO_FAIL}\n{GO_OK}\n{GO_OK}", 0, "tests unknown, tests passed"),
        ("cargo test -p a && cargo test -p b", f"{CARGO_OK}\n{CARGO_OK}\n{CARGO_FAIL}", 101, "tests failed"),
        ("cargo build && cargo clippy", f"{FINISHED}\n{NO_COMPILE}\n{NO_COMPILE}", 101, "build passed, lint failed"),
        ("cargo build && cargo clippy", f"{NO_COMPILE}\n{NO_COMPILE}", 101, "build failed"),
        ("cargo test && cargo clippy", f"{FINISHED}\n{CARGO_FAIL}", 101, "tests failed"),
        ("cargo clippy && cargo test", NO_COMPILE, 101, "lint failed"),
        ("go build ./... && go vet ./...", "cart.go:9:2: undefined: total", 1, "build failed"),
        ("go build ./... && go vet ./...", "cart.go:9:2: unreachable code", 1, "build passed, lint failed"),
        ("go build ./...; go test ./...", f"a_test.go:9:2: undefined: x\n{GO_FAIL}", 1, "build unknown, tests failed"),
        (
            "ruff check; mypy .",
            "All checks passed!\nFound 1 error in 1 file (checked 2)",
            1,
            "lint passed, types failed",
        ),
        ("echo a; go vet ./...; echo b", "a\nb\ncart.go:9:2: unreachable code", 0, "lint failed"),
        ("tsc && echo fine || echo broken", "broken", 0, "types failed"),
        ("tsc && echo fine || echo broken", "fine", 0, "types passed"),
        ("if make test >/dev/null; then echo good; else echo bad; fi", "bad", 0, "tests failed"),
        ("if make test >/dev/null; then echo good; else echo bad; fi", "good", 0, "tests passed"),
        ('make test | tail -1; echo "exit ${PIPESTATUS[0]}"', "done\nexit 2", 0, "tests failed"),
        ("cd api && pytest", "bash: cd: api: No such file or directory", 1, ""),
        (
            "npm run lint; npm test",
            f"> a@1 lint\n> eslint .\n\n> a@1 test\n> jest\n{JEST_OK}",
            0,
            "lint passed, tests passed",
        ),
    ],
)
def test_each_step_is_judged_by_its_own_piece_of_the_output(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("cat old.log; pytest", f"{FAILING}\n{PASSING}", 0, "tests passed"),
        ("pytest; cat old.log", f"{PASSING}\n{FAILING}", 0, "tests passed"),
        ("gh run view 7 --log; tsc | head", TYPE_ERROR, 0, "types unknown"),
        ("git diff; bun test", f"{DIFF}\n 9 pass\n 0 fail", 0, "tests passed"),
        ("tsc; git diff", DIFF, 0, "types passed"),
        ("tsc; git log --oneline", "4f2a9c1 Mend error TS2322", 0, "types passed"),
        ("tsc; grep -rn TS2322 docs", "docs/a.ts:3:// error TS2322", 0, "types passed"),
        ("./deploy.sh; tail ci.log", FAILING, 0, ""),
        ("docker logs ci", FAILING, 0, ""),
        ("pytest > test.log 2>&1; echo done; tail test.log", f"done\n{FAILING}", 0, "tests failed"),
        ("git commit -m 'Mend error TS2322'", "[main 4f2a9c1] Mend error TS2322", 0, "commit passed"),
    ],
)
def test_text_that_is_only_shown_is_no_runners(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("git commit -m fix && git status", f"{COMMITTED}\n{CLEAN}", 0, "commit passed"),
        ("git commit -qm fix; git status", CLEAN, 0, "commit passed"),
        ("git commit -m fix; git status", f"{CLEAN}\n{CLEAN}", 0, "commit failed"),
        ("git commit -m fix; git status -s", CLEAN, 0, "commit failed"),
        ("git commit -m 'Fix the cart'; git commit -m Tax", f"{COMMITTED}\n{CLEAN}", 1, "commit passed, commit failed"),
        ("git commit -q -m Tax; git log --oneline", "4f2a9c1 (HEAD -> main) Tax", 0, "commit passed"),
        ("git commit -q -m Tax; git log --oneline", f"{CLEAN}\n4f2a9c1 Tax", 0, "commit failed"),
        ("git commit -m fix | tail -1", " create mode 100644 cart.py", 0, "commit passed"),
        ("git commit -m fix 2>&1 | tail", "fatal: Unable to create 'index.lock'", 0, "commit failed"),
        ("git commit -m fix 2>&1 | tail", "ruff.......Failed\n- hook id: ruff", 0, "commit failed, lint failed"),
        ("git commit -m fix && git push", "Subject too short", 1, "commit failed"),
        ("git commit -m fix && git push", f"{COMMITTED}\n{REJECTED}", 1, "commit passed, push failed"),
        ("git commit -m fix && gh pr create", f"{COMMITTED}\nno remote", 1, "commit passed"),
        ("git push || (git pull -r && git push)", f"{REJECTED}\n{PUSHED}", 0, "push failed, push passed"),
        ("git push", f"{REJECTED}\n{PUSHED}", 0, "push passed"),
        ("git push -q 2>&1 | tail -1", "", 0, "push passed"),
        ("git fetch; git push 2>/dev/null; ls", "   1c0ffee..4f2a9c1  main -> origin/main", 0, "push unknown"),
        ("git push -n; git push origin --delete old; git commit --dry-run", "", 0, ""),
    ],
)
def test_commits_and_pushes_are_judged_by_gits_own_lines(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git commit -m x", COMMITTED),
        ("git commit -qam 'Fix the cart' -m More", ""),
        ("git commit -q -F - <<EOF\nFix the cart\n\nMore\nEOF", ""),
        ("git commit -q -m \"$(cat <<'EOF'\nFix the cart\n\nMore\nEOF\n)\"", ""),
    ],
)
def test_a_commit_has_its_subject(command, output):
    (commit,) = outcomes(plan(command), output, 0, ended=True)
    assert commit.subject == "Fix the cart"


@pytest.mark.parametrize(
    CASE,
    [
        ("go test ./... | grep -v ^ok; echo end", "end", 0, "tests passed"),
        ("go test ./... 2>&1 | grep FAIL", "", 1, "tests passed"),
        ("go vet ./... 2>&1 | grep -v '^#' | head", "", 0, "lint passed"),
        ("go vet ./...; go test ./...", GO_OK, 0, "lint passed, tests passed"),
        ("tsc | grep -c error", "", 0, "types unknown"),
        ("tsc | grep -v legacy/", "", 1, "types unknown"),
        ("go test ./... | grep -v 'ok\\|FAIL'", "", 1, "tests unknown"),
        ("(tsc; eslint .) > all.log", "", 0, "types unknown, lint passed"),
        ("test -f x || tsc | head", "", 0, "types unknown"),
    ],
)
def test_a_filter_that_lets_nothing_through_shows_a_pass_only_if_it_would_show_a_failure(
    command, output, exit, expected
):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("Passed: 12\nFailed: 0", "passed"),
        ("Results: 12 passed, 0 failed", "passed"),
        ("✅ 12/12 tests passed", "passed"),
        ("All 12 checks passed!", "passed"),
        ("PASS=12 FAIL=0", "passed"),
        ("Passed: 10\nFailed: 2", "failed"),
        ("Total: 12, Passed: 10, Failed: 2", "failed"),
        ("10 passed, 2 failed", "failed"),
        ("2 of 12 tests failed", "failed"),
        ("10/12 passed", "unknown"),
        ("✓ 3 failed logins lock the account", "unknown"),
        ("3 failed attempts are allowed", "unknown"),
    ],
)
def test_a_projects_own_test_script_is_judged_by_its_summary(output, outcome):
    assert judged("bash -x tests/run_tests.sh | tail", output, 0) == f"tests {outcome}"
    assert judged("./import.sh | tail", output, 0) == ""


@pytest.mark.parametrize(
    CASE,
    [
        (
            "npm test | tail",
            "> prettier -c .\nAll matched files use Prettier code style!",
            0,
            "tests passed, lint passed",
        ),
        (
            "npm test | head",
            "> prettier -c .\nAll matched files use Prettier code style!",
            0,
            "tests unknown, lint passed",
        ),
        ("npm test | tail", "> node check.js\nBroken link in a.md", 0, "tests unknown"),
        ("npm run build | tail", "> a@1 build\n> tsc", 0, "build passed, types passed"),
        ("pnpm build | tail", f"{TYPE_ERROR}\n ELIFECYCLE  Command failed.", 0, "build failed"),
        ("make test | tail", "make: *** [Makefile:4: test] Error 1", 0, "tests failed"),
        ("pnpm -r test | tail", f"apps/web test: {JEST_OK}", 0, "tests passed"),
        ("bun --filter web test | tail", "web test: @shop/core test:  9 pass", 0, "tests passed"),
        ("turbo lint | tail -3", "Cached:    7 cached, 7 total\n  Time:    78ms", 0, "lint passed"),
        ("turbo lint | tail -3", "Cached:    6 cached, 7 total\n  Time:    78ms\nFailed: web#lint", 0, "lint unknown"),
        ("make test | tail -2", "?   \tshop\t[no test files]\nFinished in 104.02s", 0, "tests passed"),
        ("npm test > test.log; echo $?", f"> prettier -c .\n{FORMATTED}", 0, "tests passed, lint passed"),
        ("npm test > test.log; echo $?", FORMATTED, 0, "tests unknown, lint passed"),
        ("npm test | grep ✗", "✗ adds the tax", 0, "tests failed"),
        ("make verify", f"{JEST_OK}\n... [90 lines truncated] ...", 2, ""),
        ("make verify", f"{JEST_OK}\nBroken link in a.md", 2, "tests passed"),
        ("make duplicates", "12 issues:\n* dupl: 12", 0, ""),
        ("turbo test | tail", "web:test: Tests:       1 failed, 9 total", 0, "tests failed"),
    ],
)
def test_a_task_is_judged_by_how_its_output_ends(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ("npm test && npm run test:e2e", f"> a@1 test\n{FAILING}", 1, "tests failed"),
        ("./unit_test.sh && ./e2e_test.sh", FAILING, 1, "tests failed"),
        ("make test && make e2e", f"{FAILING}\nmake: *** [Makefile:4: test] Error 1", 2, "tests failed"),
        ("make test && make e2e", f"{FAILING}\nmake: *** [Makefile:7: e2e] Error 1", 2, "tests passed, tests failed"),
        (
            "npm run format:check | tail; npm run lint:md | tail",
            "Code style issues found in 2 files.\nSummary: 0 error(s)",
            0,
            "lint failed, lint passed",
        ),
    ],
)
def test_a_runner_belongs_to_the_task_that_started_it(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    ("command", "echo", "scope", "shown"),
    [
        ("npm run test:unit", "> jest tests/unit", ("tests/unit",), "jest tests/unit"),
        ("npm run test:unit", "> jest --config unit.js", ("test:unit",), "jest --config unit.js"),
        ("npm test", "> jest api && mocha web", (), "jest api"),
        ("cd web && npm test", "", (), "npm test"),
    ],
)
def test_a_task_for_some_tests_takes_the_scope_of_the_command_that_it_echoes(command, echo, scope, shown):
    check = outcomes(plan(command), f"{echo}\n{JEST_OK}", 0, ended=True)[0]
    assert (check.scope, check.command) == (scope, shown)


@pytest.mark.parametrize(
    CASE,
    [
        ("tsc --fast", "error TS5023: Unknown compiler option '--fast'.", 1, "types refused"),
        ("rtk bun run test", "error: unrecognized subcommand 'bun'", 2, "tests refused"),
        ("eslint --fast . | tail", "Invalid option '--fast'", 0, "lint refused"),
        ("go test ./crat", "stat /work/crat: directory not found\nFAIL\t./crat [setup failed]", 1, "tests refused"),
        ("node test/crat.test.js", "Error: Cannot find module '/work/test/crat.test.js'", 1, "tests refused"),
        ("node test/cart.test.js", "Error: Cannot find module './tax'", 1, "tests failed"),
        ("pytest -k cart", "4 passed, 5 deselected in 0.1s", 1, "tests failed"),
        ("pytest -k crat", "5 deselected in 0.1s", 5, "tests refused"),
        ("pytest", f"usage: shop [-h]\n{FAILING}", 1, "tests failed"),
        ("go test -run Crat ./...", "ok  \tshop/tax\t0.01s [no tests to run]", 0, "tests unknown"),
        ("npm test | grep flag", "  ✓ rejects an unknown flag", 0, "tests unknown"),
        ("make test && make e2e", f"?   \tshop\t[no test files]\n{GO_OK}", 0, "tests passed, tests passed"),
        ("docker compose exec web pytest", 'service "web" is not running', 1, "tests unknown"),
        ("go test -c ./cart", "", 0, "build passed"),
        ("go test -run '^$' ./...", GO_OK, 0, "build passed"),
        ("go test -run '^$' -bench . ./...", GO_OK, 0, "tests passed"),
        ("cargo test --no-run", FINISHED, 0, "build passed"),
        ("mvn verify -DskipTests", "[INFO] BUILD SUCCESS", 0, "build passed"),
        ("command -v pytest; golangci-lint version; bash -n test.sh", "", 0, ""),
    ],
)
def test_a_run_that_checked_nothing_is_told_from_one_that_failed(command, output, exit, expected):
    assert judged(command, output, exit) == expected


@pytest.mark.parametrize(
    CASE,
    [
        ('& "C:\\Program Files\\Python\\python.exe" -m pytest -q', FAILING, 1, "tests failed"),
        ("$env:CI = 1; npx jest 2>&1 | Select-Object -Last 5", JEST_OK, 0, "tests passed"),
        ("Set-Location web; npx tsc | Select-Object -First 5", "", 0, "types passed"),
        ("foreach ($d in 'a','b') { pytest $d }", FAILING, 0, "tests failed"),
        ('npx tsc; Write-Host "exit $LASTEXITCODE"', "exit 2", 0, "types failed"),
        (".\\gradlew.bat :app:testDebugUnitTest", "BUILD SUCCESSFUL in 4s", 0, "tests passed"),
        ('powershell.exe -NoProfile -Command "npm.cmd test"', "", 1, "tests failed"),
        ("cmd /c npm test", "", 0, "tests passed"),
        ("Get-Content test.log | Select-String passed", PASSING, 0, ""),
    ],
)
def test_windows_shells_are_read_too(command, output, exit, expected):
    assert judged(command, output, exit) == expected


def test_the_word_truncated_alone_is_no_cut():
    assert not is_cut("ok 3 long names are truncated")


def test_only_a_cut_before_gits_own_lines_hides_a_hooks_checks():
    assert hooks_were_cut(f"Running the hook\n[cut]\n{PUSHED}")
    assert not hooks_were_cut(f"Running the hook\nremote: Counting\n[cut]\n{PUSHED}")


def test_a_tasks_filter_on_tests_does_not_limit_its_other_checks():
    output = f"> tsc\n> jest -t cart\n{JEST_OK}"
    found = outcomes(plan("pnpm --filter web test -t cart"), output, 0, ended=True)
    scopes = {check.kind: check.scope for check in found}
    assert scopes == {"tests": ("--filter=web", "-k=cart"), "types": ("--filter=web",)}
