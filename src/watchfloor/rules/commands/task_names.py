"""What the name of a task or a script says about it."""

from watchfloor.model.patterns import lazy_pattern

# The first kind that fits a task's name wins, so `test:types` checks types and `build:test` runs tests.
_KIND_BY_TASK_NAME = {
    "types": lazy_pattern(r"type-?check|check[-:_]?types?|\btsc\b|\btypes\b|mypy|dialyzer"),  # typecheck, check:types
    "lint": lazy_pattern(r"lint|clippy|\bvet\b|(?:fmt|format)[-:_]check|check[-:_](?:fmt|format)"),  # lint:fix
    # test:unit, run_tests.sh, `npm t`; not latest
    "tests": lazy_pattern(r"(?:\b|_)(?:(?:run)?tests?|specs?|e2e|eunit|t)(?:\b|_)"),
    "build": lazy_pattern(r"\b(?:build|compile|bundle)\b"),  # build:web; not rebuild
}
# A name may speak of checks that it only serves: `setup_test_db.sh`, `generate:types`, `test-server.js`, `test:watch`.
_SERVES_CHECKS = lazy_pattern(
    r"^(?:setup|install|seed|create|gen|generate|make|clean|reset|start|stop|watch)[-:_]"
    r"|[-:_](?:setup|seed|clean|reset|prepare|up|down|watch)(?:\.\w+)?$"
    r"|(?:harness|server|data|env)\.\w+$"
)
_MAX_TASK_NAME_CHARACTERS = 100
_WHOLE_TASK = lazy_pattern(r"(?:\w+|type-check|check-types)(?:[-:_](?:all|ci|fix|run|cov|coverage))?")


def task_kind(name: str) -> str | None:
    """The kind of check that the name of a task or script suggests, if any."""
    name = name.lower()[:_MAX_TASK_NAME_CHARACTERS]
    for kind, pattern in _KIND_BY_TASK_NAME.items():
        if pattern.search(name):
            return None if _SERVES_CHECKS.search(name) else kind
    return None


def covers_its_kind(task: str) -> bool:
    """True of `test`, `test:ci` and `lint:fix`. `test:unit` covers only a part."""
    return _WHOLE_TASK.fullmatch(task) is not None


def is_format_task(task: str) -> bool:
    """True of `fmt` and `format:write`, but not of `format:check`."""
    return task.partition(":")[0] in ("fmt", "format") and "check" not in task
