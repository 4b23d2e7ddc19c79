"""Python's runners."""

from watchfloor.rules.commands.runner_table.runner import PATH, SOME, Runner

_PYTEST_OPENING = r"(?=[=\d])(?:=+ )?"  # "===== ", or nothing with `-q`. The lookahead rejects most lines at once.
_PYTEST_ENDING = r"[^\n]{0,120} in \d[^\n]{0,30}"  # ", 1 skipped in 0.31s ====="

RUNNERS = (
    Runner(
        name="pytest",
        kind="tests",
        commands=["pytest", "py.test"],
        signs=[" passed", " failed", " error"],
        passed=[rf"^{_PYTEST_OPENING}{SOME} passed\b{_PYTEST_ENDING}"],  # === 12 passed, 1 skipped in 0.31s ===
        failed=[
            # 11 passed, 2 errors in 0.31s
            rf"^{_PYTEST_OPENING}(?:\d+ \w+, ){{0,6}}{SOME} (?:failed|errors?)\b{_PYTEST_ENDING}",
            rf"^FAILED {PATH}::",  # FAILED tests/test_cart.py::test_total - assert 3 == 4
        ],
        closing=rf"(?:=+ )?(?:\d+ (?:passed|failed|errors?|skipped|deselected)|no tests ran){_PYTEST_ENDING}",
    ),
    Runner(
        name="unittest",
        kind="tests",
        commands=[
            "unittest",
            "unittest discover",
            "setup.py test",
            "manage.py test",
            "django-admin test",
            "django test",
            "nose2",
        ],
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
        failed=[rf"^Found {SOME} errors?(?:\.$| \(\d+ fixed, {SOME} remaining)"],  # Found 1 error.
        closing=r"All checks passed!|Found \d+ errors?(?:\.$| \()",
    ),
    Runner(
        name="flake8",
        kind="lint",
        commands=["flake8", "pylint", "pycodestyle"],
        passed=[r"rated at 10\.00"],  # Your code has been rated at 10.00/10
        failed=[rf"^{PATH}\.py:\d+:\d+: [A-Z]\d+"],  # shop/cart.py:3:1: E302 expected 2 blank lines, found 1
        quiet=True,
    ),
    Runner(
        name="mypy",
        kind="types",
        commands=["mypy", "dmypy"],
        signs=[" source file"],
        passed=[r"^Success: no issues found.*"],  # Success: no issues found in 9 source files
        failed=[rf"^Found {SOME} errors? in \d+ files? \(.*"],  # Found 2 errors in 1 file (checked 9 source files)
        closing=r"Success: no issues|Found \d+ errors? in",
        complaints=[rf"^{PATH}\.pyi?:\d+: error: .*"],  # cart.py:3: error: Name "total" is not defined
        failure_word="error",
    ),
    Runner(
        name="pyright",
        kind="types",
        commands=["pyright", "basedpyright", "ty check", "pyrefly check"],
        signs=[" informations"],
        passed=[
            r"^0 errors, \d+ warnings?",  # 0 errors, 0 warnings, 0 informations
            r"^All checks passed!",
        ],
        failed=[
            rf"^{SOME} errors?, \d+ warnings?",  # 3 errors, 0 warnings, 0 informations
            rf"^Found {SOME} diagnostic",  # Found 2 diagnostics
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
)
