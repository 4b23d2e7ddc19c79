"""The runners of the JVM's languages and of .NET."""

from watchfloor.rules.commands.runner_table.runner import PATH, SOME, Runner

RUNNERS = (
    # JVM
    Runner(
        name="maven test",
        kind="tests",
        commands=[],  # See `jvm_goals`, for Gradle too.
        signs=["Tests run: "],
        passed=[rf"Tests run: {SOME}, Failures: 0, Errors: 0"],  # [INFO] Tests run: 9, Failures: 0, Errors: 0
        failed=[
            # [ERROR] Tests run: 9, Failures: 0, Errors: 1, Skipped: 0
            rf"Tests run: \d+, Failures: (?:{SOME}|\d+, Errors: {SOME})",
        ],
        proves_build="jvm build",
        complaints=[r"COMPILATION ERROR", r"BUILD FAILURE"],
    ),
    Runner(
        name="gradle test",
        kind="tests",
        commands=["sbt test", "sbt testOnly"],
        signs=[" tests completed"],
        passed=[
            r"BUILD SUCCESS",  # BUILD SUCCESSFUL in 4s
            r"All tests passed",  # [info] All tests passed.
        ],
        failed=[
            rf"\b\d{{1,9}} tests? completed, {SOME} failed",  # 9 tests completed, 1 failed
            r"Task \S{0,100}:\w{0,40}[tT]est\w{0,40} FAILED",  # > Task :app:test FAILED
            r"TESTS? FAILED",  # [info] *** 1 TEST FAILED ***
        ],
        proves_build="jvm build",
        complaints=[r"BUILD FAILED"],
    ),
    Runner(
        name="jvm build",
        kind="build",
        commands=["sbt compile", "javac", "kotlinc"],
        passed=[r"BUILD SUCCESS"],  # [INFO] BUILD SUCCESS
        failed=[
            r"BUILD FAIL(?:ED|URE)",  # [INFO] BUILD FAILURE
            r"\.java:\d+: error:",  # Cart.java:3: error: ';' expected
        ],
        quiet=True,
        may_include_checks=True,
    ),
    Runner(
        name="jvm lint",
        kind="lint",
        commands=["ktlint", "detekt"],
        passed=[r"BUILD SUCCESS"],
        failed=[r"BUILD FAIL(?:ED|URE)"],
        complaints=[rf"^{PATH}\.kts?:\d+:\d+: .*"],  # src/Cart.kt:3:1: Unused import
        quiet=True,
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
            r"^Test run summary: Passed!",
        ],
        failed=[
            r"^Failed! +- Failed: +\d+, Passed: +\d+",  # Failed!  - Failed:     1, Passed:     8, Skipped:     0
            rf"^Test summary: total: \d+, failed: {SOME}",  # Test summary: total: 9, failed: 1, succeeded: 8
            r"^Test run summary: Failed!",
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
    Runner(
        name="pester",
        kind="tests",
        commands=["Invoke-Pester"],
        passed=[rf"^Tests Passed: {SOME}, Failed: 0"],  # Tests Passed: 9, Failed: 0, Skipped: 0 NotRun: 0
        failed=[rf"^Tests Passed: \d+, Failed: {SOME}"],
    ),
)
