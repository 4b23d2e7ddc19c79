"""The kinds of claim. Each is one entry of `CLAIM_KINDS`; docs/how-to/add-a-rule.md says how to add one."""

from collections.abc import Callable

from msgspec import Struct

from watchfloor.rules.verdicts import wording
from watchfloor.rules.verdicts.judges import Case, Ruling, judge_check, judge_commit, judge_push, judge_static_check


class Subject(Struct, frozen=True):
    """Finds a claim that names a check and says that it went well, in any of the ways that all checks share."""

    word: str
    """Takes the place of inline code that runs such a check, so that "`tsc -b` is clean" reads as a claim."""
    names: str
    """A pattern for all that the check is called, `word` included."""
    implied_by: str = ""
    """A pattern for a clause that makes this claim without naming any check."""


class Phrase(Struct, frozen=True):
    """Finds a claim that has wording of its own. It is looked for only in a clause that holds the name of its kind."""

    pattern: str
    signs: tuple[str, ...]
    """Pieces of lower-case text. Only a sentence that holds a sign of some claim is read at all, which saves time."""
    weak_sign: str = ""
    """A pattern that counts as a sign too, in text that holds the name of the kind."""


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
            names=r"tests?|specs|(?:test )?suites?|pytest|vitest|jest|rspec|phpunit|e2e",
            implied_by=wording.COUNT_PASSED,
        ),
        judged_by=judge_check,
    ),
    ClaimKind(
        kind="build",
        explanation="The code builds or compiles.",
        noun="build",
        found_by=Subject(word="build", names=r"builds?|compil(?:es|ed|ation)"),
        judged_by=judge_static_check,
        stand_ins=("types",),  # In a TypeScript project, `tsc --noEmit` is often the only build.
    ),
    ClaimKind(
        kind="lint",
        explanation="A linter is clean.",
        noun="lint run",
        found_by=Subject(
            word="lint",
            names=r"lint(?:ers?|ing|s)?|eslint|ruff|clippy|golangci-lint|(?:go )?vet|biome|rubocop|shellcheck",
        ),
        judged_by=judge_static_check,
    ),
    ClaimKind(
        kind="types",
        explanation="A type checker is clean.",
        noun="type check",
        found_by=Subject(
            word="typecheck",
            names=r"type[- ]?check(?:s|er|ing|ed)?|types|type(?= errors)|tsc|mypy|pyright|typescript",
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
            wording.COMMITTED,
            signs=("committe",),
            weak_sign=r"commit(?:s? created|: | `?[0-9a-f]{7})|(?:created|made) .{0,20}commit",
        ),
        judged_by=judge_commit,
    ),
    ClaimKind(
        kind="push",
        explanation="The work was pushed to a remote.",
        noun="push",
        found_by=Phrase(wording.PUSHED, signs=("pushed", "gepusht"), weak_sign="push complete"),
        judged_by=judge_push,
    ),
)
"""A turn's claims are listed in this order."""

SUBJECTS = {entry.kind: entry.found_by for entry in CLAIM_KINDS if isinstance(entry.found_by, Subject)}
PHRASES = {entry.kind: entry.found_by for entry in CLAIM_KINDS if isinstance(entry.found_by, Phrase)}
ANY_SUBJECT = wording.any_of(*(subject.names for subject in SUBJECTS.values()))
"""A pattern for the name of any check."""
