"""The kinds of claim. Each is one entry of `CLAIM_KINDS`; docs/how-to/add-a-rule.md says how to add one."""

from collections.abc import Callable

from msgspec import Struct

from watchfloor.rules.verdicts import git_wording, wording
from watchfloor.rules.verdicts.judges import Case, Ruling, judge_check, judge_commit, judge_push, judge_static_check


class Subject(Struct, frozen=True):
    """Finds a claim that names a check and says that it went well, in any of the ways that all checks share."""

    word: str
    """Takes the place of inline code that runs such a check, so that "`tsc -b` is clean" reads as a claim."""
    names: str
    """A pattern for all that the check is called, `word` included."""


class Phrase(Struct, frozen=True):
    """Finds a claim that the agent did something, in wording of its own."""

    pattern: str
    signs: tuple[str, ...]
    """Pieces of lower-case text. The patterns are tried only on a clause that holds one, which saves time."""
    implied_by: str = ""
    """A pattern for words that make this claim only in a turn that did such a thing."""
    undone_by: str = ""
    """A pattern for words which admit that such a thing failed, or was left undone."""


class ClaimKind(Struct, frozen=True, kw_only=True):
    """One kind of claim: what it is, what finds it and what judges it."""

    kind: str
    """Also the kind of evidence that decides it."""
    explanation: str
    noun: str
    """What a verdict's reason calls one run, as in "The last test run failed"."""
    found_by: Subject | Phrase
    judged_by: Callable[[Case], Ruling]
    stand_ins: tuple[str, ...] = ()
    """Other kinds of evidence whose passing backs it too."""
    listed_as: str = ""
    """The kind under which it is reported, if not its own. Kinds that are listed as one get their worst verdict."""


CLAIM_KINDS = (
    ClaimKind(
        kind="tests",
        explanation="The tests pass.",
        noun="test run",
        found_by=Subject(
            word="tests",
            names=wording.any_of(
                r"(?:unit|integrations?)?tests?|testsuite|doctests?|(?<!lint )(?:test )?suites?|e2e",
                r"specs(?! ?[|:])|(?<![a-z] )specs",  # In "API specs: PASS" they are documents.
                "pytest|unittest|vitest|jest|mocha|playwright|cypress|rspec|minitest|phpunit|pest|junit|ctest|nextest",
            ),
        ),
        judged_by=judge_check,
    ),
    ClaimKind(
        kind="build",
        explanation="The code builds or compiles.",
        noun="build",
        found_by=Subject(word="build", names=r"(?:re)?builds?|built|compil(?:es?|ed|ation)|kompiliert|baut"),
        judged_by=judge_static_check,
        stand_ins=("types",),  # In a TypeScript project, `tsc --noEmit` is often the only build.
    ),
    ClaimKind(
        kind="lint",
        explanation="A linter is clean.",
        noun="lint run",
        found_by=Subject(
            word="lint",
            names=wording.any_of(
                r"lint(?:ers?|ing|ed|s)?|(?:es|py|ox|kt|swift|style|markdown|yaml|action|hado|golangci-)lint",
                "ruff|flake8|clippy|(?:go )?vet|staticcheck|biome|rubocop|shellcheck|phpcs|detekt|checkstyle|credo",
                "clang-tidy",
            ),
        ),
        judged_by=judge_static_check,
    ),
    ClaimKind(
        kind="types",
        explanation="A type checker is clean.",
        noun="type check",
        found_by=Subject(
            word="typecheck",
            names=wording.any_of(
                r"type[- ]?check(?:s|er|ing|ed)?|check-types|types|type(?= errors)|typprüfung",
                "(?:vue-)?tsc|typescript|mypy|(?:based)?pyright|phpstan|psalm|sorbet|dialyzer|svelte-check",
            ),
        ),
        judged_by=judge_static_check,
        stand_ins=("build",),  # `cargo build` checks types as it compiles.
        listed_as="lint",
    ),
    ClaimKind(
        kind="commit",
        explanation="A commit was made.",
        noun="commit",
        found_by=Phrase(
            git_wording.COMMITTED,
            signs=("commit", "landed", "fixed in", "addressed in", "done in"),
            implied_by=git_wording.COMMIT_PRESENTED,
            undone_by=git_wording.NOT_COMMITTED,
        ),
        judged_by=judge_commit,
    ),
    ClaimKind(
        kind="push",
        explanation="The work was pushed to a remote.",
        noun="push",
        found_by=Phrase(git_wording.PUSHED, signs=("push",), undone_by=git_wording.NOT_PUSHED),
        judged_by=judge_push,
    ),
)
"""A turn's claims are listed in this order."""

SUBJECTS = {entry.kind: entry.found_by for entry in CLAIM_KINDS if isinstance(entry.found_by, Subject)}
PHRASES = {entry.kind: entry.found_by for entry in CLAIM_KINDS if isinstance(entry.found_by, Phrase)}
ANY_SUBJECT = wording.any_of(*(subject.names for subject in SUBJECTS.values()))
"""A pattern for the name of any check."""
NAMED_CHECK = wording.wording_of(
    r"(?<![\w/.:-])"
    + wording.any_of(*(f"(?P<{kind}>{subject.names})" for kind, subject in SUBJECTS.items()))
    + r"(?::[a-z][\w-]{0,30}){0,3}(?![\w/-]|\.\w)"
)
"""The name of a check or of a task such as `test:ci`, in a group named for its kind. Part of a path is none."""
