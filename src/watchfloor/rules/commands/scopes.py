"""What a run is limited to: the paths and filters among its arguments."""

from watchfloor.rules.commands.arguments import TAKES_A_VALUE

_SELECTS_BY_VALUE = frozenset(
    "-k -m -run -t -g --grep --testNamePattern --filter -F --workspace --package -p --test --tests".split()
)
"""Options whose value picks what is checked: `pytest -k cart`, `pnpm --filter web test`."""
_SELECTS_ALONE = frozenset(["--lib", "--lf"])
"""Options that pick what is checked without a value: `cargo test --lib`."""
_NO_LIMIT = frozenset([".", "./...", "...", "run", "test", "tests", "check", "--", "all", "ci"])
"""Arguments that leave a run whole: `eslint .`, `vitest run`, `pytest tests/`."""
_MAX_SCOPE_ITEMS = 20
_MAX_SCOPE_ITEM_CHARACTERS = 200


def scope_of(arguments: list[str]) -> tuple[str, ...]:
    """The paths and filters that limit a run, or nothing if it covers everything.

    They are sorted and spelt in one way, so that two runs can be compared.
    For `-q ./api/ -k cart` they are `-k=cart` and `api`.
    """
    limits = []
    remaining = iter(arguments)
    for word in remaining:
        if word in _SELECTS_BY_VALUE or word in TAKES_A_VALUE:
            value = next(remaining, None)
            if value is not None and word in _SELECTS_BY_VALUE:
                limits.append(f"{word}={value}")
        elif word.startswith("-") and word != "--":
            option, _, value = word.partition("=")
            if option in _SELECTS_ALONE or (value and option in _SELECTS_BY_VALUE):
                limits.append(word)
        else:
            path = word.removeprefix("./").removesuffix("...").rstrip("/")  # Go's `./api/...` is the folder `api`.
            if path and path not in _NO_LIMIT:
                limits.append(path)
    return tuple(sorted(limit[:_MAX_SCOPE_ITEM_CHARACTERS] for limit in limits[:_MAX_SCOPE_ITEMS]))
