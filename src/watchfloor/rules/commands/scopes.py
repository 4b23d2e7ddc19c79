"""What a run is limited to, and whether one run takes in all that another did.

A scope is a sorted tuple of words. Each is one of these:

    api/test_tax.py   A place: a path, a package, or a bare word that the runner looks for.
    -k=tax|cart       A filter on the names of tests, whichever option gave it.
    --ignore=slow     Any other option that picks or leaves out, and a task's name such as `test:unit`.
    +tags=integration An option that takes in more than a plain run does.
"""

from collections.abc import Sequence

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.arguments import TAKES_A_VALUE

_NAME_FILTER = "-k="
_NAME_OPTIONS = frozenset(
    "-k -run --run -t -g --grep --testNamePattern --test-name-pattern --tests -Dtest --example -R".split()
)
_PICKING_OPTIONS = frozenset(
    "-m --filter -F --workspace --package -p --test --ignore --deselect --exclude --skip -skip --grep-invert "
    "--testPathIgnorePatterns --shard -pl --only".split()
)
"""Options whose value picks what is checked, or leaves something out: `pnpm --filter web test`."""
_LEAVES_OUT_A_PLACE = ("--ignore", "--deselect", "--exclude", "--testPathIgnorePatterns")
_PICKS_ALONE = frozenset("--lib --doc --lf --last-failed -short --changed --onlyChanged".split())
"""Options that do so without a value: `cargo test --lib`."""
_OTHER_OPTIONS_WITH_A_VALUE = frozenset(
    "--bin --color --format --max-warnings --test-threads --cov --cov-report --pool --ui --require --profile "
    "-parallel -coverprofile -E --enable -W -D -A --output --outfile".split()
)
_PATH_FILTERS = ("--testPathPattern", "--testPathPatterns")
_NO_LIMIT = frozenset([".", "./...", "...", "run", "test", "tests", "spec", "check", "--", "all", "ci"])
"""Arguments that leave a run whole: `eslint .`, `vitest run`, `pytest tests/`."""
_HOLDS_ALL_CODE = frozenset(["src", "lib", "__tests__"])
_MAX_SCOPE_ITEMS = 20
_MAX_SCOPE_ITEM_CHARACTERS = 200

_TASK_NAME = lazy_pattern(r"[\w-]+(?::[\w-]+)+|(?:test|lint|build|check)-[\w-]+")  # test:unit, test-e2e
_DOTNET_NAME = lazy_pattern(r"\w{0,20}Name ?[~=] ?([\w.]+)")  # FullyQualifiedName~CartTests
_LINE_IN_FILE = lazy_pattern(r":\d{1,6}$")  # rspec spec/cart_spec.rb:12
_EITHER = lazy_pattern(r"\\?\|| or |,")  # -run 'A|B', -k 'a or b', -Dtest=A,B
_CONDITION = lazy_pattern(r"\b(?:not|and) ")  # -k 'cart and not slow'


def scope_of(arguments: list[str]) -> tuple[str, ...]:
    """The scope that these arguments give a run. It is empty if the run covers everything.

    For `-q ./api/ -k cart` it is `-k=cart` and `api`.
    """
    limits = []
    remaining = iter(arguments)
    for word in remaining:
        if not word.startswith("-"):
            limits.append(_place(word))
            continue
        option, equals, value = word.partition("=")
        if not equals and _takes_a_value(option):
            value = next(remaining, "")
        limits.append(_limit_by_option(option, value))
    kept = [limit[:_MAX_SCOPE_ITEM_CHARACTERS] for limit in limits if limit]
    return tuple(sorted(set(kept[:_MAX_SCOPE_ITEMS])))


def _takes_a_value(option: str) -> bool:
    known = (_NAME_OPTIONS, _PICKING_OPTIONS, _PATH_FILTERS, _OTHER_OPTIONS_WITH_A_VALUE, TAKES_A_VALUE)
    return any(option in options for options in known)


def _place(word: str) -> str:
    path = word.replace("\\", "/").removeprefix("./").removesuffix("...").rstrip("/")  # Go's `./api/...` is `api`.
    if path in _NO_LIMIT or path.isdigit():
        return ""
    return path


def _limit_by_option(option: str, value: str) -> str:
    if option in _PICKS_ALONE:
        return option
    if not value or value.startswith("no:"):  # `pytest -p no:cacheprovider` turns a plug-in off.
        return ""
    if option in _NAME_OPTIONS:
        return _NAME_FILTER + value
    if option == "--filter" and (name := _DOTNET_NAME.fullmatch(value)):
        return _NAME_FILTER + name[1]
    if option in _PATH_FILTERS:
        return _place(value)
    if option in _PICKING_OPTIONS:
        return f"{option}={value}"
    if option in ("-tags", "--tags"):
        return f"+tags={value}"
    return ""


def is_path(word: str) -> bool:
    """Whether this word of a scope is surely a path, and so depends on the folder in which the run was made."""
    return not word.startswith(("-", "+", "^")) and ("/" in word or "." in word)


def narrows(scope: tuple[str, ...]) -> bool:
    """Whether a run with this scope leaves something out."""
    return any(not word.startswith("+") and word not in _HOLDS_ALL_CODE for word in scope)


def widened(scope: tuple[str, ...]) -> tuple[str, ...]:
    """The scope without its limits. What it takes in beyond a plain run stays."""
    return tuple(word for word in scope if word.startswith("+"))


def in_words(scope: tuple[str, ...]) -> list[str]:
    """What the scope picks, for a person to read: `api/test_tax.py`, `“cart”`, `--ignore=slow`."""
    words = []
    for word in scope:
        if word.startswith(_NAME_FILTER):
            words.append(f"“{word.removeprefix(_NAME_FILTER)}”")
        elif not word.startswith("+"):
            words.append(word)
    return words


class Scope:
    """A scope's words, sorted by what they mean."""

    def __init__(self, words: tuple[str, ...]) -> None:
        self.places: list[str] = []
        self.names: list[str] = []
        """A test is run if its name holds any of these."""
        self.tasks: set[str] = set()
        self.options: set[str] = set()
        self.extras: set[str] = set()
        for word in words:
            if word.startswith(_NAME_FILTER) and not _CONDITION.search(word):
                self.names += _alternatives(word.removeprefix(_NAME_FILTER))
            elif word.startswith("-"):
                self.options.add(word)
            elif word.startswith("+"):
                self.extras.add(word)
            elif _TASK_NAME.fullmatch(word):
                self.tasks.add(word)
            else:
                self.places.append(word)

    def takes_in(self, other: "Scope") -> bool:
        """Whether it holds all that the other does, as `api` holds `api/test_tax.py` and `-k=Cart` `-k=CartTotal`."""
        # Each option leaves something out, so a run with one that the other lacks is the narrower.
        if not (self.options_on(other.places) <= other.options and self.tasks <= other.tasks):
            return False
        if self.places and not (other.places and all(map(self.has_place, other.places))):
            return False
        if not self.names:
            return True
        # `pytest test_tax.py::test_rate` names its test in the path.
        other_names = other.names or [place.partition("::")[2] for place in other.places]
        return bool(other_names) and all(map(self.has_name, other_names))

    def options_on(self, places: Sequence[str]) -> set[str]:
        """Its options that may leave out something in these places. `--ignore=tests/e2e` spares `tests/test_tax.py`."""
        return {option for option in self.options if not _spares(option, places)}

    def has_place(self, place: str) -> bool:
        """Whether the place lies in one of this scope's, or the scope names none."""
        return not self.places or any(_lies_in(place, mine) for mine in self.places)

    def reruns_failures(self) -> bool:
        """Whether it asks for just what failed last time."""
        return bool(self.options) and self.options <= {"--lf", "--last-failed"}

    def has_line_in(self, place: str) -> bool:
        """Whether it asks for the test at some line of this file."""
        return any(_lies_in(place, _LINE_IN_FILE.sub("", mine)) for mine in self.places if _LINE_IN_FILE.search(mine))

    def has_name(self, name: str) -> bool:
        """Whether a test of this name passes the scope's filter, or the scope has none."""
        return not self.names or any(_matches(wanted, name) for wanted in self.names)

    def picks_by_name(self, name: str) -> bool:
        """Whether it asks for this test by a filter, or as `test_tax.py::test_rate` and `cargo test tax` do."""
        wanted = self.names or [place.rpartition("::")[2] for place in self.places]
        return any(_matches(each, name) for each in wanted if not is_path(each) or self.names)


def _spares(option: str, places: Sequence[str]) -> bool:
    name, _, value = option.partition("=")
    left_out = _place(value)
    if name not in _LEAVES_OUT_A_PLACE or not left_out or "*" in left_out:
        return False
    if not places or not all(map(is_path, places)):
        return False
    return not any(_lies_in(place, left_out) or _lies_in(left_out, place) for place in places)


def _alternatives(pattern: str) -> list[str]:
    """The names in `A|B`, or in `^Test(A|B)$`."""
    before, bracket, rest = pattern.partition("(")
    inside, _, after = rest.partition(")")
    if not bracket:
        return _EITHER.split(pattern)
    return [before + each + after for each in _EITHER.split(inside)]


def _matches(wanted: str, name: str) -> bool:
    """Patterns from a record are never compiled, so only anchors and a closing `*` are understood."""
    name = name.strip("^$").lower()
    text = wanted.strip("^$").removesuffix("*").removesuffix(".").lstrip("*").lower()
    if wanted.endswith("$"):
        return name.endswith(text) or f"{text}/" in name  # Go's `TestCart/empty` is a part of `TestCart`.
    return text in name


def _lies_in(place: str, wider: str) -> bool:
    """`api/test_tax.py::test_rate` lies in `api/test_tax.py`, and that lies in `api`.

    Either may lack its first folders, as when a runner prints paths from its own package.
    """
    if not is_path(wider) and not is_path(place):  # `cargo test cart` runs whatever has "cart" in its name.
        return _matches(wider, place)
    wider = wider.strip("^$").partition("*")[0].rstrip("/")
    place = place.replace("::", "/").replace("[", "/")
    wider = wider.replace("::", "/")
    if f"/{wider}/" in f"/{place}/" or wider.endswith(f"/{place}"):
        return True
    return not is_path(wider) and wider in place.rpartition("/")[2]  # `vitest cart` runs `src/cart.test.ts`.
